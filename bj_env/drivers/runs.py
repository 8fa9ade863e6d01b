"""The loops of a run. They differ in who decides, and each is as bare as its speed needs.

Any other players keep their bets, and play `basic`, a table of moves. Given two tables, basic
strategy sits at the second, and the player starts each round from a copy of it.
"""

import numpy as np

from bj_env.drivers.accumulators import (
    FINAL_HAND,
    FREE_AT_COUNT,
    ILLEGAL,
    LUCK_COLUMNS,
    ROUNDS,
    STAND_IN,
    STUDIED,
    Accumulators,
    Sums,
    Totals,
    add_luck,
    add_round,
    add_rounds,
    is_our_turn,
    log_our_hands,
    place_bet,
    sums_of,
    took_part,
    write_down,
)
from bj_env.drivers.counts import COUNTER, bet_index
from bj_env.drivers.env_steps import Flags, Numbers, look_ahead
from bj_env.drivers.luck import PILE
from bj_env.drivers.strategies import choose_move, fallback_move, listed_move, placeable_bet
from bj_env.jit.compiling import (
    compiled,
    entry_point,
    inlined,
    int64,
    record_type,
    specialised,
    unsigned,
)
from bj_env.kernel.hand_state import state_index
from bj_env.kernel.round import DEAL, act, advance, deal, has_choice, pass_turn, play_on
from bj_env.kernel.shoe import forget_seen_cards, shuffle_is_due
from bj_env.kernel.state import CHIP, TABLE, Record, Records, seat_count
from bj_env.rules.actions import BETTING
from bj_env.rules.decisions import FALLBACK, Moves
from bj_env.strategy.arrays import FALL_BACK, NEVER, Strategy
from bj_env.strategy.baselines import NO_BASELINES

NOTHING, A_BET, A_MOVE = range(3)  # what the player is asked for
# More columns of a shoe's totals: how often the bet changed after a win or a loss, and of those,
# how many more went with the result than against it.
CHANGES = LUCK_COLUMNS
WITH_RESULT = LUCK_COLUMNS + 1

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
def play_shoes(
    tables: Records,
    strategy: Strategy,
    basic: Moves,
    logged_count: Strategy,
    most_rounds: int,
    accumulators: Accumulators,
) -> int:
    """Play a `Strategy`, but stop after `most_rounds` or when broke. Returns the hands logged."""
    table = tables[0]
    shoe = int64(0)
    rounds = int64(0)
    logged = int64(0)
    while shoe < len(accumulators.shoes) and rounds < most_rounds and _can_bet(table):
        _follow_basic(tables, basic)
        count = bet_index(strategy, table)
        true_count = bet_index(logged_count, table) if len(accumulators.hands) else 0
        place_bet(table, placeable_bet(table.rules, strategy.bets[count], table.chips[0]))
        if strategy.two_hands_from < NEVER:
            _place_second_bet(table, strategy.lowest_count + count >= strategy.two_hands_from)
        deal(table)
        while play_on(table):
            move = choose_move(table, strategy) if is_our_turn(table) else listed_move(table, basic)
            if move == FALL_BACK:
                move = fallback_move(table)
                accumulators.shoes[shoe, ILLEGAL] += 1
            act(table, move)
        write_down(table, accumulators, shoe, count)
        logged = log_our_hands(table, true_count, accumulators.hands, logged)
        missed = 0
        if strategy.leaves_below > -NEVER and _leaves(table, strategy):
            missed = min(strategy.leave_rounds, most_rounds - rounds - 1)
            accumulators.shoes[shoe, ROUNDS] += missed
        if len(accumulators.chips):
            for each in range(rounds, rounds + 1 + missed):
                accumulators.chips[each] = table.chips[0] / CHIP
        rounds += 1 + missed
        shoe += shuffle_is_due(tables[len(tables) - 1])
    return logged


@inlined
def _can_bet(table: Record) -> bool:
    return bool(table.chips[0] >= table.rules.min_bet * CHIP)


@inlined
def _place_second_bet(table: Record, is_wanted: bool) -> None:
    first = table.seats[seat_count(table) - 1]
    second = table.seats[seat_count(table) - 2]
    is_covered = table.chips[0] >= 2 * first.bet * CHIP
    second.bet = first.bet if is_wanted and took_part(table) and is_covered else 0
    if first.player == STAND_IN and seat_count(table) == 2:  # it sits out alone
        first.bet = table.rules.min_bet


@inlined
def _leaves(table: Record, strategy: Strategy) -> bool:
    """Walk to a table with a new shoe, if the count is too low and none is due here."""
    count = strategy.lowest_count + bet_index(strategy, table)
    if shuffle_is_due(table) or count >= strategy.leaves_below:
        return False
    table.shoe.cut = 0
    forget_seen_cards(table)
    return True


