"""What a game keeps when asked to: a recording of people's rounds, and the two logs."""

from collections.abc import Mapping, Sequence

import numpy as np

from agents.human import Decision, Human
from agents.recording import RecordedRound, RecordedSeat
from bj_env import limits
from bj_env.actions import Action
from bj_env.kernel import stepwise
from bj_env.kernel.bulk import FINAL_HAND
from bj_env.rules import Rules
from bj_env.simulation import LogWriter
from bj_env.simulation.jobs import hi_lo_count
from bj_env.table import CardDealt, Event, Shuffled, Table, View
from bj_env.table.agent import counts
from bj_env.table.table import records_of


def recorded_round(
    before: View,
    after: View,
    events: Sequence[Event],
    people: Mapping[int, Human],
    stacks_before: Sequence[float],
) -> RecordedRound:
    """`people` are by seat, and still hold the round's decisions."""
    seats = []
    for number, person in people.items():
        seat = after.seats[number]
        if seat.hands:
            decisions = [each for each in person.decisions if each.advice.view.seat == number]
            dealt = (e.card for e in events if isinstance(e, CardDealt) and e.seat == number)
            cards = tuple(card for card in dealt if card is not None)
            chips = _chips_within_reach(decisions) or stacks_before[seat.player]
            choices = tuple(each.choice for each in decisions)
            seats.append(RecordedSeat(person.name, seat.bet, chips, cards, choices, seat.net or 0))
    is_new_shoe = Shuffled() in events
    return RecordedRound(after.rules, is_new_shoe, before.unseen, after.dealer.cards, tuple(seats))


def _chips_within_reach(decisions: Sequence[Decision]) -> float | None:
    """The player's other seats draw on the same stack, so look at this seat's first move."""
    views = [each.advice.view for each in decisions]
    view = next(
        (v for v in views if Action.INSURE not in v.legal_actions), views[0] if views else None
    )
    if view is None:
        return None
    seat = view.seats[view.seat]
    return round(view.chips + seat.bet + seat.insurance, 2)


class GameLog:
    """Logs people's hands after each round, and their shoe when it ends or they leave."""

    def __init__(self, writer: LogWriter, rules: Rules) -> None:
        self._writer, self._rules = writer, rules
        self._shoe = np.zeros(0, FINAL_HAND)

    def add_round(self, table: Table, before: View, seats: Sequence[int]) -> None:
        count = counts(hi_lo_count(self._rules), before)[2]
        hands, logged = np.zeros(len(seats) * limits.HANDS_PER_SEAT, FINAL_HAND), 0
        for seat in seats:
            logged = stepwise.log_hands(records_of(table), seat, count, hands, logged)
        self._writer.write_hands(hands[:logged], self._rules, first_index=len(self._shoe))
        self._shoe = np.concatenate([self._shoe, hands[:logged]])
        if table.view().shuffle_due:
            self.end_shoe()

    def end_shoe(self) -> None:
        hands, self._shoe = self._shoe, self._shoe[:0]
        if len(hands):
            self._writer.write_shoe(hands, self._rules)
