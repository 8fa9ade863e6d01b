"""Plays many shoes side by side, for a policy that answers in batches."""

import numpy as np

from bj_env import limits
from bj_env.drivers import episodes
from bj_env.drivers.accumulators import FREE_AT_COUNT, ROUNDS, Accumulators
from bj_env.drivers.counts import counter_of
from bj_env.drivers.env_steps import STAY_OVER, Flags, Numbers, step_many
from bj_env.drivers.runs import add_steps
from bj_env.kernel.state import Records, seed_table, set_tables
from bj_env.players.policy_agent import PolicyAgent
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES
from bj_env.rules.decisions import NO_HAND
from bj_env.simulation.tally import hi_lo_count
from bj_env.solver.solution import basic_moves
from bj_env.strategy.potentials import NO_POTENTIALS

_MINIMUM_BET = MOVES  # as an action


def play_in_batches(
    agent: PolicyAgent,
    rules: Rules,
    seed: int,
    shoes: range,
    most_rounds: int,
    accumulators: Accumulators,
) -> None:
    allowed = np.full(len(accumulators.shoes), limits.ROUNDS)
    _play(agent, rules, seed, shoes, allowed, accumulators)
    played = accumulators.shoes[:, ROUNDS].astype(np.int64)
    if played.sum() > most_rounds:  # only now is it known where the run ends
        accumulators.shoes[:] = accumulators.by_count[:] = accumulators.free_by_count[:] = 0
        allowed = (most_rounds - played.cumsum() + played).clip(0, played)
        _play(agent, rules, seed, shoes, allowed, accumulators)


def _play(
    agent: PolicyAgent,
    rules: Rules,
    seed: int,
    shoes: range,
    allowed: Numbers,
    accumulators: Accumulators,
) -> None:
    """The policy always gets a whole batch, in which each row keeps to its own shoe."""
    size = len(shoes)
    observer = agent.observer
    envs = np.zeros(size, episodes.ENV)
    envs["episode"] = observer.new_episode()
    if not observer.bet_sizes:
        envs["episode"]["bets"] = rules.min_bet
    set_tables(envs["table"], rules)
    seed_table(envs["table"], slice(None), seed)
    envs["table"]["shoe"]["number"] += shoes

    rounds_left = np.pad(allowed, (0, size - len(allowed)))
    counts = np.zeros(size, np.int64)
    free_by_count = np.zeros((size, len(accumulators.free_by_count)), FREE_AT_COUNT)
    raw_obs = np.zeros(size, episodes.RAW_OBSERVATION)
    illegal = np.zeros(size, bool)
    outputs = *np.zeros((2, size)), *np.zeros((3, size), bool), illegal, raw_obs, raw_obs
    totals = accumulators.shoes, accumulators.by_count, accumulators.baselines, free_by_count
    actions = np.full(size, episodes.RESET)
    moves = basic_moves(rules)[None]
    counter = counter_of(hi_lo_count(rules))
    step = step_many(takes_bets=True, is_luck_free=False)
    next_actions = _bets_and_moves if observer.bet_sizes else _moves_round_by_round
    agent.policy.reset()
    while True:
        step(envs, moves, None, NO_POTENTIALS, actions, STAY_OVER, *outputs)
        add_steps(envs, illegal, rounds_left, counter, counts, *totals)
        if not rounds_left.any():
            break
        illegal[:] = False  # a table that waits keeps its flag
        actions = next_actions(agent, raw_obs, rounds_left > 0)
    agent.policy.reset()
    for name in FREE_AT_COUNT.names or ():
        accumulators.free_by_count[name] += free_by_count[name].sum(axis=0)


def _bets_and_moves(agent: PolicyAgent, raw_obs: Records, is_playing: Flags) -> Numbers:
    return np.where(is_playing, agent.ask(raw_obs), episodes.WAIT)


def _moves_round_by_round(agent: PolicyAgent, raw_obs: Records, is_playing: Flags) -> Numbers:
    """For a policy whose episode is one round. All tables deal their next together."""
    has_hand = is_playing & (raw_obs["state_index"] != NO_HAND)
    if not has_hand.any():
        agent.policy.reset()
        return np.where(is_playing, _MINIMUM_BET, episodes.WAIT)
    # A table that waits has no hand to show, so its row repeats one that has.
    rows = np.where(has_hand, np.arange(len(raw_obs)), has_hand.argmax())
    return np.where(has_hand, agent.ask(raw_obs.take(rows)), episodes.WAIT)
