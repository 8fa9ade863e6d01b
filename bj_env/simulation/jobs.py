"""A run is cut into chunks of shoes. A shoe's cards depend only on the seed and its number."""

import dataclasses
import math
import warnings
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bj_env import limits
from bj_env.counting.system import Counts
from bj_env.drivers.accumulators import (
    FINAL_HAND,
    FREE_NET,
    ILLEGAL,
    LUCK_COLUMNS,
    NET,
    ROUNDS,
    SHOE_COLUMNS,
    STAND_IN,
    STUDIED,
    Accumulators,
    Totals,
)
from bj_env.drivers.runs import play_flat, play_shoes
from bj_env.errors import OtherRulesWarning
from bj_env.game.luck import why_luck_is_unknown
from bj_env.jit.arrays import read_only
from bj_env.kernel.state import CHIP, DEEP_STACK, LONE_TABLE, TABLE, Records, new_tables, seed_table
from bj_env.players.player import ResolvedPlayer
from bj_env.players.policy_agent import PolicyAgent
from bj_env.players.seating import refuse_frozen_chips
from bj_env.players.seeding import seeded_globals
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES
from bj_env.rules.decisions import FALLBACK, STATES, Moves
from bj_env.simulation.lockstep import play_in_batches
from bj_env.simulation.python_players import (
    Played,
    copy_of,
    play_in_python,
)
from bj_env.simulation.replaying import replayed
from bj_env.simulation.tally import (
    BASIC_FREE_NET,
    BASIC_NET,
    BASIC_ROUNDS,
    COLUMNS,
    NO_HANDS,
    Tally,
    hi_lo_count,
)
from bj_env.solver.baselines import baselines_for
from bj_env.solver.solution import basic_moves, without_ev_neutral_rules
from bj_env.strategy.arrays import COUNTS, NEVER, Strategy
from bj_env.strategy.baselines import NO_BASELINES
from bj_env.text.parsing import parse_whole

# Rounds in a chunk: enough to dwarf the cost of handing it out, and few enough to stop soon.
_KERNEL_CHUNK = 300_000
_LOGGING_CHUNK = 50_000
_PYTHON_CHUNK = 1_000
_MOST_SHOES = 100_000
CARDS_PER_HAND = 2.7


class Chunk(NamedTuple):
    tally: Tally
    hands: Records  # if the job logs them
    played: Played
    tables: Records | None  # as a player in Python left them


@dataclass(frozen=True, kw_only=True)
class Job:
    rules: Rules
    player: Strategy | ResolvedPlayer
    seed: int
    others: int = 0
    basic: Moves  # for the other seats, a stand-in, and the basic player of a pair
    paired: bool = False  # with basic strategy, on the same shoes
    same_rounds: bool = False  # and from the same point of the shoe in every round
    graded: bool = False
    logs_hands: bool = False
    keeps_shoes: bool = False  # each one's result, so that runs can be paired
    batch_size: int = 0  # the shoes that a policy of batches plays at once
    steps_its_env: bool = False  # a policy plays in a copy of it, and the kernel follows
    raw: bool = False  # leave the luck in
    deadline: float = math.inf  # on the monotonic clock, for a player in Python

    @property
    def luck_note(self) -> str:
        """Why luck is not taken out, if it is not."""
        return "raw results were asked for" if self.raw else why_luck_is_unknown(self.rules) or ""

    @property
    def luck_free(self) -> bool:
        return not self.luck_note

    @property
    def runs_in_kernel(self) -> bool:
        return isinstance(self.player, Strategy)

    @property
    def flat_moves(self) -> Moves | None:
        """The player's moves, if `play_flat` can play this job."""
        player = self.player
        needs_more = self.others or self.same_rounds or self.logs_hands or self.luck_free
        if needs_more or not isinstance(player, Strategy):
            return None
        has_a_move_for_each = len(player.moves) == STATES and player.moves.max() < MOVES
        counts = player.keeps_count or player.spreads_bets or player.changes_seats
        return player.moves if has_a_move_for_each and not counts else None

    @property
    def largest_bet(self) -> int:
        """In chips, as far as that is known before it plays."""
        if not isinstance(self.player, Strategy):
            return self.player.largest_bet
        units = self.player.bets.max() if self.player.keeps_count else self.player.bet_at(0)
        return self.own_seats * min(
            round(units * self.rules.min_bet), self.rules.max_bet or limits.BET
        )

    @property
    def counts(self) -> Counts:
        """Those that its rounds are sorted by. A player in Python is given Hi-Lo's."""
        return self.player.counts if isinstance(self.player, Strategy) else COUNTS

    @property
    def own_seats(self) -> int:
        return 2 if isinstance(self.player, Strategy) and self.player.two_hands_from < NEVER else 1

    @property
    def rounds_per_shoe(self) -> float:
        """Roughly."""
        return max(sum(self.rules.cut_range) / 2 / (CARDS_PER_HAND * (self.others + 2)), 1)

    @property
    def chunk_shoes(self) -> int:
        if self.batch_size:
            return self.batch_size
        rounds = _LOGGING_CHUNK if self.logs_hands else _KERNEL_CHUNK
        shoes = (rounds if self.runs_in_kernel else _PYTHON_CHUNK) / self.rounds_per_shoe
        # Hand shuffles carry each shoe's order over to the next, until new cards come.
        step = 1 if self.rules.shuffle == "random" else self.rules.new_cards_every
        return step * math.ceil(min(shoes, _MOST_SHOES) / step)


