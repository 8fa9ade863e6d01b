"""The whole report, as figures, sentences and a page."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from bj_env.analysis.hands import first_cards, predictions
from bj_env.analysis.reader import read_logs
from bj_env.analysis.section import Section
from bj_env.analysis.shoes import (
    compare_shuffles,
    distributions,
    what_makes_a_good_shoe,
    wins_and_money,
    without_shoes,
)
from bj_env.text.files import StrPath
from bj_env.text.output import printable


@dataclass(frozen=True, repr=False)
class Report:
    """What some logs show.

    Attributes:
        sources: The files' short names.
        sections: Each has words, figures and pictures.
        files: Those that were read.
        notes: On what was dropped, and on logs that disagree.
    """

    sources: tuple[str, ...]
    sections: tuple[Section, ...]
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def figures(self) -> dict[str, Any]:
        """Those of every section, as JSON values."""
        return {key: value for section in self.sections for key, value in section.figures.items()}

    def as_html(self) -> str:
        """One page that needs no other file, no script and no network."""
        templates = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
        page = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
        return templates.from_string(page).render(report=self)


def analyze(*paths: StrPath) -> Report:
    """Report on logs, as docs/study.md describes.

    Args:
        *paths: As for `read_logs`.

    Returns:
        The figures, and the page.

    Raises:
        FileError: One is no log, or is damaged.
    """
    logs = read_logs(*paths)
    by_shoe = (distributions, compare_shuffles, what_makes_a_good_shoe)
    sections = [
        *(section(logs.shoes) for section in (by_shoe if logs.knows_shoes else [without_shoes])),
        first_cards(logs.hands),
        *([] if logs.hands is None else [predictions(logs.hands)]),
        wins_and_money(logs.shoes, logs.hands),
    ]
    sources = (printable(str(Path(*file.parts[-2:]))) for file in logs.files)
    return Report(tuple(sources), tuple(sections), logs.files, tuple(map(printable, logs.notes)))
