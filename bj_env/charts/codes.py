"""Understands what is written in a chart's cells."""

import re

from bj_env.charts.chart import SPLIT_IF_DOUBLING_AFTER
from bj_env.charts.labels import clean
from bj_env.situations import ROW_IS_SOFT, ROW_PAIR, ROW_TOTAL

NO_SPLIT = "N"  # in a pair's row: play it as its total
DIGITS = {"0": "S", "1": "H", "2": "D", "3": "P"}

_SPELLINGS = {
    "S": "s st stand stay stick",
    "H": "h hit",
    "P": "p sp spl split y yes",
    "D": "d db dbl dd double",
    "R": "r sr su sur surr u surrender",
    NO_SPLIT: "n no",
    "Dh": "dh",
    "Ds": "ds",
    "Rh": "rh uh srh suh",
    "Rs": "rs us srs sus",
    "Rp": "rp up srp sup rsp usp",
    SPLIT_IF_DOUBLING_AFTER: "ph sph",
}
_MEANINGS = {word: code for code, words in _SPELLINGS.items() for word in words.split()} | DIGITS
_FILLERS = {"or", "else", "otherwise", "if", "allowed", "possible", "down"}


def read_code(cell: str) -> str | None:
    """Our code for a cell such as "h", "Double" or "R/H". A bare D or R has no fallback yet."""
    words = [word for word in re.split(r"[ /,-]+", clean(cell).rstrip(".")) if word not in _FILLERS]
    if not 1 <= len(words) <= 2 or not all(word in _MEANINGS for word in words):
        return None
    if len(words) == 1:
        return _MEANINGS[words[0]]
    if any(word in DIGITS for word in words):
        return None
    both = _MEANINGS[words[0]] + _MEANINGS[words[1]].lower()
    both = SPLIT_IF_DOUBLING_AFTER if both == "Pn" else both  # Y/N
    return both if both in _SPELLINGS else None


def with_fallback(code: str, row: int) -> str:
    """A bare double or surrender, with what any player does where it is not allowed."""
    stands = ROW_TOTAL[row] >= (18 if ROW_IS_SOFT[row] else 17)
    if code == "R" and ROW_PAIR[row] == 8:
        return "Rp"
    if code == "D":
        return "Ds" if stands and ROW_IS_SOFT[row] else "Dh"
    return ("Rs" if stands else "Rh") if code == "R" else code


def is_for_pairs(code: str) -> bool:
    return code in ("P", "Rp", SPLIT_IF_DOUBLING_AFTER, NO_SPLIT)
