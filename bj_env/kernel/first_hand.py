"""`round.advance`, made faster for a round's first hand, which is most often its only one.

Where a hand's slot is known, the compiler need not look the hand up again after each step.
"""

from bj_env.actions import PLAYING
from bj_env.compiling import inlined, int64, unsigned
from bj_env.kernel.round import PLAY_ON, act, advance, deal, has_choice, pass_turn
from bj_env.kernel.state import Record


@inlined
def deal_and_play_on(table: Record) -> None:
    if not (deal(table) and has_choice(table, unsigned(0))):
        advance(table, int64(PLAY_ON))


@inlined
def act_and_play_on(table: Record, action: int) -> None:
    if table.active or table.phase != PLAYING:
        advance(table, action)
        return
    act(table, action)
    if not has_choice(table, unsigned(0)):
        pass_turn(table)
        if table.phase == PLAYING:
            advance(table, int64(PLAY_ON))
