"""A log's columns: the names that other programs give them, and what their cells may hold."""

import re
from collections.abc import Callable

from bj_env import limits
from bj_env.errors import InputError
from bj_env.rules.actions import BY_WORD
from bj_env.rules.cards import ACE, hand_total, value_named
from bj_env.rules.decisions import PAIR_ROW, total_row
from bj_env.strategy.labels import hand_rows, up_card
from bj_env.text.output import printable, quoted
from bj_env.text.parsing import (
    name_key,
    parse_choice,
    parse_number,
    parse_switch,
    parse_whole,
    tidy,
    without_currency,
)
from bj_env.text.sheets import in_english

# In order of preference: a hand's first cards say more than its total.
_COLUMNS = {
    "hand": {
        "dealer_up": "dealer_up_card dealer_up_value up_card dealer_showing dealer_shows "
        "dealer_show_card dealer_visible_card dealer_face_up dealer_face_up_card dealer_open_card "
        "dealer_first_card dealer_card_1 deal_card_1 dealer_card dealer up",
        "player": "initial_hand starting_hand start_hand player_initial_hand player_starting_hand "
        "first_cards player_cards player_hand player_initial_total initial_total player_total "
        "player_sum player_value player_hand_value player_score hand_total hand_value cards hand "
        "total",
        "first_card": "player_card_1 card_1",
        "second_card": "player_card_2 card_2",
        "is_soft": "soft usable_ace player_soft soft_hand has_usable_ace",
        "outcome": "result hand_result game_result round_result player_result hand_outcome "
        "game_outcome win_loss win_lose winner reward win",
        "move": "first_move first_action action player_action decision",
        "shoe": "shoe_id shoe_number shoe_no",
        "round": "round_id round_number round_no",
        "bet": "initial_bet bet_size bet_amount wager stake",
        "net": "profit net_win net_result net_profit",
        "shuffle": "shuffle_method",
    },
    "shoe": {
        "player_win": "player_wins wins won hands_won",
        "player_loss": "player_losses losses lost hands_lost",
        "push": "pushes ties tie tied draws",
        "total_hands": "hands hands_played",
        "player_bj": "player_blackjacks blackjacks",
        "net": "profit net_win net_result net_profit",
        "shuffle_method": "shuffle",
    },
}
_OUTCOMES = {
    "win": "w wins won winner player player_win player_wins player_won blackjack bj natural "
    "player_blackjack blackjack_win win_blackjack dealer_bust dealer_busts dealer_busted",
    "loss": "l lose loses lost loser dealer dealer_win dealer_wins dealer_won dealer_blackjack "
    "player_loss player_lose player_loses player_lost bust busted player_bust player_busts "
    "player_busted surrender surrendered",
    "push": "p t pushed tie tied draw drawn stand_off",
}


def _letters(name: str) -> str:
    """So that "Dealer's up-card" and "dealerUpCard" are one name."""
    return re.sub(r"['’]s(?![a-z])|[\W_]", "", tidy(name))


_OUTCOME_OF = {
    _letters(word): ours for ours, words in _OUTCOMES.items() for word in (ours, *words.split())
}


def outcome_named(text: str) -> str | None:
    return _OUTCOME_OF.get(_letters(text))


def our_names(header: list[str], kind: str) -> list[str]:
    """The header in bj-env's names. An alias counts only if the column's own name is absent."""
    names = [name_key(cell) for cell in header]
    letters = [_letters(cell) for cell in header]
    if "dealerbj" in letters:  # in a log like ours, dealer_card is only "low" or "high"
        letters = [each.replace("dealercard", "") for each in letters]
    for ours, others in _COLUMNS[kind].items():
        found = next((n for n in map(_letters, (ours, *others.split())) if n in letters), None)
        if ours not in names:
            names = [
                ours if own == found else name for name, own in zip(names, letters, strict=True)
            ]
    return names


Parser = Callable[[str, str], object]

NO_HAND = NO_MOVE = -1
_LONGEST_NAME = 40
_LARGEST_FIGURE = 100 * limits.CHIPS

_LONGEST_HAND = 200
_CARD = re.compile(
    r"(ace|two|three|four|five|six|seven|eight|nine|ten|jack|queen|king|[atjqk]|(?:1[01]|[1-9])"
    r"(?![0-9]))(?: of (?:spade|diamond|club|heart)s|[sdch♠♦♣♥♤♢♧♡])?"
)
_BETWEEN_CARDS = re.compile(r"""([][(){}'" ,;/|+&\ufe0e\ufe0f-]|and)*""")
_ACCOUNTANTS_MINUS = re.compile(r"^\((.*)\)$|^(.*[0-9])-$")
# 1.125 may be 1125, and 1,500 may be 1.5.
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9][0-9]{0,2}(\.[0-9]{3}|,[0-9]{2}0)")
_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}(?P<mark>[,.' ])[0-9]{3}((?P=mark)[0-9]{3})*((?!(?P=mark))[.,][0-9]+)?"
)


def _count(text: str, column: str) -> int:
    return parse_whole(text, column, 0, _LARGEST_FIGURE)


def _place(text: str, column: str) -> int:
    """A shoe's index in its run, or -1 where another program wrote something else."""
    return int(text) if re.fullmatch("[0-9]{1,15}", text) else -1


def _bet(text: str, column: str) -> int:
    return parse_whole(text, column, 1, _LARGEST_FIGURE)


def _money(text: str, column: str) -> float:
    if _THOUSANDS_OR_DECIMALS.fullmatch(_with_a_minus(text)):
        raise InputError(
            f"{quoted(text)} is ambiguous. Save {column} with two decimals and no thousands marks."
        )
    return _amount(text, column)


def _amount(text: str, column: str) -> float:
    """A mark before three digits groups thousands."""
    plain = _with_a_minus(text)
    if grouped := _GROUPED.fullmatch(plain):
        plain = plain.replace(grouped["mark"], "")
    return parse_number(plain, column, -_LARGEST_FIGURE, _LARGEST_FIGURE)


def _with_a_minus(text: str) -> str:
    return _ACCOUNTANTS_MINUS.sub(r"-\1\2", without_currency(text))


def _truth(text: str, column: str) -> bool:
    return parse_switch(in_english(text), column)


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
        amount = _amount(text, column)  # only its sign matters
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
    "index": _place,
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
