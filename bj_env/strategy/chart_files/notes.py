"""Says which text about moves a chart was read without."""

import re
import warnings
from collections.abc import Collection, Iterator

from bj_env.errors import FileError
from bj_env.strategy.chart_files.cells import Cell, Page, read_code
from bj_env.strategy.chart_files.lists import names_values, valued_move
from bj_env.strategy.labels import SURRENDER, hand_rows, heading_kind, up_card, up_cards
from bj_env.text.output import printable, quoted
from bj_env.text.parsing import tidy

_MOST_NAMED = 5
_GIVING_UP = r"surr\w*|g[ia]ve up|giving up|fold\w*|forfeit\w*"
_MOVE = re.compile(
    rf"\b({_GIVING_UP}|hit(s|ting)?|(stand|stay|stick|draw)(s|ing)?|doubl\w+|(re)?split\w*"
    r"|insur\w+|take (a|another|one) card)\b"
)
_CODE = re.compile(r"(?<![\w'’])([HSDPR]|[DRPU][hspHSP]|SP|SUR?)(?![\w'’])")
_OCCASION = re.compile(
    r"[0-9]|\b(always|never|against|vs|versus|shows|aces?|tens?|twos|threes|fours|fives|sixes"
    r"|sevens|eights|nines|eleven|twelve|[a-z]+teen|aa|tt|soft|hard|pairs?|everything)\b"
)
_SURRENDERED = re.compile(r"\b(1[2-7]|8s|8[,-]?8|eights|(four|fif|six|seven)teen)")
_NAMES_A_CELL = re.compile(r"[0-9]s?\W+(vs?|versus|against)\b")
# House rules and keys to the codes use the same words, and ask for no move.
_NO_ADVICE = re.compile(
    r"dealer (must )?(hit|stand|draw|stay)s? (on |to )?(all |a )?(soft )?1[67]s?|\b[hs]17\b"
    r"|(hit|stand)s? (on )?soft 17(?=\W*$|,| (yes|no|true|false))|doubl\w+ (down )?after split\w*"
    r"|[0-9]([- to]+[0-9])?[- ]?decks?|decks?\W+[0-9]|\b(3[:/]2|6[:/]5)\b"
    r"|\b[0-3] ?[=:] ?(stand|hit|double|split)"
)


def report_unread(
    pages: list[Page], read: Collection[Cell], passed_over: list[Cell], name: str, *, has_r: bool
) -> None:
    """Refuses if a chart would lose a cell's move or all its surrenders, and otherwise warns."""
    spots = set(map(_spot, read))
    notes = [note for page in pages for note in _notes(page, spots)]
    if lost := [cell for cell, is_surrender in notes if is_surrender and not has_r]:
        raise FileError(
            f"surrenders cannot be read from a list or a sentence: {_named(lost)}. "
            "Write R in their cells of the grid."
        )
    if lost := [cell for cell, _ in notes if _NAMES_A_CELL.search(tidy(cell.text))]:
        raise FileError(
            f"a cell's move cannot be read from a note: {_named(lost)}. Write the move in the "
            "grid, and delete the note."
        )
    if passed_over:
        message = f"{printable(name)}: passed over, as holding no moves: {_named(passed_over)}."
        warnings.warn(message, stacklevel=3)
    if notes:
        message = (
            f"{printable(name)}: this text speaks of moves, but is not part of the chart as read: "
            f"{_named([cell for cell, _ in notes])}."
        )
        warnings.warn(message, stacklevel=3)


def _named(cells: list[Cell]) -> str:
    more = f" and {len(cells) - _MOST_NAMED} more" if len(cells) > _MOST_NAMED else ""
    return ", ".join(f"{quoted(c.text)} ({c.place})" for c in cells[:_MOST_NAMED]) + more


def _spot(cell: Cell) -> Cell:
    return Cell("", cell.row, cell.column, cell.source)


def _notes(page: Page, read: Collection[Cell]) -> Iterator[tuple[Cell, bool]]:
    """Each line's unread text, if it speaks of moves, and whether those are surrenders."""
    kind = page.kind
    move_above = False
    for line in page.sheet:
        cells = [cell for cell in line if cell.text]
        kind = (heading_kind(cells[0].text) if cells else None) or kind
        in_table = any(_spot(cell) in read for cell in line)
        is_header = len({up_card(cell.text) for cell in cells} - {None}) >= (
            3 if cells and kind == SURRENDER and not hand_rows(cells[0].text) else 10
        )
        if names_values(cell.text for cell in cells) and not in_table:
            cells = [cell for cell in cells if " " in cell.text]  # the rest name columns
            is_header = True
        if in_table or is_header:
            cells = [cell for cell in cells if _spot(cell) not in read and not _is_label(cell.text)]
            move_above = False
        text = " ".join(cell.text for cell in cells)[:1_000]
        words = _NO_ADVICE.sub("", tidy(text.replace("_", " ")))
        has_move = bool(_MOVE.search(words))
        has_occasion = bool(_OCCASION.search(words))
        under_surrender = kind == SURRENDER and not in_table and bool(_SURRENDERED.search(words))
        if not text or heading_kind(text) or not (has_occasion or (in_table and has_move)):
            move_above = has_move or (move_above and not text)  # a heading such as "Double:"
        elif has_move or under_surrender or _CODE.search(text) or (move_above and _is_play(words)):
            gives_up = re.search(_GIVING_UP, words) and _SURRENDERED.search(words)
            is_denied = re.search(r"\b(no|not|never|if|without)\b|n't", words)
            yield (
                cells[0]._replace(text=text),
                bool((under_surrender or gives_up) and not is_denied),
            )


def _is_label(text: str) -> bool:
    return bool(
        read_code(text)
        or heading_kind(text)
        or hand_rows(text)
        or up_cards(text)
        or valued_move(text)
    )


def _is_play(words: str) -> bool:
    return bool(re.search(r"\b(vs?|versus|against|dealer|shows)\b", words))
