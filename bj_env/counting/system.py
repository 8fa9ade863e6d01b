"""A counting system, its ramp of bets, and the tables by which the kernel plays it."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.errors import InputError
from bj_env.jit.arrays import read_only
from bj_env.rules import Rules
from bj_env.rules.actions import DOUBLE, SPLIT, SURRENDER, Action, as_action
from bj_env.rules.cards import ACE, ONE_DECK, TEN, full_shoe, value_name
from bj_env.rules.decisions import (
    ACTION_SET,
    IN_SPLIT,
    INSURANCE,
    MASKS,
    ROW,
    ROW_NAMES,
    ROW_UNPAIRED,
    STATES,
    SURRENDERING,
    UP,
    Moves,
    entry_for,
    state_index_of,
)
from bj_env.strategy.arrays import BY_COUNT, FLOOR, NEAREST, TRUNCATE, Strategy
from bj_env.text.output import quoted
from bj_env.text.parsing import (
    currency_in,
    parse_choice,
    parse_money,
    parse_number,
    parse_whole,
    split_list,
    tidy,
    without_currency,
)

# (count, the bet from that count up), by rising count. The first bet holds below its count too.
Ramp = tuple[tuple[int, float], ...]
Counts = NDArray[np.int64]  # rising

_SMALLEST_USUAL_CHIP = 5


def parse_ramp(ramp: object) -> Ramp:
    """Read a counter's bets.

    Args:
        ramp: A mapping from count to bet, pairs, text like "0:1,2:4", or "1,2,4" for the counts
            from 0 up.

    Returns:
        (count, the bet from that count up), by rising count.

    Raises:
        InputError: A count is repeated, or a count or a bet is out of range.

    Examples:
        >>> parse_ramp("0:1, 2:4")
        ((0, 1), (2, 4))
    """
    steps = _steps_of(ramp)
    bets = {parse_count(count): _bet(bet) for count, bet in steps}
    if not any(bets.values()):
        raise InputError("The ramp has no bet. Give one for each count, such as 0:1,1:2,2:4.")
    if len(bets) < len(steps):
        raise InputError("The ramp gives a count twice. Keep one bet for each.")
    return tuple(sorted(bets.items()))


def _steps_of(ramp: object) -> list[tuple[object, object]]:
    """Each count and its bet, as they were written."""
    steps: list[tuple[object, object]] = []
    if isinstance(ramp, str):
        items = split_list(re.sub(r"(?:(?<=[0-9])\+)? ?[:=] ?", ":", tidy(ramp)), "The ramp")
        words = re.findall(r"[^, ]+", " ".join(items))
        has_counts = any(":" in word for word in words)
        if has_counts and (odd := [word for word in words if word.count(":") != 1]):
            raise InputError(
                f"In the ramp, step {words.index(odd[0]) + 1} is not a count and "
                "its bet. Write it as in 0:1,2:1.5,3:4. Lower counts have the first bet."
            )
        steps += [word.partition(":")[::2] for word in words] if has_counts else enumerate(words)
    elif isinstance(ramp, Mapping):
        steps += ramp.items()
    elif isinstance(ramp, list | tuple):
        are_pairs = all(isinstance(step, list | tuple) and len(step) == 2 for step in ramp)
        steps += ramp if are_pairs else enumerate(ramp)
    return steps


def _bet(written: object) -> float:
    if currency_in(str(written)):
        raise InputError(
            f"This ramp is in minimum bets, so {quoted(written)} cannot be money. Write it as in "
            "0:1,2:4, or give the money with --ramp or in a plan."
        )
    bet = parse_money(written, "A bet in the ramp", 0, limits.BET)
    if 0 < bet < 1:
        raise InputError("A bet in the ramp is below the table's minimum. To sit out, bet 0.")
    return int(bet) if bet % 1 == 0 else bet


def ramp_in_minimum_bets(ramp: object, min_bet: int) -> Ramp:
    """As `parse_ramp`, but bets that carry a currency sign are in chips: "0:$25,2:$100"."""
    if not currency_in(str(ramp)):
        in_minimums = parse_ramp(ramp)
        bets = [bet for _, bet in in_minimums if bet]
        if min(bets) >= min(min_bet, _SMALLEST_USUAL_CHIP) and max(bets) >= min_bet > 1:
            raise InputError(
                f"The ramp {quoted(ramp)} could be in chips or in minimum bets of {min_bet:,}. "
                "For chips, write a sign of money, as in 0:$15,1:$30."
            )
        return in_minimums
    if isinstance(ramp, str):
        ramp = without_currency(_without_thousands(ramp))
    in_chips = parse_ramp([(count, without_currency(str(bet))) for count, bet in _steps_of(ramp)])
    if any(bet % 1 for _, bet in in_chips):
        raise InputError("Each bet of the ramp must be a whole number of chips.")
    return parse_ramp([(count, bet / min_bet) for count, bet in in_chips])


def _without_thousands(ramp: str) -> str:
    plain = re.sub(r"(?<=[0-9]),(?=[0-9]{3}(?![0-9:]))", "", ramp)
    if plain != ramp and not re.search("[:=]", ramp):
        raise InputError(
            f"The ramp {quoted(ramp)} is ambiguous. Give each bet its count: 0:$25,1:$100."
        )
    return plain


def parse_count(count: object) -> int:
    return parse_whole(count, "A count", -limits.NAMED_COUNT, limits.NAMED_COUNT)


def bets_by_count(ramp: Ramp, counts: Counts) -> NDArray[np.float64]:
    bets = np.full(len(counts), ramp[0][1], np.float64)
    for count, bet in ramp:
        bets[count <= counts] = bet
    return bets


def ramp_of(bets: NDArray[np.float64], counts: Counts) -> Ramp:
    """The shortest ramp that makes these bets at these counts."""
    changes = np.flatnonzero(np.diff(bets)) + 1
    first = int(counts[changes[0]]) - 1 if len(changes) else 0
    return ((first, _bet(bets[0])), *((int(counts[i]), _bet(bets[i])) for i in changes))


def ramp_text(ramp: Ramp) -> str:
    """In minimum bets."""
    return ",".join(f"{count}:{bet:.12g}" for count, bet in ramp)


def ramp_as_typed(ramp: Ramp, min_bet: int, currency: str = "") -> str:
    """In chips, as `ramp_in_minimum_bets` reads it back. Only a sign of money says that."""
    sign = currency_in(currency) or ("$" if min_bet > 1 else "")
    return ",".join(f"{count}:{sign}{round(bet * min_bet)}" for count, bet in ramp)


DECK_STEPS = {"exact": 1, "whole": 52, "half": 26, "quarter": 13}  # in cards
ROUNDINGS = {"floor": FLOOR, "truncate": TRUNCATE, "round": NEAREST}


@dataclass(frozen=True, slots=True)
class Index:
    """One play that depends on the count.

    Attributes:
        hand: A chart row such as "hard_16", or "insurance".
        up: The up card's value, with 1 for an ace.
        index: The count at which the move changes.
        at_or_above: The move from that count up.
        below: The move below it.

    Raises:
        InputError: That hand never has this choice.
    """

    hand: str
    up: int
    index: int
    at_or_above: Action
    below: Action

    def __post_init__(self) -> None:
        hand = parse_choice(self.hand, "hand", (*ROW_NAMES, "insurance"))
        up = parse_whole(self.up, "An index's up card", ACE, TEN)
        high = as_action(self.at_or_above)
        low = as_action(self.below)
        if hand == "insurance":
            fits = up == ACE and min(high, low) >= Action.INSURE
        else:
            may_split = hand.startswith("pair")
            fits = max(high, low) < Action.INSURE and (may_split or SPLIT not in (high, low))
        if not fits:
            raise InputError(f"{high.word} or {low.word} is never a choice for {hand}.")
        _set(self, hand=hand, up=up, index=parse_count(self.index), at_or_above=high, below=low)

    def as_dict(self) -> dict[str, str | int]:
        """As a system's file spells it."""
        moves = {"at_or_above": self.at_or_above.word, "below": self.below.word}
        return {"hand": self.hand, "up": value_name(self.up), "index": self.index, **moves}

    @property
    def stage(self) -> int:
        """A counter decides whether to split, then whether to surrender, then the rest."""
        return next((m for m in (SPLIT, SURRENDER) if m in (self.at_or_above, self.below)), DOUBLE)


