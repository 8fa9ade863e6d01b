"""Turns a policy of hands into a table of moves, which the solver grades and the kernel plays."""

import numpy as np

from bj_env.observations.markov import MarkovRoundObserver
from bj_env.players.policy_agent import PolicyAgent
from bj_env.players.q_tables import TablePolicy, lack_of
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
    entries_for,
    hand_state_at,
    with_fallbacks,
    with_hand_sizes,
    with_short_stacks,
)
from bj_env.solver.solution import basic_moves, solve
from bj_env.strategy.arrays import FALL_BACK


def table_of_moves(agent: PolicyAgent, decisions: Numbers) -> Moves:
    """Its answers to these, in an episode's first round. Illegal ones are FALL_BACK."""
    if agent.observer.settings.auto_play:
        return basic_moves(agent.observer.rules)
    moves = _blank_table(agent)
    entries = np.unique(entries_for(decisions, len(moves)))
    moves[entries] = agent.ask(agent.observer.at_the_start(entries))
    return np.where(are_legal(moves), moves, FALL_BACK).astype(np.uint8)


def table_of_probabilities(agent: PolicyAgent, entries: Numbers) -> PolicyTable:
    """Of each move, legal or not. It is asked about these entries, in this order."""
    table = ONE_HOT_MOVES[_blank_table(agent)]
    given = agent.action_probabilities(agent.observer.at_the_start(entries))
    table[entries] = np.pad(given, ((0, 0), (0, MOVES - given.shape[1])))
    return table


def entries_of(agent: PolicyAgent, decisions: Numbers) -> Numbers:
    """Of its tables, each once."""
    return np.unique(entries_for(decisions, len(_blank_table(agent))))


def entries_reached(rules: Rules, legal_play: Moves | PolicyTable) -> Numbers:
    values = solve(rules).values_of(legal_play)
    return np.unique(entries_for(values.entries[values.visits > 0], len(legal_play)))


def entries_lacking(agent: PolicyAgent, table: TablePolicy, *, fallback: bool) -> Numbers:
    """Without `fallback`, the table must have an entry for each decision that it can come to."""
    observer = agent.observer
    entries = entries_of(agent, with_short_stacks(solve(observer.rules).every_decision))
    raw_obs = observer.at_the_start(entries)
    observations = observer.observe(raw_obs)
    table.may_lack = True
    table.check_keys(observations)
    lacking: Numbers = entries[table.lacks(observations, observer.masks(raw_obs))]
    if (
        fallback
        or not np.isin(lacking, entries_of(agent, solve(observer.rules).every_decision)).any()
    ):
        return lacking
    legal_play, _ = with_fallbacks(table_of_probabilities(agent, entries))
    met = np.intersect1d(lacking, entries_reached(observer.rules, legal_play))
    if len(met):
        sizes = cards_in(met).tolist() if observer.shows_cards else [None] * len(met)
        hands = map(hand_state_at, (met % STATES).tolist(), sizes)
        raise lack_of(list(dict.fromkeys(hand.cell for hand in hands)))
    return lacking


def check_markov_table(agent: PolicyAgent, table: TablePolicy, *, fallback: bool) -> None:
    """The same for a table of Round's or Classic's markov states."""
    observer = agent.observer
    assert isinstance(observer, MarkovRoundObserver)
    mdp = observer.mdp
    table.may_lack = True
    states = np.flatnonzero(mdp.masks.sum(axis=1) > 1)
    lacking = states[table.lacks(states, mdp.masks[states].astype(np.int8))]
    if fallback or not len(lacking):
        return
    wanted = np.zeros(mdp.masks.shape)
    wanted[:, STAND] = 1
    wanted[states] = agent.action_probabilities(observer.raw_obs_of(states))
    met = lacking[mdp.visits(mdp.with_fallbacks(wanted)[0])[lacking] > 0]
    if len(met):
        raise lack_of([f"state {state}" for state in met])


def _blank_table(agent: PolicyAgent) -> Moves:
    return with_hand_sizes(FALLBACK, HAND_SIZES if agent.observer.shows_cards else 1)
