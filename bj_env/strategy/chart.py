"""A chart: one code for each hand and up card."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from bj_env.errors import InputError
from bj_env.rules import Rules
from bj_env.rules.actions import DOUBLE, HIT, SPLIT, STAND, SURRENDER
from bj_env.rules.cards import VALUES, value_name
from bj_env.rules.decisions import (
    BUST_ROW,
    CELL,
    FALLBACK,
    FEWEST_CARDS,
    HAND_SIZES,
    LONGEST_HAND,
    MASKS,
    PAIR_ROW,
    ROW_NAMES,
    STATES,
    Moves,
    hand_sizes_for,
    with_hand_sizes,
)
from bj_env.strategy.labels import hand_rows, up_card
from bj_env.text.output import csv_text, html_table, quoted
from bj_env.text.parsing import parse_whole

# The moves that each code asks for, in order of preference.
CODES = {
    "S": (STAND,),
    "H": (HIT,),
    "P": (SPLIT,),
    "Dh": (DOUBLE, HIT),
    "Ds": (DOUBLE, STAND),
    "Rh": (SURRENDER, HIT),
    "Rs": (SURRENDER, STAND),
    "Rp": (SURRENDER, SPLIT),
}
SPLIT_IF_DOUBLING_AFTER = "Ph"
COLOURS = {"H": "#e9e9e2", "S": "#f3d45b", "D": "#7fc98f", "P": "#8ab8f0", "R": "#e79ac8"}

CHART_ROWS = range(BUST_ROW)
# The order in which people print rows and columns: aces last.
PRINTED_ROWS = (*range(PAIR_ROW + 1), *range(PAIR_ROW + 2, BUST_ROW), PAIR_ROW + 1)
PRINTED_UPS = (*range(2, 11), 1)


@dataclass(frozen=True, repr=False)
class Chart:
    """A strategy chart: a code, such as "H" or "Ds", for each hand and up card.

    Get one from `read_chart` or `solve(rules).chart`. A chart is a player. `chart["soft 18", 9]` is
    a cell, in which a bare 16 is hard, and `chart[16, 9, 4]` is for a hand of four cards.

    Attributes:
        codes: Ten for each row of `ROW_NAMES`, the ace first.
        longer: The same for hands of three cards, of four, and so on. The last serves all longer
            hands.

    Raises:
        InputError: There are too few or too many codes, or one is unknown.

    Examples:
        >>> from bj_env import solve
        >>> solve("six-deck").chart["soft 18", 9]
        'H'
    """

    codes: tuple[str, ...]
    longer: tuple[tuple[str, ...], ...] = ()

    def __post_init__(self) -> None:
        known = {*CODES, SPLIT_IF_DOUBLING_AFTER}
        for codes in self._by_size:
            if len(codes) != BUST_ROW * 10 or not known.issuperset(codes):
                raise InputError(f"A chart has {BUST_ROW * 10} cells, each one of {sorted(known)}.")
        if len(self._by_size) > HAND_SIZES:
            raise InputError(f"A chart tells hands apart up to {LONGEST_HAND} cards.")

    @classmethod
    def of(cls, code_at: Callable[[int, int], str]) -> "Chart":
        """Make a chart cell by cell.

        Args:
            code_at: Takes a row's place in `ROW_NAMES` and the up card's value, and gives the code.

        Returns:
            The chart.
        """
        return cls(tuple(code_at(row, up) for row in CHART_ROWS for up in VALUES))

    @classmethod
    def of_hand_sizes(cls, by_size: Sequence[Sequence[str]]) -> "Chart":
        """Make a chart whose play depends on the number of cards.

        Args:
            by_size: The codes for two cards, for three, and so on. Only two cards can be a pair.

        Returns:
            The chart.
        """
        totals = (PAIR_ROW + 1) * 10
        kept = [(*codes[:totals], *by_size[0][totals:]) for codes in by_size]
        while len(kept) > 1 and kept[-1] == kept[-2]:
            kept.pop()
        return cls(kept[0], tuple(kept[1:]))

    @property
    def _by_size(self) -> tuple[tuple[str, ...], ...]:
        return (self.codes, *self.longer)

    def __getitem__(self, cell: tuple[str | int, ...]) -> str:
        hand, dealer, cards = (*cell, FEWEST_CARDS)[:3]
        rows = hand_rows(str(hand)) or []
        up = up_card(str(dealer))
        if len(rows) != 1 or up is None:
            raise InputError(f'{quoted(cell)} is not a cell, such as chart["soft 18", 9].')
        return self.code_at(rows[0], up, parse_whole(cards, "The number of cards", 2, 21))

    def code_at(self, row: int, up: int, cards: int = FEWEST_CARDS) -> str:
        """One cell.

        Args:
            row: Its place in `ROW_NAMES`.
            up: The up card's value, with 1 for an ace.
            cards: How many the hand holds.

        Returns:
            Its code.
        """
        return self._by_size[min(cards - FEWEST_CARDS, len(self.longer))][row * 10 + up - 1]

    def longer_rows(self) -> list[tuple[int, int]]:
        """Each (row, number of cards) at which a row's play changes."""
        return [
            (row, cards)
            for cards in range(FEWEST_CARDS + 1, FEWEST_CARDS + 1 + len(self.longer))
            for row in PRINTED_ROWS
            if any(
                self.code_at(row, up, cards) != self.code_at(row, up, cards - 1) for up in VALUES
            )
        ]

    def moves(self, rules: Rules) -> Moves:
        """The chart as it is played. It never insures.

        Args:
            rules: They say which moves are legal.

        Returns:
            A table of moves: a legal one for each decision.
        """
        conditional = "P" if rules.double_after_split else "H"
        numbers = {code: number for number, code in enumerate(CODES)}
        numbers[SPLIT_IF_DOUBLING_AFTER] = numbers[conditional]
        bust = [numbers["S"]] * 10
        by_cell = np.array([[numbers[code] for code in codes] + bust for codes in self._by_size])
        moves = moves_by_code()[by_cell[:, CELL], np.arange(STATES)].ravel()
        return with_hand_sizes(moves, max(hand_sizes_for(rules), len(by_cell)))

    def as_dict(self) -> dict[str, dict[str, str]]:
        """The code by hand and up card, in the order in which people print them."""
        lines = {ROW_NAMES[row]: (row, FEWEST_CARDS) for row in PRINTED_ROWS}
        lines |= {f"{ROW_NAMES[r]} with {n}+ cards": (r, n) for r, n in self.longer_rows()}
        return {
            label: {value_name(up): self.code_at(row, up, cards) for up in PRINTED_UPS}
            for label, (row, cards) in lines.items()
        }

    def as_csv(self, starred: Collection[tuple[str, int]] = ()) -> str:
        """The chart as a file that `read_chart` takes.

        Args:
            starred: Cells, by row name and up card, that get a mark which readers pass over.

        Returns:
            The text.
        """
        rows = (
            [
                hand,
                *(
                    f"{code}*" if (hand, up) in starred else code
                    for up, code in zip(PRINTED_UPS, codes.values(), strict=True)
                ),
            ]
            for hand, codes in self.as_dict().items()
        )
        return csv_text([["hand", *map(value_name, PRINTED_UPS)], *rows])

    def __repr__(self) -> str:
        return f"<Chart of {len(self.as_dict())} hands; print it to see them>"

    def __str__(self) -> str:
        return self.as_csv()

    def _repr_html_(self) -> str:
        rows = ([hand.replace("_", " "), *codes.values()] for hand, codes in self.as_dict().items())
        colours = {code: COLOURS[code[0]] for code in (*CODES, SPLIT_IF_DOUBLING_AFTER)}
        key = "H hit, S stand, P split; D double and R surrender, or else the second letter"
        return html_table(key, [["", *map(value_name, PRINTED_UPS)], *rows], colours)


@cache
def moves_by_code() -> Moves:
    """[code, state]: the first legal move that the code asks for."""
    moves = np.tile(FALLBACK, (len(CODES), 1))
    for number, wishes in enumerate(CODES.values()):
        for wish in reversed(wishes):
            moves[number, MASKS[:, wish] > 0] = wish
    return moves
