"""`bj review`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from bj_agents.cli.options import Json, Text, flag
from bj_agents.cli.output import say, say_json
from bj_agents.cli.play import NoProgress, progress_to_keep
from bj_env.errors import InputError
from bj_env.text.files import exists
from bj_env.text.output import counted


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
    from bj_agents.terminal.drill import run_drill
    from bj_agents.trainer.drills import ReviewDrill
    from bj_agents.trainer.progress import Progress
    from bj_agents.trainer.recording import read_recording
    from bj_agents.trainer.review import mistake_lines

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
        run_drill(ReviewDrill(mistakes, progress_to_keep(no_progress)))
    else:
        say(*mistake_lines(mistakes), "", "To practise just these, add --drill.")
