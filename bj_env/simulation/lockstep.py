"""Plays many shoes side by side, for a policy of the Shoe env that answers in batches."""

import numpy as np

from bj_env import limits
from bj_env.drivers import episodes
from bj_env.drivers.accumulators import FREE_AT_COUNT, ROUNDS, Accumulators
from bj_env.drivers.env_steps import STAY_OVER, Numbers, step_many
from bj_env.drivers.runs import add_steps
from bj_env.kernel.state import seed_table, set_tables
from bj_env.players.policy_agent import PolicyAgent
from bj_env.rules import Rules
from bj_env.simulation.tally import hi_lo_count
from bj_env.solver.solution import basic_moves
from bj_env.strategy.potentials import NO_POTENTIALS


def play_in_batches(
    agent: PolicyAgent,
    rules: Rules,
    seed: int,
    first_shoe: int,
    most_rounds: int,
    accumulators: Accumulators,
) -> None:
    allowed = np.full(len(accumulators.shoes), limits.ROUNDS)
    _play(agent, rules, seed, first_shoe, allowed, accumulators)
    played = accumulators.shoes[:, ROUNDS].astype(np.int64)
    if played.sum() > most_rounds:  # only now is it known where the run ends
        accumulators.shoes[:] = accumulators.by_count[:] = accumulators.free_by_count[:] = 0
        allowed = (most_rounds - played.cumsum() + played).clip(0, played)
        _play(agent, rules, seed, first_shoe, allowed, accumulators)


def _play(
    agent: PolicyAgent,
    rules: Rules,
    seed: int,
    first_shoe: int,
    allowed: Numbers,
    accumulators: Accumulators,
) -> None:
    """The policy always gets a whole batch, in which each row keeps to its own shoe."""
    size = agent.batch_size
    observer = agent.observer
    envs = np.zeros(size, episodes.ENV)
    envs["episode"] = observer.new_episode()
    set_tables(envs["table"], rules)
    seed_table(envs["table"], slice(None), seed)
    envs["table"]["shoe"]["number"] += first_shoe + np.arange(size)

    rounds_left = np.pad(allowed, (0, size - len(allowed)))
    counts = np.zeros(size, np.int64)
    free_by_count = np.zeros((size, len(accumulators.free_by_count)), FREE_AT_COUNT)
    raw_obs = np.zeros(size, episodes.RAW_OBSERVATION)
    illegal = np.zeros(size, bool)
    outputs = *np.zeros((2, size)), *np.zeros((3, size), bool), illegal, raw_obs, raw_obs
    totals = accumulators.shoes, accumulators.by_count, accumulators.baselines, free_by_count
    actions = np.full(size, episodes.RESET)
    moves = basic_moves(rules)[None]
    step = step_many(takes_bets=True, is_luck_free=False)
    agent.policy.reset()
    while True:
        step(envs, moves, None, NO_POTENTIALS, actions, STAY_OVER, *outputs)
        add_steps(envs, illegal, rounds_left, hi_lo_count(rules), counts, *totals)
        if not rounds_left.any():
            break
        actions = np.where(rounds_left, agent.ask(raw_obs), episodes.WAIT)
    agent.policy.reset()
    for name in FREE_AT_COUNT.names or ():
        accumulators.free_by_count[name] += free_by_count[name].sum(axis=0)
