"""As `bulk.play_shoes`, for a policy of the Shoe env: many shoes at once, a step at a time."""

import numpy as np

from bj_env import limits
from bj_env.guesses import NO_GUESSES
from bj_env.kernel import episodes
from bj_env.kernel.batches import add_steps
from bj_env.kernel.bulk import FREE_AT_COUNT, ROUNDS
from bj_env.kernel.env_steps import STAY_OVER, Numbers, step_many_with_bets
from bj_env.kernel.state import seed_table, set_tables
from bj_env.rules import Rules
from bj_env.simulation.tally import Accounts, hi_lo_count
from bj_env.solver.solution import basic_moves
from bj_env.table.agent import Agent
from bj_env.table.policies import BettingPolicyAgent


def plays_in_batches(agent: object, rules: Rules) -> bool:
    """A hand shuffle's order comes from the shoe before, so its shoes cannot run side by side."""
    is_of_shoes = isinstance(agent, BettingPolicyAgent) and agent.observer.name == "shoe"
    return is_of_shoes and rules.has_cut_card and rules.shuffle == "random"


def play_in_batches(
    agent: Agent, rules: Rules, seed: int, first_shoe: int, most_rounds: int, accounts: Accounts
) -> None:
    assert isinstance(agent, BettingPolicyAgent)
    allowed = np.full(len(accounts.shoes), limits.ROUNDS)
    _play(agent, rules, seed, first_shoe, allowed, accounts)
    played = accounts.shoes[:, ROUNDS].astype(np.int64)
    if played.sum() > most_rounds:  # only now is it known where the run ends
        accounts.shoes[:] = accounts.by_count[:] = accounts.free_by_count[:] = 0
        allowed = (most_rounds - played.cumsum() + played).clip(0, played)
        _play(agent, rules, seed, first_shoe, allowed, accounts)


def _play(
    agent: BettingPolicyAgent,
    rules: Rules,
    seed: int,
    first_shoe: int,
    allowed: Numbers,
    accounts: Accounts,
) -> None:
    """The policy always gets a whole batch, in which each row keeps to its own shoe."""
    size, observer = agent.batch_size, agent.observer
    envs = np.zeros(size, episodes.ENV)
    envs["episode"] = observer.new_episode()
    set_tables(envs["table"], rules)
    seed_table(envs["table"], slice(None), seed)
    envs["table"]["shoe"]["number"] += first_shoe + np.arange(size)

    rounds_left, counts = np.pad(allowed, (0, size - len(allowed))), np.zeros(size, np.int64)
    free_by_count = np.zeros((size, len(accounts.free_by_count)), FREE_AT_COUNT)
    visible, illegal = np.zeros(size, episodes.VISIBLE), np.zeros(size, bool)
    outputs = np.zeros(size), np.zeros(size, bool), np.zeros(size, bool), illegal, visible, visible
    books = accounts.shoes, accounts.by_count, accounts.guesses, free_by_count
    actions, moves = np.full(size, episodes.RESET), basic_moves(rules)[None]
    agent.forget()
    while True:
        step_many_with_bets()(envs, moves, NO_GUESSES, actions, STAY_OVER, *outputs)
        add_steps(envs, illegal, rounds_left, hi_lo_count(rules), counts, *books)
        if not rounds_left.any():
            break
        actions = np.where(rounds_left, agent.ask(visible), episodes.WAIT)
    for name in FREE_AT_COUNT.names or ():
        accounts.free_by_count[name] += free_by_count[name].sum(axis=0)
