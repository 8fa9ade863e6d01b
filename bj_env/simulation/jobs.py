"""A run is cut into chunks of shoes. A shoe's cards depend only on the seed and its number."""

import math
import pickle
import random
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bj_env import limits
from bj_env.charts import Chart
from bj_env.counting import load_system
from bj_env.errors import AgentError, OtherRulesWarning
from bj_env.kernel import bulk, stepwise
from bj_env.kernel.bulk import FINAL_HAND, NET, ROUNDS, SHOE_COLUMNS, Totals
from bj_env.kernel.round import DEAL
from bj_env.kernel.state import CHIP, Records, new_tables, seed_table
from bj_env.rules import Rules
from bj_env.simulation.tally import BASIC_NET, BASIC_ROUNDS, COLUMNS, GIVEN_UP, Tally
from bj_env.situations import FALLBACK, Moves
from bj_env.solver.solution import basic_moves, without_moot_rules
from bj_env.strategy import Strategy
from bj_env.table.agent import Agent, StrategyAgent, ask_bet, ask_move, counts, strategy_of
from bj_env.table.values import given_up, view_values
from bj_env.table.views import view_of
from bj_env.text.safe import quoted
from bj_env.text.values import parse_whole

# Rounds in a chunk: enough to dwarf the cost of handing it out, and few enough to stop soon.
_KERNEL_CHUNK, _LOGGING_CHUNK, _PYTHON_CHUNK = 300_000, 50_000, 1_000
_MOST_SHOES = 100_000
_CARDS_PER_HAND = 2.7

# What a player in Python holds. It never runs out, but unlike infinity it shows wins and losses.
DEEP_STACK = limits.CHIPS // 10

NO_HANDS = np.zeros(0, FINAL_HAND)
NO_CHIPS = np.zeros(0)


class Chunk(NamedTuple):
    tally: Tally
    hands: Records  # if the job logs them
    was_stopped: bool = False


@dataclass(frozen=True, kw_only=True)
class Job:
    rules: Rules
    player: Strategy | Agent | bytes  # bytes: an agent that we pickled, for a fresh copy each chunk
    seed: int
    others: int = 0
    company: Moves  # how the other seats, a stand-in and the basic player of a pair play
    paired: bool = False  # with basic strategy, on the same shoes
    same_rounds: bool = False  # and from the same point of the shoe in every round
    graded: bool = False
    logs_hands: bool = False
    deadline: float = math.inf  # on the monotonic clock, for a player in Python

    @property
    def runs_in_kernel(self) -> bool:
        return isinstance(self.player, Strategy)

    @property
    def rounds_per_shoe(self) -> float:
        """Roughly."""
        return max(sum(self.rules.cut_range) / 2 / (_CARDS_PER_HAND * (self.others + 2)), 1)

    @property
    def chunk_shoes(self) -> int:
        rounds = _LOGGING_CHUNK if self.logs_hands else _KERNEL_CHUNK
        shoes = (rounds if self.runs_in_kernel else _PYTHON_CHUNK) / self.rounds_per_shoe
        # Hand shuffles carry each shoe's order over to the next, until new cards come.
        step = 1 if self.rules.shuffle == "random" else self.rules.new_cards_every
        return step * math.ceil(min(shoes, _MOST_SHOES) / step)


def make_job(agent: Agent | Chart, rules: Rules, seed: int, others: int, **flags: bool) -> Job:
    others = parse_whole(others, "The number of other players", 0, limits.SEATS - 1)
    player: Strategy | Agent
    if isinstance(agent, Chart):
        player = Strategy(agent.moves(rules))
    elif isinstance(agent, Agent):
        player = (None if flags.get("graded") else strategy_of(agent)) or agent
    else:
        raise AgentError(
            f"{quoted(agent)} is not an agent: it has no act(view). "
            "For a name or a file, use agents.load_agent."
        )
    _warn_of_another_game(agent, rules)
    is_alone = isinstance(player, Strategy) and player.bets.all() and not others
    company = FALLBACK if is_alone and not flags.get("paired") else basic_moves(rules)
    return Job(rules=rules, player=player, seed=seed, others=others, company=company, **flags)


def _warn_of_another_game(agent: Agent | Chart, rules: Rules) -> None:
    if not isinstance(agent, StrategyAgent) or agent.rules is None:
        return
    if without_moot_rules(agent.rules) != without_moot_rules(rules):
        message = f"This agent was loaded for {agent.rules}, but the game is {rules}."
        warnings.warn(f"{message} Give load_agent the same rules.", OtherRulesWarning, stacklevel=4)


