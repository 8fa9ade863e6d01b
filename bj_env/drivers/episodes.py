"""Episodes for the envs: when they begin and end, and what they pay. A table knows none of this.

`takes_bets` is false for a ROUND_EPISODE. It is passed apart, so that it can be a constant.
"""

import math

import numpy as np

from bj_env import limits
from bj_env.drivers.luck import PILE
from bj_env.drivers.shaping import luck_so_far, note_hidden_hole_card, potential
from bj_env.drivers.strategies import fallback_move, listed_move
from bj_env.jit.compiling import compiled, inlined, int64, record_type, unsigned
from bj_env.kernel.hand_state import context, state_index
from bj_env.kernel.round import DEAL, PLAY_ON, act, advance, deal, has_choice, pass_turn
from bj_env.kernel.shoe import LONE_HOLE_CARD, any_below, happens, shuffle, shuffle_is_due, value_of
from bj_env.kernel.state import CHIP, LONE_TABLE, Record, Records
from bj_env.rules.actions import BETTING, HIT, MOVES, PLAYING, STAND
from bj_env.rules.cards import ACE, TEN, VALUES, Card
from bj_env.rules.decisions import ENDED, NO_HAND, Moves

ROUND_EPISODE, SHOE_EPISODE, BANKROLL_EPISODE = range(3)
# Commands that stand in for an action.
RESET = -1
RESET_EXPLORING = -2
RESET_IN_STATE = -3
WAIT = -4

# What observations are made from. The Round env uses the decision alone.
RAW_OBSERVATION = record_type(
    chips="i8",
    state_index="i8",  # with `cards`, the decision
    cards="i4",
    total="i4",  # unlike the state, it tells busts apart
    bet="i4",
    rounds_left="i4",
    game="i4",
    unseen=("u1", 10),
    shown=("u1", 10),  # by value, in the last step
    context="u2",  # for the markov observation alone
    is_new_shoe="?",  # the next card comes from one, or the discards have just come back
)

EPISODE = record_type(
    pile=PILE,
    bets=("i4", limits.BET_SIZES),  # whole chips, rising
    goal="i8",
    round_limit="i8",
    shown=("u1", 10),
    next_hand="u1",  # for RESET_IN_STATE: one of TEXTBOOK_HANDS, and the up card
    next_up="u1",
    # Every step reads the fields from here on, so they lie next to the table's.
    kind="u1",
    over="?",
    log_reward="?",
    goal_reward="?",
    auto_play="?",
    just_ran_dry="?",  # the shoe, in the last step
    lists_cards="?",  # whether `shown` is kept
    shows_context="?",
    starts_in_states="?",  # whether an exploring start is one of TEXTBOOK_HANDS
    game="u4",  # the number of its rules, among those of the env
    first_baseline="u4",  # the baselines for its rules; without any, rewards are real
    baseline_count="u4",
    exploring_starts="f8",  # the share of Round episodes
    paid="f8",  # of this round's rewards, as `shaping.potential` counts them
    start_chips="i8",
    rounds="i8",
    steps="i8",
    step_limit="i8",
)

