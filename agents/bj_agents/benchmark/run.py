"""Runs each player beside basic strategy, on the same cards."""

import dataclasses
import time
from collections.abc import Callable, Mapping

from bj_agents.benchmark.leaderboard import Leaderboard, Standing
from bj_agents.scripted import basic_player
from bj_env import limits
from bj_env.errors import InputError
from bj_env.evaluation.exact import evaluate_hands
from bj_env.players.player import ResolvedPlayer
from bj_env.players.policy import told_of
from bj_env.players.resolving import Game, Player, resolve_player
from bj_env.players.seating import refuse_frozen_chips
from bj_env.simulation import Result
from bj_env.simulation.jobs import Job, make_job
from bj_env.simulation.python_players import CountsCards
from bj_env.simulation.runner import Progress, run
from bj_env.text.parsing import parse_number, parse_seed, parse_whole

# Without a number of rounds, a player stops at either margin: in bets, or as a share of its EV.
_PRECISION = 0.0002
_SHARE_OF_EV = 0.05
_MOST_ROUNDS = 10_000_000


def benchmark(
    agents: Mapping[str, Player],
    rules: Game = None,
    *,
    rounds: int | None = None,
    slow_rounds: int = 50_000,
    slow_seconds: float = 20,
    seed: int | None = None,
    workers: int | None = None,
    progress: Callable[[str, float], None] | None = None,
    observation: str | None = None,
    probabilities: bool | None = None,
    fallback: bool = False,
    masked: bool | None = None,
    batch: bool | None = None,
    raw: bool = False,
) -> Leaderboard:
    """Rank players on the same cards. Ctrl-C ends it early, with what was gathered.

    Args:
        agents: By name: anything that `bj_env.as_agent` takes.
        rules: Rules, or an env. By default, the players' own game or `six-deck`.
        rounds: For each. By default it plays until its EV is known to 5% of itself, or to 0.02% of
            a bet.
        slow_rounds: The most for a player that decides in Python.
        slow_seconds: The longest that such a player may take.
        seed: Fixes the cards.
        workers: The cores to use. By default, all.
        progress: Is called with a player's name, and the share that is done.
        observation: As for `bj_env.as_agent`.
        probabilities: As for `bj_env.as_agent`.
        fallback: As for `bj_env.as_agent`.
        masked: As for `bj_env.as_agent`.
        batch: As for `bj_env.as_agent`.
        raw: Leave the luck in.

    Returns:
        The leaderboard.

    Raises:
        InputError: The players are for different games, or an argument is out of range.
        AgentError: A player failed.

    Examples:
        >>> from bj_agents import load_agent
        >>> players = {name: load_agent(name) for name in ("dealer", "basic")}
        >>> [each.name for each in benchmark(players, rounds=1000, seed=1).flat_bettors]
        ['basic', 'dealer']
    """
    seed = parse_seed(seed)
    parse_whole(len(agents), "The number of players", 1, limits.AGENTS)
    rounds = None if rounds is None else parse_whole(rounds, "rounds", 1, limits.ROUNDS)
    slow_rounds = min(
        rounds or _MOST_ROUNDS, parse_whole(slow_rounds, "slow_rounds", 1, limits.ROUNDS)
    )
    slow_seconds = parse_number(slow_seconds, "slow_seconds", 0, 1e9)
    told = told_of(observation, probabilities, fallback, masked, batch)
    players = {name: resolve_player(each, rules, told) for name, each in agents.items()}
    for player in players.values():
        refuse_frozen_chips(player)
    rules, *others = dict.fromkeys(player.rules for player in players.values())
    if others:
        raise InputError(f"Some players are for {rules}, and some for {others[0]}. Name the rules.")
    standings = {
        name: Standing(name=name, rules=rules, seed=seed, note="did not play") for name in agents
    }
    interrupted = False
    luck_note = ""
    try:
        for number, (name, player) in enumerate(players.items()):

            def report(share: float, name: str = name, number: int = number) -> None:
                if progress is not None:
                    progress(name, (number + share) / len(agents))

            report(0)
            same_rounds = not player.counts_cards
            job = make_job(player, seed, None, paired=True, raw=raw, same_rounds=same_rounds)
            if job.runs_in_kernel or job.batch_size:
                result = _run_at_speed(job, rounds, workers, report)
            else:
                assert isinstance(job.player, ResolvedPlayer)
                result = _run_in_python(job.player, seed, slow_rounds, slow_seconds, raw, report)
            standings[name] = _standing(name, player, result, rounds)
            luck_note = result.luck_note
            if interrupted := result.interrupted:
                break
    except KeyboardInterrupt:
        interrupted = True
    return Leaderboard(
        rules=rules,
        seed=seed,
        standings=tuple(standings.values()),
        interrupted=interrupted,
        luck_note=luck_note,
    )


def exact_regret(player: ResolvedPlayer) -> float | None:
    """Of a table of moves, any of which may be left to chance."""
    goes_by_the_hand = player.strategy is not None and not player.strategy.reads_the_shoe
    return max(evaluate_hands(player).regret, 0) if goes_by_the_hand else None


def _run_at_speed(job: Job, rounds: int | None, workers: int | None, report: Progress) -> Result:
    return run(
        job,
        rounds or _MOST_ROUNDS,
        workers=workers if job.runs_in_kernel else 1,
        progress=report,
        precision=None if rounds else _PRECISION,
        share_of_ev=_SHARE_OF_EV,
    )


def _run_in_python(
    player: ResolvedPlayer, seed: int, rounds: int, seconds: float, raw: bool, report: Progress
) -> Result:
    def played(*, as_a_counter: bool) -> Result:
        needs_whole_shoes = as_a_counter or player.choose_bet is not None
        flags = {"same_rounds": not needs_whole_shoes, "graded": not as_a_counter}
        job = make_job(player, seed, 0, paired=True, raw=raw, **flags)
        rehearsal = dataclasses.replace(job, player=basic_player(job.rules), steps_its_env=False)
        run(rehearsal, 1)  # so that compiling is not timed
        job = dataclasses.replace(job, deadline=time.monotonic() + seconds)
        return run(job, rounds, workers=1, progress=report)

    try:
        return played(as_a_counter=player.counts_cards)
    except CountsCards:
        return played(as_a_counter=True)


def _standing(name: str, player: ResolvedPlayer, result: Result, rounds: int | None) -> Standing:
    note = ""
    if result.interrupted:
        note = f"stopped after {result.rounds:,} rounds"
    elif rounds and result.rounds < rounds:
        note = f"is slow, so it played fewer rounds: {result.rounds:,} of {rounds:,}"
    standing = Standing(
        **vars(result), name=name, note=note, learnt_luck_free=player.learnt_luck_free
    )
    exact = exact_regret(player)
    return standing if exact is None and result.bets_flat else standing.with_regret(exact)
