import contextlib
import dataclasses
from typing import TYPE_CHECKING, Annotated

from agents.cli.options import (
    Append,
    Changes,
    Fallback,
    Log,
    RulesName,
    Seed,
    Text,
    Texts,
    chosen_rules,
    count,
    flag,
    maybe_count,
    option,
)
from agents.files.progress import Progress
from bj_env import limits
from bj_env.counting import load_system
from bj_env.counting.ramps import bets_by_count
from bj_env.errors import InputError
from bj_env.rules import Rules
from bj_env.text.files import check_distinct
from bj_env.text.safe import printable
from bj_env.text.values import parse_choice, parse_money, parse_seed

if TYPE_CHECKING:
    from agents.terminal.coach import Coach
    from bj_env.table import Agent

Advisor = Annotated[str, option("--advisor", "AGENT", "Whose advice the coach and hints give.")]
System = Annotated[str, option("--system", "NAME|FILE", "The counting system.")]
NoProgress = Annotated[bool, flag("--no-progress", "Neither use nor keep your progress this time.")]


def play(
    bet: Annotated[Text, option("--bet", "N", "Always bet this, without asking.")] = None,
    chips: Annotated[str, option("--chips", "N", "Each player's stack.")] = "1000",
    coach: Annotated[str, option("--coach", "warn|comment|off", "When a move is wrong.")] = "warn",
    advisor: Advisor = "basic",
    hands: Annotated[str, option("--hands", "N", "Hands for each person.")] = "1",
    players: Annotated[Texts, option("--players", "NAME...", "People at the keyboard.")] = None,
    company: Annotated[Texts, option("--with", "AGENT...", "Agents at the table.")] = None,
    shoes: Annotated[Text, option("--shoes", "N", "Stop after this many shoes.")] = None,
    rounds: Annotated[Text, option("--rounds", "N", "Stop after this many rounds.")] = None,
    counting: Annotated[
        str, option("--count", "off|show|quiz|true-quiz", "Show the count, or ask for it.")
    ] = "off",
    system: System = "hi-lo",
    judge_bets: Annotated[bool, flag("--judge-bets", "By the system's ramp and count.")] = False,
    no_progress: NoProgress = False,
    cards: Annotated[Text, option("--cards", "CARDS", "Deal these first.")] = None,
    check_deck: Annotated[
        bool, flag("--check-deck", "First show the deck and check the shoe.")
    ] = False,
    record: Annotated[
        Text, option("--record", "FILE", "Append each round, for bj benchmark.")
    ] = None,
    log: Log = None,
    append: Append = False,
    fallback: Fallback = False,
    rules_name: RulesName = None,
    changes: Changes = None,
    seed: Seed = None,
) -> None:
    """Play at a table in the terminal, with a coach.

    \b
    Examples:
      bj play --rules vegas --bet 10 --record me.jsonl
      bj play --players Ann Bob --with basic hi-lo --count show
    """
    rules, chosen_seed = chosen_rules(rules_name, changes), parse_seed(seed)
    counting = parse_choice(counting, "--count", ("off", "show", "quiz", "true-quiz"))
    from agents.files.recording import Recorder
    from agents.terminal.game import Game, Setup
    from bj_env.simulation import LogWriter
    from bj_env.situations import FALLBACK
    from bj_env.toolkit import GameLog, log_files

    check_distinct(record, *log_files(log))
    tags = load_system(system)
    if counting == "true-quiz" and tags.imbalance:
        raise InputError(f"{tags.name} is unbalanced, and has no true count. Use --count quiz.")
    keeps_count = tags.counting(rules, FALLBACK)
    adviser = coach_for(advisor, coach, rules, chosen_seed, fallback)
    if judge_bets:
        bets_by = keeps_count._replace(bets=bets_by_count(tags.ramp)).checked()
        adviser = dataclasses.replace(adviser, bets_by=bets_by)
    setup = Setup(
        rules=rules,
        coach=adviser,
        seed=chosen_seed,
        cards=cards,
        chips=parse_money(chips, "--chips", rules.min_bet, limits.CHIPS),
        bet=maybe_count(bet, "--bet", limits.BET),
        people=[printable(name) for name in players or ["You"]],
        hands=count(hands, "--hands", limits.SEATS),
        company=[
            (printable(name), _computer(name, rules, chosen_seed, fallback))
            for name in company or ()
        ],
        shoes=maybe_count(shoes, "--shoes"),
        rounds=maybe_count(rounds, "--rounds"),
        count=None if counting == "off" else keeps_count,
        quiz={"quiz": "running", "true-quiz": "true"}.get(counting),
        progress=progress_to_keep(no_progress),
        check_deck=check_deck,
        on_round=None if record is None else Recorder(record, rules).write,
    )
    with contextlib.ExitStack() as stack:
        if log is not None:
            writer = LogWriter(log, append=append)
            stack.enter_context(writer.held())
            setup = dataclasses.replace(setup, log=GameLog(writer, rules))
        Game(setup).play()


def progress_to_keep(is_declined: bool) -> Progress | None:
    progress = Progress()
    return progress if progress.is_on and not is_declined else None


def coach_for(advisor: str, mode: str, rules: Rules, seed: int, fallback: bool = False) -> "Coach":
    from agents.terminal.coach import MODES, Coach

    name = "Basic strategy" if advisor == "basic" else printable(advisor)[-24:]
    return Coach(
        _computer(advisor, rules, seed, fallback), name, parse_choice(mode, "--coach", MODES)
    )


def _computer(name: str, rules: Rules, seed: int, fallback: bool) -> "Agent":
    from agents.loading import kind_of, load_agent

    if kind_of(name) == "human":
        raise InputError("People join with --players NAME..., and cannot be the advisor.")
    return load_agent(name, rules, seed=seed, fallback=fallback)
