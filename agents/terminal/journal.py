"""Turns people's rounds at the terminal table into a recording."""

from collections.abc import Mapping, Sequence

from agents.files.recording import RecordedRound, RecordedSeat
from agents.terminal.human import Decision, Human
from bj_env.actions import Phase
from bj_env.table import CardDealt, Event, Shuffled, Table, View
from bj_env.toolkit import luck_of


def recorded_round(
    before: View,
    table: Table,
    events: Sequence[Event],
    people: Mapping[int, Human],
    stacks_before: Sequence[float],
) -> RecordedRound:
    """`people` are by seat, and still hold the round's decisions."""
    after, seats = table.view(), []
    for number, person in people.items():
        seat = after.seats[number]
        if seat.hands:
            decisions = [each for each in person.decisions if each.advice.view.seat == number]
            dealt = (e.card for e in events if isinstance(e, CardDealt) and e.seat == number)
            cards = tuple(card for card in dealt if card is not None)
            chips = _chips_within_reach(decisions) or stacks_before[seat.player]
            choices = tuple(each.choice for each in decisions)
            result = seat.net or 0, luck_of(table, number)
            seats.append(RecordedSeat(person.name, seat.bet, chips, cards, choices, *result))
    is_new_shoe = Shuffled() in events
    return RecordedRound(after.rules, is_new_shoe, before.unseen, after.dealer.cards, tuple(seats))


def _chips_within_reach(decisions: Sequence[Decision]) -> float | None:
    """The player's other seats draw on the same stack, so look at this seat's first move."""
    views = [each.advice.view for each in decisions]
    view = next((v for v in views if v.phase == Phase.PLAYING), views[0] if views else None)
    if view is None:
        return None
    seat = view.seats[view.seat]
    return round(view.chips + seat.bet + seat.insurance, 2)
