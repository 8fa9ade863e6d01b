"""What a sheet says, whatever its form."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import NamedTuple

from bj_agents.plans import Call, Plan
from bj_env.counting import Index
from bj_env.rules.actions import DOUBLE, SPLIT, SURRENDER, Action
from bj_env.rules.cards import value_name
from bj_env.rules.decisions import DOUBLING, ROW_NAMES, ROW_TOTAL, SURRENDERING, state_index_of
from bj_env.solver import solve
from bj_env.solver.hands import may_double, may_surrender
from bj_env.solver.indices import landmarks
from bj_env.strategy.chart import PRINTED_ROWS, PRINTED_UPS, Chart
from bj_env.text.output import counted, in_money, interval, signed

ORDER = (
    "Decide on splitting first, then on surrender, then on the rest. A pair that is not "
    "split plays as its total. Where there is no index, play "
    "basic strategy."
)
ROUNDED = {"floor": "rounded down", "truncate": "without its fraction", "round": "to the nearest"}

UPS = tuple(map(value_name, PRINTED_UPS))
GRID_KEY = "+3S/H: from +3 up stand, and below that hit. D double, P split, R surrender."

_NEAR_A_CHARLIE = "Do so too once you have drawn to within two cards of a Charlie."
_MOST_LISTED = 30  # more indices fit on the page only as a grid
_LETTERS = dict(zip(Action, "SHDPRIN", strict=True))


class IndexRow(NamedTuple):
    """An index, and when it holds if another decision comes before it."""

    play: Index
    condition: str


class GridRow(NamedTuple):
    """A hand's indices, one place for each up card."""

    hand: str
    plays: tuple[Index | None, ...]


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """A plan in words and figures. The text and the page only lay it out."""

    title: str
    system_name: str
    headline: str  # of the rules
    table: str
    chart: Chart
    count_name: str
    tags: list[str]  # of `UPS`
    counting: str
    ramp: list[tuple[str, str]]
    habits: list[str]
    indices: list[IndexRow]
    order: str
    forecast: list[tuple[str, str]]  # each figure after its name

    @property
    def needs_a_grid(self) -> bool:
        return len(self.indices) > _MOST_LISTED

    @property
    def insurance(self) -> list[str]:
        """In words, as a grid has no place for it."""
        return [
            f"Insurance: {play.at_or_above.word} from {signed(play.index)}, else {play.below.word}."
            for play, _ in self.indices
            if play.hand == "insurance"
        ]

    @property
    def grids(self) -> dict[str, list[GridRow]]:
        """By their condition. The first has none."""
        by_condition: dict[str, list[Index]] = {"": []}
        for play, condition in self.indices:
            if play.hand != "insurance":
                by_condition.setdefault(condition, []).append(play)
        return {condition: _grid_rows(plays) for condition, plays in by_condition.items()}


def content_of(plan: Plan, *, with_forecast: bool) -> Sheet:
    tags, about_colours = _tags(plan)
    indices = sorted(plan.system.indices, key=_place_on_a_sheet)
    return Sheet(
        title=f"{plan.system.name} on {plan.rules.plain_name()}",
        system_name=plan.system.name,
        headline=", ".join(plan.rules.headline),
        table=plan.rules.describe(),
        chart=solve(plan.rules).chart,
        count_name=plan.count_name,
        tags=tags,
        counting=" ".join([*about_colours, counts_in_words(plan), _how_to_count(plan)]),
        ramp=ramp_steps(plan),
        habits=habits_in_words(plan),
        indices=[IndexRow(play, condition_of(play, plan)) for play in indices],
        order=f"{ORDER} {_NEAR_A_CHARLIE}" if plan.rules.charlie else ORDER,
        forecast=_forecast(plan) if with_forecast else [],
    )


def counts_in_words(plan: Plan) -> str:
    names = {
        "start_count": "The count starts at",
        "key_count": "the key count is",
        "pivot": "the pivot is",
    }
    marks = landmarks(plan.system, plan.rules).items()
    return "; ".join(f"{names[key]} {signed(count)}" for key, count in marks) + "."


def _how_to_count(plan: Plan) -> str:
    system = plan.system
    rounded = ROUNDED[system.rounding]
    if system.imbalance:
        return "Go by the running count alone."
    decks = (
        "" if system.deck_estimate == "exact" else f" (to the nearest {system.deck_estimate} deck)"
    )
    example = {"floor": "-1", "truncate": "0", "round": "-1"}[system.rounding]
    return (
        f"The true count is the running count over the decks left{decks}, {rounded}: -0.7 "
        f"is {example}."
    )


def habits_in_words(plan: Plan) -> list[str]:
    habits = []
    if plan.system.ace_side_count:
        points = plan.system.ace_side_count
        habits.append(f"For bets, add {points:g} for each ace above the unseen cards' share.")
    if plan.two_hands_from is not None:
        habits.append(f"Play two hands from {signed(plan.two_hands_from)}, each at that bet.")
    if plan.leave_below is not None:
        habits.append(
            f"Leave for a new shoe below {signed(plan.leave_below)}, which takes "
            f"{plan.leave_minutes:g} minutes."
        )
        start = math.floor(plan.system.start_in(plan.rules)) if plan.system.imbalance else 0
        if plan.call_at(start).leaves:
            first = _call_in_words(plan.call_at(start, is_new_shoe=True), plan)
            habits.append(f"Stay for a new shoe's first round. Its bet: {first}.")
    return habits


