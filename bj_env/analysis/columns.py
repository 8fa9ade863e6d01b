"""The columns of the two logs that a report uses, and how each is read."""

import re
from collections.abc import Callable

from bj_env import limits
from bj_env.actions import BY_WORD
from bj_env.analysis.names import outcome_named
from bj_env.cards import ACE, hand_total, value_named
from bj_env.charts.labels import hand_rows, up_card
from bj_env.errors import InputError
from bj_env.situations import PAIR_ROW, total_row
from bj_env.text.safe import printable, quoted
from bj_env.text.values import parse_choice, parse_number, parse_switch, parse_whole, tidy

Parser = Callable[[str, str], object]

NO_HAND = NO_MOVE = -1
_LONGEST_NAME = 40
_MOST = 100 * limits.CHIPS
_TRUTHS = {"wahr": "1", "vrai": "1", "verdadero": "1", "falsch": "0", "faux": "0", "falso": "0"}

_LONGEST_HAND = 200
_CARD = re.compile(
    r"(ace|two|three|four|five|six|seven|eight|nine|ten|jack|queen|king|[atjqk]|(?:1[01]|[1-9])"
    r"(?![0-9]))(?: of (?:spade|diamond|club|heart)s|[sdch♠♦♣♥♤♢♧♡])?"
)
_BETWEEN_CARDS = re.compile(r"""([][(){}'" ,;/|+&\ufe0e\ufe0f-]|and)*""")
_ACCOUNTANTS_MINUS = re.compile(r"^\((.*)\)$|^(.*[0-9])-$")
_GROUPED_OR_PADDED = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{2}0")  # 1,500 may be 1.5
_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}(?P<mark>[,.' ])[0-9]{3}((?P=mark)[0-9]{3})*((?!(?P=mark))[.,][0-9]+)?"
)


def _count(text: str, column: str) -> int:
    return parse_whole(text, column, 0, _MOST)


def _bet(text: str, column: str) -> int:
    return parse_whole(text, column, 1, _MOST)


def _money(text: str, column: str) -> float:
    """Chips have two decimals at most, so a separator before three digits groups thousands."""
    plain = _ACCOUNTANTS_MINUS.sub(r"-\1\2", tidy(text))
    if _GROUPED_OR_PADDED.fullmatch(plain):
        raise InputError(
            f"{quoted(text)} is ambiguous. Save {column} with two decimals and no thousands marks."
        )
    if grouped := _GROUPED.fullmatch(plain):
        plain = plain.replace(grouped["mark"], "")
    return parse_number(plain, column, -_MOST, _MOST)


def _truth(text: str, column: str) -> bool:
    return parse_switch(_TRUTHS.get(tidy(text), text), column)


def _name(text: str, column: str) -> str:
    return printable(tidy(text))[:_LONGEST_NAME] or "unnamed"


def _card_values(text: str) -> list[int]:
    """Of "K♠ 6♦", "['A', '7']", "T6" and the like. Empty for any other text."""
    plain = tidy(text) if len(text) <= _LONGEST_HAND else ""
    if not _BETWEEN_CARDS.fullmatch(_CARD.sub(" ", plain)) or plain.startswith("-"):
        return []
    return [value_named(rank) or ACE for rank in _CARD.findall(plain)]  # an ace may be 11


def _up(text: str, column: str) -> int:
    values = [value] if (value := up_card(text)) else _card_values(text)
    if len(values) > 1:
        raise InputError(f"{quoted(text)} is several cards. This column is for the up card alone.")
    if not values:
        raise InputError(f"{quoted(text)} is not a card.")
    return values[0]


def _hand(text: str, column: str) -> int:
    first_two = _card_values(text)[:2]
    if len(first_two) == 2:
        is_pair = first_two[0] == first_two[1]
        return PAIR_ROW + first_two[0] if is_pair else total_row(*hand_total(first_two))
    rows = hand_rows(text)
    if not rows or len(rows) > 1:
        raise InputError(
            f"{quoted(text)} is not a hand of two cards, such as 16, soft 18, pair 8 or K 6."
        )
    return rows[0]


def _outcome(text: str, column: str) -> str:
    """A word, or the amount that was won."""
    if named := outcome_named(text):
        return named
    try:
        amount = _money(text, column)
    except InputError:
        raise InputError(f"{quoted(text)} is not an outcome such as win, loss or push.") from None
    return "win" if amount > 0 else "loss" if amount < 0 else "push"


def _split_pair(text: str, column: str) -> int:
    return NO_HAND if re.fullmatch(r"(0([.,]0+)?)?", text) else _hand(text, column)


def _move(text: str, column: str) -> int:
    if not text:
        return NO_MOVE
    return int(BY_WORD[tidy(text)]) if tidy(text) in BY_WORD else parse_whole(text, column, 0, 4)


def _one_of(*choices: str) -> Parser:
    return lambda text, column: parse_choice(text, column, choices)


HAND_PARSERS: dict[str, Parser] = {
    "dealer_up": _up,
    "player": _hand,
    "outcome": _outcome,
    "index": _count,
    "move": _move,
    "dealer_outcome": _one_of("stand", "draw", "bust"),
    "is_split": _truth,
    "is_soft": _truth,
    "orig_hand": _split_pair,
    "shuffle": _name,
    "shoe": _count,
    "round": _count,
    "bet": _bet,
    "net": _money,
}
# Shares are worked out again from the counts, so their rounding and format never matter.
SHOE_PARSERS: dict[str, Parser] = {
    "player_win": _count,
    "player_loss": _count,
    "push": _count,
    "total_hands": _count,
    "doubles_won": _count,
    "player_bj": _count,
    "dealer_bj": _count,
    "dealer_high_card": _count,
    "dealer_bust": _count,
    "dealer_draw": _count,
    "dealer_ten_up": _count,
    "dealer_drew_21": _count,
    "shuffle_method": _name,
    "wagered": _count,
    "net": _money,
}
PARSERS = {"hand": HAND_PARSERS, "shoe": SHOE_PARSERS}
REQUIRED: dict[str, tuple[str, ...]] = {
    "hand": ("dealer_up", "player", "outcome"),
    "shoe": ("player_win", "player_loss", "push"),
}
