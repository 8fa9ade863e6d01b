"""`bj play`, `bj watch` and `bj drill`."""

import contextlib
import dataclasses
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bj_agents.cli.options import (
    AllowCode,
    Append,
    Changes,
    Fallback,
    Log,
    Masked,
    PlanFile,
    Probabilities,
    RulesName,
    Seed,
    Text,
    Texts,
    Whole,
    choice_option,
    chosen_rules,
    flag,
    given_plan,
    load_players,
    money_option,
    named_rules,
    option,
    whole_option,
)
from bj_env import limits
from bj_env.counting import load_system
from bj_env.errors import InputError
from bj_env.rules import Rules
from bj_env.text.files import check_distinct
from bj_env.text.output import printable
from bj_env.text.parsing import parse_choice, parse_seed

if TYPE_CHECKING:
    from bj_agents.trainer.coach import Coach
    from bj_agents.trainer.progress import Progress
    from bj_env.players.player import ResolvedPlayer

Advisor = Annotated[
    Text, option("--advisor", "AGENT", "[default: basic, or with a count, the system]")
]
System = Annotated[Text, option("--system", "NAME|FILE", "The count.  [default: hi-lo]")]
NoProgress = Annotated[bool, flag("--no-progress", "Neither use nor keep your progress this time.")]


def play(
    bet: Annotated[
        Whole, whole_option("--bet", "Always bet this, without asking.", high=limits.BET)
    ] = None,
    chips: Annotated[
        float | None, money_option("--chips", "Each stack.  [default: 1000]", limits.CHIPS)
    ] = None,
    coach: Annotated[
        str, choice_option("--coach", ("warn", "comment", "off"), "When a move is wrong.")
    ] = "warn",
    advisor: Advisor = None,
    plan_file: PlanFile = None,
    hands: Annotated[
        Whole, whole_option("--hands", "Hands for each person.", high=limits.SEATS)
    ] = None,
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
    system: System = None,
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
    probabilities: Probabilities = None,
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
    plan = given_plan(
        plan_file,
        rules=rules_name,
        set=changes,
        system=system,
        advisor=advisor,
        bet=bet,
        hands=hands,
    )
    rules = plan.rules if plan else chosen_rules(rules_name, changes)
    chosen_seed = parse_seed(seed)
    from bj_agents.plans import plan_of_system
    from bj_agents.terminal.game import play_game
    from bj_agents.trainer.coach import coach_of_plan, coach_of_system
    from bj_agents.trainer.game import Setup, seated_by_plan
    from bj_agents.trainer.recording import Recorder
    from bj_env.simulation import LogWriter
    from bj_env.simulation.logs import GameLog, log_files

    check_distinct(record, *log_files(log), inputs=filter(None, [plan_file]))
    tags = load_system(system or "hi-lo")
    told = {"fallback": fallback, "masked": masked, "probabilities": probabilities}
    adviser = coach_for(advisor or "basic", coach, rules, chosen_seed, **told)
    if plan is not None:
        adviser = coach_of_plan(plan, coach)
    elif judge_bets or counting != "off":
        by_count = coach_of_system(plan_of_system(tags, rules), coach, judges_bets=judge_bets)
        adviser = (
            dataclasses.replace(by_count, advisor=adviser.advisor, name=adviser.name)
            if advisor
            else by_count
        )
    setup = Setup(
        rules=rules,
        coach=adviser,
        seed=chosen_seed,
        cards=cards,
        bet=bet,
        people=[printable(name) for name in players or ["You"]],
        company=[
            (printable(name), _computer(name, rules, chosen_seed, **told)) for name in company or ()
        ],
        shoes=shoes,
        rounds=rounds,
        counting=counting,
        progress=progress_to_keep(no_progress),
    )
    setup = seated_by_plan(setup, plan) if plan else setup
    setup = dataclasses.replace(setup, chips=chips or setup.chips, hands=hands or setup.hands)
    with contextlib.ExitStack() as stack:
        if record is not None:
            recorder = Recorder(record, rules)
            stack.enter_context(recorder.held())
            setup = dataclasses.replace(setup, on_round=recorder.write)
        if log is not None:
            writer = LogWriter(log, append=append)
            stack.enter_context(writer.held())
            setup = dataclasses.replace(setup, log=GameLog(writer, rules, setup.people))
        play_game(setup, checks_deck=check_deck)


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
    probabilities: Probabilities = None,
) -> None:
    """Watch an agent play, a move at a time, beside the answer key.

    \b
    Example:
      bj watch hi-lo --rules vegas
    """
    named = named_rules(rules_name, changes)
    chosen_seed = parse_seed(seed)
    from bj_agents.loading import kind_of
    from bj_agents.terminal.watch import watch as show
    from bj_agents.trainer.watching import Watching

    if kind_of(agent) == "human":
        raise InputError("To play yourself: bj play")
    how = {
        "seed": chosen_seed,
        "allow_code_execution": allow_code,
        "fallback": fallback,
        "masked": masked,
        "probabilities": probabilities,
    }
    (player,), _ = load_players([agent], named, **how)
    show(Watching(printable(agent)[-24:], player, chosen_seed, cards, rounds))


