"""A table as a few lines of text."""

import math

from bj_env.game.views import HandView, View, format_chips
from bj_env.rules import Rules
from bj_env.rules.cards import Card


def dealer_cards(view: View) -> list[Card | None]:
    """With None for a hole card that lies face down."""
    return [*view.dealer.cards, None] if view.hole_card_hidden else [*view.dealer.cards]


def outcome_word(hand: HandView) -> str:
    """How a settled hand ended."""
    if hand.is_surrendered:
        return "surrendered"
    if hand.is_bust and not hand.net:  # the dealer's blackjack took only the seat's first bet
        return "returned"
    return "push" if not hand.net else "won" if hand.net > 0 else "lost"


def outcome(hand: HandView) -> str:
    """Such as "won 15", "lost 10" or "push"."""
    return outcome_word(hand) + (f" {format_chips(abs(hand.net))}" if hand.net else "")


def hand_caption(hand: HandView) -> str:
    caption = f"{hand.label}; bet {format_chips(hand.stake)}"
    return caption if hand.net is None else f"{caption}; {outcome(hand)}"


def footer(view: View) -> str:
    moves = ", ".join(action.word for action in sorted(view.legal_actions))
    chips = "" if view.chips == math.inf else f" Chips: {format_chips(view.chips)}."
    waiting = "The round is over." if view.dealer.cards else "Place a bet."
    return (f"Moves: {moves}." if moves else waiting) + chips


def render_text(view: View) -> str:
    lines = []
    if view.dealer.cards:
        cards = [str(card or "??") for card in dealer_cards(view)]
        lines.append(f"  Dealer: {' '.join(cards)}  ({view.dealer.label})")
    for seat in view.seats:
        for hand in seat.hands:
            marker = ">" if view.legal_actions and hand is view.hand else " "
            lines.append(
                f"{marker} Player: {' '.join(map(str, hand.cards))}  ({hand_caption(hand)})"
            )
        if seat.insurance:
            lines.append(f"  Insurance: {format_chips(seat.insurance)}")
    return "\n".join([*lines, footer(view)]) + "\n"


def placard(rules: Rules) -> list[str]:
    """What a table says of its rules: their headline, and any limit on the moves."""
    may_split = rules.max_hands > 1
    may_double = rules.double_on != "none"
    usual = [each for each in rules.headline if (may_split and may_double) or "DAS" not in each]
    doubling = {"9-11": ["D9"], "10-11": ["D10"], "none": ["no double"]}.get(rules.double_on, [])
    splitting = [] if may_split else ["no split"]
    charlie = [f"{rules.charlie}CC"] if rules.charlie else []
    return [*usual, *doubling, *splitting, *charlie]
