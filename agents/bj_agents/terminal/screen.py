"""Draws cards in characters, and lays the table out in 80 by 24."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from rich.text import Text

from bj_agents.terminal.terminal import Terminal
from bj_env.game.strategy_agent import counts
from bj_env.game.views import format_chips
from bj_env.render.text import dealer_cards, outcome, outcome_word, placard
from bj_env.rules.cards import RANKS, SUIT_SYMBOLS, SUITS, Card, value_name
from bj_env.rules.decisions import HARD_ROW, ROW, ROW_NAMES, SOFT_ROW
from bj_env.strategy.arrays import Strategy
from bj_env.strategy.chart import COLOURS, PRINTED_ROWS, PRINTED_UPS, Chart
from bj_env.table import HandView, SeatView, View

_RED = "bold red on bright_white"
_BLACK = "bold black on bright_white"
_BACK = "bright_blue"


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
        rows = [glyphs.back * inside] * (height - 2)
        style = _BACK
    else:
        rank = RANKS[card.rank - 1].replace("T", ten)
        suit = glyphs.suits[card.suit]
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


WIDTH = 79  # the last column is left alone, so that no terminal wraps
_FRAME_HEIGHT = 21  # below it come two lines of message and the prompt
_LONGEST_MESSAGE = 5
_SHOE_BAR = 16
_FELT_LINES = 10
_CHART_KEY = ("H hit, S stand, P split, D double,", "R surrender; Dh: double, else hit")
_STYLES = {
    "won": "bold green",
    "lost": "bold red",
    "surrendered": "red",
    "push": "yellow",
    "returned": "yellow",
}


@dataclass
class Screen:
    terminal: Terminal
    names: Sequence[str] = ("You",)  # by player
    shown_count: Strategy | None = None
    status: str | None = None  # in place of the chips
    notice: str = ""  # for the message bar, when it is next free
    focus: int = 0  # the seat whose cards are drawn
    stacks: Sequence[float] = field(default_factory=tuple)  # by player, if there are several
    hides_cards_left: bool = False  # while they are to be judged by eye
    moves: dict[int, list[str]] = field(default_factory=dict)  # agents', by seat, in this round

    @property
    def glyphs(self) -> Glyphs:
        return ASCII if self.terminal.is_ascii else UNICODE

    def show(self, view: View, prompt: Text | str, message: str = "", style: str = "") -> None:
        message = message or self.notice
        self.notice = ""
        lines = [Text(f" {line}", style or "cyan") for line in textwrap.wrap(message, WIDTH - 1)]
        frame = self._frame(view)
        if self.terminal.reads_keys:
            # A long message takes the room of empty lines, and then of the other seats' cards.
            lines = lines[:_LONGEST_MESSAGE]
            height = _FRAME_HEIGHT - max(len(lines) - 2, 0)
            frame = [*frame[:-2][: height - 2], *[Text()] * (height - len(frame)), *frame[-2:]]
        else:
            frame = [line for line in frame if line.plain.strip()]
        self.terminal.show(frame, lines, Text.assemble(" ", prompt))

    def show_chart(self, chart: Chart, view: View, count: str) -> None:
        """With this hand's cell marked, until a key is pressed."""
        cards = len(view.hand.cards)
        here = ROW[view.state_index], view.up_card.value

        def section(kind: str, rows: Iterable[int]) -> list[Text]:
            lines = [
                Text(f"{kind:<6}" + "".join(f" {value_name(up):<2}" for up in PRINTED_UPS), "bold")
            ]
            for row in rows:
                lines.append(Text(f"{ROW_NAMES[row][5:]:>5} "))
                for up in PRINTED_UPS:
                    code = chart.code_at(row, up, 2 if kind == "Pair" else cards)
                    mark = ">" if (row, up) == here else " "
                    lines[-1].append(f"{mark}{code:<2}", f"black on {COLOURS[code[0]]}")
            return lines

        hard = section("Hard", range(HARD_ROW + 5, HARD_ROW + 21))
        hard += [Text(), *map(Text, _CHART_KEY)]
        others = section("Soft", range(SOFT_ROW + 13, SOFT_ROW + 21)) + section(
            "Pair", PRINTED_ROWS[-10:]
        )
        frame = [Text(f" The chart{count and f' at a {count}'}", "bold")]
        for left, right in zip_longest(hard, others, fillvalue=Text()):
            frame.append(Text(" ") + left + " " * (39 - left.cell_len) + right)
        reads_keys = self.terminal.reads_keys
        self.terminal.show(frame, [], Text(" Any key goes back " if reads_keys else "", "bold"))
        if reads_keys:
            self.terminal.read_key()

    def _frame(self, view: View) -> list[Text]:
        if view.legal_actions:
            self.focus = view.seat
        height = 5 if len(view.seats) <= 3 else 4
        rule = Text(self.glyphs.across * WIDTH, "dim")
        lines = [self._header(view), rule, *self._dealer(view, height), *self._hands(view, height)]
        lines += self._seat_lines(view, room=_FRAME_HEIGHT - len(lines) - 2)
        return [*lines, self._status(view), rule]

    def _header(self, view: View) -> Text:
        if view.cards_left == math.inf:
            shoe = Text("Endless shoe")
        else:
            filled = round(_SHOE_BAR * view.cards_left / (52 * view.rules.decks))
            full, empty = tuple(self.glyphs.bar)
            bar = full * filled + empty * (_SHOE_BAR - filled)
            shoe = Text.assemble("Shoe ", (bar, "green"))
            if not self.hides_cards_left:
                shoe.append(f" {view.cards_left:>3} cards")
        return _justified(
            Text.assemble((" BLACKJACK", "bold"), (f"  {', '.join(placard(view.rules))}", "dim")),
            shoe,
        )

    def _dealer(self, view: View, height: int) -> list[Text]:
        cards = dealer_cards(view)
        if not cards:
            printed = textwrap.wrap(view.rules.describe(), WIDTH - 6)[:_FELT_LINES]
            felt = [Text(f"   {line}", "green") for line in printed]
            return [Text(" Dealer", "bold"), *felt, *[Text()] * (height - len(felt))]
        verb = " shows " if view.hole_card_hidden else ": "
        shown = "an ace" if view.hole_card_hidden and view.dealer.is_soft else view.dealer.label
        drawn = draw_cards(cards, WIDTH - 1, height, self.glyphs)
        return [Text(f" Dealer{verb}{shown}", "bold"), *(Text(" ") + line for line in drawn)]

    def _hands(self, view: View, height: int) -> list[Text]:
        seat = view.seats[self.focus]
        if not seat.hands:
            return [Text(f" {self._seat_name(view, self.focus)}", "bold"), *[Text()] * height]
        width = WIDTH // len(seat.hands)
        lines = [Text(" ") for _ in range(height + 2)]
        for number, hand in enumerate(seat.hands, 1):
            name = self._seat_name(view, self.focus)
            title = Text(f"Hand {number}" if len(seat.hands) > 1 else name, "bold")
            title.append(f": {hand.label}")
            if view.legal_actions and hand is view.hand:
                opening, closing = tuple(self.glyphs.chevrons)
                title = Text(f"{opening}{title.plain}{closing}", "bold yellow")
            stake = Text(f"Bet {format_chips(hand.stake)}" + (" (x2)" if hand.is_doubled else ""))
            if hand.net is not None and len(view.seats) > 1:  # a full table has no line to spare
                stake = _outcome(hand)
            if seat.insurance and len(seat.hands) == 1:
                stake += f", insurance {format_chips(seat.insurance)}"
            drawn = draw_cards(hand.cards, width - 1, height, self.glyphs)
            for line, part in zip(lines, [title, *drawn, stake], strict=True):
                if number < len(seat.hands):
                    part.truncate(width, overflow="crop", pad=True)
                line.append_text(part)
        return lines

    def _seat_lines(self, view: View, room: int) -> list[Text]:
        """Results, and the other seats' cards: a line for each hand if there is room."""
        shown = [(n, seat) for n, seat in enumerate(view.seats) if seat.hands]
        if len(view.seats) == 1 and view.legal_actions:
            return []
        lines = [line for number, seat in shown for line in self._hand_lines(view, number, seat)]
        if len(lines) > room:
            others = [(n, seat) for n, seat in shown if len(shown) <= room or n != self.focus]
            lines = [self._brief_line(view, number, seat) for number, seat in others]
        return lines

    def _hand_lines(self, view: View, number: int, seat: SeatView) -> list[Text]:
        lines = []
        for place, hand in enumerate(seat.hands, 1):
            name = f"{self._seat_name(view, number):<14}" if len(view.seats) > 1 else ""
            line = Text(f" {name}" + (f"Hand {place}: " if len(seat.hands) > 1 else ""))
            if len(view.seats) > 1:
                is_short = len(hand.cards) <= 6
                line += card_names(hand.cards, self.glyphs) if is_short else _ranks(hand.cards)
                line += "  "
            lines.append(line + _result(hand, view.dealer if len(view.seats) == 1 else None))
        if seat.insurance_net:
            word = "won" if seat.insurance_net > 0 else "lost"
            amount = format_chips(abs(seat.insurance_net))
            lines[-1].append(f"  Insurance {word} {amount}", _STYLES[word])
        if number in self.moves:
            lines[-1].append(f"  ({', '.join(self.moves[number])})", "cyan")
        return lines

    def _brief_line(self, view: View, number: int, seat: SeatView) -> Text:
        if len(seat.hands) == 1:
            return self._hand_lines(view, number, seat)[0]
        # Ranks alone, so that every card of four hands fits and can be counted.
        hands = Text(" | ").join(_ranks(hand.cards) + f" ({hand.total})" for hand in seat.hands)
        net = "" if seat.net is None else f"  {format_chips(seat.net, signed=True)}"
        return Text(f" {self._seat_name(view, number):<14}") + hands + net

    def _status(self, view: View) -> Text:
        player = view.seats[self.focus].player
        chips = self.stacks[player] if self.stacks and not view.legal_actions else view.chips
        owner = f"{self.names[player]}: " if self.names[player] != "You" else ""
        left = Text(f" {self.status or f'{owner}Chips {format_chips(chips)}'}", "bold")
        if self.shown_count is None:
            return left
        running, count, _ = counts(self.shown_count, view)
        true = f", true count {count:+d}" if self.shown_count.per_deck else ""
        return _justified(left, Text(f"Running count {running:+zg}{true}", "magenta"))

    def _seat_name(self, view: View, number: int) -> str:
        player = view.seats[number].player
        own = [n for n, seat in enumerate(view.seats) if seat.player == player]
        name = self.names[player][:10]
        return f"{name} #{own.index(number) + 1}" if len(own) > 1 else name


def _ranks(cards: Sequence[Card]) -> Text:
    ranks = (Text(RANKS[card.rank - 1], "bright_red" if card.is_red else "") for card in cards)
    return Text().join(ranks)


def _result(hand: HandView, dealer: HandView | None) -> Text:
    if hand.net is None:
        return Text(f"{hand.label}, bet {format_chips(hand.stake)}")
    against = ""
    is_decided = hand.is_bust or hand.is_surrendered or hand.is_charlie
    if dealer is not None and (dealer.is_blackjack or not is_decided):
        against = f" against {'a bust' if dealer.is_bust else dealer.label}"
    return Text(f"{hand.label}{against}: ") + _outcome(hand)


def _outcome(hand: HandView) -> Text:
    return Text.assemble((outcome(hand), _STYLES[outcome_word(hand)]))


def _justified(left: Text, right: Text) -> Text:
    left.truncate(WIDTH - right.cell_len - 2, overflow="crop", pad=True)
    return left + "  " + right