@dataclass(frozen=True, kw_only=True)
class CountingSystem:
    """Tags to count by, a ramp to bet by, and indices to play by. A system is a player.

    Attributes:
        name: For titles.
        tags: What A, 2 ... 9, T add to the count.
        ramp: As for `parse_ramp`, in minimum bets. 0 sits the round out.
        indices: Where it leaves basic strategy.
        start_count: The running count of a fresh shoe, in place of `pivot`.
        red_excess: By value: red cards count this much more than their tag, and black ones less.
        deck_estimate: "exact", or the decks left to the nearest "whole", "half" or "quarter".
        rounding: Of a true count: "floor", "truncate" or "round".
        ace_side_count: For betting: points for each ace above the unseen cards' share.
        pivot: The count that a whole shoe ends on. By default it is `imbalance`.
        fits_rules: Whether its indices and ramp are made anew for each game, as the built-in ones'
            are.

    Raises:
        InputError: A field is out of range, or two indices decide the same thing.
    """

    name: str
    tags: tuple[float, ...]
    ramp: Ramp = ((0, 1),)
    indices: tuple[Index, ...] = ()
    start_count: float | None = None
    red_excess: tuple[float, ...] = (0.0,) * TEN
    deck_estimate: str = "exact"
    rounding: str = "floor"
    ace_side_count: float = 0
    pivot: float | None = None
    fits_rules: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        _set(
            self,
            tags=_ten_tags(self.tags),
            red_excess=_ten_tags(self.red_excess),
            ramp=parse_ramp(self.ramp),
            indices=_distinct(self.indices),
            deck_estimate=parse_choice(self.deck_estimate, "deck estimate", DECK_STEPS),
            rounding=parse_choice(self.rounding, "rounding", ROUNDINGS),
            ace_side_count=parse_number(self.ace_side_count, "ace_side_count", -100, 100),
        )
        given = [key for key in ("start_count", "pivot") if getattr(self, key) is not None]
        if len(given) > 1:
            raise InputError("start_count and pivot each fix where the count starts. Keep one.")
        _set(self, **{key: parse_number(getattr(self, key), key, -999, 999) for key in given})

    @property
    def imbalance(self) -> float:
        """The running count after one whole deck. A balanced system uses the true count."""
        return round(float(np.dot(self.tags, ONE_DECK)), 9)

    def start_in(self, rules: Rules) -> float:
        """The running count of a fresh shoe in this game."""
        if self.start_count is not None:
            return float(self.start_count)
        pivot = self.imbalance if self.pivot is None else self.pivot
        return float(pivot - self.imbalance * _decks_in(rules))

    def counts_in(self, rules: Rules) -> Counts:
        """The counts that it tells apart in this game. They reach past all that come up.

        Raises:
            InputError: The tags are so large that there would be too many.
        """
        points = np.abs(self.tags) + np.abs(self.red_excess)
        reach = limits.COUNT * math.ceil(max(*points, abs(self.ace_side_count), 1))
        lowest = highest = 0
        if self.imbalance:  # a running count drifts from its start to its pivot
            start = math.floor(self.start_in(rules))
            drift = round(self.imbalance * _decks_in(rules))
            lowest, highest = sorted((start, start + drift))
        counts = np.arange(lowest - reach, highest + reach + 1)
        if len(counts) > limits.COUNTS:
            raise InputError(
                f"The tags of {self.name} are so large that it has {len(counts):,} counts in this "
                f"game, and the limit is {limits.COUNTS:,}. Divide its tags and its counts by 10."
            )
        return counts

    def counting(self, rules: Rules, moves: Moves) -> Strategy:
        """This count, without its ramp or its indices.

        Args:
            rules: The game.
            moves: The table of moves to play by.

        Returns:
            A strategy that keeps the count, and bets flat.
        """
        counts = self.counts_in(rules)
        return Strategy(
            moves,
            bets=np.ones(len(counts)),
            tags=np.array(self.tags, np.float64),
            start_count=self.start_in(rules),
            per_deck=not self.imbalance,
            keeps_count=True,
            red_excess=np.array(self.red_excess),
            deck_step=DECK_STEPS[self.deck_estimate],
            # The other ways turn at 0, and a running count's 0 is only a label.
            rounding=FLOOR if self.imbalance else ROUNDINGS[self.rounding],
            ace_points=self.ace_side_count,
            lowest_count=int(counts[0]),
            highest_count=int(counts[-1]),
        ).checked()

    def strategy(self, rules: Rules, basic: Moves) -> Strategy:
        """The whole system, as the kernel plays it.

        Args:
            rules: The game.
            basic: The table of moves to play where no index applies.

        Returns:
            A strategy that bets by the ramp.
        """
        counts = self.counts_in(rules)
        by_count = self.moves_by_count(basic, counts)
        moves = np.where((by_count == by_count[0]).all(axis=0), by_count[0], BY_COUNT)
        strategy = self.counting(rules, basic)._replace(
            moves=moves.astype(np.uint8),
            moves_by_count=by_count,
            bets=bets_by_count(self.ramp, counts),
        )
        return strategy.checked()

    def moves_by_count(self, basic: Moves, counts: Counts) -> Moves:
        """Apply the indices, but not within two cards of a Charlie.

        Args:
            basic: The table of moves to play where no index applies.
            counts: Those to give the moves for.

        Returns:
            The move for each [count, decision].
        """
        by_size = basic.astype(np.uint8).reshape(-1, STATES)
        indexed = max(len(by_size) - 2, 1)
        by_index = (
            _with_indices(self.indices, moves.tobytes(), tuple(counts.tolist()))
            for moves in by_size[:indexed]
        )
        plain = (np.tile(moves, (len(counts), 1)) for moves in by_size[indexed:])
        return np.hstack([*by_index, *plain])


