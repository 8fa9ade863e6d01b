"""Recorded games: a line of JSON for each finished round. docs/formats.md describes them."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from bj_env import limits
from bj_env.errors import FileError, InputError
from bj_env.rules import Rules
from bj_env.rules.actions import BY_WORD, Action
from bj_env.rules.cards import Card, full_shoe, take_from_shoe
from bj_env.text.files import (
    StrPath,
    append_together,
    check_writable,
    locked,
    mend_end,
    read_text,
    split_torn,
    tail_of,
    torn_note,
)
from bj_env.text.output import printable
from bj_env.text.parsing import parse_choice, parse_number, parse_switch, parse_whole
from bj_env.text.settings import check_version

VERSION = 5
_FORMAT = "bj-env round"
_LINE_START = json.dumps({"format": _FORMAT})[:-1]


@dataclass(frozen=True, slots=True)
class Shoe:
    """All that any count goes by. Each has a number for A, 2 ... 9, T."""

    unseen: tuple[int, ...]
    seen_red: tuple[int, ...] | None = None


@dataclass(frozen=True, slots=True)
class AdvisedBet:
    """What the coach called for on one hand, so that a review agrees with the game."""

    chips: int  # 0 to sit out, or to leave
    leaves: bool
    count: str  # such as "true count +3"


@dataclass(frozen=True, slots=True)
class RecordedBet:
    """What a person put on one of their hands."""

    player: str
    hand: int  # which of theirs, from 0
    chips: int  # 0 if it sat out
    stack: float  # that it could draw on
    advised: AdvisedBet | None = None  # if it was judged


@dataclass(frozen=True, slots=True)
class Advised:
    """What the coach had to say, so that a review agrees with the game."""

    move: Action
    values: dict[Action, float]
    count: str
    is_counting: bool
    right: frozenset[Action]  # `move`, and any that was just as right


@dataclass(frozen=True, slots=True)
class Choice:
    first: Action  # before any warning; this is the one scored
    played: Action
    hinted: bool
    advised: Advised | None = None  # before version 3, it was not recorded
    shoe: Shoe | None = None  # as it was at this decision; from version 5

    def as_dict(self) -> dict[str, Any]:
        moves = {"first": self.first.word, "played": self.played.word}
        plain = moves | {"hinted": self.hinted, "shoe": self.shoe and asdict(self.shoe)}
        if (advised := self.advised) is None:
            return plain
        values = {move.word: value for move, value in advised.values.items()}
        told = {"move": advised.move.word, "values": values, "count": advised.count}
        right = [move.word for move in sorted(advised.right)]
        return plain | {"advised": told | {"is_counting": advised.is_counting, "right": right}}


@dataclass(frozen=True, slots=True)
class RecordedSeat:
    player: str
    bet: int
    chips: float  # that this seat could draw on, with its bet
    cards: tuple[Card, ...]  # in the order dealt
    choices: tuple[Choice, ...]
    net: float
    luck: float | None = None  # in chips; None if it is not known, or not recorded


@dataclass(frozen=True, slots=True)
class RecordedRound:
    rules: Rules
    new_shoe: bool
    unseen: tuple[int, ...]  # before the deal
    dealer: tuple[Card, ...]  # without a hole card that was never shown
    seats: tuple[RecordedSeat, ...]  # those of people
    has_luck: bool = True  # version 1 did not record it
    # From version 5, which also keeps the rounds that people sat out. Those have no `seats`.
    bets: tuple[RecordedBet, ...] | None = None  # on every hand of every person
    seen_red: tuple[int, ...] | None = None  # before the deal
    left: Shoe | None = None  # the shoe that was walked away from, just before this round
    left_by: RecordedBet | None = None  # who walked away from it, in place of a bet

    def as_line(self) -> str:
        def text(cards: Iterable[Card]) -> str:
            return " ".join(card.ascii for card in cards)

        seats = [
            {
                "player": seat.player,
                "bet": seat.bet,
                "chips": float(seat.chips),
                "cards": text(seat.cards),
                "choices": [choice.as_dict() for choice in seat.choices],
                "net": float(seat.net),
                "luck": seat.luck,
            }
            for seat in self.seats
        ]
        written = {
            "format": _FORMAT,
            "version": VERSION,
            "seats": seats,
            "dealer": text(self.dealer),
            "bets": self.bets and [asdict(bet) for bet in self.bets],
            "new_shoe": self.new_shoe,
            "unseen": self.unseen,
            "seen_red": self.seen_red,
            "left": self.left and asdict(self.left),
            "left_by": self.left_by and asdict(self.left_by),
            "rules": self.rules.as_dict(),  # last, which tells a whole line from a torn one
        }
        return json.dumps(written) + "\n"


def looks_recorded(start: bytes) -> bool:
    return _LINE_START.encode() in start


def read_recording(path: StrPath) -> list[RecordedRound]:
    """Its rounds, which may be of several games. A torn last line is left out, with a warning."""
    rounds = list(_rounds_in(path))
    if not rounds:
        raise FileError(f"{path} holds no finished round.")
    return rounds


class Recorder:
    """Appends rounds to a new file, or to a recording with the same rules."""

    def __init__(self, path: StrPath, rules: Rules) -> None:
        check_writable(path, overwrite=True)
        self._path = Path(path)
        self._rules = rules

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other games out of the file."""
        real = self._path.resolve()
        refusal = f"Another game is being recorded in {self._path}. Use another file."
        with locked(real.with_name(f".{real.name[:200]}.lock"), refusal):
            if self._path.exists():
                self._open(self._path, self._rules)
            yield

    def _open(self, path: Path, rules: Rules) -> None:
        earlier = list(_rounds_in(path, warns=False))
        if earlier and all(each.rules != rules for each in earlier):
            raise FileError(
                f"{path} was recorded under other rules ({earlier[0].rules}). Use another file."
            )
        if "\0" in tail_of(self._path).rstrip("\0"):
            raise FileError(f"{path} is not in UTF-8, so it cannot be added to.")
        mend_end(self._path, _is_torn)

    def write(self, played: RecordedRound) -> None:
        append_together({self._path: played.as_line().encode()})


