"""What an answer costs, and what a whole exam's answers come to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.errors import InputError
from bj_env.language.answers import (
    CUT_OFF,
    ERROR,
    FINISHED,
    Answer,
    Reply,
    replies_in_order,
    text_of,
)
from bj_env.language.exam import Question
from bj_env.prompts.replies import UNUSABLE_PENALTY, read
from bj_env.rules.actions import Action
from bj_env.simulation.intervals import interval_of_costs, margin_of_difference
from bj_env.text.output import html_table, interval, quoted
from bj_env.text.parsing import parse_number

FEWEST_QUESTIONS = 200  # for an interval

_LARGEST_WEIGHT = 200  # twice the most decisions that a round can hold
_LARGEST_VALUE = 2 * limits.HANDS_PER_SEAT  # in bets: every hand of a split, doubled

_Reader = Callable[[str, tuple[str, ...]], str | None]


class Mistake(NamedTuple):
    id: str
    game: str
    hand: str
    answer: str
    move: str | None  # None if the answer was unusable
    best: str
    cost: float  # of a bet
    was_cut_off: bool = False


class KindOfMove(NamedTuple):
    """The questions for which one move is the best."""

    questions: int
    right: float  # the share of their replies that gave nothing up
    regret: float  # their part of the whole


class Difference(NamedTuple):
    regret: float
    margin: float | None  # 95%


@dataclass(frozen=True, repr=False)
class Grade:
    """What a model's answers come to.

    Attributes:
        questions: How many were asked.
        regret: The share of a bet given up in a round, each answer taken as the only slip.
        interval: At 95%, from 200 questions on. It reaches further up than down.
        usable_regret: The same over the usable replies alone, or None if there are none.
        unusable: The share of the model's replies that were finished, and named no legal move.
        cut_off: The share that were cut off. Both kinds are charged as the worst move.
        asked_twice: The share that came at the second asking, because the first was unclear.
        errors: How often the provider gave an error instead. Those are left out of the above.
        regret_bounds: The least and the most that `regret` could be, had those been answered.
        by_move: For each best move: its `questions`, the share `right`, and its part of `regret`.
        mistakes: The costliest first.
    """

    questions: int
    regret: float
    interval: tuple[float, float] | None
    usable_regret: float | None
    unusable: float
    cut_off: float
    asked_twice: float
    errors: int
    regret_bounds: tuple[float, float]
    by_move: dict[str, KindOfMove]
    mistakes: tuple[Mistake, ...]
    _costs: dict[str, float | None] = field(compare=False)  # weighted, by question
    _slip: float

    @property
    def margins(self) -> dict[str, float | None]:
        """`regret` plus or minus this holds all of `interval`."""
        return {"regret": self.interval and self.interval[1] - self.regret}

    def minus(self, other: "Grade") -> Difference:
        """Compare two models question by question, which is surer than either's interval.

        Args:
            other: A grade of the same questions.

        Returns:
            This regret less the other's, and its 95% margin.

        Raises:
            InputError: It is of other questions.
        """
        if self._costs.keys() != other._costs.keys():
            raise InputError("Only grades of the same questions can be compared.")
        pairs = [(cost, other._costs[name]) for name, cost in self._costs.items()]
        gaps = np.array([own - its for own, its in pairs if own is not None and its is not None])
        if not len(gaps):
            raise InputError("No question was answered by both, so they cannot be compared.")
        margin = None
        if len(gaps) >= FEWEST_QUESTIONS:
            margin = margin_of_difference(gaps, min(self._slip, other._slip))
        return Difference(float(gaps.mean()), margin)

    def as_dict(self) -> dict[str, Any]:
        """The fields, as JSON values."""
        names = (
            "questions",
            "regret",
            "interval",
            "margins",
            "usable_regret",
            "unusable",
            "cut_off",
            "asked_twice",
            "errors",
            "regret_bounds",
        )
        return {name: getattr(self, name) for name in names} | {
            "by_move": {move: kind._asdict() for move, kind in self.by_move.items()},
            "mistakes": [mistake._asdict() for mistake in self.mistakes],
        }

    def __repr__(self) -> str:
        regret = interval(self.regret, self.margins["regret"], 2, 100, "")
        faults = self.unusable + self.cut_off
        return f"<Grade of {self.questions:,}: regret {regret}%, {faults:.1%} unusable or cut off>"

    def _repr_html_(self) -> str:
        rows = (
            [
                each.hand,
                answer_shown(each),
                each.best,
                f"{each.cost:.1%}",
            ]
            for each in self.mistakes[:10]
        )
        return html_table(repr(self).strip("<>"), [["Hand", "Answer", "Best", "Cost"], *rows])


def answer_shown(mistake: Mistake) -> str:
    fault = "cut off" if mistake.was_cut_off else "unusable"
    return mistake.move or f"{fault}: {quoted(mistake.answer)}"


def reward(question: Question, answer: str | Sequence[Mapping[str, Any]]) -> float:
    """An exact reward for one answer.

    Args:
        question: One from `questions`.
        answer: The model's reply: text, or a chat's messages, as TRL gives a completion.

    Returns:
        Minus what it gives up, in bets. An unusable one gets less than the worst move.

    Raises:
        InputError: The answer is neither.
    """
    values = values_of(question)
    move = read(text_of(answer), values)
    value = values[move] if move else min(values.values()) - UNUSABLE_PENALTY
    return value - max(values.values())


def grade(asked: Sequence[Question], answers: Sequence[Answer] | Mapping[str, Answer]) -> Grade:
    """Grade a model's answers.

    Args:
        asked: From `questions`.
        answers: A reply to each: in order, or by the question's `id`. It is text or a `Reply`, or
            if the question was asked several times, a list of them, which are averaged.

    Returns:
        Its regret, and its mistakes.

    Raises:
        InputError: An answer is missing, is not text, or is to another question.

    Examples:
        >>> from bj_env.language import questions
        >>> asked = questions("basic", 5)
        >>> grade(asked, ["Answer: " + max(q["values"], key=q["values"].get) for q in asked]).regret
        0.0
    """
    replies = replies_in_order(asked, answers)
    read_once = cache(read)  # many replies are the same words, to the same choices
    marked = [_Marked.of(*pair, read_once) for pair in zip(asked, replies, strict=True)]
    answered = [each for each in marked if each.replies]
    if not answered:
        raise InputError("Every reply is an error of the provider's, so there is nothing to grade.")
    # Repeats are averaged within a question, so the interval goes by the number of questions.
    weighted = np.array([each.mean_cost for each in answered])
    slip = _unseen_slip(weighted, np.array([each.weight * each.worst_cost for each in answered]))
    every_reply = [reply for each in answered for reply in each.replies]
    cut_off = sum(reply.was_cut_off for reply in every_reply)
    without_a_move = sum(reply.move is None for reply in every_reply)
    mistakes = [reply for reply in every_reply if reply.cost > 0 or not reply.move]
    second_replies = sum(r.asked_twice and r.ending != ERROR for each in replies for r in each)
    return Grade(
        questions=len(asked),
        regret=float(weighted.mean()),
        interval=interval_of_costs(weighted, slip) if len(answered) >= FEWEST_QUESTIONS else None,
        usable_regret=_usable_regret(answered),
        unusable=(without_a_move - cut_off) / len(every_reply),
        cut_off=cut_off / len(every_reply),
        asked_twice=second_replies / len(every_reply),
        errors=sum(each.errors for each in marked),
        regret_bounds=(
            float(np.mean([each.mean_cost_if(0) for each in marked])),
            float(np.mean([each.mean_cost_if(each.worst_cost) for each in marked])),
        ),
        by_move=_by_move(answered),
        mistakes=tuple(sorted(mistakes, key=lambda mistake: -mistake.cost)),
        _costs={each.id: each.mean_cost if each.replies else None for each in marked},
        _slip=slip,
    )


class _Marked(NamedTuple):
    """A question, and each of the model's replies to it with its cost, which may be 0."""

    id: str
    best: str
    weight: float
    worst_cost: float
    replies: list[Mistake]
    errors: int

    @classmethod
    def of(cls, question: Question, replies: list[Reply], reader: _Reader) -> "_Marked":
        values = values_of(question)
        best = max(values, key=values.__getitem__)
        worst_cost = values[best] - min(values.values())
        about = question["id"], question["game"], question["hand"]
        marked = []
        for text, ending, _ in replies:
            if ending != ERROR:
                move = reader(text, tuple(values)) if ending == FINISHED else None
                cost = values[best] - values[move] if move else worst_cost
                marked.append(Mistake(*about, text, move, best, cost, ending == CUT_OFF))
        errors = len(replies) - len(marked)
        return cls(question["id"], best, weight_of(question), worst_cost, marked, errors)

    def mean_cost_if(self, cost_of_an_error: float) -> float:
        """Weighted, had the provider's errors been replies of this cost."""
        costs = [reply.cost for reply in self.replies] + [cost_of_an_error] * self.errors
        return self.weight * fmean(costs)

    @property
    def mean_cost(self) -> float:
        """Weighted."""
        return self.weight * fmean([reply.cost for reply in self.replies])


