"""`bj mark`."""

from typing import TYPE_CHECKING, Annotated

import typer

from bj_agents.cli.options import (
    AllowCode,
    Changes,
    Fallback,
    Force,
    Json,
    Masked,
    Probabilities,
    RulesName,
    Text,
    named_rules,
    option,
)
from bj_agents.cli.output import (
    files_come_next,
    illegal_note,
    progress_bar,
    say,
    say_json,
    say_table,
    say_wrapped,
)
from bj_env.text.files import check_distinct, check_writable, write_atomically
from bj_env.text.output import number

if TYPE_CHECKING:
    from bj_agents.marking import Mark


def mark(
    folder: Annotated[
        str, typer.Argument(metavar="FOLDER", help="Of Q tables, charts or trained files.")
    ],
    csv: Annotated[Text, option("--csv", "FILE", "Save the sheet.")] = None,
    rules_name: RulesName = None,
    changes: Changes = None,
    allow_code: AllowCode = False,
    fallback: Fallback = False,
    masked: Masked = None,
    probabilities: Probabilities = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Grade each Q table of a folder exactly, into a sheet.

    \b
    Example:
      bj mark homework --rules sutton-barto --csv marks.csv
    """
    rules = named_rules(rules_name, changes)
    from bj_agents.marking import files_to_mark, mark_folder, marks_as_csv

    check_distinct(csv, inputs=filter(None, (*files_to_mark(folder), rules_name)))
    if csv is not None:
        check_writable(csv, overwrite=force)
    with progress_bar("marking") as show:
        marks = mark_folder(
            folder,
            rules,
            probabilities=probabilities,
            fallback=fallback,
            masked=masked,
            allow_code_execution=allow_code,
            progress=show,
        )
    with files_come_next():
        if as_json:
            say_json({"marks": [each.as_dict() for each in marks]})
        else:
            _say_marks(marks)
    if csv is not None:
        write_atomically(csv, marks_as_csv(marks), overwrite=force)


def _say_marks(marks: list["Mark"]) -> None:
    rows = [
        [
            each.file,
            str(each.rules or "refused"),
            number(each.ev, 3, 100),
            number(each.regret, 3, 100, sign=""),
        ]
        for each in marks
    ]
    say_table(["File", "Game", "EV", "Regret"], rows, left=(0, 1))
    say("")
    say_wrapped("EV is the mean win, and regret the gap to optimal play, in % of a bet a round.")
    for each in marks:
        if each.refused:
            say_wrapped(f"{each.file} was refused: {each.refused}")
        if each.illegal_choices:
            say_wrapped(f"{each.file} {illegal_note(each.illegal_choices)}.")
