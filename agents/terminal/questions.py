"""Asks a person for a number."""

from collections.abc import Callable

from agents.terminal.terminal import Terminal
from bj_env.errors import InputError
from bj_env.text.safe import quoted
from bj_env.text.values import parse_number

Show = Callable[[str, str, str], None]  # a prompt, a message and its style


def ask_number(show: Show, terminal: Terminal, question: str) -> float:
    problem = ""

    def redraw(typed: str) -> None:
        show(f"{question} {typed}", problem, "yellow")

    while True:
        answer = terminal.read_entry(redraw)
        try:
            return parse_number(answer, "count", -1e6, 1e6)
        except InputError:
            problem = f"{quoted(answer)} is not a number. Type one such as 3 or -2."
