"""Episodes for the three envs: when they begin and end, and what they pay."""

import math

import numpy as np
from numpy.typing import NDArray

from bj_env.actions import DECLINE, MOVES, STAND
from bj_env.cards import TEN, VALUES, Card
from bj_env.compiling import compiled, entry_point, inlined, wide
from bj_env.kernel.choices import situation
from bj_env.kernel.legality import INSURANCE_OFFER
from bj_env.kernel.rng import below, uniform
from bj_env.kernel.round import act, deal, play_on
from bj_env.kernel.shoe import shuffle, shuffle_is_due
from bj_env.kernel.state import (
    BANKROLL_EPISODE,
    CHIP,
    ROUND_EPISODE,
    SHOE_EPISODE,
    Record,
    Records,
)
from bj_env.situations import BETTING, Moves

# Commands that stand in for an action.
RESET, RESET_EXPLORING, WAIT = -1, -2, -3
# What a step does with an episode that has ended.
STAY_OVER, RESET_AT_ONCE, RESET_NEXT_STEP = range(3)

_CODES = np.array([[Card(value, suit).code for value in VALUES] for suit in range(3)], np.uint8)

Flags = NDArray[np.bool_]


@entry_point
def step_one(tables: Records, basic: Moves, action: int) -> tuple[int, float, bool, bool]:
    """The situation that follows, the reward, whether it is over, and whether it was illegal."""
    table = tables[0]
    reward, illegal = 0.0, False
    if action < 0:
        _begin(table, action == RESET_EXPLORING)
    else:
        reward, illegal = _step(table, basic, action)
    _look(table, table.episode.sight)
    return table.episode.sight.situation, reward, table.episode.over, illegal


@entry_point
def step_all(
    tables: Records,
    basic: Moves,
    actions: NDArray[np.int64],
    autoreset: int,
    rewards: NDArray[np.float64],
    ended: Flags,
    illegal: Flags,
    sights: Records,
    final_sights: Records,
) -> None:
    for i in range(len(tables)):
        table, action = tables[i], actions[i]
        if action >= 0 and table.episode.over and autoreset == RESET_NEXT_STEP:
            action = RESET
        if action >= 0:
            rewards[i], illegal[i] = _step(table, basic, action)
            ended[i] = table.episode.over
            if ended[i] and autoreset == RESET_AT_ONCE:
                _look(table, final_sights[i])
                action = RESET
        if action in (RESET, RESET_EXPLORING):
            _begin(table, action == RESET_EXPLORING)
        _look(table, sights[i])


@inlined
def _begin(table: Record, exploring: bool) -> None:
    episode, shoe = table.episode, table.shoe
    episode.over = False
    episode.rounds = 0
    table.chips[0] = episode.start_chips
    if episode.kind != ROUND_EPISODE or shuffle_is_due(table):
        shuffle(table)
    if episode.kind != ROUND_EPISODE:
        table.legal = table.hand_count = 0
        return
    if episode.exploring_starts and shoe.stack_dealt == shoe.stack_size:
        exploring |= uniform(shoe.chance_rng) < episode.exploring_starts
    if exploring:
        stack_exploring_start(table)
    table.seats[0].bet = table.rules.min_bet
    deal(table)
    play_on(table)


@compiled
def stack_exploring_start(table: Record) -> None:
    """Open a shoe whose first three cards are equally likely to have any value."""
    shuffle(table)
    shoe = table.shoe
    for i in range(3):
        # A suit for each, so that one deck holds them all.
        shoe.stack[i] = _CODES[i, below(shoe.chance_rng, wide(TEN))]
    shoe.stack_size, shoe.stack_dealt = 3, 0


@inlined
def _step(table: Record, basic: Moves, action: int) -> tuple[float, bool]:
    episode = table.episode
    if table.legal:
        illegal = action >= MOVES or not table.legal >> action & 1
        if illegal:
            action = DECLINE if table.legal == INSURANCE_OFFER else STAND
        act(table, action)
    elif episode.kind == ROUND_EPISODE:  # the round needed no decision, and is settled already
        return _close_round(table), action != STAND
    else:
        illegal = action < MOVES or episode.bets[action - MOVES] * CHIP > table.chips[0]
        table.seats[0].bet = episode.bets[0 if illegal else action - MOVES]
        deal(table)
    while play_on(table):
        if not episode.auto_play:
            return 0.0, illegal
        act(table, wide(basic[situation(table)]))
    return _close_round(table), illegal


@inlined
def _close_round(table: Record) -> float:
    """Decide whether the episode is over, and return the round's reward."""
    episode, net, chips = table.episode, wide(table.seats[0].net), table.chips[0]
    episode.rounds += 1
    if episode.kind != BANKROLL_EPISODE:
        episode.over = episode.kind != SHOE_EPISODE or shuffle_is_due(table)
        return net / wide(table.rules.min_bet * CHIP)
    is_ruined = chips < episode.bets[0] * CHIP
    episode.over = is_ruined or chips >= episode.goal or episode.rounds == episode.round_limit
    # An empty stack counts as the ledger's smallest amount, to keep the logarithm finite.
    return math.log(max(chips, 1) / (chips - net)) if episode.log_reward else net / CHIP


@inlined
def _look(table: Record, sight: Record) -> None:
    episode = table.episode
    if episode.kind == ROUND_EPISODE:
        sight.situation = situation(table)
        return
    sight.situation = situation(table) if table.legal else BETTING
    sight.bet = table.seats[0].bet if table.legal else 0
    sight.chips = table.chips[0]
    sight.rounds_left = episode.round_limit - episode.rounds
    for i in range(10):
        sight.unseen[i] = table.shoe.unseen[i]