def check_fit_for_advice(count: Strategy) -> None:
    """Fitted bets and indices take a high count to be a good one, at every depth."""
    if count.per_deck and count.start_count:
        raise InputError(
            "This system is balanced, so a start other than 0 would bend its true count. Leave "
            "out start_count and pivot."
        )
    tags = count.tags
    low_cards = np.mean(tags[1:6])
    tens_and_aces = (4 * tags[TEN - 1] + tags[ACE - 1]) / 5
    if low_cards < tens_and_aces:
        raise InputError(
            "This system's signs are turned: its count falls as the shoe gets better. Turn the "
            "sign of every tag, so that low cards add to the count, and tens and aces take from it."
        )


def _decks_in(rules: Rules) -> int:
    return sum(full_shoe(rules.decks)) // 52


def indices_for(system: CountingSystem, basic: Moves, decision: int) -> list[Index]:
    """Those that `moves_by_count` applies to this decision, in the order of deciding."""
    sizes = len(basic) // STATES
    size_index, state_index = divmod(entry_for(decision, len(basic)), STATES)
    if size_index >= max(sizes - 2, 1):
        return []
    against = (index for index in system.indices if index.up == UP[state_index])
    pairs_last = sorted(against, key=lambda index: index.hand.startswith("pair"))
    by_stage = {each.stage: each for each in pairs_last if state_index in _states_of(each)}
    return [by_stage[stage] for stage in (SPLIT, SURRENDER, DOUBLE) if stage in by_stage]


