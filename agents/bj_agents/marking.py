"""Marks a folder of saved players, such as a class's Q tables, into a sheet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bj_agents.loading import load_agent
from bj_env.errors import BlackjackError, FileError
from bj_env.evaluation.exact import Evaluation, evaluate
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.text.files import StrPath, explained
from bj_env.text.output import csv_text


@dataclass(frozen=True)
class Mark:
    """One file's exact grade, in bets, or why it has none. A refused file has no figures.

    Attributes:
        file: Its name.
        rules: The game that it was graded in.
        ev: The mean win of a round.
        regret: The optimal EV less `ev`.
        illegal_choices: The decisions in which the fallback stood in.
        regret_by_kind: As `Evaluation.regret_by_kind`.
        refused: The cause and the remedy, if it was refused.
    """

    file: str
    rules: Rules | None = None
    ev: float | None = None
    regret: float | None = None
    illegal_choices: int | None = None
    regret_by_kind: dict[str, float] | None = None
    refused: str | None = None

    def as_dict(self) -> dict[str, Any]:
        """As plain data, for JSON."""
        return vars(self) | {"rules": self.rules and self.rules.as_dict()}


def files_to_mark(folder: StrPath) -> list[Path]:
    """What a folder holds, in order of name, without names that start with a dot.

    Raises:
        FileError: It cannot be read, or holds nothing.
    """
    with explained("read", folder):
        if Path(folder).is_file():
            raise FileError(f"{folder} is a file. Name the folder that holds the Q tables.")
        paths = [path for path in Path(folder).iterdir() if not path.name.startswith(".")]
    if not paths:
        raise FileError(f"{folder} holds no files. Put a Q table there for each player.")
    return sorted(paths, key=lambda path: (path.name.casefold(), path.name))


def mark_folder(
    folder: StrPath,
    rules: RulesLike | None = None,
    *,
    probabilities: bool | None = None,
    fallback: bool = False,
    masked: bool | None = None,
    allow_code_execution: bool = False,
    progress: Callable[[float, str], None] | None = None,
) -> list[Mark]:
    """Grade each file of a folder exactly. One that is refused costs only its own mark.

    Args:
        folder: Of Q tables, charts or trained files, one for each player.
        rules: The game of all. Without one, each file plays its own, or `six-deck`.
        probabilities: As for `bj_env.as_agent`.
        fallback: As for `bj_env.as_agent`.
        masked: As for `bj_env.as_agent`.
        allow_code_execution: Load SB3 zips, although that can run any code.
        progress: Is given the share that is done, and the next file's name.

    Returns:
        A mark for each file, in order of name.

    Raises:
        FileError: The folder cannot be read, or holds nothing.
        InputError: There are no such rules.
    """
    game = None if rules is None else load_rules(rules)
    paths = files_to_mark(folder)
    marks: list[Mark] = []
    for path in paths:
        if progress:
            progress(len(marks) / len(paths), path.name)
        try:
            _check_is_a_file(path)
            player = load_agent(
                path,
                game,
                probabilities=probabilities,
                fallback=fallback,
                masked=masked,
                allow_code_execution=allow_code_execution,
            )
            graded = evaluate(player)
            if not isinstance(graded, Evaluation):
                raise FileError(f"{path} plays Bankroll, not a round. Give it to bj_env.evaluate.")
        except BlackjackError as error:
            marks.append(Mark(path.name, refused=str(error)))
        else:
            figures = graded.ev, graded.regret, graded.illegal_choices, graded.regret_by_kind
            marks.append(Mark(path.name, graded.rules, *figures))
    return marks


def _check_is_a_file(path: Path) -> None:
    """A pipe would be waited on, and a broken link's name would be read as `module:object`."""
    with explained("read", path):
        is_file = path.is_file()
    if not is_file:
        raise FileError(f"{path} is not a file. Put each player's file in the folder itself.")


def marks_as_csv(marks: Sequence[Mark]) -> str:
    """A row for each mark, with a column for each kind of regret. Names stay text."""
    kinds = list(dict.fromkeys(kind for mark in marks for kind in mark.regret_by_kind or ()))
    by_kind = [f"regret_{kind}" for kind in kinds]
    rows: list[Sequence[object]] = [
        ["file", "rules", "ev", "regret", *by_kind, "illegal_choices", "refused"]
    ]
    for mark in marks:
        game = mark.rules and str(mark.rules)
        parts = map((mark.regret_by_kind or {}).get, kinds)
        rows.append(
            [mark.file, game, mark.ev, mark.regret, *parts, mark.illegal_choices, mark.refused]
        )
    return csv_text(rows)
