"""`bj play`, `bj drill` and `bj progress`."""

import contextlib
import dataclasses
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bj_agents.cli.options import (
    AllowCode,
    Append,
    Changes,
    Fallback,
    Json,
    Log,
    Masked,
    RulesName,
    Seed,
    Text,
    Texts,
    Whole,
    choice_option,
    chosen_rules,
    flag,
    load_players,
    money_option,
    named_rules,
    option,
    whole_option,
)
from bj_agents.cli.output import say, say_json, say_table
from bj_agents.terminal.progress import Progress
from bj_env import limits
from bj_env.counting import load_system
from bj_env.counting.system import bets_by_count
from bj_env.errors import InputError
from bj_env.rules import Rules
from bj_env.text.files import check_distinct, exists
from bj_env.text.output import counted, printable
from bj_env.text.parsing import parse_choice, parse_seed

if TYPE_CHECKING:
    from bj_agents.terminal.coach import Coach
    from bj_env.players.player import ResolvedPlayer

Advisor = Annotated[str, option("--advisor", "AGENT", "Whose advice the coach and hints give.")]
System = Annotated[str, option("--system", "NAME|FILE", "The counting system.")]
NoProgress = Annotated[bool, flag("--no-progress", "Neither use nor keep your progress this time.")]


def play(
    bet: Annotated[
        Whole, whole_option("--bet", "Always bet this, without asking.", high=limits.BET)
    ] = None,
    chips: Annotated[float, money_option("--chips", "Each player's stack.", limits.CHIPS)] = 1000,
    coach: Annotated[
        str, choice_option("--coach", ("warn", "comment", "off"), "When a move is wrong.")
    ] = "warn",
    advisor: Annotated[
        Text, option("--advisor", "AGENT", "[default: basic, or with a count, the system]")
    ] = None,
    hands: Annotated[int, whole_option("--hands", "Hands for each person.", high=limits.SEATS)] = 1,
    players: Annotated[Texts, option("--players", "NAME...", "People at the keyboard.")] = None,
    company: Annotated[Texts, option("--with", "AGENT...", "Agents at the table.")] = None,
    shoes: Annotated[Whole, whole_option("--shoes", "Stop after this many shoes.")] = None,
    rounds: Annotated[Whole, whole_option("--rounds", "Stop after this many rounds.")] = None,
    counting: Annotated[
        str,
        choice_option(
            "--count", ("off", "show", "quiz", "true-quiz"), "Show the count, or ask for it."
        ),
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
    masked: Masked = None,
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
    rules = chosen_rules(rules_name, changes)
    chosen_seed = parse_seed(seed)
    from bj_agents.terminal.game import Game, Setup
    from bj_agents.terminal.recording import Recorder
    from bj_env.players.resolving import as_agent
    from bj_env.rules.decisions import FALLBACK
    from bj_env.simulation import LogWriter
    from bj_env.simulation.logs import GameLog, log_files
    from bj_env.solver.indices import with_ramp_for

    check_distinct(record, *log_files(log))
    tags = load_system(system)
    if counting == "true-quiz" and tags.imbalance:
        raise InputError(f"{tags.name} is unbalanced, and has no true count. Use --count quiz.")
    keeps_count = tags.counting(rules, FALLBACK)
    has_count = judge_bets or counting != "off"
    adviser = coach_for(advisor or "basic", coach, rules, chosen_seed, fallback, masked)
    if has_count:
        adviser = dataclasses.replace(adviser, count=keeps_count)
    if has_count and advisor is None:
        adviser = dataclasses.replace(adviser, advisor=as_agent(tags, rules), name=tags.name[-24:])
    if judge_bets:
        bets_by = keeps_count._replace(
            bets=bets_by_count(with_ramp_for(tags, rules).ramp)
        ).checked()
        adviser = dataclasses.replace(adviser, bets_by=bets_by)
    setup = Setup(
        rules=rules,
        coach=adviser,
        seed=chosen_seed,
        cards=cards,
        chips=chips,
        bet=bet,
        people=[printable(name) for name in players or ["You"]],
        hands=hands,
        company=[
            (printable(name), _computer(name, rules, chosen_seed, fallback, masked))
            for name in company or ()
        ],
        shoes=shoes,
        rounds=rounds,
        count=None if counting == "off" else keeps_count,
        quiz={"quiz": "running", "true-quiz": "true"}.get(counting),
        progress=progress_to_keep(no_progress),
        check_deck=check_deck,
    )
    with contextlib.ExitStack() as stack:
        if record is not None:
            recorder = Recorder(record, rules)
            stack.enter_context(recorder.held())
            setup = dataclasses.replace(setup, on_round=recorder.write)
        if log is not None:
            writer = LogWriter(log, append=append)
            stack.enter_context(writer.held())
            setup = dataclasses.replace(setup, log=GameLog(writer, rules, setup.people))
        Game(setup).play()


def watch(
    agent: Annotated[
        str, typer.Argument(metavar="[AGENT]", help="See bj benchmark --help.")
    ] = "basic",
    rounds: Annotated[Whole, whole_option("--rounds", "Stop after this many rounds.")] = None,
    cards: Annotated[Text, option("--cards", "CARDS", "Deal these first.")] = None,
    rules_name: RulesName = None,
    changes: Changes = None,
    seed: Seed = None,
    allow_code: AllowCode = False,
    fallback: Fallback = False,
    masked: Masked = None,
) -> None:
    """Watch an agent play, a move at a time, beside the answer key.

    \b
    Example:
      bj watch hi-lo --rules vegas
    """
    named = named_rules(rules_name, changes)
    chosen_seed = parse_seed(seed)
    from bj_agents.loading import kind_of
    from bj_agents.terminal import watch as watching

    if kind_of(agent) == "human":
        raise InputError("To play yourself: bj play")
    how = {
        "seed": chosen_seed,
        "allow_code_execution": allow_code,
        "fallback": fallback,
        "masked": masked,
    }
    (player,), rules = load_players([agent], named, **how)
    watching.watch(printable(agent)[-24:], player, rules, chosen_seed, cards, rounds)


def review(
    file: Annotated[
        Text, typer.Argument(metavar="[FILE]", help="A recording.  [default: your last game]")
    ] = None,
    drills: Annotated[bool, flag("--drill", "Practise just those hands.")] = False,
    no_progress: NoProgress = False,
    as_json: Json = False,
) -> None:
    """List every mistake of a game, with the right move and its cost.

    \b
    Example:
      bj review me.jsonl --drill
    """
    from bj_agents.benchmark.replay import mistakes_in
    from bj_agents.terminal.recording import read_recording
    from bj_agents.terminal.review import drill_mistakes, mistake_lines

    path = file or str(Progress().last_game)
    if file is None and not exists(path):
        raise InputError("No game has been kept yet. Play one (bj play), or name a recording.")
    rounds = read_recording(path)
    mistakes = mistakes_in(path, rounds)
    if file is None and not as_json:  # a game through a pipe, or with no progress, is not kept
        played_at = datetime.fromtimestamp(Path(path).stat().st_mtime)
        say(f"Your last kept game, of {played_at:%Y-%m-%d at %H:%M}.")
    if as_json:
        listed = [
            {"round": each.round, "player": each.player, "cards": each.cards, "cost": each.cost}
            | {"move": each.decision.choice.first.word, "right": each.decision.advice.move.word}
            for each in mistakes
        ]
        say_json({"rounds": len(rounds), "mistakes": listed})
    elif not mistakes:
        say(f"No mistakes in {counted(len(rounds), 'round')}.")
    elif drills:
        drill_mistakes(mistakes, progress_to_keep(no_progress))
    else:
        say(*mistake_lines(mistakes), "", "To practise just these, add --drill.")


def progress_to_keep(is_declined: bool) -> Progress | None:
    progress = Progress()
    return progress if progress.is_on and not is_declined else None


def coach_for(
    advisor: str,
    mode: str,
    rules: Rules,
    seed: int,
    fallback: bool = False,
    masked: bool | None = None,
) -> "Coach":
    from bj_agents.terminal.coach import Coach

    name = "Basic strategy" if advisor == "basic" else printable(advisor)[-24:]
    return Coach(_computer(advisor, rules, seed, fallback, masked), name, mode)


def _computer(
    name: str, rules: Rules, seed: int, fallback: bool, masked: bool | None
) -> "ResolvedPlayer":
    from bj_agents.loading import kind_of, load_agent

    if kind_of(name) == "human":
        raise InputError("People join with --players NAME..., and cannot be the advisor.")
    return load_agent(name, rules, seed=seed, fallback=fallback, masked=masked)


_COUNTING_DRILLS = ("deviations", "true-count", "deck")


def drill(
    kind: Annotated[
        str, typer.Argument(metavar="[hard|soft|pairs|insurance|all|deviations|true-count|deck]")
    ] = "all",
    hands: Annotated[Whole, whole_option("--hands", "Stop after this many questions.")] = None,
    advisor: Advisor = "basic",
    system: System = "hi-lo",
    fallback: Fallback = False,
    masked: Masked = None,
    no_progress: NoProgress = False,
    rules_name: RulesName = None,
    changes: Changes = None,
    seed: Seed = None,
) -> None:
    """Practise basic strategy or counting. What you miss comes back, next time too.

    \b
    Examples:
      bj drill soft --rules vegas --hands 50
      bj drill deviations --system zen
    """
    rules = chosen_rules(rules_name, changes)
    chosen_seed = parse_seed(seed)
    from bj_agents.terminal.count_drills import DeckDrill, TrueCountDrill
    from bj_agents.terminal.drill import KINDS, DeviationDrill, Drill, basic_cells, every_cell

    kind = parse_choice("pairs" if kind == "pair" else kind, "drill", (*KINDS, *_COUNTING_DRILLS))
    kept = progress_to_keep(no_progress)
    if kind in KINDS:
        coach = coach_for(advisor, "off", rules, chosen_seed, fallback, masked)
        also = every_cell(rules) if kind == "all" else ()
        Drill(rules, basic_cells(kind, rules), coach, chosen_seed, kept, also).play(hands)
    elif kind == "deviations":
        DeviationDrill(rules, load_system(system), chosen_seed, kept).play(hands)
    else:
        chosen = DeckDrill if kind == "deck" else TrueCountDrill
        chosen(rules, load_system(system), chosen_seed, kept).play(hands)


def progress(
    keep: Annotated[bool | None, flag("--on/--off", "Start or stop keeping it.")] = None,
    erase: Annotated[bool, flag("--erase", "Delete all that is kept.")] = False,
    as_json: Json = False,
) -> None:
    """Show your accuracy by day, and the cells that you still have to get right.

    \b
    Example:
      bj progress --json
    """
    kept = Progress()
    if keep is not None:
        kept.switch(on=keep)
    if erase:
        kept.erase()
    asked = Counter[tuple[str, str]]()
    right = Counter[tuple[str, str]]()
    for answer in kept.answers():
        asked[answer.day, answer.drill] += 1
        right[answer.day, answer.drill] += answer.right
    days = [
        {"day": d, "drill": k, "asked": n, "right": right[d, k]}
        for (d, k), n in sorted(asked.items())
    ]
    missed = {
        "basic": list(kept.owed("basic", "table")),
        "deviations": list(kept.owed("deviations")),
    }
    if as_json:
        say_json({"file": str(kept.path), "on": kept.is_on, "days": days, "missed": missed})
        return
    say(f"Progress is {'kept' if kept.is_on else 'switched off. It was kept'} in {kept.path}", "")
    if not days:
        say("There is none yet. Try: bj drill")
        return
    rows = ([*key, str(n), f"{right[key] / n:.0%}"] for key, n in sorted(asked.items()))
    say_table(["Day", "Drill", "Answers", "Right"], rows, left=(0, 1))
    for name, cells in missed.items():
        if cells:
            say("", f"To practise ({name})", *(f"  {cell}" for cell in cells))
