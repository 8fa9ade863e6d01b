"""What the envs' episodes share. A table knows nothing of when they begin and end, or what they
pay.

There are two kinds, each a module with `begin`, `step` and `look`: `round_episodes` and
`betting_episodes`. An env compiles only its own kind.
"""

from bj_env import limits
from bj_env.drivers.luck import PILE
from bj_env.drivers.shaping import potential
from bj_env.drivers.strategies import fallback_move
from bj_env.jit.compiling import inlined, int64, record_type, unsigned
from bj_env.kernel.round import PLAY_ON, act, advance, deal, has_choice, pass_turn
from bj_env.kernel.shoe import shuffle
from bj_env.kernel.state import LONE_TABLE, Record, Records
from bj_env.rules.actions import MOVES, PLAYING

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
    first_baseline="u4",  # the baselines for its rules, where rewards are luck-free
    baseline_count="u4",
    exploring_starts="f8",  # the share of Round episodes
    paid="f8",  # of this round's rewards, as `shaping.potential` counts them
    start_chips="i8",
    rounds="i8",
    steps="i8",
    step_limit="i8",
)

ENV = record_type(raw_obs=RAW_OBSERVATION, episode=EPISODE, table=LONE_TABLE)


@inlined
def open_episode(table: Record, episode: Record) -> None:
    episode.over = False
    episode.rounds = episode.steps = episode.paid = 0
    table.chips[0] = episode.start_chips
    shuffle(table)


@inlined
def make_move(table: Record, action: int) -> bool:
    """Play on to the next choice, and return whether the action was illegal."""
    illegal = action >= MOVES or not table.legal >> action & 1
    act_and_play_on(table, fallback_move(table) if illegal else action)
    return illegal


@inlined
def pay_step(
    table: Record, episode: Record, baselines: Records | None, potentials: Records
) -> float:
    """What the last step has earned, in hundredths of a chip."""
    amount = potential(table, episode, baselines, potentials)
    earned: float = amount - episode.paid
    episode.paid = amount
    return earned


@inlined
def close_round(table: Record, episode: Record) -> int:
    """Count a round that has ended, and return its net."""
    episode.rounds = episode.rounds + 1
    episode.paid = 0
    return int64(table.seats[0].net)


@inlined
def look_at_the_hand(table: Record, episode: Record, raw_obs: Record) -> None:
    raw_obs.cards = table.hands[table.active].cards
    raw_obs.total = table.hands[table.active].total
    raw_obs.game = episode.game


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
