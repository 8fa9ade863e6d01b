"""What happened at the table, in order. Seats and hands are numbered from 0."""

from collections.abc import Iterator
from dataclasses import dataclass

from bj_env.game.views import HandView, View, cards_on_table
from bj_env.kernel.state import DEALER, Records
from bj_env.rules.actions import Action
from bj_env.rules.cards import Card


@dataclass(frozen=True, slots=True)
class Shuffled:
    """The cards were shuffled.

    Attributes:
        discards_only: The shoe ran dry in a round, and the used cards came back.
    """

    discards_only: bool = False


@dataclass(frozen=True, slots=True)
class CardDealt:
    """A seat or the dealer got a card.

    Attributes:
        card: None for the hole card.
        seat: None for the dealer.
    """

    card: Card | None
    seat: int | None


@dataclass(frozen=True, slots=True)
class MoveMade:
    """A seat made a move.

    Attributes:
        seat: Its number.
        action: The move.
    """

    seat: int
    action: Action


@dataclass(frozen=True, slots=True)
class HoleCardShown:
    """The dealer turned his second card over.

    Attributes:
        card: That card.
    """

    card: Card


@dataclass(frozen=True, slots=True)
class HandSettled:
    """A hand was paid, or lost.

    Attributes:
        seat: Its number.
        hand: As it ended.
        net: The chips won or lost.
    """

    seat: int
    hand: HandView
    net: float


@dataclass(frozen=True, slots=True)
class InsuranceSettled:
    """A seat's insurance was paid, or lost.

    Attributes:
        seat: Its number.
        net: The chips won or lost.
    """

    seat: int
    net: float


Event = Shuffled | CardDealt | MoveMade | HoleCardShown | HandSettled | InsuranceSettled
"""Anything that happens at a table."""


def events_since(tables: Records, view: View, cards_before: int) -> Iterator[Event]:
    """All that followed the round's first `cards_before` cards, up to `view`."""
    dealt = cards_on_table(tables)
    hole, *drawn = [place for place, (_, holder) in enumerate(dealt) if holder == DEALER][1:]
    for place in range(cards_before, drawn[0] if drawn else len(dealt)):
        card, holder = dealt[place]
        seat = None if holder == DEALER else int(tables["hands"]["seat"][0, holder])
        yield CardDealt(None if place == hole else card, seat)
    if view.legal_actions:
        return
    if not view.hole_card_hidden:
        yield HoleCardShown(dealt[hole][0])
    yield from (CardDealt(dealt[place][0], None) for place in drawn)
    for number, settled in enumerate(view.seats):
        if settled.insurance:
            yield InsuranceSettled(number, settled.insurance_net or 0)
        yield from (HandSettled(number, hand, hand.net or 0) for hand in settled.hands)
