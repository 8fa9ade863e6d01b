"""`bj benchmark`. Its table fits 80 columns, for names of ordinary length."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bj_agents.cli.chart import say_differences
from bj_agents.cli.options import (
    AllowCode,
    Changes,
    Fallback,
    Force,
    Json,
    Masked,
    Probabilities,
    Raw,
    RulesName,
    Seed,
    Text,
    Texts,
    Whole,
    Workers,
    chosen_rules,
    load_players,
    named_rules,
    number_option,
    option,
    whole_option,
)
from bj_agents.cli.output import (
    INTERRUPTED,
    LEARNT_LUCK_FREE,
    WITHHELD,
    about_luck,
    files_come_next,
    illegal_note,
    progress_bar,
    remark,
    say,
    say_json,
    say_table,
    say_wrapped,
)
from bj_agents.cli.play import coach_for
from bj_env import limits
from bj_env.errors import InputError
from bj_env.rules import Rules
from bj_env.text.files import check_distinct, check_writable, exists, write_atomically
from bj_env.text.output import counted
from bj_env.text.parsing import parse_seed, parse_whole

if TYPE_CHECKING:
    from bj_agents.benchmark import Leaderboard
    from bj_agents.trainer.recording import RecordedRound

_EVERYONE = ["random", "dealer", "basic", "tabular", "ppo", "dqn", "hi-lo", "counter"]


def benchmark(
    names: Annotated[
        Texts,
        typer.Argument(
            metavar="[AGENT]...",
            help="random, dealer, basic, tabular, ppo, dqn, hi-lo, hi-lo-illustrious-18, "
            "ko, hi-opt-ii, zen, omega-ii, "
            "halves, red-7, counter, recurrent, recurrent-hard, martingale, perfect, human, "
            "a chart, counting, trained or recorded file, module:object, "
            "or a challenge's folder.",
        ),
    ] = None,
    rounds: Annotated[
        Whole, whole_option("--rounds", "For each player.  [default: enough]")
    ] = None,
    slow_rounds: Annotated[
        int, whole_option("--slow-rounds", "At most, for one in Python.")
    ] = 50000,
    slow_seconds: Annotated[
        float, number_option("--slow-seconds", "At most, for one in Python.", 0, 1e9)
    ] = 20,
    csv: Annotated[Text, option("--csv", "FILE", "Save the leaderboard.")] = None,
    plot: Annotated[Text, option("--plot", "FILE", "Draw it, with intervals.")] = None,
    rules_name: RulesName = None,
    changes: Changes = None,
    seed: Seed = None,
    workers: Workers = None,
    allow_code: AllowCode = False,
    fallback: Fallback = False,
    masked: Masked = None,
    probabilities: Probabilities = None,
    raw: Raw = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Give players the same cards, and rank them.

    \b
    Examples:
      bj benchmark basic tabular mine.csv my_module:MyAgent --rounds 1e8
      bj benchmark me.jsonl basic
      bj benchmark CHALLENGE_FOLDER --csv marks.csv
    """
    named = named_rules(rules_name, changes)
    chosen_seed = parse_seed(seed)
    names = names or _EVERYONE
    parse_whole(len(names), "The number of players", 1, limits.AGENTS)
    from bj_agents import benchmark as benchmarks
    from bj_agents.benchmark.challenge_files import INDEX
    from bj_agents.benchmark.replay import rank_recordings
    from bj_agents.loading import kind_of
    from bj_agents.trainer.graded_chart import graded_chart
    from bj_agents.trainer.recording import read_recording
    from bj_env.rehearsing import simulator_compiled_meanwhile
    from bj_env.render import plots

    check_distinct(csv, plot, inputs=filter(None, (*names, rules_name)))
    if csv is not None:
        check_writable(csv, overwrite=force)
    if plot is not None:
        plots.check_plot_path(plot, overwrite=force)

    loading = {
        "allow_code_execution": allow_code,
        "fallback": fallback,
        "masked": masked,
        "probabilities": probabilities,
    }
    if any(exists(Path(name, INDEX)) for name in names):
        if any(each is not None for each in (named, seed, rounds, plot)) or raw:
            raise InputError(
                "A challenge has its own rules, deals and ranking. "
                "Leave out --rules, --set, --seed, --rounds, --raw and --plot."
            )
        _rank_a_challenge(names, loading, csv, force=force, as_json=as_json)
        return

    specs = _labelled(names)
    kinds = {label: kind_of(spec) for label, spec in specs.items()}
    people = {label: read_recording(specs[label]) for label in specs if kinds[label] == "recording"}
    if people:
        named = chosen_rules(rules_name, changes, default=next(iter(people.values()))[0].rules)
        people = {name: _under(named, name, played) for name, played in people.items()}
    labels = [label for label in specs if kinds[label] not in ("recording", "human")]
    is_simulated = not (people or "human" in kinds.values())
    with simulator_compiled_meanwhile(is_wanted=is_simulated and workers != 1):
        loaded, rules = load_players(
            [specs[label] for label in labels], named, seed=chosen_seed, **loading
        )
    agents = dict(zip(labels, loaded, strict=True))
    for label in (label for label in specs if kinds[label] == "human"):
        with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
            people[label] = _play_live(rules, chosen_seed, rounds)

    if people:
        players_by_label = {label: people.get(label) or agents[label] for label in specs}
        board = rank_recordings(players_by_label, rules, seed or 0)
    else:
        with progress_bar("starting") as show:
            board = benchmarks.benchmark(
                agents,
                rules,
                seed=chosen_seed,
                progress=lambda name, share: show(share, name),
                raw=raw,
                rounds=rounds,
                slow_rounds=slow_rounds,
                slow_seconds=slow_seconds,
                workers=workers,
            )

    with files_come_next():
        if as_json:
            say_json(board.as_dict())
        else:
            say_leaderboard(board)
            for label in (label for label in specs if kinds[label] == "chart"):
                say("")
                say_differences(label, graded_chart(agents[label]).differences)
    if csv is not None:
        write_atomically(csv, board.as_csv(), overwrite=force)
    if plot is not None:
        plots.save(board.plot(), plot, overwrite=force)
    if board.interrupted:
        raise typer.Exit(INTERRUPTED)


