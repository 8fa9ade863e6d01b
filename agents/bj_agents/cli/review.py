"""`bj review`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from bj_agents.cli.options import Json, PlanFile, Text, Texts, flag, given_plan, option
from bj_agents.cli.output import say, say_json, say_wrapped
from bj_agents.cli.play import NoProgress, progress_to_keep
from bj_env.errors import InputError
from bj_env.text.files import exists
from bj_env.text.output import counted


def review(
    files: Annotated[
        Texts, typer.Argument(metavar="[GAME]...", help="Recordings.  [default: your last game]")
    ] = None,
    plan_file: PlanFile = None,
    player: Annotated[Text, option("--player", "NAME", "With --plan: whose play to price.")] = None,
    drills: Annotated[bool, flag("--drill", "Practise just those hands.")] = False,
    no_progress: NoProgress = False,
    as_json: Json = False,
) -> None:
    """List a game's mistakes; or with a plan, say what you win as you really play it.

    \b
    Examples:
      bj review me.jsonl --drill
      bj review --plan trip.toml monday.jsonl tuesday.jsonl
    """
    from bj_agents.trainer.progress import Progress

    paths = files or [str(Progress().last_game)]
    if not files and not exists(paths[0]):
        raise InputError("No game has been kept yet. Play one (bj play), or name a recording.")
    plan = given_plan(plan_file)
    if plan is None and (len(paths) > 1 or player):
        raise InputError("Mistakes are listed for one whole game. To price play, add --plan.")
    if plan is not None and drills:
        raise InputError("--drill practises one game's mistakes. Leave out --plan.")
    if not files and not as_json:  # a game through a pipe, or with no progress, is not kept
        played_at = datetime.fromtimestamp(Path(paths[0]).stat().st_mtime)
        say(f"Your last kept game, of {played_at:%Y-%m-%d at %H:%M}.")
    if plan is None:
        _list_mistakes(paths[0], drills=drills, no_progress=no_progress, as_json=as_json)
        return
    from bj_agents.pricing import price_play

    price = price_play(plan, paths, player=player)
    if as_json:
        say_json(price.as_dict())
    else:
        say_wrapped(*price.sentences())


def _list_mistakes(path: str, *, drills: bool, no_progress: bool, as_json: bool) -> None:
    from bj_agents.benchmark.replay import mistakes_in
    from bj_agents.terminal.drill import run_drill
    from bj_agents.trainer.drills import ReviewDrill
    from bj_agents.trainer.recording import read_recording
    from bj_agents.trainer.review import Mistake, mistake_lines, mistakes_as_dict

    rounds = read_recording(path)
    mistakes = mistakes_in(path, rounds)
    if as_json:
        say_json({"rounds": len(rounds), **mistakes_as_dict(mistakes)})
    elif not mistakes:
        say(f"No mistakes in {counted(len(rounds), 'round')}.")
    elif drills:
        run_drill(ReviewDrill(mistakes, progress_to_keep(no_progress)))
    else:
        say(*mistake_lines(mistakes))
        if any(isinstance(each, Mistake) for each in mistakes):
            say("", "To practise just these hands, add --drill.")
