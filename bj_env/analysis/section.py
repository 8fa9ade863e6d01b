"""One part of a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from bj_env.render import plots


class Grid(NamedTuple):
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Picture:
    description: str
    figure: Figure = field(compare=False, repr=False)

    @cached_property
    def png(self) -> bytes:
        """Made when it is asked for, since it takes longer than the rest of a report."""
        return plots.as_bytes(self.figure)


@dataclass
class Section:
    title: str
    sentences: list[str] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    listing: str = ""
    figures: dict[str, Any] = field(default_factory=dict)  # as JSON values
