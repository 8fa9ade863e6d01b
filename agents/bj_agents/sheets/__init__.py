"""All that a counter takes along: one content, as text and as a page to print."""

from bj_agents.sheets.content import (
    ORDER,
    ROUNDED,
    condition_of,
    counts_in_words,
    habits_in_words,
    index_in_words,
)
from bj_agents.sheets.page import sheet_as_html
from bj_agents.sheets.text import ramp_lines, sheet_of

__all__ = [
    "ORDER",
    "ROUNDED",
    "condition_of",
    "counts_in_words",
    "habits_in_words",
    "index_in_words",
    "ramp_lines",
    "sheet_as_html",
    "sheet_of",
]
