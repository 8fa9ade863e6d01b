"""Logs the rounds of a `Table` as they are played."""

from collections.abc import Sequence

import numpy as np

from bj_env import limits
from bj_env.kernel import stepwise
from bj_env.kernel.bulk import FINAL_HAND
from bj_env.rules import Rules
from bj_env.simulation.logs import LogWriter
from bj_env.simulation.tally import hi_lo_count
from bj_env.table.strategy_agent import counts
from bj_env.table.table import Table, records_of
from bj_env.table.views import View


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
