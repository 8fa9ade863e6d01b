"""Draws the drills, and reads their answers."""

import textwrap
import time
from collections.abc import Sequence
from functools import partial

from rich.text import Text

from bj_agents.terminal.asking import ask_for_move
from bj_agents.terminal.screen import ASCII, UNICODE, WIDTH, Screen, draw_cards
from bj_agents.terminal.terminal import Terminal, ask_until_taken
from bj_agents.trainer.coach import rehearse
from bj_agents.trainer.count_drills import CARDS_AT_A_TIME, CountDrill
from bj_agents.trainer.drills import HandDrill


def run_drill(drill: HandDrill | CountDrill) -> None:
    terminal = Terminal()
    try:
        if isinstance(drill, HandDrill):
            rehearse(drill.turn.advice.view.rules)
        with terminal.taken_over():
            if isinstance(drill, HandDrill):
                _ask_for_hands(drill, Screen(terminal))
            else:
                _CountScreen(drill, terminal).ask_all()
    except KeyboardInterrupt:
        pass
    terminal.console.print("\n".join(drill.summary()), soft_wrap=True)


def _ask_for_hands(drill: HandDrill, screen: Screen) -> None:
    terminal = screen.terminal
    while not drill.is_over:
        view = drill.turn.advice.view
        screen.names = ["You"] * len(view.seats)
        screen.status = drill.status
        screen.notice = drill.notice
        if not drill.correction:
            ask_for_move(screen, drill.turn, drill.choose)
            continue
        prompt = "Enter or space to go on " if terminal.reads_keys else ""
        screen.show(view, prompt, drill.correction, "bold yellow")
        if terminal.reads_keys:
            terminal.wait_for_enter()
        drill.go_on()


class _CountScreen:
    def __init__(self, drill: CountDrill, terminal: Terminal) -> None:
        self._drill = drill
        self._terminal = terminal
        self._lines: Sequence[Text] = ()
        self._notice = ""

    def ask_all(self) -> None:
        drill = self._drill
        while not drill.is_over:
            question = drill.question
            self._notice = drill.notice
            self._lines = [Text(f" {question.facts}")]
            seconds = self._show_the_cards() if question.cards else None
            answer = partial(drill.answer, seconds=seconds)
            ask_until_taken(self._show, self._terminal, f"{question.asks} (q to quit):", answer)

    def _show_the_cards(self) -> float:
        cards = self._drill.question.cards
        glyphs = ASCII if self._terminal.is_ascii else UNICODE
        self._wait("Enter or space starts the clock, q quits ")
        self._notice = ""
        start = time.monotonic()
        for first in range(0, len(cards), CARDS_AT_A_TIME):
            drawn = draw_cards(cards[first : first + CARDS_AT_A_TIME], WIDTH - 1, 5, glyphs)
            self._lines = [Text(" ") + line for line in drawn]
            self._wait(f"{first} of {len(cards)} counted; Enter or space for more ")
        self._lines = ()
        return time.monotonic() - start

    def _wait(self, prompt: str) -> None:
        self._show(prompt)
        self._terminal.wait_for_enter()

    def _show(self, prompt: str, message: str = "", style: str = "") -> None:
        drill = self._drill
        title = Text(f" {drill.plan.system.name}: {drill.name}.  {drill.score}", "bold")
        lines = textwrap.wrap(message or self._notice, WIDTH - 1)
        shown = [Text(f" {line}", style if message else "cyan") for line in lines]
        self._terminal.show([title, Text(), *self._lines, Text()], shown, Text(f" {prompt}"))
