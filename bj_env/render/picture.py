"""A table as an RGB picture. Suits are drawn as shapes, so no font needs to have them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from bj_env.game.views import View
from bj_env.render.text import dealer_cards, footer, hand_caption
from bj_env.rules.cards import RANKS, SUITS, Card

WIDTH = 640
HEIGHT = 400
_CARD_WIDTH = 60
_CARD_HEIGHT = 86
_FELT = "#14583a"
_CHALK = "#f2f2ea"
_GOLD = "#ffd75e"
_RED = "#c0202a"
_BLACK = "#17171c"


@cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def render_picture(view: View) -> NDArray[np.uint8]:
    image = Image.new("RGB", (WIDTH, HEIGHT), _FELT)
    pen = ImageDraw.Draw(image)
    if view.dealer.cards:
        _draw_fan(pen, dealer_cards(view), WIDTH / 2, 44, WIDTH)
        pen.text((WIDTH / 2, 24), f"Dealer: {view.dealer.label}", _CHALK, font(18), "mm")
    hands = [hand for seat in view.seats for hand in seat.hands]
    for number, hand in enumerate(hands):
        room = WIDTH / len(hands)
        middle = room * (number + 0.5)
        colour = _GOLD if view.legal_actions and hand is view.hand else _CHALK
        _draw_fan(pen, hand.cards, middle, 180, room)
        caption = hand_caption(hand).replace("; ", "\n")
        pen.multiline_text((middle, 276), caption, colour, font(17), "ma", align="center")
    pen.text((WIDTH / 2, HEIGHT - 22), footer(view), _CHALK, font(16), "mm")
    return np.array(image)


def _draw_fan(
    pen: ImageDraw.ImageDraw, cards: Sequence[Card | None], middle: float, top: float, room: float
) -> None:
    step = min(_CARD_WIDTH + 6, (room - _CARD_WIDTH - 12) / max(len(cards) - 1, 1))
    left = middle - (step * (len(cards) - 1) + _CARD_WIDTH) / 2
    for number, card in enumerate(cards):
        x = left + number * step
        box = (x, top, x + _CARD_WIDTH, top + _CARD_HEIGHT)
        pen.rounded_rectangle(box, 6, _CHALK, _BLACK)
        if card is None:
            pen.rounded_rectangle((x + 5, top + 5, box[2] - 5, box[3] - 5), 4, "#27458f")
            continue
        colour = _RED if card.is_red else _BLACK
        pen.text((x + 5, top + 3), RANKS[card.rank - 1].replace("T", "10"), colour, font(20))
        _draw_suit(pen, SUITS[card.suit], x + _CARD_WIDTH / 2, top + 54, colour)


def _draw_suit(pen: ImageDraw.ImageDraw, suit: str, x: float, y: float, colour: str) -> None:
    stem = [(0, 2), (-6, 17), (6, 17)]
    polygons, discs = {
        "d": ([[(0, -17), (13, 0), (0, 17), (-13, 0)]], []),
        "h": ([[(-14, -2), (0, -6), (14, -2), (0, 16)]], [(-7, -7), (7, -7)]),
        "s": ([[(-13, -1), (0, -17), (13, -1), (0, 4)], stem], [(-7, 4), (7, 4)]),
        "c": ([stem], [(0, -9), (-8, 3), (8, 3)]),
    }[suit]
    for polygon in polygons:
        pen.polygon([(x + dx, y + dy) for dx, dy in polygon], colour)
    for dx, dy in discs:
        pen.ellipse((x + dx - 8, y + dy - 8, x + dx + 8, y + dy + 8), colour)