def make_job(
    player: ResolvedPlayer,
    seed: int,
    others: int | None,
    *,
    has_bankroll: bool = False,
    **flags: bool,
) -> Job:
    """It plays a copy of the player, in the player's game."""
    others = player.fewest_others if others is None else others
    others = parse_whole(others, "The number of other players", 0, limits.SEATS - 1)
    rules = player.rules
    refuse_frozen_chips(player)
    _warn_of_another_game(player)
    strategy = None if flags.get("graded") else player.strategy
    batch_size = 0
    steps_its_env = False
    if player.policy is not None and not (others or has_bankroll):
        player = copy_of(player)
        agent = player.policy
        assert agent is not None
        needs_one_table = any(map(flags.get, ("logs_hands", "graded", "same_rounds")))
        if _has_shoes_to_share(agent, rules) and not needs_one_table:
            batch_size = agent.batch_size if agent.policy.takes_batches else 0
        steps_its_env = not batch_size and _is_best_stepped(agent, rules)
        flags |= {"same_rounds": False} if steps_its_env else {}
    if strategy is not None and strategy.two_hands_from < NEVER:
        parse_whole(others, "The number of others beside two hands", 0, limits.SEATS - 2)
    is_alone = strategy is not None and not (strategy.sits_out or others)
    basic = FALLBACK if is_alone and not flags.get("paired") else basic_moves(rules)
    return Job(
        rules=rules,
        player=strategy or player,
        seed=seed,
        others=others,
        basic=basic,
        batch_size=batch_size,
        steps_its_env=steps_its_env,
        **flags,
    )


def with_no_spare_tables(job: Job, most_rounds: int, most_shoes: int) -> Job:
    """A policy is asked about every row of its batch, so a short run has a small one."""
    needed = min(math.ceil(most_rounds / job.rounds_per_shoe), most_shoes)
    return dataclasses.replace(job, batch_size=min(job.batch_size, needed))


def _has_shoes_to_share(agent: PolicyAgent, rules: Rules) -> bool:
    """A hand shuffle's order comes from the shoe before, so its shoes cannot run side by side."""
    observer = agent.observer
    is_plain = not (agent.wrapped or observer.is_text or observer.is_markov)
    has_episodes = rules.has_cut_card if observer.name == "shoe" else observer.name != "bankroll"
    return is_plain and has_episodes and rules.shuffle == "random"


def _is_best_stepped(agent: PolicyAgent, rules: Rules) -> bool:
    """A policy of batches without wrappers gets the same observations at a table, and sooner."""
    is_its_env_needed = agent.wrapped or not agent.policy.takes_batches
    return bool(is_its_env_needed) and agent.can_be_stepped_in(rules)


def _warn_of_another_game(player: ResolvedPlayer) -> None:
    made_for = player.made_for or player.rules
    if without_ev_neutral_rules(made_for) != without_ev_neutral_rules(player.rules):
        message = f"This agent was loaded for {made_for}, but the game is {player.rules}."
        warnings.warn(f"{message} Give load_agent the same rules.", OtherRulesWarning, stacklevel=4)