def _is_torn(unended: str) -> bool:
    """Whether what follows the last line end is the start of one of our lines, and no more."""
    line = unended.removeprefix("\ufeff").rstrip("\0")
    if not _LINE_START.startswith(line[: len(_LINE_START)]):
        return False
    try:
        json.loads(line)
    except json.JSONDecodeError as error:
        # Only the last word or text can be unfinished. A fault before that is damage.
        is_at_end = re.fullmatch(r'[\w.+\\-]*|"([^"\\]|\\.)*\\?', line[error.pos :])
        was_written_whole = line.endswith("}}") and '"rules": {' in line  # the rules come last
        return bool(is_at_end) and not was_written_whole
    except (ValueError, RecursionError):
        return False
    return unended.endswith("\0")


def _rounds_in(path: StrPath, *, warns: bool = True) -> Iterator[RecordedRound]:
    whole, torn = split_torn(read_text(path, limits.RECORDING_BYTES, may_be_torn=True), _is_torn)
    if torn and warns:
        warnings.warn(torn_note(path, torn), stacklevel=1)
    known: tuple[object, Rules] | None = None  # the last round's rules, as written and as read
    for number, line in enumerate(whole.split("\n"), 1):
        if not line.strip():
            continue
        try:
            written = json.loads(line)
            if written["format"] != _FORMAT:
                raise InputError("It is not a round from `bj play --record`.")
            check_version(written["version"], VERSION, "It")
            if known is None or written["rules"] != known[0]:
                known = written["rules"], Rules(**written["rules"])
            yield _round(written, known[1])
        except InputError as error:
            raise FileError(f"{path}, line {number}: {error}") from None
        except (ValueError, LookupError, TypeError, RecursionError):
            # Nobody should be told to cut lines out of a file that is not a recording.
            cause = (
                "it is damaged. Mend or remove that line to use the other rounds"
                if known or line.startswith(_LINE_START)
                else "it is damaged, or not a round from `bj play --record`"
            )
            raise FileError(f"{path}, line {number}: {cause}.") from None


