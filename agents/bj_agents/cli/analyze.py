from pathlib import Path
from typing import Annotated

import typer

from bj_agents.cli.options import (
    Changes,
    Force,
    Json,
    RulesName,
    Seed,
    Text,
    chosen_rules,
    option,
    whole_option,
)
from bj_agents.cli.output import INTERRUPTED, progress_bar, remark, say, say_json, say_wrapped
from bj_env import limits
from bj_env.errors import FileError
from bj_env.text.files import check_distinct, check_writable, exists, write_atomically
from bj_env.text.parsing import parse_seed

_SHUFFLES = ("random", "riffle_perfect", "riffle_clumpy")


def analyze(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Logs, or their folders.")],
    out: Annotated[Text, option("--out", "FILE", "The page.  [default: report.html]")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Report on hand and shoe logs, in words and as one HTML page.

    \b
    Example:
      bj analyze logs --out report.html
    """
    out = out or "report.html"
    from bj_env.simulation.logs import log_files

    check_distinct(out, inputs=[*paths, *(file for path in paths for file in log_files(path))])
    check_writable(out, overwrite=force)
    from bj_env import analysis

    report = analysis.analyze(*paths)
    check_distinct(out, inputs=report.files)  # a folder's logs may have any names
    write_atomically(out, report.as_html(), overwrite=force)
    if as_json:
        say_json(report.figures)
        return
    for section in report.sections:
        say(section.title)
        say_wrapped(*section.sentences, indent="  ")
        say("")
    say(f"The page, with plots and tables: {out}")


def study(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="For the logs and report.html.")],
    days: Annotated[
        int, whole_option("--days", "For each shuffle; new cards come daily.", high=10_000)
    ] = 10,
    agent: Annotated[str, option("--agent", "AGENT", "The player.")] = "basic",
    rules_name: RulesName = None,
    changes: Changes = None,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Play days of 96 shoes under each of the three shuffles, and report on them.

    \b
    Example:
      bj study classic --seed 1
    """
    rules = chosen_rules(rules_name, changes)
    first_seed = parse_seed(seed)
    games = [rules.replace(shuffle=shuffle) for shuffle in _SHUFFLES]
    shoes = days * rules.new_cards_every
    page = Path(folder, "report.html")
    from bj_agents.loading import load_agent
    from bj_env import analysis  # noqa: F401  (a missing extra should be found before the run)
    from bj_env.simulation import LogWriter, simulate
    from bj_env.simulation.logs import HAND_FILE, SHOE_FILE

    if any(exists(Path(folder, name)) for name in (HAND_FILE, SHOE_FILE, page.name)):
        raise FileError(f"{folder} already holds logs or a report. Choose another folder.")
    player = load_agent(agent, rules)
    log = LogWriter(folder)
    with log.held():
        for number, game in enumerate(games):
            with progress_bar(game.shuffle) as show:
                own_seed = (first_seed + number) % (limits.SEED + 1)
                result = simulate(player, game, shoes=shoes, seed=own_seed, log=log, progress=show)
            if result.interrupted:
                remark(f"stopped. The rows logged so far are whole: bj analyze {folder}")
                raise typer.Exit(INTERRUPTED)
    analyze([folder], str(page), as_json=as_json)