def _rank_a_challenge(
    names: list[str], loading: dict[str, Any], csv: str | None, *, force: bool, as_json: bool
) -> None:
    """As its page does. The names beside its folder are further agents."""
    from bj_agents.benchmark.challenge import AGENTS_SEED, agents_marks, mark_sheet, rank_challenge
    from bj_agents.benchmark.challenge_files import INDEX, read_challenge
    from bj_agents.loading import kind_of, load_agent

    folder, *others = sorted(names, key=lambda name: not exists(Path(name, INDEX)))
    if any(exists(Path(each, INDEX)) or kind_of(each) in ("recording", "human") for each in others):
        raise InputError("Name one challenge, and only agents beside it: others had other deals.")
    challenge = read_challenge(Path(folder))
    recordings = [guest.recording for guest in challenge.guests]
    check_distinct(csv, inputs=[Path(folder, INDEX), *recordings])
    agents = agents_marks(
        challenge,
        others,
        lambda name: load_agent(name, challenge.rules, seed=AGENTS_SEED, **loading),
    )
    with progress_bar("reading") as show:
        for done, guest in enumerate(challenge.guests):
            show(done / len(recordings), guest.recording.name)
            guest.tally()
    ranking = rank_challenge(challenge, agents)
    with files_come_next():
        if as_json:
            about = {"rules": challenge.rules.as_dict(), "rounds": challenge.rounds}
            say_json(about | {"ranking": [each.as_dict() for each in ranking]})
        else:
            say_wrapped(f"{challenge.rules}; a challenge of {counted(challenge.rounds, 'round')}")
            say("")
            rows = [list(each.cells().values()) for each in ranking]
            say_table(["#", "Player", "Rounds", "Regret", "Chips"], rows, left=(1,))
            say("")
            say_wrapped(
                "Regret is the share of a bet that a player's moves gave up in a round, on these "
                "deals. Only those who played every round have a place."
            )
            for each in ranking:
                if each.note:
                    say_wrapped(f"{each.name}: {each.note}")
    if csv is not None:
        write_atomically(csv, mark_sheet(ranking), overwrite=force)


def _labelled(names: list[str]) -> dict[str, str]:
    """By a label of its own, so that a player may be named twice."""
    specs: dict[str, str] = {}
    for name in names:
        earlier = list(specs.values()).count(name)
        specs[f"{name} #{earlier + 1}" if earlier else name] = name
    return specs


def _under(rules: Rules, name: str, rounds: list["RecordedRound"]) -> list["RecordedRound"]:
    """Two games may have written to one file."""
    if not (kept := [each for each in rounds if each.rules == rules]):
        raise InputError(
            f"{name} was recorded under other rules ({rounds[0].rules}), and is ranked under "
            "those. Leave out --rules and --set, and name recordings of one game."
        )
    if other := next((each.rules for each in rounds if each.rules != rules), None):
        remark(
            f"warning: {name} also holds {counted(len(rounds) - len(kept), 'round')} of another "
            f"game ({other}). To rank those, name it with --rules."
        )
    return kept


def _play_live(rules: Rules, seed: int, rounds: int | None) -> list["RecordedRound"]:
    from bj_agents.terminal.game import play_game
    from bj_agents.trainer.game import Setup

    chips = max(1000, 200 * rules.min_bet)
    coach = coach_for("basic", "off", rules, seed)
    setup = Setup(
        rules=rules, coach=coach, seed=seed, chips=chips, bet=rules.min_bet, rounds=rounds
    )
    played = play_game(setup).recorded
    if not played:
        raise InputError("No round was finished, so there is nobody to rank.")
    say("")
    return played


def say_leaderboard(board: "Leaderboard") -> None:
    cards = "on the recorded cards" if board.is_recorded else f"seed {board.seed}"
    say(f"{board.rules}; {cards}")
    for header, *rows in board.tables():
        say("")
        say_table(header, rows)
    unit = "the bet" if board.is_recorded else "a minimum bet"
    notes = [
        about_luck(board.luck_note),
        f"EV is the mean win, and regret the gap to optimal play, in % of {unit} a round.",
        "± is a 95% interval. A regret without one is exact.",
    ]
    if board.spread_bettors:
        notes.append("SCORE weighs the win against its risk, so larger bets do not raise it.")
    if any(each.rounds and each.margins.get("ev") is None for each in board.standings):
        notes.append(WITHHELD)
    say("")
    say_wrapped(" ".join(notes))
    for each in board.standings:
        if each.note:
            say_wrapped(f"{each.name} {each.note}.")
        if each.learnt_luck_free:
            say_wrapped(f"{each.name} {LEARNT_LUCK_FREE}.")
        if each.illegal_choices:
            say_wrapped(f"{each.name} {illegal_note(each.illegal_choices)}.")
