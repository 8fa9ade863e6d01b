"""Columns beside the moves: those that give a row's kind of hand, and those that only count."""

import re

from bj_env.strategy.chart_files.cells import Cell, Sheet, extent_of, read_code
from bj_env.strategy.labels import HARD, PAIR, SOFT, clean, spaced, up_card
from bj_env.text.sheets import is_figure

_FLAGS = {"hard": HARD, "soft": SOFT, "ace": SOFT, "pair": PAIR, "split": PAIR}
_LETTERS = {"h": HARD, "s": SOFT, "p": PAIR}
_YES = {"1", "true", "yes", "y", "t", "x"}
_NO = {"0", "false", "no", "n", "f", ""}
_OF_KINDS = re.compile(r"(hand )?(kind|type|category|class)")
_OF_COUNTS = re.compile(
    r"n|(\w+ )?(counts?|visits|samples|freq\w*|times|seen|games|prob\w*|odds|weight)"
)


def is_count_name(name: str) -> bool:
    """Whether it heads a column such as the visits to each hand."""
    return bool(_OF_COUNTS.fullmatch(spaced(name)))


def with_plain_columns(sheet: Sheet, passed_over: list[Cell]) -> Sheet:
    """With each row's kind as a word, and without a column of counts or of line numbers."""
    lines = extent_of(sheet).lines
    header = sheet[lines.start]
    body = [list(line) for line in sheet[lines.start + 1 : lines.stop]]
    has_cards = sum(up_card(cell.text) is not None for cell in header) >= 10
    said: list[set[str]] = [set() for _ in body]
    flags = []
    gone = set()
    for column, cell in enumerate(header):
        name = spaced(cell.text)
        texts = [clean(line[column].text) for line in body]
        held = set(texts) - {name}  # a header may be repeated
        kind = next((kind for word, kind in _FLAGS.items() if word in name.split()), None)
        if read_code(name) not in (None, "N") or (has_cards and up_card(name)) or not held - {""}:
            continue
        if kind and held <= _YES | _NO:
            flags.append(column)
            for kinds, text in zip(said, texts, strict=True):
                kinds |= {kind} if text in _YES else {SOFT} if kind == HARD and text else set()
        elif _OF_KINDS.fullmatch(name) and held <= _LETTERS.keys():
            flags.append(column)
            for kinds, text in zip(said, texts, strict=True):
                kinds.add(_LETTERS.get(text, HARD))
        elif is_count_name(name) and all(map(is_figure, held - {""})):
            gone.add(column)
            passed_over.append(cell)
    if flags:
        for line, kinds in zip(body, said, strict=True):
            if kinds >= {PAIR, SOFT}:
                line[:] = [
                    cell._replace(text="A,A") if cell.text == "12" else cell for cell in line
                ]
            kind = next((kind for kind in (PAIR, HARD, SOFT) if kind in kinds), HARD)
            line[flags[0]] = line[flags[0]]._replace(text=kind)
    header = [c._replace(text="kind") if i in flags else c for i, c in enumerate(header)]
    gone |= {*flags[1:], *([0] if _counts_lines([header, *body]) else [])}
    whole = [*sheet[: lines.start], header, *body, *sheet[lines.stop :]]
    return [[c for i, c in enumerate(line) if i not in gone] for line in whole]


def _counts_lines(sheet: Sheet) -> bool:
    """Whether the first column does, as pandas writes one. It runs past the highest total."""
    numbers = [line[0].text for line in sheet if line[0].text.isdecimal()]
    counts = ([str(start + n) for n in range(len(numbers))] for start in (0, 1))
    return len(numbers) > 21 and numbers in counts and len(sheet[0]) > 1
