"""Draws the drills, and reads their answers."""

import textwrap
import time
from collections.abc import Sequence
from functools import partial

from rich.text import Text

from bj_agents.terminal.asking import ask_for_move
from bj_agents.terminal.screen import ASCII, UNICODE, WIDTH, Screen, draw_cards
from bj_agents.terminal.terminal import Terminal, ask_until_taken
from bj_agents.trainer.count_drills import CARDS_AT_A_TIME, CountDrill, Counted
from bj_agents.trainer.drills import HandDrill
from bj_agents.trainer.ladder import Attempt
from bj_env.rehearsing import rehearse
from bj_env.rules.cards import Card
from bj_env.text.output import signed

_TRAY_WIDTH = 64
_RECOUNTED_IN_A_ROW = 13


def run_drill(drill: HandDrill | CountDrill, attempt: Attempt | None = None) -> None:
    """`attempt` is the step's drill or test that this is, if it is one."""
    terminal = Terminal()
    try:
        if isinstance(drill, HandDrill):
            rehearse(drill.turn.advice.view.rules)
        with terminal.taken_over():
            if isinstance(drill, HandDrill):
                _ask_for_hands(drill, Screen(terminal), attempt)
            else:
                _CountScreen(drill, terminal, attempt).ask_all()
    except KeyboardInterrupt:
        pass
    terminal.console.print("\n".join(drill.summary()), soft_wrap=True)
    if isinstance(drill, CountDrill):
        for line in _recounted(drill.recount, terminal):
            terminal.console.print(line)


def _place_in(attempt: Attempt | None) -> str:
    if attempt is None:
        return ""
    left = attempt.step.questions - attempt.drill.score.asked
    return f"{'Test' if attempt.is_test else 'Drill'}: {left} to go.  "


def _recounted(recount: Sequence[Counted], terminal: Terminal) -> list[Text]:
    """A count that was missed, card by card."""
    lines = []
    for first in range(0, len(recount), _RECOUNTED_IN_A_ROW):
        row = recount[first : first + _RECOUNTED_IN_A_ROW]
        cards = [each.card.ascii if terminal.is_ascii else str(each.card) for each in row]
        for label, cells, style in (
            ("Card", cards, "bold"),
            ("Tag", [signed(each.tag) for each in row], ""),
            ("Count", [signed(each.running_count) for each in row], "cyan"),
        ):
            lines.append(Text(f" {label:<6}" + "".join(f" {cell:>4}" for cell in cells), style))
    return lines


def _tray(discarded: int, decks: float) -> list[Text]:
    """On its side, above one deck at the same scale."""
    filled = "#" * round(_TRAY_WIDTH * discarded / (52 * decks))
    one_deck = "#" * round(_TRAY_WIDTH / decks)
    return [Text(), Text(f" Discards [{filled:<{_TRAY_WIDTH}}]"), Text(f" One deck  {one_deck}")]


def _ask_for_hands(drill: HandDrill, screen: Screen, attempt: Attempt | None) -> None:
    terminal = screen.terminal
    while not drill.is_over:
        view = drill.turn.advice.view
        screen.names = ["You"] * len(view.seats)
        screen.status = _place_in(attempt) + drill.status
        screen.notice = drill.notice
        if not drill.correction:
            is_test = attempt is not None and attempt.is_test
            ask_for_move(screen, drill.turn, drill.choose, gives_hints=not is_test)
            continue
        prompt = "Enter or space to go on " if terminal.reads_keys else ""
        screen.show(view, prompt, drill.correction, "bold yellow")
        if terminal.reads_keys:
            terminal.wait_for_enter()
        drill.go_on()


class _CountScreen:
    def __init__(self, drill: CountDrill, terminal: Terminal, attempt: Attempt | None) -> None:
        self._drill = drill
        self._attempt = attempt
        self._terminal = terminal
        self._lines: Sequence[Text] = ()
        self._notice = ""
        self._glyphs = ASCII if terminal.is_ascii else UNICODE

    def ask_all(self) -> None:
        drill = self._drill
        while not drill.is_over:
            question = drill.question
            self._notice = drill.notice
            self._lines = [*self._pictures(), Text(f" {question.facts}")]
            seconds = self._show_the_cards() if question.cards else None
            answer = partial(drill.answer, seconds=seconds)
            ask_until_taken(self._show, self._terminal, f"{question.asks} (q to quit):", answer)

    def _pictures(self) -> list[Text]:
        drill = self._drill
        question = drill.question
        if question.card is not None:
            return [*self._drawn([question.card]), Text()]
        if question.discarded:
            return [*_tray(question.discarded, drill.plan.rules.decks), Text()]
        if drill.recount:
            recounted = _recounted(drill.recount, self._terminal)
            return [Text(" The last count, card by card:"), *recounted, Text()]
        return []

    def _drawn(self, cards: Sequence[Card]) -> list[Text]:
        return [Text(" ") + line for line in draw_cards(cards, WIDTH - 1, 5, self._glyphs)]

    def _show_the_cards(self) -> float:
        cards = self._drill.question.cards
        self._wait("Enter or space starts the clock, q quits ")
        self._notice = ""
        start = time.monotonic()
        for first in range(0, len(cards), CARDS_AT_A_TIME):
            self._lines = self._drawn(cards[first : first + CARDS_AT_A_TIME])
            self._wait(f"{first} of {len(cards)} counted; Enter or space for more ")
        self._lines = ()
        return time.monotonic() - start

    def _wait(self, prompt: str) -> None:
        self._show(prompt)
        self._terminal.wait_for_enter()

    def _show(self, prompt: str, message: str = "", style: str = "") -> None:
        drill = self._drill
        score = f"{_place_in(self._attempt)}{drill.score}"
        title = Text(f" {drill.plan.system.name}: {drill.name}.  {score}", "bold")
        lines = textwrap.wrap(message or self._notice, WIDTH - 1)
        shown = [Text(f" {line}", style if message else "cyan") for line in lines]
        self._terminal.show([title, Text(), *self._lines, Text()], shown, Text(f" {prompt}"))