def _usable_regret(answered: list[_Marked]) -> float | None:
    usable = (each._replace(replies=[r for r in each.replies if r.move]) for each in answered)
    costs = [each.mean_cost for each in usable if each.replies]
    return fmean(costs) if costs else None


def _by_move(answered: list[_Marked]) -> dict[str, KindOfMove]:
    kinds = {}
    for move in Action:
        if own := [each for each in answered if each.best == move.word]:
            right = fmean(bool(r.move) and r.cost <= 0 for each in own for r in each.replies)
            regret = sum(each.mean_cost for each in own) / len(answered)
            kinds[move.word] = KindOfMove(len(own), right, regret)
    return kinds


def places(grades: Mapping[str, Grade]) -> dict[str, int | None]:
    """From the first. One whose missing answers could change its place has none, and comes last."""
    by_regret = sorted(grades, key=lambda name: grades[name].regret)
    placed = [name for name in by_regret if not _could_move(name, grades)]
    regrets = [grades[name].regret for name in placed]
    numbered = {name: regrets.index(grades[name].regret) + 1 for name in placed}
    return {**numbered, **dict.fromkeys(name for name in by_regret if name not in placed)}


def _could_move(name: str, grades: Mapping[str, Grade]) -> bool:
    spans = {each: (graded.regret, *graded.regret_bounds) for each, graded in grades.items()}
    own = spans.pop(name)
    overlaps = (min(own) <= max(its) and min(its) <= max(own) for its in spans.values())
    return grades[name].errors > 0 and any(overlaps)