def progress_to_keep(is_declined: bool) -> "Progress | None":
    """Nothing is kept of answers that come through a pipe."""
    from bj_agents.terminal.terminal import Terminal
    from bj_agents.trainer.progress import Progress

    progress = Progress()
    return progress if progress.is_on and not is_declined and Terminal().is_a_screen else None


def coach_for(
    advisor: str,
    mode: str,
    rules: Rules,
    seed: int,
    **told: Any,
) -> "Coach":
    from bj_agents.trainer.coach import Coach

    name = "Basic strategy" if advisor == "basic" else printable(advisor)[-24:]
    return Coach(_computer(advisor, rules, seed, **told), name, mode)


def _computer(name: str, rules: Rules, seed: int, **told: Any) -> "ResolvedPlayer":
    from bj_agents.loading import kind_of, load_agent

    if kind_of(name) == "human":
        raise InputError("People join with --players NAME..., and cannot be the advisor.")
    return load_agent(name, rules, seed=seed, **told)


def drill(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="[DRILL]",
            help="hard, soft, pairs, surrender, insurance, all, tags, running-count, deck, "
            "discard-tray, true-count, bets or deviations.",
        ),
    ] = "all",
    hands: Annotated[Whole, whole_option("--hands", "Stop after this many questions.")] = None,
    advisor: Advisor = None,
    plan_file: PlanFile = None,
    system: System = None,
    fallback: Fallback = False,
    masked: Masked = None,
    probabilities: Probabilities = None,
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
    plan = given_plan(plan_file, rules=rules_name, set=changes, system=system, advisor=advisor)
    rules = plan.rules if plan else chosen_rules(rules_name, changes)
    chosen_seed = parse_seed(seed)
    from bj_agents.plans import plan_of_system
    from bj_agents.terminal.drill import run_drill
    from bj_agents.trainer.coach import coach_of_plan, coach_of_system
    from bj_agents.trainer.count_drills import COUNT_DRILLS
    from bj_agents.trainer.drills import HAND_DRILLS, CellDrill

    kind = parse_choice("pairs" if kind == "pair" else kind, "drill", (*HAND_DRILLS, *COUNT_DRILLS))
    kept = progress_to_keep(no_progress)
    if plan is not None:
        coach = coach_of_plan(plan, "off")
    elif kind in (*COUNT_DRILLS, "deviations"):
        coach = coach_of_system(plan_of_system(load_system(system or "hi-lo"), rules), "off")
    else:
        told = {"fallback": fallback, "masked": masked, "probabilities": probabilities}
        coach = coach_for(advisor or "basic", "off", rules, chosen_seed, **told)
    if coach.plan is not None and kind in COUNT_DRILLS:
        run_drill(COUNT_DRILLS[kind](coach.plan, chosen_seed, kept, hands))
    else:
        run_drill(CellDrill(kind, coach, chosen_seed, kept, hands))