@inlined
def _follow_basic(tables: Records, basic: Moves) -> None:
    """Bring the first table to where any second is, which then plays its round by `basic`."""
    if len(tables) == 2:
        tables[0] = table = tables[1]
        place_bet(table, table.rules.min_bet)
        advance(table, int64(DEAL))
        while table.legal:
            advance(table, listed_move(table, basic))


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
    baselines: Records,
    pile: Records,
    free_by_count: Records,
) -> int:
    """For a player in Python: take its legal `answer` to the last question, and return the next.

    The accumulators come one by one, which costs less on each call than a tuple of them.
    """
    run = runs[0]
    table = tables[0]
    accumulators = Accumulators(shoes, by_count, hands, chips, baselines, pile, free_by_count)
    while True:
        if run.asked == A_BET:
            run.count = bet_index(run.counter, table)
            _note_change(table, answer, shoes[run.shoe])
            place_bet(table, answer)
        if run.asked != NOTHING:
            advance(table, int64(DEAL) if run.asked == A_BET else answer)
            while table.legal and not is_our_turn(table):
                advance(table, listed_move(table, basic))
            if table.legal:
                run.asked = A_MOVE
                return A_MOVE
            write_down(table, accumulators, run.shoe, run.count)
            run.logged = log_our_hands(table, run.count, hands, run.logged)
            if len(chips):
                chips[run.rounds] = table.chips[0] / CHIP
            run.rounds += 1
            run.shoe += shuffle_is_due(tables[len(tables) - 1])

        if run.shoe == len(shoes) or run.rounds >= run.most_rounds or not _can_bet(table):
            run.asked = NOTHING
            return NOTHING
        _follow_basic(tables, basic)
        run.asked = A_BET
        answer = table.rules.min_bet
        if run.sizes_bets:
            return A_BET


@compiled
def _note_change(table: Record, bet: int, shoe: Totals) -> None:
    before = table.seats[table.seat_count - 1]
    if table.hand_count and before.net and before.player == STUDIED and before.bet != bet:
        shoe[CHANGES] += 1
        shoe[WITH_RESULT] += 1 if (before.net > 0) == (bet > before.bet) else -1


_TOTALS = np.zeros((1, 1))
_ACCUMULATORS = (
    *(_TOTALS, _TOTALS, np.zeros(0, FINAL_HAND), np.zeros(0)),
    *(NO_BASELINES, np.zeros(1, PILE), np.zeros(1, FREE_AT_COUNT)),
)
play_until_asked = specialised(
    _play_until_asked, 0, np.zeros(1, RUN), np.zeros(1, TABLE), FALLBACK, *_ACCUMULATORS
)


@entry_point
def play_flat(
    lone_tables: Records, moves: Moves, most_rounds: int, shoes: Totals, at_count: Totals
) -> None:
    """For one player with flat bets and one move for each state, without a log or luck."""
    table = lone_tables[0]
    table.shoe.counts_on_demand = True
    for shoe in range(len(shoes)):
        sums = Sums(int64(0), int64(0), 0.0, int64(0), int64(0))
        while sums.rounds < most_rounds:
            _play_round(table, moves)
            sums = _plus(sums, sums_of(table.seats[0].net))
            if shuffle_is_due(table):
                break
        add_rounds(shoes[shoe], at_count, table.seats[0].bet, sums)
        most_rounds -= sums.rounds


@inlined
def _plus(a: Sums, b: Sums) -> Sums:
    return Sums(
        a.rounds + b.rounds,
        a.net + b.net,
        a.net_squared + b.net_squared,
        a.won + b.won,
        a.lost + b.lost,
    )


@inlined
def _play_round(table: Record, moves: Moves) -> None:
    # As in `episodes.act_and_play_on`, but here one loop can hold the hand throughout.
    if deal(table):
        while has_choice(table, unsigned(0)):
            act(table, int64(moves[state_index(table)]))
        pass_turn(table)
    while play_on(table):
        act(table, int64(moves[state_index(table)]))


@entry_point
def add_steps(
    envs: Records,
    illegal: Flags,
    rounds_left: Numbers,
    counter: Records,
    counts: Numbers,
    shoes: Totals,
    by_count: Totals,
    baselines: Records,
    free_by_count: Records,
) -> None:
    """Keep the accumulators of many Shoe episodes, after a step of each that has rounds left.

    This is for a policy that answers in batches. `counts` holds those of the open bets.
    """
    for i in range(len(shoes)):
        look_ahead(envs, i)
        table = envs[i].table
        episode = envs[i].episode
        if not rounds_left[i]:
            continue
        shoes[i, ILLEGAL] += illegal[i]
        if table.phase != BETTING:
            continue
        if episode.rounds > shoes[i, ROUNDS]:
            add_round(table, shoes[i], by_count[counts[i]])
            if len(baselines):
                add_luck(table, baselines, episode.pile, shoes[i], free_by_count[i, counts[i]])
            rounds_left[i] = 0 if episode.over else rounds_left[i] - 1
        counts[i] = bet_index(counter[0], table)