def baselines(asked: Sequence[Question]) -> dict[str, Grade]:
    """What the `six-deck` chart scores, and a player who picks a legal move at random."""
    rng = np.random.default_rng(0)
    return {
        "six-deck chart": grade(asked, [question["chart"] for question in asked]),
        "random": grade(asked, [str(rng.choice(list(values_of(each)))) for each in asked]),
    }


def _unseen_slip(costs: NDArray[np.float64], worst_costs: NDArray[np.float64]) -> float:
    """The size of the slip that an interval allows for: a mean worst move, and more for a model
    that has made large ones, since worst moves are skewed. It was fitted so that intervals cover.
    """
    by_size = (worst_costs**2).sum() / (worst_costs.sum() or 1)
    return float(min(worst_costs.mean() + 2 * costs.max(), by_size))


def weight_of(question: Question) -> float:
    """A question's `weight`. Raises `InputError` for one that no exam gives."""
    return parse_number(question.get("weight"), "A question's weight", 0, _LARGEST_WEIGHT)


def values_of(question: Question) -> dict[str, float]:
    """The EV of each legal move. Raises `InputError` for one that no hand has."""
    return {
        move: parse_number(value, "A move's value", -_LARGEST_VALUE, _LARGEST_VALUE)
        for move, value in question["values"].items()
        if value is not None  # a data set in columns gives every question every move
    }
