"""The steps of the course, each with a lesson that is worked out for the game or plan in force."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from bj_agents.sheets import ROUNDED
from bj_agents.sheets.content import content_of
from bj_agents.trainer.cells import CHARTED_HANDS, INSURANCE, Cell, surrendered_rows, view_in
from bj_agents.trainer.coach import Coach, basic_coach
from bj_agents.trainer.count_drills import decks_tolerance, tag_of
from bj_agents.trainer.drills import drilled_indices
from bj_agents.trainer.reasons import rule_of_thumb
from bj_env.counting import CountingSystem, Index
from bj_env.game.strategy_agent import true_count
from bj_env.rules import Rules
from bj_env.rules.cards import NEW_DECK, TEN, value_name
from bj_env.solver.solution import basic_moves
from bj_env.strategy.chart import PRINTED_UPS
from bj_env.text.output import counted, signed

PLAYING = "Playing the hand"
COUNTING = "Counting"

_NO_PART_OF_A_CHART = (
    "blackjack_payout",
    "penetration",
    "burn_cards",
    "shuffle",
    "new_cards_every",
    "min_bet",
    "max_bet",
)
_AGAINST = '"Against 2 to 6" means that the dealer shows one of those. T is any card worth 10.'


@dataclass(frozen=True, kw_only=True)
class Step:
    """A lesson, a drill and a test.

    Attributes:
        name: That of its drill.
        part: `PLAYING` or `COUNTING`.
        goal: What it teaches, in a few words.
        lesson: Paragraphs.
        rules_of_thumb: Each is a case, and what to do in it.
        questions: In its drill, and in its test.
        pass_mark: The right answers that the test needs.
        coach: Whose answers are right.
        made_for: What the lesson depends on. A pass holds wherever this is the same.
    """

    name: str
    part: str
    title: str
    goal: str
    lesson: Sequence[str]
    rules_of_thumb: Sequence[tuple[str, str]]
    questions: int = 20
    pass_mark: int = 18
    coach: Coach
    made_for: str

    @property
    def terms(self) -> str:
        return (
            f"The drill has {self.questions} questions. So has the test, which gives no hints: "
            f"{self.pass_mark} right is a pass."
        )


def playing_steps(rules: Rules) -> Iterator[Step]:
    """Basic strategy, less the moves that this game lacks."""
    coach = basic_coach(rules)
    made_for = _chart_key(rules)

    def step(name: str, title: str, goal: str, rows: Sequence[str], *lesson: str) -> Step:
        return Step(
            name=name,
            part=PLAYING,
            title=title,
            goal=goal,
            lesson=lesson,
            rules_of_thumb=_rules_for(rows, rules),
            coach=coach,
            made_for=made_for,
        )

    surrendered = surrendered_rows(rules)
    yield step(
        "hard",
        "Hard totals",
        "Hands with no ace that counts as 11",
        _rows("hard"),
        "A hard hand has no ace that counts as 11, so 10 and 6 is hard 16. Most hands are hard. "
        "The right move depends only on your total and on the card that the dealer shows.",
        "A dealer who shows a low card busts more often, so you take fewer risks against one.",
        _AGAINST,
        *(["To surrender is to give up the hand for half of your bet."] if surrendered else []),
    )
    yield step(
        "soft",
        "Soft totals",
        "Hands with an ace that counts as 11",
        _rows("soft"),
        "A soft hand has an ace that counts as 11, so an ace and a 6 is soft 17. One more card "
        "cannot bust it, since the ace can drop to 1. So you draw to higher totals than with a "
        "hard hand.",
        _AGAINST,
    )
    if rules.max_hands > 1:
        yield step(
            "pairs",
            "Pairs",
            "When to split",
            _rows("pair"),
            "Two cards of one value may be split into two hands, for a second bet. Split when two "
            "fresh starts win more, or lose less, than the total that you hold.",
            _AGAINST,
        )
    if surrendered:
        yield step(
            "surrender",
            "Surrender",
            "When to give up half of your bet",
            surrendered,
            "As your first move you may give up the hand, and get half of your bet back. That is "
            "right only where playing on loses more than half. No hand is worth it but these.",
            _AGAINST,
        )
    if rules.insurance:
        insurance = coach.advise(view_in(INSURANCE, rules, random.Random(0)))
        yield Step(
            name="insurance",
            part=PLAYING,
            title="Insurance",
            goal="The side bet against an ace",
            lesson=[
                "A dealer who shows an ace offers insurance: a side bet, of half your own, that "
                "the other card is worth 10. It pays 2 to 1, so it needs one card in three to be "
                "a ten. In a new shoe only 4 in 13 are."
            ],
            rules_of_thumb=[("Without a count", f"{insurance.move.word}, whatever you hold")],
            questions=3,
            pass_mark=3,
            coach=coach,
            made_for=made_for,
        )


def counting_steps(coach: Coach) -> Iterator[Step]:
    """Those that the coach's system or plan has a use for."""
    plan = coach.plan
    assert plan is not None
    system = plan.system
    rules = plan.rules
    tags = ",".join(f"{tag:zg}" for tag in (*system.tags, *system.red_excess))
    yield Step(
        name="tags",
        part=COUNTING,
        title="The tags",
        goal="What each card adds to the count",
        lesson=[
            "A shoe that is rich in tens and aces favours you. To know when it is, a counter gives "
            f"each card a small number, its tag. These are the tags of {system.name}. Learn them "
            "until you need not think."
        ],
        rules_of_thumb=_tags(system),
        pass_mark=19,
        coach=coach,
        made_for=tags,
    )
    yield Step(
        name="running-count",
        part=COUNTING,
        title="The running count",
        goal="Add up the tags as the cards go by",
        lesson=[
            "Add the tag of every card that you see: yours, the other players' and the dealer's. "
            "The sum is the running count. Say only the sum to yourself, and skip two cards that "
            "cancel out.",
            "Here each run of cards starts from 0. If you miss, you see the count card by card.",
        ],
        rules_of_thumb=[
            ("After a shuffle", f"start at {signed(system.start_in(rules))}"),
            *_tags(system),
        ],
        questions=5,
        pass_mark=4,
        coach=coach,
        made_for=tags,
    )
    if not system.imbalance:
        yield _decks_left(coach, rules)
        yield _true_count(coach, system, rules)
    sheet = content_of(plan, with_forecast=False)
    if len(sheet.ramp) > 1:
        yield Step(
            name="bets",
            part=COUNTING,
            title="Bets",
            goal="Bet by the count",
            lesson=[
                "Most of what a counter wins comes from betting little while the house has the "
                f"edge, and more once it has not. Before each round, go by the {plan.count_name}.",
                f"The amounts are for a table whose minimum is {plan.money(rules.min_bet)}.",
                *sheet.habits,
            ],
            rules_of_thumb=[(f"At {counts}", call) for counts, call in sheet.ramp],
            questions=12,
            pass_mark=11,
            coach=coach,
            made_for=_digest(
                tags, system.ramp, rules.min_bet, plan.two_hands_from, plan.leave_below
            ),
        )
    if indices := drilled_indices(coach):
        yield Step(
            name="deviations",
            part=COUNTING,
            title="Deviations",
            goal="Where the count changes the move",
            lesson=[
                f"For some hands the best move changes with the {plan.count_name}. The count at "
                "which it changes is the hand's index.",
                sheet.order,
            ],
            rules_of_thumb=[_index_rule(*row) for row in sheet.indices if row.play in indices],
            coach=coach,
            made_for=_digest(tags, sorted(str(each.as_dict()) for each in indices)),
        )


