"""Practice at keeping a count, and at turning it into a true count."""

import random
import textwrap
import time
from collections.abc import Sequence

from rich.text import Text

from bj_agents.terminal.drill import score_line
from bj_agents.terminal.progress import Progress
from bj_agents.terminal.screen import ASCII, UNICODE, WIDTH, draw_cards
from bj_agents.terminal.terminal import Terminal, ask_number
from bj_env.counting import CountingSystem
from bj_env.errors import InputError
from bj_env.game.strategy_agent import true_count
from bj_env.rules import Rules
from bj_env.rules.cards import NEW_DECK, Card

_AT_A_TIME = 4
_ROUNDED = {"floor": "rounded down", "truncate": "without its fraction", "round": "to the nearest"}


class CountDrill:
    name: str

    def __init__(
        self, rules: Rules, system: CountingSystem, seed: int, progress: Progress | None
    ) -> None:
        self._rules = rules
        self._system = system
        self._progress = progress
        self._random = random.Random(seed)
        self._terminal = Terminal()
        self._frame: Sequence[Text] = ()
        self._notice = ""
        self._right = 0
        self._asked = 0

    def play(self, questions: int | None) -> None:
        try:
            with self._terminal.taken_over():
                while self._asked != questions:
                    is_right = self._ask()
                    self._right = self._right + is_right
                    self._asked = self._asked + 1
                    if self._progress and self._terminal.reads_keys:
                        self._progress.note(self.name, "", is_right)
        except KeyboardInterrupt:
            pass
        score = score_line(self._right, self._asked)
        self._terminal.console.print(f"{self._notice}\n{score}", soft_wrap=True)

    def _ask(self) -> bool:
        raise NotImplementedError

    def _set_frame(self, *lines: Text) -> None:
        title = f" {self._system.name}: {self.name}.  {score_line(self._right, self._asked)}"
        self._frame = [Text(title, "bold"), Text(), *lines, Text()]

    def _show(self, prompt: str, message: str = "", style: str = "") -> None:
        lines = textwrap.wrap(message or self._notice, WIDTH - 1)
        shown = [Text(f" {line}", style if message else "cyan") for line in lines]
        self._terminal.show(self._frame, shown, Text(f" {prompt}"))


class TrueCountDrill(CountDrill):
    name = "true-count"

    def __init__(
        self, rules: Rules, system: CountingSystem, seed: int, progress: Progress | None
    ) -> None:
        if system.imbalance or rules.is_infinite:
            raise InputError(
                "A true count needs a balanced system, such as hi-lo, and finite decks."
            )
        super().__init__(rules, system, seed, progress)

    def _ask(self) -> bool:
        step = 13 if self._rules.decks <= 2 else 26
        cards = self._random.randrange(step, int(52 * self._rules.decks), step)
        running = round(self._random.gauss(0, 3.5) * cards / 52)
        decks = f"{cards / 52:g}"
        rounded = _ROUNDED[self._system.rounding]
        self._set_frame(Text(f" Running count {running:+d}, with {decks} decks left."))
        answer = ask_number(self._show, self._terminal, f"The true count, {rounded} (q to quit):")
        right = true_count(self._system, running, cards)
        self._notice = (
            f"{'Right' if answer == right else 'No'}: {running:+d} / {decks} gives {right:+d}."
        )
        return answer == right


class DeckDrill(CountDrill):
    """A few cards are held back, or a balanced count would always come to 0."""

    name = "deck"

    def _ask(self) -> bool:
        cards = self._random.sample(NEW_DECK, 52 - self._random.randint(1, 4))
        glyphs = ASCII if self._terminal.is_ascii else UNICODE
        self._set_frame(Text(" Count from 0. A few cards are held back."))
        self._wait("Enter or space starts the clock, q quits ")
        self._notice = ""
        start = time.monotonic()
        for first in range(0, len(cards), _AT_A_TIME):
            drawn = draw_cards(cards[first : first + _AT_A_TIME], WIDTH - 1, 5, glyphs)
            self._set_frame(*(Text(" ") + line for line in drawn))
            self._wait(f"{first} of {len(cards)} counted; Enter or space for more ")
        seconds = time.monotonic() - start
        self._set_frame()
        answer = ask_number(self._show, self._terminal, "The running count:")
        right = sum(map(self._tag, cards))
        is_right = abs(answer - right) < 0.005
        self._notice = (
            f"{'Right' if is_right else 'No'}: the count was {right:+zg}. "
            f"{len(cards)} cards in {seconds:.1f} seconds."
        )
        return is_right

    def _wait(self, prompt: str) -> None:
        self._show(prompt)
        while self._terminal.read_key():
            pass

    def _tag(self, card: Card) -> float:
        excess = self._system.red_excess[card.value - 1]
        return self._system.tags[card.value - 1] + (excess if card.is_red else -excess)
