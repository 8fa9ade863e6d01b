"""What `?` shows: how the game is played, and what a term means."""

import textwrap

from rich.text import Text

from bj_agents.trainer.glossary import GOAL, TERMS, terms_called
from bj_env.errors import InputError

_WIDTH = 78
_ROUND = (
    "You bet, get two cards, and see one of the dealer's. You play first, and lose at once if you "
    "go over 21. Then he takes cards until he has 17 or more. A win pays as much as you bet."
)
_KEYS = {"Hit": "h", "Stand": "s", "Double": "d", "Split": "p", "Surrender": "r"}


def how_to_play() -> list[Text]:
    lines = [Text(" How blackjack is played", "bold"), *_wrapped(GOAL), *_wrapped(_ROUND), Text()]
    for name, key in _KEYS.items():
        lines += _wrapped(f"[{key}] {name}: {TERMS[name].meaning}", hanging=4)
    return [*lines, Text(), *_wrapped("To learn by playing a few hands, run: bj learn")]


def meaning_of(word: str) -> list[Text]:
    """Or why there is none."""
    try:
        return [line for term in terms_called(word) for line in _wrapped(str(term))]
    except InputError as error:
        return _wrapped(str(error))


def _wrapped(text: str, hanging: int = 0) -> list[Text]:
    return [
        Text(f" {line}") for line in textwrap.wrap(text, _WIDTH, subsequent_indent=" " * hanging)
    ]
