"""As `bulk.play_shoes`, but it stops whenever a player in Python must decide."""

import numpy as np

from bj_env.compiling import compiled, entry_point, int64, record_type, specialised
from bj_env.guesses import NO_GUESSES
from bj_env.kernel import bulk
from bj_env.kernel.bulk import FINAL_HAND, FREE_AT_COUNT, LUCK_COLUMNS, Totals
from bj_env.kernel.choices import listed_move
from bj_env.kernel.counts import COUNTER, bet_index
from bj_env.kernel.luck import PILE
from bj_env.kernel.round import DEAL, advance
from bj_env.kernel.shoe import shuffle_is_due
from bj_env.kernel.state import CHIP, TABLE, Record, Records
from bj_env.situations import FALLBACK, Moves

NOTHING, A_BET, A_MOVE = range(3)  # what the player is asked for
# More columns of a shoe's totals: how often the bet changed after a win or a loss, and of those,
# how many more went with the result than against it.
CHANGES, WITH_RESULT = LUCK_COLUMNS, LUCK_COLUMNS + 1

RUN = record_type(
    asked="i8",
    sizes_bets="?",  # else the player is not asked, and bets the minimum
    most_rounds="i8",
    rounds="i8",
    shoe="i8",
    logged="i8",
    count="i8",  # its place in `strategy.COUNTS`, when the bet was made
    counter=COUNTER,
)


@entry_point
def _play_until_asked(
    answer: int,
    runs: Records,
    tables: Records,
    basic: Moves,
    shoes: Totals,
    by_count: Totals,
    hands: Records,
    chips: Totals,
    guesses: Records,
    pile: Records,
    free_by_count: Records,
) -> int:
    """Take the legal `answer` to the last question, and return the next."""
    run, table = runs[0], tables[0]
    while True:
        if run.asked == A_BET:
            run.count = bet_index(run.counter, table)
            _note_change(table, answer, shoes[run.shoe])
            bulk.place_bet(table, answer)
        if run.asked != NOTHING:
            advance(table, int64(DEAL) if run.asked == A_BET else answer)
            while table.legal and not bulk.is_our_turn(table):
                advance(table, listed_move(table, basic))
            if table.legal:
                run.asked = A_MOVE
                return A_MOVE
            bulk.add_round(table, shoes[run.shoe], by_count[run.count])
            if len(guesses):
                bulk.add_luck(table, guesses, pile[0], shoes[run.shoe], free_by_count[run.count])
            if len(hands) and bulk.took_part(table):
                seat = int64(table.seat_count - 1)
                run.logged = bulk.log_hands(table, seat, run.count, hands, run.logged)
            if len(chips):
                chips[run.rounds] = table.chips[0] / CHIP
            run.rounds += 1
            run.shoe += shuffle_is_due(tables[len(tables) - 1])

        is_broke = table.chips[0] < table.rules.min_bet * CHIP
        if run.shoe == len(shoes) or run.rounds >= run.most_rounds or is_broke:
            run.asked = NOTHING
            return NOTHING
        if len(tables) == 2:
            bulk.follow_basic(tables, basic)
        run.asked, answer = A_BET, table.rules.min_bet
        if run.sizes_bets:
            return A_BET


@compiled
def _note_change(table: Record, bet: int, shoe: Totals) -> None:
    before = table.seats[table.seat_count - 1]
    if table.hand_count and before.net and not before.player and before.bet != bet:
        shoe[CHANGES] += 1
        shoe[WITH_RESULT] += 1 if (before.net > 0) == (bet > before.bet) else -1


_TOTALS = np.zeros((1, 1))
_ACCOUNTS = (
    *(_TOTALS, _TOTALS, np.zeros(0, FINAL_HAND), np.zeros(0)),
    *(NO_GUESSES, np.zeros(1, PILE), np.zeros(1, FREE_AT_COUNT)),
)
play_until_asked = specialised(
    _play_until_asked, 0, np.zeros(1, RUN), np.zeros(1, TABLE), FALLBACK, *_ACCOUNTS
)
