"""Freezes a policy as a table, which the solver grades and the kernel plays, and checks it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env.drivers.episodes import RAW_OBSERVATION
from bj_env.kernel.state import Records
from bj_env.observations.observers import Observer
from bj_env.players.answers import Choices, Doubt, Floats
from bj_env.players.by_state import OnlySampled
from bj_env.players.policy_agent import PolicyAgent
from bj_env.players.seeding import seeded_envs, seeded_globals
from bj_env.players.wrappers import env_id_of, game_of, settings_to_play
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES, STAND
from bj_env.rules.decisions import (
    FALLBACK,
    HAND_SIZES,
    ONE_HOT_MOVES,
    STATES,
    Moves,
    Numbers,
    PolicyTable,
    are_legal,
    cards_in,
    decision_numbers,
    entries_for,
    hand_state_at,
    with_fallbacks,
    with_hand_sizes,
)
from bj_env.solver.solution import solve
from bj_env.strategy.arrays import FALL_BACK

CHECKED_STEPS = 5_000  # of the plain loop. A wrapper that repeats 1% of actions shows some 15 times
_TABLES = 256  # at which its episodes are played side by side

Table = Callable[[Records], Choices]


class _Steps(NamedTuple):
    """Of the plain loop. Each part has a row for each step."""

    raw_obs: bytes  # since NumPy is slow to copy and to join records
    chances: Floats  # of the policy's options
    options: Numbers  # that were drawn
    actions: Numbers  # that reached the innermost env


def frozen(agent: PolicyAgent, states: Records, key_of: Callable[[Records], Numbers]) -> Choices:
    """Its choices in these states, whose keys rise, once the plain loop has borne them out."""
    table = choices_in(agent, states)
    keys = key_of(states)
    hold_to(agent, lambda met: table.rows(keys.searchsorted(key_of(met))))
    return table


def choices_in(agent: PolicyAgent, states: Records) -> Choices:
    """It is asked twice, in two orders, since the loop meets few of the rare states."""
    order = np.random.default_rng(0).permutation(len(states))
    with seeded_globals("a table"):
        table = agent.choices_afresh(states)
        _compare(agent.choices_afresh(states[order]), table.rows(order))
    return table


def hold_to(agent: PolicyAgent, table: Table) -> None:
    """Play the policy itself in the plain loop, and refuse it if it ever leaves the table."""
    if agent.wrapped:
        steps = _wrapped_steps(agent)
    elif agent.policy.takes_batches or agent.observer.bet_sizes:
        steps = _bare_steps(agent)
    else:
        steps = _retraced_steps(agent, table)
    with seeded_globals("the loop"):
        raw_obs, chances, options, actions = _enough_of(steps)
    agent.policy.reset()
    has_choice = _has_choice(agent, raw_obs)
    listed = table(raw_obs[has_choice])
    is_alike = np.array_equal(listed.actions(options[has_choice]), actions[has_choice])
    if not (is_alike and np.allclose(chances[has_choice], listed.chances, atol=1e-5)):
        raise _strays(agent)


def _enough_of(steps: Iterator[_Steps]) -> tuple[Records, Floats, Numbers, Numbers]:
    """The parts of the first `CHECKED_STEPS` or more."""
    met = []
    count = 0
    while count < CHECKED_STEPS:
        met.append(next(steps))
        count += len(met[-1].actions)
    states, *parts = zip(*met, strict=True)
    chances, options, actions = map(np.concatenate, parts)
    return np.frombuffer(b"".join(states), RAW_OBSERVATION).copy(), chances, options, actions


def _has_choice(agent: PolicyAgent, raw_obs: Records) -> NDArray[np.bool_]:
    return np.asarray(agent.observer.masks(raw_obs).sum(axis=1) > 1)


def _compare(one: Choices, other: Choices) -> None:
    is_alike = np.array_equal(one.options, other.options)
    if not (is_alike and np.allclose(one.chances, other.chances, atol=1e-5)):
        raise _strays(None)


def _strays(agent: PolicyAgent | None) -> OnlySampled:
    who = "This policy, or a wrapper," if agent and agent.wrapped else "This policy"
    return OnlySampled(
        f"{who} gave different answers in the same state: it samples, or it has a memory.",
        "If it samples, it can return the chance of each action instead, with probabilities=True.",
    )


def _bare_steps(agent: PolicyAgent) -> Iterator[_Steps]:
    size = min(agent.policy.largest_batch, _TABLES) if agent.policy.takes_batches else 1
    envs = _envs_like(agent, size)
    while True:
        agent.policy.reset()
        playing = np.arange(size)
        while len(playing):
            choices = agent.choices_now(envs.raw_obs)
            options = choices.drawn()
            actions = choices.actions(options)
            states = envs.raw_obs.take(playing).tobytes()
            yield _Steps(states, choices.chances[playing], options[playing], actions[playing])
            has_ended = envs.step(actions)[2]
            playing = playing[~has_ended[playing]]
        envs.reset()


def _retraced_steps(agent: PolicyAgent, table: Table) -> Iterator[_Steps]:
    """For a policy of single hands, to which stepping one env would be slow.

    The table plays many rounds at once, and the policy is led through one after another. Until it
    leaves the table, it meets just what it would have met by itself.
    """
    envs = _envs_like(agent, _TABLES)
    while True:
        raw_obs, opens_a_round = _rounds_played_by(table, agent, envs)
        choices = agent.choices_in_turn(raw_obs, opens_a_round)
        options = choices.drawn()
        yield _Steps(raw_obs.tobytes(), choices.chances, options, choices.actions(options))
        envs.reset()


def _rounds_played_by(
    table: Table, agent: PolicyAgent, envs: Any
) -> tuple[Records, NDArray[np.bool_]]:
    """The states of a round at each env, round after round; and whether each is a round's first."""
    states = []
    were_playing = []
    is_playing = np.ones(envs.num_envs, bool)
    while is_playing.any():
        states.append(envs.raw_obs.copy())
        were_playing.append(is_playing)
        is_asked = is_playing & _has_choice(agent, envs.raw_obs)
        listed = table(envs.raw_obs[is_asked])
        actions = np.full(envs.num_envs, STAND)  # or the env's fallback, where there is no choice
        actions[is_asked] = listed.actions(listed.drawn())
        is_playing = is_playing & ~envs.step(actions)[2]
    rounds, steps = np.transpose(were_playing).nonzero()
    return np.stack(states)[steps, rounds], steps == 0


