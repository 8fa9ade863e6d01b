"""Draws the first hands, and reads their moves."""

from rich.text import Text

from bj_agents.terminal.asking import ask_for_taught_move
from bj_agents.terminal.screen import Screen
from bj_agents.terminal.terminal import Terminal
from bj_agents.trainer.first_hands import RULES, FirstHands
from bj_env.rehearsing import rehearse


def play_first_hands() -> FirstHands:
    """Until they are over, or the player leaves."""
    rehearse(RULES)
    hands = FirstHands()
    screen = Screen(Terminal())
    try:
        with screen.terminal.taken_over():
            while not hands.is_over:
                _ask(hands, screen)
    except KeyboardInterrupt:
        pass
    return hands


def _ask(hands: FirstHands, screen: Screen) -> None:
    screen.status = f"{hands.place}: {hands.hand.title}"
    if hands.taught is not None:
        ask_for_taught_move(screen, hands.view, f"{hands.correction} {hands.words}", hands.choose)
        return
    reads_keys = screen.terminal.reads_keys
    prompt = "Enter or space to go on, ? for help, q to quit " if reads_keys else ""
    screen.show(hands.view, Text(prompt, "bold"), hands.words)
    if reads_keys:
        screen.terminal.wait_for_enter()
    hands.go_on()