def _decks_left(coach: Coach, rules: Rules) -> Step:
    shares = {"A quarter": 0.75, "Half": 0.5, "Three quarters": 0.25}
    return Step(
        name="discard-tray",
        part=COUNTING,
        title="The decks left",
        goal="Judge them from the discard tray",
        lesson=[
            "A count means more when few cards are left. The cards that have been played lie in "
            "the discard tray: judge how many decks are there, and take that from the "
            f"{counted(int(rules.decks), 'deck')} that the shoe began with. It is enough to be "
            f"within {decks_tolerance(rules):g} of a deck."
        ],
        rules_of_thumb=[
            (f"{full} full", f"{rules.decks * left:g} left") for full, left in shares.items()
        ],
        questions=10,
        pass_mark=8,
        coach=coach,
        made_for=counted(int(rules.decks), "deck"),
    )


def _true_count(coach: Coach, system: CountingSystem, rules: Rules) -> Step:
    decks = rules.decks * (0.75 if rules.decks <= 4 else 0.5)
    examples = [
        (
            f"Running count {signed(running)}",
            f"with {decks:g} decks left, {signed(running)} / {decks:g} gives "
            f"{signed(true_count(system, running, round(52 * decks)))}",
        )
        for running in (8, 2, -2)
    ]
    return Step(
        name="true-count",
        part=COUNTING,
        title="The true count",
        goal="The running count for each deck left",
        lesson=[
            "Divide the running count by the decks that are left. The answer, "
            f"{ROUNDED[system.rounding]}, is the true count. Your bets and moves go by it. Take "
            "care below 0."
        ],
        rules_of_thumb=examples,
        questions=12,
        pass_mark=11,
        coach=coach,
        made_for=f"{counted(int(rules.decks), 'deck')}, {system.rounding}",
    )


