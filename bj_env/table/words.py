"""A table in plain words, and answers in words: for language models."""

import re
from collections.abc import Callable, Sequence

from bj_env.rules.actions import MOVES, Action
from bj_env.rules.cards import Card
from bj_env.table.agent import action_without_a_hand, move_or_fallback
from bj_env.table.views import HandView, View, format_chips

_RANKS = {1: "Ace", 11: "Jack", 12: "Queen", 13: "King"}
_MEANINGS = {action.word: action for action in Action} | {
    "stick": Action.STAND,
    "stay": Action.STAND,
}
_MOVE = re.compile(rf"(not |n't |no |never )?\b({'|'.join(_MEANINGS)})\b")
_LONGEST_ANSWER = 100_000  # only the end of a longer one is read


def view_in_words(view: View) -> str:
    lines = [f"You are playing blackjack. {view.rules.describe()}"]
    if view.dealer.cards:
        lines += _round_in_words(view)
    if view.legal_actions:
        choices = ", ".join(action.word for action in sorted(view.legal_actions))
        if Action.INSURE in view.legal_actions:
            lines.append("You are offered insurance, for half your bet.")
    elif view.bet_sizes:
        lines.append(_shoe_in_words(view))
        choices = ", ".join(f"bet {size}" for size in view.bet_sizes if size <= view.chips)
    else:
        choices = "stand"
    return "\n".join([*lines, f"Answer with one of: {choices or 'nothing'}."])


def action_in_words(answer: object, bet_sizes: Sequence[int] = ()) -> int | None:
    """The one move or bet that an answer, or else its last line, names. None if unclear."""
    if not isinstance(answer, str):
        return None
    whole = answer[-_LONGEST_ANSWER:].lower().replace("’", "'").strip()
    for text in (whole, whole.rpartition("\n")[2]):
        named = {int(_MEANINGS[word]) for denied, word in _MOVE.findall(text) if not denied}
        amounts = re.findall(r"(?:\bbet |^)\$?([0-9]{1,10})\b", text.replace(",", ""))
        named |= {MOVES + bet_sizes.index(int(each)) for each in amounts if int(each) in bet_sizes}
        if len(named) == 1:
            return named.pop()
    return None


class TextAgent:
    """A function from text to text. An unusable answer gets the env's fallback, and is counted."""

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function, self.illegal_choices = function, 0

    def act(self, view: View) -> int:
        if not view.legal_actions:
            return action_without_a_hand(self, view)
        return move_or_fallback(self, action_in_words(self._function(view_in_words(view))), view)


def _round_in_words(view: View) -> list[str]:
    if view.hole_card_hidden:
        lines = [f"The dealer shows: {_cards(view.dealer.cards)}."]
    else:
        lines = [f"The dealer has: {_hand(view.dealer)}."]
    own = view.seats[view.seat]
    for seat in view.seats:
        for hand in seat.hands:
            whose = "Another of your hands" if seat is own else "Another seat"
            whose = "Your hand" if seat is own and hand is view.hand else whose
            lines.append(f"{whose}: {_hand(hand)}, with a bet of {format_chips(hand.stake)}.")
    if own.net is not None:
        lines.append(f"The round is over, and your result is {format_chips(own.net, signed=True)}.")
    return lines


def _shoe_in_words(view: View) -> str:
    is_new = view.shuffle_due or not view.dealer.cards or view.rules.is_infinite
    shoe = "The next round is from a new shoe." if is_new else f"{view.cards_left} cards are left."
    has_stack = view.chips < float("inf")
    return f"{shoe} You have {format_chips(view.chips)} chips." if has_stack else shoe


def _hand(hand: HandView) -> str:
    is_plain = hand.label.isdecimal()
    return f"{_cards(hand.cards)} ({f'hard {hand.total}' if is_plain else hand.label})"


def _cards(cards: Sequence[Card]) -> str:
    return ", ".join(_RANKS.get(card.rank, str(card.rank)) for card in cards)
