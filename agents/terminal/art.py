"""Cards drawn in characters."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text

from bj_env.cards import RANKS, SUIT_SYMBOLS, SUITS, Card

_RED, _BLACK, _BACK = "bold red on bright_white", "bold black on bright_white", "bright_blue"


@dataclass(frozen=True)
class Glyphs:
    suits: str
    corners: str
    across: str
    down: str
    back: str
    chevrons: str
    bar: str


UNICODE = Glyphs(SUIT_SYMBOLS, "╭╮╰╯", "─", "│", "▚", "»«", "█░")
ASCII = Glyphs(SUITS, "++++", "-", "|", "#", "><", "#.")


def card_names(cards: Sequence[Card | None], glyphs: Glyphs) -> Text:
    return Text(" ").join(
        Text("??", _BACK)
        if card is None
        else Text(
            RANKS[card.rank - 1] + glyphs.suits[card.suit], "bright_red" if card.is_red else ""
        )
        for card in cards
    )


def draw_cards(cards: Sequence[Card | None], width: int, height: int, glyphs: Glyphs) -> list[Text]:
    """A hand in `width` by `height`. The longer it is, the more its cards overlap."""
    widest = 7 if height > 4 else 5
    for whole, step in ((widest, widest + 1), (widest, 4), (widest, 3), (5, 3), (5, 2)):
        if step * (len(cards) - 1) + whole <= width:
            break
    else:  # too many even so: list them
        per_line = (width + 1) // 3
        return [card_names(cards[i * per_line :][:per_line], glyphs) for i in range(height)]
    lines = [Text() for _ in range(height)]
    for number, card in enumerate(cards, 1):
        face = _card(card, whole, height, glyphs, ten="10" if step > 2 else "T")
        for line, part in zip(lines, face, strict=True):
            if number < len(cards):
                part.truncate(step, overflow="crop", pad=True)
            line.append_text(part)
    return lines


def _card(card: Card | None, width: int, height: int, glyphs: Glyphs, ten: str) -> list[Text]:
    inside = width - 2
    if card is None:
        rows, style = [glyphs.back * inside] * (height - 2), _BACK
    else:
        rank, suit = RANKS[card.rank - 1].replace("T", ten), glyphs.suits[card.suit]
        rows = [f"{rank:<{inside}}", f"{suit:<{inside}}", f"{rank:>{inside}}"][: height - 2]
        style = _RED if card.is_red else _BLACK
        if height > 4:
            rows[1] = f"{suit}{suit:>{inside - 1}}"
    left, right, low_left, low_right = tuple(glyphs.corners)
    return [
        Text(left + glyphs.across * inside + right),
        *(Text.assemble(glyphs.down, (row, style), glyphs.down) for row in rows),
        Text(low_left + glyphs.across * inside + low_right),
    ]
