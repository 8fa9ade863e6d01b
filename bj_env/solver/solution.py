"""A whole game from a fresh shoe: its house edge, its basic strategy, and any policy's value."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from bj_env.errors import RulesError
from bj_env.jit.arrays import read_only
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.rules.actions import Action
from bj_env.rules.cards import VALUES, full_shoe
from bj_env.rules.decisions import (
    ACTION_SET,
    CELL,
    CELLS,
    FEWEST_CARDS,
    IN_SPLIT,
    INSURANCE,
    ROW,
    ROW_NAMES,
    ROW_PAIR,
    ROW_UNPAIRED,
    STATES,
    UP,
    Moves,
    PolicyTable,
    cell_name,
    entries_for,
    hand_sizes_for,
    with_hand_sizes,
)
from bj_env.solver.basic import derive_chart
from bj_env.solver.deals import Deals
from bj_env.solver.decision_values import DecisionValues, decision_values
from bj_env.solver.multisets import Floats, Ints
from bj_env.strategy.chart import CODES, Chart, moves_by_code
from bj_env.text.output import counted, html_table

# A test holds every field of `Rules` to one of these two lists.
# Rules that can change a round's value, with the values that `rule_effects` tries.
MODELLED: dict[str, tuple[object, ...]] = {
    "decks": (1, 2, 4, 6, 8, "inf"),
    "hit_soft_17": (False, True),
    "dealer_draws": ("none",),
    "dealer_peeks": (False, True),
    "dealer_blackjack_takes": ("all", "original", "original-and-busted"),
    "dealer_wins_blackjack_tie": (False, True),
    "blackjack_payout": (1, 1.2, 1.5, 2),
    "blackjack_beats_21": ("both", "player", "neither"),
    "may_hit_21": (False, True),
    "double_on": ("any", "9-11", "10-11", "none"),
    "double_on_any_cards": (False, True),
    "double_after_split": (False, True),
    "max_hands": (1, 2, 3, 4),
    "resplit_aces": (False, True),
    "hit_split_aces": (False, True),
    "surrender": ("none", "late", "early-ten", "early"),
    "charlie": ("none", 5, 6, 7),
    "insurance": (),  # it changes the value of a policy that insures, which optimal play never does
}

# EV-neutral rules cannot change the value of a round from a fresh shoe.
EV_NEUTRAL = (
    "reveal_hole_card",
    "penetration",
    "burn_cards",
    "shuffle",
    "new_cards_every",
    "min_bet",
    "max_bet",
)

_DEFAULTS = {key: getattr(Rules(), key) for key in EV_NEUTRAL}


@lru_cache(maxsize=256)
def without_ev_neutral_rules(rules: Rules) -> Rules:
    """Games that come out equal here have the same solution."""
    return rules.replace(**_DEFAULTS)


@dataclass(frozen=True, slots=True)
class Difference:
    """A chart cell that is not played as basic strategy plays it.

    Attributes:
        hand: Its row's name, such as "soft_18".
        up: The up card's value, with 1 for an ace.
        move: The one that is played.
        basic_move: Basic strategy's.
        cost: What basic strategy would lose by this one change, in bets a round.
        cards: In the hand, where the play depends on that.
    """

    hand: str
    up: int
    move: Action
    basic_move: Action
    cost: float
    cards: int | None = None

    @property
    def cell(self) -> str:
        """Such as "hard 16 v T"."""
        return cell_name(ROW_NAMES.index(self.hand), self.up, self.cards)

    def __str__(self) -> str:
        return f"{self.cell}: {self.move.word}, not {self.basic_move.word}, costs {self.cost:.4%}"


class Differences(list[Difference]):
    """A list that shows only its costliest."""

    def __repr__(self) -> str:
        more = [f"and {len(self) - 5} more"] if len(self) > 5 else []
        return "[" + ";\n ".join([*map(str, self[:5]), *more]) + "]"

    def _repr_html_(self) -> str:
        rows = ([d.cell, d.move.word, d.basic_move.word, f"{100 * d.cost:z.4f}"] for d in self[:10])
        caption = f"{counted(len(self), 'cell')} not played as by basic strategy; the costliest"
        return html_table(caption, [["Cell", "Plays", "Basic", "Cost, % of a bet"], *rows])


class Solution:
    """A solved game, from `solve`. Values are in bets a round, for one seat, and are worked out
    when first asked for.
    """

    def __init__(self, rules: Rules, shoe: Floats) -> None:
        self._rules = rules
        self._up_probabilities = shoe / shoe.sum()
        self._shoe = shoe.copy()

    @property
    def _deals(self) -> list[Deals]:
        return _deals_of(self)

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"Cannot set {name}: a solution is shared, and so read-only.")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        values = f"{self.optimal_ev:+.4%} at best, {self.basic_ev:+.4%} by the chart"
        return f"<Solution of {self._rules}: EV {values}>"

    def _repr_html_(self) -> str:
        rows = [["Optimal", f"{self.optimal_ev:+.4%}"], ["Basic strategy", f"{self.basic_ev:+.4%}"]]
        return (
            html_table(str(self._rules), [["Play", "Exact EV"], *rows]) + self.chart._repr_html_()
        )

    @cached_property
    def optimal_ev(self) -> float:
        """With the best move for each hand's exact cards."""
        return float(self._up_probabilities @ [deals.optimal_value() for deals in self._deals])

    @cached_property
    def basic_ev(self) -> float:
        """With basic strategy."""
        return self.ev_of(self.basic_moves)

    @cached_property
    def chart(self) -> Chart:
        """Basic strategy."""
        return derive_chart(self._rules, self._deals)

    @cached_property
    def basic_moves(self) -> Moves:
        """Basic strategy as a table of moves."""
        return read_only(self.chart.moves(self._rules))

    @cached_property
    def decisions(self) -> Ints:
        """The entries of a table of moves that can be asked for under these rules."""
        size = hand_sizes_for(self._rules) * STATES
        return read_only(np.unique(entries_for(self.every_decision, size)))

    @cached_property
    def every_decision(self) -> Ints:
        """The same, for a table that tells every number of cards apart."""
        return read_only(np.unique(np.concatenate([deals.decisions() for deals in self._deals])))

    def deals_against(self, up: int) -> Deals:
        """The solver's own record of the rounds with this `up` card."""
        return self._deals[up - 1]

    def ev_of(self, moves: PolicyTable) -> float:
        """The exact value of a way to play.

        Args:
            moves: A table of legal moves, or of their probabilities.

        Returns:
            Its EV.
        """
        return float(self._up_probabilities @ [deals.value(moves) for deals in self._deals])

    def values_of(self, policy: PolicyTable | None) -> DecisionValues:
        """The exact values within a round.

        Args:
            policy: As for `ev_of`, or None for optimal play.

        Returns:
            The action values, the value and the visits of each decision, read-only.
        """
        return _values_of(self, None if policy is None else _PolicyKey.of(policy))

    def differences(self, moves: Moves) -> Differences:
        """Compare a way to play with basic strategy.

        Args:
            moves: A table of legal moves.

        Returns:
            The cells in which they differ, the costliest first.
        """
        hand_sizes = max(len(moves), len(self.basic_moves)) // STATES
        moves = with_hand_sizes(moves, hand_sizes)
        basic = with_hand_sizes(self.basic_moves, hand_sizes)
        basic_values = [deals.value(basic) for deals in self._deals]
        found = []
        asked = np.unique(entries_for(self.every_decision, len(moves)))
        differing = asked[moves[asked] != basic[asked]]
        size_index, state_index = np.divmod(differing, STATES)
        cells = (size_index * CELLS + CELL[state_index]) * 2 + (
            ACTION_SET[state_index] == INSURANCE
        )
        for cell in np.unique(cells):
            changed = basic.copy()
            entries = differing[cells == cell]
            changed[entries] = moves[entries]
            shown = _plainest(entries)
            row = ROW[shown % STATES]
            up = int(UP[shown % STATES])
            loss = basic_values[up - 1] - self._deals[up - 1].value(changed)
            cost = float(self._up_probabilities[up - 1] * loss)
            cards = shown // STATES + FEWEST_CARDS if hand_sizes > 1 else None
            plays = Action(moves[shown]), Action(basic[shown])
            found.append(Difference(ROW_NAMES[row], up, *plays, cost, cards))
        return Differences(sorted(found, key=lambda difference: -difference.cost))

    def chart_of(self, moves: Moves) -> Chart:
        """Draw a way to play as a chart.

        Args:
            moves: A table of legal moves.

        Returns:
            The nearest chart: its first move in each cell, and its later one.
        """
        asked = np.unique(entries_for(self.every_decision, len(moves)))
        asked = asked[ACTION_SET[asked % STATES] != INSURANCE]
        hand_sizes = [list(self.chart.codes)]
        for number, own in enumerate(moves.reshape(-1, STATES)):
            hand_sizes.append(hand_sizes[-1].copy())
            of_this_size = asked[asked // STATES == number] % STATES
            for cell in np.unique(CELL[of_this_size]):
                state_indices = of_this_size[CELL[of_this_size] == cell]
                kept = moves_by_code()[list(CODES).index(hand_sizes[-1][cell]), state_indices]
                if not number or (kept != own[state_indices]).any():
                    hand_sizes[-1][cell] = _nearest_code(own, state_indices)
        if self._rules.max_hands == 1:  # a pair is only ever played as its total
            for cell in np.flatnonzero(ROW_PAIR.repeat(10)):
                row, column = divmod(cell, 10)
                hand_sizes[1][cell] = hand_sizes[1][10 * ROW_UNPAIRED[row] + column]
        return Chart.of_hand_sizes(hand_sizes[1:])


@lru_cache(maxsize=8)
def _deals_of(solution: Solution) -> list[Deals]:
    """These grow to some 30 MB, so fewer are kept than solutions, whose answers are small."""
    return [Deals(solution._rules, up, solution._shoe) for up in VALUES]


class _PolicyKey(NamedTuple):
    """A policy's table, in a form that can be hashed."""

    data: bytes
    dtype: str
    shape: tuple[int, ...]

    @classmethod
    def of(cls, policy: PolicyTable) -> "_PolicyKey":
        return cls(policy.tobytes(), policy.dtype.str, policy.shape)

    def table(self) -> PolicyTable:
        return np.frombuffer(self.data, self.dtype).reshape(self.shape)


@lru_cache(maxsize=32)
def _values_of(solution: Solution, key: _PolicyKey | None) -> DecisionValues:
    policy = None if key is None else key.table()
    hand_sizes = hand_sizes_for(solution._rules)
    values = decision_values(solution._deals, solution._up_probabilities, policy, hand_sizes)
    for array in values:
        read_only(array)
    return values


def _nearest_code(moves: Moves, state_indices: Ints) -> str:
    code_of = {wishes: code for code, wishes in CODES.items()}
    first = int(moves[_plainest(state_indices)])
    others = [move for move in moves[state_indices].tolist() if move != first]
    wishes = [(first,), *((first, move) for move in others), (first, Action.HIT)]
    return next(code_of[wish] for wish in wishes if wish in code_of)


def _plainest(state_indices: Ints) -> int:
    """Of states in one cell, the one nearest to the first move of an unsplit hand."""
    return int(min(state_indices, key=lambda n: (IN_SPLIT[n % STATES], -ACTION_SET[n % STATES])))


def solve(rules: RulesLike = "six-deck") -> Solution:
    """Solve a game exactly, for a round from a fresh shoe.

    Args:
        rules: A preset's name, a rules file, a dict or a `Rules`.

    Returns:
        Its `optimal_ev`, its `basic_ev`, and basic strategy as a `chart`.

    Raises:
        RulesError: The rules are unknown, or do not fit together.

    Examples:
        >>> print(f"{solve('six-deck').optimal_ev:.4%}")
        -0.3340%
    """
    return _solved(without_ev_neutral_rules(load_rules(rules)))


@lru_cache(maxsize=128)
def _solved(rules: Rules) -> Solution:
    return Solution(rules, np.array(full_shoe(rules.decks), np.float64))


def basic_chart(rules: RulesLike = "six-deck") -> Chart:
    """Derive basic strategy.

    Args:
        rules: A preset's name, a rules file, a dict or a `Rules`.

    Returns:
        The best chart by total.
    """
    return solve(rules).chart


@lru_cache(maxsize=64)
def basic_moves(rules: Rules) -> Moves:
    return solve(rules).basic_moves


def effects_of_removal(rules: RulesLike = "six-deck") -> dict[int, float]:
    """What each card is worth to the player.

    Args:
        rules: A preset's name, a rules file, a dict or a `Rules`.

    Returns:
        By value, with 1 for an ace: the change in the optimal EV when one such card leaves the
            shoe.
    """
    rules = load_rules(rules)
    if rules.is_infinite:
        return dict.fromkeys(VALUES, 0.0)
    return dict(zip(VALUES, _effects_of_removal(without_ev_neutral_rules(rules)), strict=True))


@lru_cache(maxsize=8)
def _effects_of_removal(rules: Rules) -> list[float]:
    shoes = np.array(full_shoe(rules.decks), np.float64) - np.eye(10)
    return [Solution(rules, shoe).optimal_ev - solve(rules).optimal_ev for shoe in shoes]


def rule_effects(rules: RulesLike = "six-deck") -> Iterator[tuple[str, float]]:
    """What each rule is worth to the player.

    Args:
        rules: A preset's name, a rules file, a dict or a `Rules`.

    Yields:
        Each change of one rule, as `key=value`, and what it adds to the optimal EV.
    """
    rules = without_ev_neutral_rules(load_rules(rules))
    as_it_is = solve(rules).optimal_ev
    for key, values in MODELLED.items():
        for changed in _with_each(rules, key, values):
            solution = Solution(changed, np.array(full_shoe(changed.decks), np.float64))
            named = sorted(changed.differences(rules), key=lambda each: not each.startswith(key))
            yield " ".join(named), solution.optimal_ev - as_it_is


def _with_each(rules: Rules, key: str, values: tuple[object, ...]) -> Iterator[Rules]:
    """The games that differ in this rule, where that makes sense."""
    if key == "dealer_blackjack_takes" and rules.dealer_peeks:
        return
    for value in values:
        change = {key: value}
        if value in ("early", "early-ten") and rules.dealer_peeks:  # the same game, but for that
            change |= {"dealer_peeks": False, "dealer_blackjack_takes": "original"}
        with contextlib.suppress(RulesError):
            if (changed := rules.replace(**change)) != rules:
                yield changed