def _rows(kind: str) -> list[str]:
    return [row for row in CHARTED_HANDS if row.startswith(kind)]


def _rules_for(rows: Sequence[str], rules: Rules) -> list[tuple[str, str]]:
    """The coach's rule for each row. Neighbours that are played alike share one."""

    def rule(row: str) -> tuple[str, str]:
        view = view_in(Cell(row, TEN), rules, random.Random(0))
        words = rule_of_thumb(view, basic_moves(rules)).partition(": ")[2]
        return row.partition("_")[0], words.removesuffix(".")

    return [
        (_hands_in_words(kind, [row.partition("_")[2] for row in alike]), words)
        for (kind, words), alike in groupby(rows, rule)
    ]


def _hands_in_words(kind: str, names: Sequence[str]) -> str:
    if kind == "pair":
        plurals = ({"A": "aces", "T": "tens"}.get(name, f"{name}s") for name in names)
        return f"Pair of {' or '.join(plurals)}"
    return f"{kind.capitalize()} {_listed(names)}"


def _listed(names: Sequence[str]) -> str:
    """Of names that follow one another."""
    return " or ".join(names) if len(names) < 3 else f"{names[0]} to {names[-1]}"


def _tags(system: CountingSystem) -> list[tuple[str, str]]:
    def tag(value: int) -> str:
        cards = [card for card in NEW_DECK if card.value == value]
        by_colour = {card.is_red: signed(tag_of(card, system)) for card in cards}
        red, black = by_colour[True], by_colour[False]
        return red if red == black else f"{red} if red, {black} if black"

    def names(values: Iterator[int]) -> str:
        return ", ".join("10, J, Q, K" if each == TEN else value_name(each) for each in values)

    return [(names(values), words) for words, values in groupby(PRINTED_UPS, tag)]


def _index_rule(index: Index, condition: str) -> tuple[str, str]:
    kind, _, name = index.hand.partition("_")
    case = "Insurance"
    if kind != "insurance":
        case = f"{_hands_in_words(kind, [name])} v {value_name(index.up)}"
    rule = f"{index.at_or_above.word} from {signed(index.index)}, else {index.below.word}"
    return case, f"{rule} ({condition})" if condition else rule


def _chart_key(rules: Rules) -> str:
    usual = Rules()
    differences = rules.differences(usual)
    kept = [each for each in differences if not each.startswith(_NO_PART_OF_A_CHART)]
    return " ".join(kept) or "six-deck"


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
