"""As `bulk.play_shoes`, but faster, for the simplest runs.

They have one player, flat bets and one move for each situation, and keep no log and no luck.
"""

from bj_env.compiling import entry_point, inlined, int64, unsigned
from bj_env.kernel.bulk import Totals, add_round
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
        totals = shoes[shoe]
        while most_rounds:
            _play_round(table, moves)
            add_round(table, totals, at_count)
            most_rounds -= 1
            if shuffle_is_due(table):
                break


@inlined
def _play_round(table: Record, moves: Moves) -> None:
    if deal(table):  # most rounds have one hand, which is played faster where its slot is known
        while has_choice(table, unsigned(0)):
            act(table, int64(moves[situation(table)]))
        pass_turn(table)
    while play_on(table):
        act(table, int64(moves[situation(table)]))