def open_tables(
    job: Job, first_shoe: int, count: int = 1, kind: np.dtype[np.void] = TABLE
) -> Records:
    players = [STAND_IN] * job.others + [STUDIED] * job.own_seats
    tables = new_tables(job.rules, count, players, kind)
    tables["seats"]["bet"] = job.rules.min_bet
    if not job.runs_in_kernel:
        tables["chips"][:, 0] = DEEP_STACK * CHIP
    for index in range(count):
        seed_table(tables, index, job.seed, first_shoe)
    return tables


def play_chunk(
    job: Job, first_shoe: int, shoe_count: int, most_rounds: int, tables: Records | None = None
) -> Chunk:
    """A player in Python may stay at the `tables` of the chunk before, with its chips."""
    tally = Tally(job.counts)
    baselines = baselines_for(job.rules) if job.luck_free else NO_BASELINES
    columns = LUCK_COLUMNS if job.luck_free else SHOE_COLUMNS
    shoes = np.zeros((shoe_count, COLUMNS if job.paired or not job.runs_in_kernel else columns))
    most_hands = job.rules.cut_range[1] // 2 + 2 * limits.HANDS_PER_SEAT + 1  # in one shoe
    hands = np.empty(shoe_count * most_hands, FINAL_HAND) if job.logs_hands else NO_HANDS
    accumulators = tally.accumulators(shoes, baselines, hands)
    if tables is None and not job.runs_in_kernel:
        tables = open_tables(job, first_shoe, 1 + job.same_rounds)
    if tables is None:
        played = _play_from(job, first_shoe, most_rounds, accumulators)
    else:
        played = play(job, tables, most_rounds, accumulators, first_shoe)

    if job.paired:
        rounds = int(shoes[:, ROUNDS].sum()) if job.same_rounds else limits.ROUNDS
        played_shoes = range(first_shoe, first_shoe + int(np.count_nonzero(shoes[:, ROUNDS])))
        basic = _basics_shoes(job.rules, job.seed, job.others, job.raw, played_shoes, rounds)
        paired = [BASIC_ROUNDS, BASIC_NET, BASIC_FREE_NET]
        shoes[: len(basic), paired] = basic[:, [ROUNDS, NET, FREE_NET]]
    tally.add_shoes(shoes)
    if job.keeps_shoes:
        tally.by_shoe = (shoes[: tally.shoes, [ROUNDS, FREE_NET]],)
    return Chunk(tally, hands[: played.logged], played, tables)


@lru_cache(maxsize=4)  # in a benchmark, every player is paired with the same ones
def _basics_shoes(
    rules: Rules, seed: int, others: int, raw: bool, numbers: range, most_rounds: int
) -> Totals:
    moves = basic_moves(rules)
    player = Strategy(moves).checked()
    job = Job(rules=rules, player=player, seed=seed, others=others, basic=moves, raw=raw)
    baselines = baselines_for(rules) if job.luck_free else NO_BASELINES
    shoes = np.zeros((len(numbers), LUCK_COLUMNS))
    _play_from(job, numbers.start, most_rounds, Tally().accumulators(shoes, baselines))
    return read_only(shoes)


def _play_from(job: Job, first_shoe: int, most_rounds: int, accumulators: Accumulators) -> Played:
    if (moves := job.flat_moves) is None:
        return play(
            job, open_tables(job, first_shoe, 1 + job.same_rounds), most_rounds, accumulators
        )
    tables = open_tables(job, first_shoe, kind=LONE_TABLE)
    at_zero = accumulators.by_count[np.abs(job.counts).argmin()]
    play_flat(tables, moves, most_rounds, accumulators.shoes, at_zero)
    return Played()


def play(
    job: Job, tables: Records, most_rounds: int, accumulators: Accumulators, first_shoe: int = 0
) -> Played:
    """As `play_shoes`, for any player."""
    player = job.player
    if isinstance(player, Strategy):
        hi_lo = hi_lo_count(job.rules)
        return Played(play_shoes(tables, player, job.basic, hi_lo, most_rounds, accumulators))
    with seeded_globals(f"{job.seed} {first_shoe}"):
        if job.batch_size:
            assert player.policy is not None
            shoes = range(first_shoe, first_shoe + job.batch_size)
            play_in_batches(player.policy, job.rules, job.seed, shoes, most_rounds, accumulators)
            player.check_illegal(accumulators.shoes[:, ILLEGAL].sum())
            return Played()
        if job.steps_its_env:
            player = replayed(player, job.seed, first_shoe)
        game = tables, job.rules, job.basic
        return play_in_python(player, *game, most_rounds, accumulators, job.graded, job.deadline)