def ramp_steps(plan: Plan) -> list[tuple[str, str]]:
    """The counts of each call, and that call."""
    counts = plan.strategy.counts.tolist()
    steps = []
    for call, group in groupby(counts, plan.call_at):
        first, *more = group
        last = more[-1] if more else first
        if first == counts[0]:
            label = "any" if last == counts[-1] else f"{signed(last)} or less"
        elif last == counts[-1]:
            label = f"{signed(first)} or more"
        else:
            label = f"{signed(first)} to {signed(last)}" if more else signed(first)
        steps.append((label, _call_in_words(call, plan)))
    return steps


def index_in_words(play: Index) -> list[str]:
    hand = f"{play.hand.replace('_', ' ')} v {value_name(play.up)}"
    return [hand, signed(play.index), play.at_or_above.word, play.below.word]


def moves_in_letters(play: Index) -> str:
    return f"{_LETTERS[play.at_or_above]}/{_LETTERS[play.below]}"


def condition_of(play: Index, plan: Plan) -> str:
    """Words for an index whose hand the plan splits or surrenders first, and none for another."""
    if play.hand == "insurance" or play.stage == SPLIT:
        return ""
    row = ROW_NAMES.index(play.hand)
    action_set = DOUBLING * int(may_double(plan.rules, ROW_TOTAL[row]))
    action_set += SURRENDERING * may_surrender(plan.rules, play.up)
    as_dealt = state_index_of(row, play.up, 0, action_set)
    strategy = plan.strategy
    moves = {count: strategy.move_at(count, as_dealt) for count in strategy.counts.tolist()}
    if SPLIT in moves.values():
        return "unless you split"
    if play.stage != DOUBLE or SURRENDER not in moves.values():
        return ""
    # Where surrender starts at some other count, the index also serves a hand that may surrender.
    is_hidden = SURRENDER in (moves.get(play.index - 1), moves.get(play.index))
    return "if you may not surrender" if is_hidden else "unless you surrender"


def _call_in_words(call: Call, plan: Plan) -> str:
    if call.leaves:
        return "leave"
    if not call.hands:
        return "sit out"
    bet = plan.money(call.chips)
    return bet if call.hands == 1 else f"{call.hands} x {bet}"


def _tags(plan: Plan) -> tuple[list[str], list[str]]:
    """With a note on each that goes by the card's colour."""
    tags = []
    notes = []
    for value in PRINTED_UPS:
        tag = plan.system.tags[value - 1]
        excess = plan.system.red_excess[value - 1]
        tags.append("*" if excess else signed(tag))
        if excess:
            notes.append(
                f"* A red {value_name(value)} is {signed(tag + excess)}, and a black one "
                f"{signed(tag - excess)}."
            )
    return tags, notes


def _forecast(plan: Plan) -> list[tuple[str, str]]:
    forecast = plan.forecast
    decimals = 2 if abs(forecast.win_per_hour) < 10 else 0
    size = interval(abs(forecast.win_per_hour), forecast.margin, decimals, sign="")
    outcome = "Loss" if forecast.win_per_hour < 0 else "Win"
    company = f"with {counted(plan.others, 'other')}" if plan.others else "alone"
    figures = [
        (f"{outcome} an hour (95% interval)", in_money(size, plan.currency)),
        ("Rounds an hour", f"{forecast.rounds_per_hour:,.0f}, {company}"),
    ]
    if plan.bankroll is not None:
        risk = "not known" if forecast.risk is None else _percent(forecast.risk)
        figures.append((f"Risk of ruin with {plan.money(plan.bankroll)}", risk))
    needed = forecast.bankroll_needed
    bankroll = "none, as it was not shown to win" if needed is None else plan.money(needed)
    return [*figures, (f"Bankroll for a risk of {100 * plan.risk:.3g}%", bankroll)]


def _percent(risk: float) -> str:
    return "under 0.1%" if risk < 0.001 else f"{risk:.1%}"


def _place_on_a_sheet(play: Index) -> tuple[int, int, int]:
    hands = ("insurance", *(ROW_NAMES[row] for row in PRINTED_ROWS), "bust")
    stages = (SPLIT, SURRENDER, DOUBLE)
    return hands.index(play.hand), PRINTED_UPS.index(play.up), stages.index(play.stage)


def _grid_rows(indices: list[Index]) -> list[GridRow]:
    rows = []
    for hand, plays in groupby(indices, lambda play: play.hand):
        by_up = defaultdict(list)
        for play in plays:
            by_up[play.up].append(play)
        for places in zip_longest(*(by_up[up] for up in PRINTED_UPS)):
            rows.append(GridRow(hand.replace("_", " "), places))
    return rows