def _set(frozen: object, **fields: object) -> None:
    for name, value in fields.items():
        object.__setattr__(frozen, name, value)


def _ten_tags(given: object) -> tuple[float, ...]:
    listed = list(given) if isinstance(given, list | tuple | np.ndarray) else []
    if len(listed) != TEN:
        raise InputError("A counting system has ten tags: A, 2 ... 9, T.")
    return tuple(parse_number(tag, "A tag", -100, 100) for tag in listed)


def _distinct(indices: Iterable[Index]) -> tuple[Index, ...]:
    found: dict[tuple[str, int, int], Index] = {}
    for number, index in enumerate(indices, 1):
        if not isinstance(index, Index):
            raise InputError(f"index {number}: {quoted(index)} is not an Index.")
        if found.setdefault((index.hand, index.up, index.stage), index) != index:
            raise InputError(f"index {number}: An earlier index decides the same thing. Keep one.")
    return tuple(found.values())


@lru_cache(maxsize=4096)
def _states_of(index: Index) -> list[int]:
    """Where an index applies: in its cell, if both of its moves are legal."""
    applies = (MASKS[:, index.at_or_above] & MASKS[:, index.below] > 0) & (index.up == UP)
    if index.hand != "insurance":
        row = ROW_NAMES.index(index.hand)
        applies &= (row == ROW) | (ROW_UNPAIRED[ROW] == row)
    return [int(number) for number in np.arange(STATES)[applies]]


@lru_cache(maxsize=16)
def _with_indices(indices: tuple[Index, ...], basic_bytes: bytes, counts: tuple[int, ...]) -> Moves:
    """The move for each [count, state]. The planner tries many ramps with the same indices."""
    basic = np.frombuffer(basic_bytes, np.uint8)
    applying: dict[int, dict[int, Index]] = {}  # by state, and then by stage
    for index in sorted(indices, key=lambda index: index.hand.startswith("pair")):
        for state_index in _states_of(index):
            applying.setdefault(state_index, {})[index.stage] = index
    moves = np.tile(basic, (len(counts), 1))
    every_count = np.array(counts)
    for state_index, by_stage in applying.items():
        moves[:, state_index] = _decide(state_index, by_stage, basic, every_count)
    return read_only(moves)


def _decide(state_index: int, by_stage: dict[int, Index], basic: Moves, counts: Counts) -> Moves:
    """The move at each count. Later stages are filled in first, and earlier ones override them."""
    row = ROW[state_index]
    action_set = ACTION_SET[state_index]
    by_basic = [basic[state_index]]  # at each stage that it comes to, if the earlier are declined
    if action_set != INSURANCE and basic[state_index] in (SPLIT, SURRENDER):
        as_total = ROW_UNPAIRED[row], UP[state_index], IN_SPLIT[state_index]
        if basic[state_index] == SPLIT:
            by_basic.append(basic[state_index_of(*as_total, action_set)])
        by_basic.append(basic[state_index_of(*as_total, action_set & ~SURRENDERING)])
    moves = np.full(len(counts), by_basic[-1])

    is_decided = False
    for stage in (DOUBLE, SURRENDER, SPLIT):
        if index := by_stage.get(stage):
            chosen = np.where(index.index <= counts, index.at_or_above, index.below)
            moves = np.where(chosen == stage, chosen, moves) if is_decided else chosen
            is_decided = True
        elif stage != DOUBLE and stage in by_basic:
            moves[:] = stage
            is_decided = True
    return moves.astype(np.uint8)
