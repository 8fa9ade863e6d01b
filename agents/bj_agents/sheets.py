"""A plan in words, and as one page to print."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, zip_longest

from bj_agents.plans import Plan
from bj_env.counting import Index
from bj_env.rules.actions import Action
from bj_env.rules.cards import value_name
from bj_env.rules.decisions import ROW_NAMES
from bj_env.solver.indices import landmarks
from bj_env.strategy.chart import PRINTED_UPS
from bj_env.text.output import printable, signed

ORDER = (
    "Decide on splitting first, then on surrender, then on the rest. A pair that is not "
    "split plays as its total. Where there is no index, play "
    "basic strategy."
)
ROUNDED = {"floor": "rounded down", "truncate": "without its fraction", "round": "to the nearest"}

_WIDTH = 80
_MOST_LISTED = 30  # more indices fit on the page only as a grid
_LETTERS = dict(zip(Action, "SHDPRIN", strict=True))
_KEY = "+3S/H: from +3 up stand, and below that hit. D double, P split, R surrender."


def sheet_of(plan: Plan) -> str:
    paragraphs = [
        f"{plan.system.name} on {plan.rules}",
        plan.rules.describe(),
        "",
        *_tag_lines(plan),
        f"{counts_in_words(plan)} {how_to_count(plan)}",
        "",
        *ramp_lines(plan),
        *habits_in_words(plan),
        "",
    ]
    lines = [line for each in paragraphs for line in textwrap.wrap(printable(each), _WIDTH) or [""]]
    indices = sorted(plan.system.indices, key=_place_on_a_sheet)
    lines += _as_a_list(indices) if len(indices) <= _MOST_LISTED else _as_a_grid(indices)
    return "\n".join([*lines, "", *textwrap.wrap(ORDER, _WIDTH), ""])


def counts_in_words(plan: Plan) -> str:
    names = {
        "start_count": "The count starts at",
        "key_count": "the key count is",
        "pivot": "the pivot is",
    }
    marks = landmarks(plan.system, plan.rules).items()
    return "; ".join(f"{names[key]} {signed(count)}" for key, count in marks) + "."


def how_to_count(plan: Plan) -> str:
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
    return habits


def ramp_steps(plan: Plan) -> list[tuple[str, str]]:
    """The counts of each bet, and that bet."""
    counts = plan.strategy.counts.tolist()
    steps = []
    for chips, group in groupby(counts, plan.chips_at):
        first, *more = group
        last = more[-1] if more else first
        if first == counts[0]:
            label = "any" if last == counts[-1] else f"{signed(last)} or less"
        elif last == counts[-1]:
            label = f"{signed(first)} or more"
        else:
            label = f"{signed(first)} to {signed(last)}" if more else signed(first)
        steps.append((label, plan.money(chips) if chips else "sit out"))
    return steps


def ramp_lines(plan: Plan) -> list[str]:
    """The counts above their bets, in as many pairs of lines as they need."""
    heading = plan.count_name.capitalize()
    lines = [heading, "Bet".ljust(len(heading))]
    for counts, bet in ramp_steps(plan):
        width = max(len(counts), len(bet)) + 2
        if len(lines[-1]) + width > _WIDTH - 2:
            lines += lines[0][: len(heading)], lines[1][: len(heading)]
        lines[-2] += counts.rjust(width)
        lines[-1] += bet.rjust(width)
    return lines


def index_in_words(play: Index) -> list[str]:
    hand = f"{play.hand.replace('_', ' ')} v {value_name(play.up)}"
    return [hand, signed(play.index), play.at_or_above.word, play.below.word]


def _tag_lines(plan: Plan) -> list[str]:
    system = plan.system
    cards = "Card"
    tags = "Tag "
    notes = []
    for value in PRINTED_UPS:
        tag = system.tags[value - 1]
        excess = system.red_excess[value - 1]
        cards += f"{value_name(value):>6}"
        shown = "*" if excess else signed(tag)
        tags += f"{shown:>6}"
        if excess:
            notes.append(
                f"* A red {value_name(value)} is {signed(tag + excess)}, and a black one "
                f"{signed(tag - excess)}."
            )
    return [cards, tags, *notes]


def _place_on_a_sheet(play: Index) -> tuple[int, int]:
    return ("insurance", *ROW_NAMES).index(play.hand), PRINTED_UPS.index(play.up)


def _as_a_list(indices: list[Index]) -> list[str]:
    rows = [["Hand", "Index", "At or above", "Below"], *map(index_in_words, indices)]
    return [f"{hand:<15}{index:>5}  {high:<13}{low}" for hand, index, high, low in rows]


def _as_a_grid(indices: list[Index]) -> Iterator[str]:
    for play in indices:
        if play.hand == "insurance":
            yield (
                f"Insurance: {play.at_or_above.word} from {signed(play.index)}, else "
                f"{play.below.word}."
            )
    yield _KEY
    yield " " * 8 + "".join(f"{value_name(up):>7}" for up in PRINTED_UPS)
    for hand, plays in groupby(indices, lambda play: play.hand):
        by_up = defaultdict(list)
        for play in sorted(plays, key=lambda play: -play.stage):
            by_up[play.up].append(
                f"{signed(play.index)}{_LETTERS[play.at_or_above]}/{_LETTERS[play.below]}"
            )
        if hand != "insurance":
            for cells in zip_longest(*(by_up[up] for up in PRINTED_UPS), fillvalue=""):
                yield (
                    f"{hand.replace('_', ' '):<8}" + "".join(f"{cell:>7}" for cell in cells)
                ).rstrip()