def _envs_like(agent: PolicyAgent, size: int) -> Any:
    """Just reset: its own env; or Round, where a player of other observations was seated here."""
    observer = agent.observer
    if agent.can_be_stepped_in(game_of(observer)):
        env_id, settings = env_id_of(observer), settings_to_play(observer)
    else:
        env_id, settings = "Blackjack/Round-v0", {"rules": observer.rules, "reward": "chips"}
    return seeded_envs(env_id, size, 0, autoreset_mode="next_step", **settings)


def _wrapped_steps(agent: PolicyAgent) -> Iterator[_Steps]:
    assert agent.wrapped is not None
    tables = agent.wrapped.tables(takes_batches=agent.policy.takes_batches)
    tracks = tables.tape.tracks
    tables.tape.deal_from(0, 0)
    seed: int | None = 0
    while True:
        agent.guarded(tables.reset, seed, tables.count)
        agent.policy.reset()
        seed = None
        while not tables.are_done():
            episodes = {row: each.episode for row, each in enumerate(tracks) if each.episode}
            rows = np.fromiter(episodes, int)
            states = b"".join(tracks[row].raw_obs.tobytes() for row in episodes)
            choices = agent.choices_at(tables)
            options = choices.drawn()
            agent.guarded(tables.step, choices.actions(options).tolist())
            actions = np.array([episode.steps[-1].action for episode in episodes.values()], int)
            yield _Steps(states, choices.chances[rows], options[rows], actions)


def table_of_probabilities(agent: PolicyAgent, decisions: Numbers) -> tuple[PolicyTable, Numbers]:
    """[entry, move], legal or not, for a policy of hands; and the entries that it lacks."""
    observer = agent.observer
    table = ONE_HOT_MOVES[_blank_table(observer)]
    entries = np.unique(entries_for(decisions, len(table)))

    def entries_of(raw_obs: Records) -> Numbers:
        return entries_for(decision_numbers(raw_obs["state_index"], raw_obs["cards"]), len(table))

    choices = frozen(agent, observer.at_the_start(entries), entries_of)
    table[entries] = choices.by_action(MOVES)
    if choices.doubts.any():
        is_reached = np.isin(entries, entries_reached(observer.rules, with_fallbacks(table)[0]))
        doubts = choices.doubts * is_reached
        agent.policy.refuse_doubts(doubts, lambda place: _cell_of(observer, entries[place]))
    return table, entries[choices.doubts == Doubt.LACKING]


def table_of_moves(agent: PolicyAgent, decisions: Numbers) -> Moves:
    """For a policy that gives no chances. What is illegal or lacking is FALL_BACK."""
    table, lacking = table_of_probabilities(agent, decisions)
    moves = table.argmax(axis=1)
    moves[lacking] = FALL_BACK
    return np.where(are_legal(moves), moves, FALL_BACK).astype(np.uint8)


def entries_reached(rules: Rules, legal_play: Moves | PolicyTable) -> Numbers:
    values = solve(rules).values_of(legal_play)
    return np.unique(entries_for(values.entries[values.visits > 0], len(legal_play)))


def _blank_table(observer: Observer) -> Moves:
    return with_hand_sizes(FALLBACK, HAND_SIZES if observer.shows_cards else 1)


def _cell_of(observer: Observer, entry: Any) -> str:
    cards = int(cards_in(entry)) if observer.shows_cards else None
    return hand_state_at(int(entry % STATES), cards).cell
