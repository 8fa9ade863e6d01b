"""The luck in the round that lies on a `Table`."""

from collections.abc import Sequence

import numpy as np

from bj_env.drivers import stepwise
from bj_env.drivers.luck import PILE
from bj_env.game.table import Table, records_of
from bj_env.kernel.state import CHIP, Records, rules_record
from bj_env.rules import Rules
from bj_env.solver.baselines import baselines_for

STACKED = "some cards were stacked"


def why_luck_is_unknown(rules: Rules) -> str | None:
    if rules.shuffle == "random":
        return None
    return f"the {rules.shuffle} shuffle is not random, so the cards' chances are not known"


def luck_of(table: Table, seat: int) -> float | None:
    """In chips. None where the cards did not come by known probabilities."""
    tables = records_of(table)
    is_stacked = tables["shoe"]["stacked_until"][0] > tables["shoe"]["round_start"][0]
    if is_stacked or why_luck_is_unknown(table.rules):
        return None
    return _luck_in_chips(tables, seat, table.rules)


def luck_as_if_drawn(table: Table, rules: Rules, unseen: Sequence[int]) -> float:
    """Of a lone seat whose stacked cards stand for ones that were drawn from `unseen`."""
    tables = records_of(table).copy()
    tables["rules"] = rules_record(rules)
    shoe = tables["shoe"]
    shoe["at_deal"] = unseen
    shoe["stacked_until"] = 0
    return _luck_in_chips(tables, 0, rules)


def _luck_in_chips(tables: Records, seat: int, rules: Rules) -> float:
    return stepwise.round_luck()(tables, seat, baselines_for(rules), np.zeros(1, PILE)) / CHIP