ENV = record_type(raw_obs=RAW_OBSERVATION, episode=EPISODE, table=LONE_TABLE)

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
def begin(
    table: Record, episode: Record, takes_bets: bool, baselines: Records, command: int
) -> None:
    shoe = table.shoe
    exploring = command == RESET_EXPLORING
    episode.over = False
    episode.rounds = episode.steps = episode.paid = 0
    table.chips[0] = episode.start_chips
    shuffle(table)
    if takes_bets:
        table.phase = BETTING
        table.legal = table.hand_count = 0
        episode.just_ran_dry = False
        episode.pile.hidden_not_ace = episode.pile.hidden_not_ten = 0
        for i in range(10):
            episode.shown[i] = table.rules.full_shoe[i] - shoe.unseen[i]
        return

    if episode.exploring_starts and shoe.stack_dealt == shoe.stack_size:
        exploring |= happens(shoe, episode.exploring_starts)
    table.seats[0].bet = table.rules.min_bet
    if command == RESET_IN_STATE or (exploring and episode.starts_in_states):
        _deal_state(table, episode, command != RESET_IN_STATE)
        return
    if exploring:
        stack_exploring_start(table)
    deal_and_play_on(table)
    if episode.baseline_count:  # these cards belong to no step, so they keep their luck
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
    takes_bets: bool,
    basic: Moves,
    baselines: Records,
    potentials: Records,
    action: int,
) -> tuple[float, float, bool]:
    """The reward, the net of a round that has ended, and whether the action was illegal."""
    on_table = 0 if table.phase == BETTING else int64(table.shoe.dealt - table.shoe.round_start)
    was_dry = table.phase != BETTING and table.shoe.ran_dry
    illegal = _move_or_bet(table, episode, takes_bets, basic, action)
    if takes_bets and episode.lists_cards:
        _list_cards(table, episode, on_table)
        episode.just_ran_dry = table.shoe.ran_dry and not was_dry
    is_bankroll = takes_bets and episode.kind == BANKROLL_EPISODE
    unit = CHIP if is_bankroll else int64(table.rules.min_bet * CHIP)
    amount = potential(table, episode, baselines, potentials)
    reward = (amount - episode.paid) / unit
    episode.paid = amount
    if table.phase != BETTING:
        return reward, 0.0, illegal

    net = int64(table.seats[0].net)
    chips = table.chips[0]
    episode.rounds = episode.rounds + 1
    episode.paid = 0
    episode.over = not takes_bets or (
        _ends_bankroll(episode, chips) if is_bankroll else shuffle_is_due(table)
    )
    if takes_bets and episode.baseline_count:
        note_hidden_hole_card(table, episode.pile)
    if is_bankroll and episode.log_reward:
        # An empty stack counts as the ledger's smallest amount, to keep the logarithm finite.
        reward = math.log(max(chips, 1) / (chips - net))
    elif is_bankroll and episode.goal_reward:
        reward = 1.0 if chips >= episode.goal else 0.0
    return reward, net / unit, illegal


@inlined
def _move_or_bet(
    table: Record, episode: Record, takes_bets: bool, basic: Moves, action: int
) -> bool:
    """Play on to the next choice, and return whether the action was illegal."""
    if table.phase != BETTING:
        illegal = action >= MOVES or not table.legal >> action & 1
        act_and_play_on(table, fallback_move(table) if illegal else action)
    elif not takes_bets:  # the round needed no decision, and is settled already
        return action != STAND
    else:
        illegal = action < MOVES or int64(episode.bets[action - MOVES]) * CHIP > table.chips[0]
        table.seats[0].bet = episode.bets[0 if illegal else action - MOVES]
        deal_and_play_on(table)
    while takes_bets and episode.auto_play and table.legal:
        act_and_play_on(table, listed_move(table, basic[episode.game]))
    return illegal


@compiled
def _list_cards(table: Record, episode: Record, on_table_before: int) -> None:
    shoe = table.shoe
    for i in range(10):
        episode.shown[i] = 0
    for place in range(on_table_before, int64(shoe.dealt - shoe.round_start)):
        if place != LONE_HOLE_CARD:
            episode.shown[value_of(shoe.cards[shoe.round_start + place]) - 1] += 1
    episode.shown[table.dealer.second - 1] += table.hole_shown  # it is only shown in the last step


@inlined
def _ends_bankroll(episode: Record, chips: int) -> bool:
    is_ruined = chips < int64(episode.bets[0]) * CHIP
    return bool(is_ruined or chips >= episode.goal or episode.rounds == episode.round_limit)


@inlined
def look(table: Record, episode: Record, takes_bets: bool, raw_obs: Record) -> None:
    raw_obs.cards = table.hands[table.active].cards
    raw_obs.total = table.hands[table.active].total
    raw_obs.game = episode.game
    if not takes_bets:
        raw_obs.state_index = state_index(table)
        if episode.shows_context:
            raw_obs.context = ENDED if episode.rounds else context(table)
        return
    is_betting = table.phase == BETTING
    raw_obs.state_index = NO_HAND if is_betting else state_index(table)
    raw_obs.bet = 0 if is_betting else table.seats[0].bet
    raw_obs.chips = table.chips[0]
    raw_obs.rounds_left = episode.round_limit - episode.rounds
    for i in range(10):
        raw_obs.unseen[i] = table.shoe.unseen[i]
        raw_obs.shown[i] = episode.shown[i]
    is_unused = table.shoe.dealt == table.shoe.burnt
    raw_obs.is_new_shoe = (
        (is_unused or shuffle_is_due(table)) if is_betting else episode.just_ran_dry
    )


# These two are `round.advance`, made faster for a round's first hand, which is most often its only
# one. Where a hand's slot is known, the compiler need not look the hand up again after each step.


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
