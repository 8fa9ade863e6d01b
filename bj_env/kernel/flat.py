"""As `bulk.play_shoes`, but faster, for the simplest runs.

They have one player, flat bets and one move for each situation, and keep no log and no luck.
"""

from bj_env.compiling import entry_point, inlined, int64, unsigned
from bj_env.kernel.bulk import Sums, Totals, add_rounds, sums_of
from bj_env.kernel.choices import situation
from bj_env.kernel.round import act, deal, has_choice, pass_turn, play_on
from bj_env.kernel.shoe import shuffle_is_due
from bj_env.kernel.state import Record, Records
from bj_env.situations import Moves


@entry_point
def play_flat(
    lone_tables: Records, moves: Moves, most_rounds: int, shoes: Totals, at_count: Totals
) -> None:
    table = lone_tables[0]
    table.shoe.counts_on_demand = True
    for shoe in range(len(shoes)):
        sums = 0, 0, 0.0, 0, 0
        while sums[0] < most_rounds:
            _play_round(table, moves)
            sums = _plus(sums, sums_of(table.seats[0].net))
            if shuffle_is_due(table):
                break
        add_rounds(shoes[shoe], at_count, table.seats[0].bet, sums)
        most_rounds -= sums[0]


@inlined
def _plus(a: Sums, b: Sums) -> Sums:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4]


@inlined
def _play_round(table: Record, moves: Moves) -> None:
    if deal(table):  # as in `first_hand.py`, but here one loop can hold the hand throughout
        while has_choice(table, unsigned(0)):
            act(table, int64(moves[situation(table)]))
        pass_turn(table)
    while play_on(table):
        act(table, int64(moves[situation(table)]))
