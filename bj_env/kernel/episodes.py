"""Episodes for the envs: when they begin and end, and what they pay. A table knows none of this."""

import math

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.actions import BETTING, MOVES, STAND
from bj_env.cards import TEN, VALUES, Card
from bj_env.compiling import compiled, entry_point, inlined, int64
from bj_env.kernel.choices import fallback_move, listed_move, situation
from bj_env.kernel.rng import below, uniform
from bj_env.kernel.round import act, deal, play_on
from bj_env.kernel.shoe import shuffle, shuffle_is_due
from bj_env.kernel.state import CHIP, TABLE, Record, Records, record_type
from bj_env.situations import NO_HAND, Moves

ROUND_EPISODE, SHOE_EPISODE, BANKROLL_EPISODE = range(3)
# Commands that stand in for an action.
RESET, RESET_EXPLORING, WAIT = -1, -2, -3
# What a step does with an episode that has ended.
STAY_OVER, RESET_AT_ONCE, RESET_NEXT_STEP = range(3)

# What observations are made from. The Round env uses the decision alone.
VISIBLE = record_type(
    chips="i8",
    situation="i8",  # with `cards`, the decision
    cards="i4",
    bet="i4",
    rounds_left="i4",
    unseen=("u1", 10),
)

EPISODE = record_type(
    kind="u1",
    over="?",
    log_reward="?",
    auto_play="?",
    exploring_starts="f8",  # the share of Round episodes
    start_chips="i8",
    goal="i8",
    round_limit="i8",
    rounds="i8",
    bets=("i4", limits.BET_SIZES),  # whole chips, rising
)

ENV = record_type(visible=VISIBLE, episode=EPISODE, table=TABLE)

_CODES = np.array([[Card(value, suit).code for value in VALUES] for suit in range(3)], np.uint8)

Flags = NDArray[np.bool_]


@entry_point
def step_one(envs: Records, basic: Moves, action: int) -> tuple[int, float, bool, bool]:
    """The situation that follows, the reward, whether it is over, and whether it was illegal."""
    env = envs[0]
    reward, illegal = 0.0, False
    if action < 0:
        _begin(env.table, env.episode, action == RESET_EXPLORING)
    else:
        reward, illegal = _step(env.table, env.episode, basic, action)
    _look(env.table, env.episode, env.visible)
    return env.visible.situation, reward, env.episode.over, illegal


@entry_point
def step_all(
    envs: Records,
    basic: Moves,
    actions: NDArray[np.int64],
    autoreset: int,
    rewards: NDArray[np.float64],
    ended: Flags,
    illegal: Flags,
    visible: Records,
    visible_at_end: Records,
) -> None:
    for i in range(len(envs)):
        table, episode, action = envs[i].table, envs[i].episode, actions[i]
        if action >= 0 and episode.over and autoreset == RESET_NEXT_STEP:
            action = RESET
        if action >= 0:
            rewards[i], illegal[i] = _step(table, episode, basic, action)
            ended[i] = episode.over
            if ended[i] and autoreset == RESET_AT_ONCE:
                _look(table, episode, visible_at_end[i])
                action = RESET
        if action in (RESET, RESET_EXPLORING):
            _begin(table, episode, action == RESET_EXPLORING)
        _look(table, episode, visible[i])


@inlined
def _begin(table: Record, episode: Record, exploring: bool) -> None:
    shoe = table.shoe
    episode.over = False
    episode.rounds = 0
    table.chips[0] = episode.start_chips
    if episode.kind != ROUND_EPISODE or shuffle_is_due(table):
        shuffle(table)
    if episode.kind != ROUND_EPISODE:
        table.phase = BETTING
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
        shoe.stack[i] = _CODES[i, below(shoe.chance_rng, int64(TEN))]
    shoe.stack_size, shoe.stack_dealt = 3, 0


@inlined
def _step(table: Record, episode: Record, basic: Moves, action: int) -> tuple[float, bool]:
    if table.phase != BETTING:
        illegal = action >= MOVES or not table.legal >> action & 1
        act(table, fallback_move(table) if illegal else action)
    elif episode.kind == ROUND_EPISODE:  # the round needed no decision, and is settled already
        return _close_round(table, episode), action != STAND
    else:
        illegal = action < MOVES or int64(episode.bets[action - MOVES]) * CHIP > table.chips[0]
        table.seats[0].bet = episode.bets[0 if illegal else action - MOVES]
        deal(table)
    while play_on(table):
        if not episode.auto_play:
            return 0.0, illegal
        act(table, listed_move(table, basic))
    return _close_round(table, episode), illegal


@inlined
def _close_round(table: Record, episode: Record) -> float:
    """Decide whether the episode is over, and return the round's reward."""
    net, chips = int64(table.seats[0].net), table.chips[0]
    episode.rounds += 1
    if episode.kind != BANKROLL_EPISODE:
        episode.over = episode.kind != SHOE_EPISODE or shuffle_is_due(table)
        return net / int64(table.rules.min_bet * CHIP)
    is_ruined = chips < int64(episode.bets[0]) * CHIP
    episode.over = is_ruined or chips >= episode.goal or episode.rounds == episode.round_limit
    # An empty stack counts as the ledger's smallest amount, to keep the logarithm finite.
    return math.log(max(chips, 1) / (chips - net)) if episode.log_reward else net / CHIP


@inlined
def _look(table: Record, episode: Record, visible: Record) -> None:
    visible.cards = table.hands[table.active].cards
    if episode.kind == ROUND_EPISODE:
        visible.situation = situation(table)
        return
    is_betting = table.phase == BETTING
    visible.situation = NO_HAND if is_betting else situation(table)
    visible.bet = 0 if is_betting else table.seats[0].bet
    visible.chips = table.chips[0]
    visible.rounds_left = episode.round_limit - episode.rounds
    for i in range(10):
        visible.unseen[i] = table.shoe.unseen[i]