def hi_lo_count(rules: Rules, moves: Moves = FALLBACK) -> Strategy:
    return load_system("hi-lo").counting(rules, moves)


def open_tables(job: Job, first_shoe: int, count: int = 1) -> Records:
    tables = new_tables(job.rules, count, players=[1] * job.others + [0])
    tables["seats"]["bet"] = job.rules.min_bet
    if not job.runs_in_kernel:
        tables["chips"][:, 0] = DEEP_STACK * CHIP
    for index in range(count):
        seed_table(tables, index, job.seed, first_shoe)
    return tables


def play_chunk(job: Job, first_shoe: int, shoe_count: int, most_rounds: int) -> Chunk:
    tally = Tally()
    shoes = np.zeros((shoe_count, COLUMNS if job.paired or job.graded else SHOE_COLUMNS))
    most_hands = job.rules.cut_range[1] // 2 + limits.HANDS_PER_SEAT + 1  # in one shoe
    hands = np.empty(shoe_count * most_hands, FINAL_HAND) if job.logs_hands else NO_HANDS
    tables = open_tables(job, first_shoe, 1 + job.same_rounds)
    logged, was_stopped = play(job, tables, most_rounds, shoes, tally.by_count, hands, NO_CHIPS)

    if job.paired:
        basic = np.zeros((np.count_nonzero(shoes[:, ROUNDS]), SHOE_COLUMNS))
        rounds = int(shoes[:, ROUNDS].sum()) if job.same_rounds else limits.ROUNDS
        strategy, tables = Strategy(job.company), open_tables(job, first_shoe)
        unused = (Tally().by_count, NO_HANDS, NO_CHIPS)
        bulk.play_shoes(tables, strategy, job.company, strategy, rounds, basic, *unused)
        shoes[: len(basic), [BASIC_ROUNDS, BASIC_NET]] = basic[:, [ROUNDS, NET]]
    tally.add_shoes(shoes)
    return Chunk(tally, hands[:logged], was_stopped)


def play(
    job: Job,
    tables: Records,
    most_rounds: int,
    shoes: Totals,
    by_count: Totals,
    hands: Records,
    chips: Totals,
) -> tuple[int, bool]:
    """As `bulk.play_shoes`, for any player. Also tells whether Ctrl-C stopped it."""
    player, hi_lo = job.player, hi_lo_count(job.rules)
    if isinstance(player, Strategy):
        accounts = (shoes, by_count, hands, chips)
        return bulk.play_shoes(tables, player, job.company, hi_lo, most_rounds, *accounts), False

    agent: Agent = pickle.loads(player) if isinstance(player, bytes) else player
    table, leader = tables[:1], tables[-1:]
    shoe = logged = 0
    try:
        with _seeded_globals(f"{job.seed} {table['shoe']['number'][0]}"):
            for played in range(most_rounds):
                is_broke = table["chips"][0, 0] < job.rules.min_bet * CHIP
                if shoe == len(shoes) or is_broke or (played and time.monotonic() > job.deadline):
                    break
                if job.same_rounds:
                    table[:] = leader
                    _play_round(job, leader, None, job.rules.min_bet)
                view = view_of(table, job.rules, player=0)
                count, bet = counts(hi_lo, view)[2], ask_bet(agent, view)
                cost = _play_round(job, table, agent, bet)
                stepwise.add_round(table, shoes[shoe], by_count[count])
                if job.graded:
                    shoes[shoe, GIVEN_UP] += cost
                if len(hands) and bet:
                    logged = stepwise.log_hands(table, job.others, count, hands, logged)
                if len(chips):
                    chips[played] = table["chips"][0, 0] / CHIP
                shoe += stepwise.status(leader, 0)[1]
    except KeyboardInterrupt:
        return logged, True
    return logged, False


def _play_round(job: Job, table: Records, agent: Agent | None, bet: int) -> float:
    """Return the EV that the agent gave up, if the job grades it."""
    cost = 0.0
    stepwise.place_bets(table, bet)
    stepwise.step(table, DEAL)
    while table["legal"][0]:
        if (
            agent is not None
            and bet
            and table["hands"]["seat"][0, table["active"][0]] == job.others
        ):
            view = view_of(table, job.rules)
            move = ask_move(agent, view)
            cost += given_up(view_values(view), move) if job.graded else 0
        else:
            move = job.company[stepwise.status(table, 0)[0]]
        stepwise.step(table, int(move))
    return cost


@contextmanager
def _seeded_globals(key: str) -> Iterator[None]:
    """Make agents that use `random` or `numpy.random` repeatable, then undo it."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(key)
    np.random.seed(random.getrandbits(32))  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