def _round(written: dict[str, Any], rules: Rules) -> RecordedRound:
    shoe = _shoe(written, rules)
    bets, left, left_by = (written.get(key) for key in ("bets", "left", "left_by"))
    if not 1 <= len(bets or written["seats"]) <= limits.SEATS:
        raise InputError(f"A round has 1 to {limits.SEATS} seats.")
    played = RecordedRound(
        rules,
        parse_switch(written["new_shoe"], "new_shoe"),
        shoe.unseen,
        _cards(written["dealer"], 1),
        tuple(_seat(seat, rules) for seat in written["seats"]),
        has_luck=all("luck" in seat for seat in written["seats"]),
        bets=tuple(map(_bet, bets)) if bets else None,
        seen_red=shoe.seen_red,
        left=None if left is None else _shoe(left, rules),
        left_by=None if left_by is None else _bet(left_by),
    )
    placed = [(bet.player, bet.chips) for bet in played.bets or () if bet.chips]
    if played.bets and placed != [(seat.player, seat.bet) for seat in played.seats]:
        raise InputError("Its bets are not those of its seats.")
    return played


def _shoe(written: dict[str, Any], rules: Rules) -> Shoe:
    def by_value(counts: Iterable[object]) -> tuple[int, ...]:
        paired = zip(counts, full_shoe(rules.decks), strict=True)
        return tuple(parse_whole(count, "A count of cards", 0, most) for count, most in paired)

    unseen = by_value(written["unseen"])
    seen_red = written.get("seen_red")
    return Shoe(unseen, None if seen_red is None else by_value(seen_red))


def _bet(written: dict[str, Any]) -> RecordedBet:
    player = str(written["player"])
    advised = None
    if told := written["advised"]:
        advised = AdvisedBet(
            parse_whole(told["chips"], "The advised bet", 0, limits.BET),
            parse_switch(told["leaves"], "leaves"),
            printable(str(told["count"]))[:30],
        )
    return RecordedBet(
        player,
        parse_whole(written["hand"], "hand", 0, limits.SEATS - 1),
        parse_whole(written["chips"], "The bet", 0, limits.BET),
        parse_number(written["stack"], "stack", 0, limits.CHIPS),
        advised,
    )


def _seat(written: dict[str, Any], rules: Rules) -> RecordedSeat:
    bet = parse_whole(written["bet"], "The bet", 1, limits.BET)
    luck = written.get("luck")
    return RecordedSeat(
        str(written["player"]),
        bet,
        round(parse_number(written["chips"], "chips", bet, limits.CHIPS), 2),
        _cards(written["cards"], 2),
        tuple(_choice(choice, rules) for choice in written["choices"]),
        parse_number(written["net"], "net", -limits.CHIPS, limits.CHIPS),
        None if luck is None else parse_number(luck, "luck", -limits.CHIPS, limits.CHIPS),
    )


def _choice(written: dict[str, Any], rules: Rules) -> Choice:
    def move(word: object) -> Action:
        return BY_WORD[parse_choice(word, "move", BY_WORD)]

    advised = None
    first = move(written["first"])
    if told := written.get("advised"):
        values = {
            move(word): parse_number(ev, "A value", -99, 99)
            for word, ev in dict(told["values"]).items()
        }
        is_counting = parse_switch(told["is_counting"], "is_counting")
        advised_move = move(told["move"])
        if "right" in told:
            right = frozenset(map(move, told["right"]))
        else:  # version 3 took the advised move, and the best for the exact cards
            best = (each for each, value in values.items() if value == max(values.values()))
            right = frozenset([advised_move, *best])
        advised = Advised(
            advised_move, values, printable(str(told["count"]))[:30], is_counting, right
        )
    hinted = parse_switch(written["hinted"], "hinted")
    shoe = _shoe(written["shoe"], rules) if written.get("shoe") else None
    return Choice(first, move(written["played"]), hinted, advised, shoe)


def _cards(text: str, fewest: int) -> tuple[Card, ...]:
    cards = tuple(take_from_shoe(text, float("inf")))
    if not fewest <= len(cards) <= 100:
        raise InputError("A seat or the dealer holds an impossible number of cards.")
    return cards
