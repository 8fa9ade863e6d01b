"""Episodes of one round from a fresh shoe, at the minimum bet: those of Round and Classic."""

import numpy as np

from bj_env.drivers.episodes import (
    RESET_EXPLORING,
    RESET_IN_STATE,
    close_round,
    deal_and_play_on,
    look_at_the_hand,
    make_move,
    open_episode,
    pay_step,
)
from bj_env.drivers.shaping import luck_so_far
from bj_env.jit.compiling import compiled, inlined, int64
from bj_env.kernel.hand_state import context, state_index
from bj_env.kernel.round import DEAL, advance
from bj_env.kernel.shoe import any_below, happens, ready_first_cards
from bj_env.kernel.state import CHIP, Record, Records
from bj_env.rules.actions import BETTING, HIT, STAND
from bj_env.rules.cards import ACE, TEN, VALUES, Card
from bj_env.rules.decisions import ENDED, Moves

_CODES = np.array([[Card(value, suit).code for value in VALUES] for suit in range(3)], np.uint8)

# Cards that make each hand of the textbook's game: hard 4 to 21, soft 12 to 21, and a blackjack.
# Where there is a third, it is drawn. An exploring start picks any but the last.
TEXTBOOK_HANDS = np.array(
    [
        *((total // 2, total - total // 2, 0) for total in range(4, 21)),
        (TEN, 5, 6),
        *((ACE, total - 11, 0) for total in range(12, 21)),
        (ACE, 5, 5),
        (ACE, TEN, 0),
    ]
)


@inlined
def begin(table: Record, episode: Record, baselines: Records | None, command: int) -> None:
    shoe = table.shoe
    open_episode(table, episode)
    exploring = command == RESET_EXPLORING
    if episode.exploring_starts and shoe.stack_dealt == shoe.stack_size:
        exploring |= happens(shoe, episode.exploring_starts)
    table.seats[0].bet = table.rules.min_bet
    if command == RESET_IN_STATE or (exploring and episode.starts_in_states):
        _deal_state(table, episode, command != RESET_IN_STATE)
        return
    if exploring:
        stack_exploring_start(table)
    ready_first_cards(table)
    deal_and_play_on(table)
    if baselines is not None:  # these cards belong to no step, so they keep their luck
        episode.paid = -luck_so_far(table, episode, baselines)


@compiled
def _deal_state(table: Record, episode: Record, at_random: bool) -> None:
    """Deal a hand of the textbook's game, from its infinite deck."""
    shoe = table.shoe
    hand = int64(episode.next_hand)
    up = int64(episode.next_up)
    if at_random:
        hand = any_below(shoe, len(TEXTBOOK_HANDS) - 1)
        up = ACE + any_below(shoe, int64(TEN))
    first = TEXTBOOK_HANDS[hand, 0]
    second = TEXTBOOK_HANDS[hand, 1]
    third = TEXTBOOK_HANDS[hand, 2]
    shoe.stack[0] = _CODES[0, first - 1]
    shoe.stack[1] = _CODES[1, up - 1]
    shoe.stack[2] = _CODES[2, second - 1]
    shoe.stack_size = 3
    shoe.stack_dealt = 0
    advance(table, int64(DEAL))
    if third:
        shoe.stack[0] = _CODES[0, third - 1]
        shoe.stack_size = 1
        shoe.stack_dealt = 0
        shoe.ready = shoe.dealt
        advance(table, int64(HIT))


@compiled
def stack_exploring_start(table: Record) -> None:
    """Make a new shoe's first three cards equally likely to have any value."""
    shoe = table.shoe
    for i in range(3):
        # A suit for each, so that one deck holds them all.
        shoe.stack[i] = _CODES[i, any_below(shoe, int64(TEN))]
    shoe.stack_size = 3
    shoe.stack_dealt = 0


@inlined
def step(
    table: Record,
    episode: Record,
    _basic: Moves | None,
    baselines: Records | None,
    potentials: Records,
    action: int,
) -> tuple[float, float, bool]:
    """The reward, the net of a round that has ended, and whether the action was illegal."""
    is_settled = table.phase == BETTING  # the round needed no decision
    illegal = action != STAND if is_settled else make_move(table, action)
    unit = int64(table.rules.min_bet * CHIP)
    reward = pay_step(table, episode, baselines, potentials) / unit
    if table.phase != BETTING:
        return reward, 0.0, illegal
    episode.over = True
    return reward, close_round(table, episode) / unit, illegal


@inlined
def look(table: Record, episode: Record, raw_obs: Record) -> None:
    look_at_the_hand(table, episode, raw_obs)
    raw_obs.state_index = state_index(table)
    if episode.shows_context:
        raw_obs.context = ENDED if episode.rounds else context(table)
