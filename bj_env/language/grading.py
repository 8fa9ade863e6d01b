"""What an answer costs, and what a whole exam's answers come to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.errors import InputError
from bj_env.language.exam import Question
from bj_env.prompts.replies import UNUSABLE_PENALTY, action_in_words
from bj_env.rules.actions import Action
from bj_env.simulation.intervals import interval_of_costs, margin_of_difference
from bj_env.text.output import html_table, interval, listed, quoted
from bj_env.text.parsing import parse_number

FEWEST_QUESTIONS = 200  # for an interval

_LARGEST_WEIGHT = 200  # twice the most decisions that a round can hold
_LARGEST_VALUE = 2 * limits.HANDS_PER_SEAT  # in bets: every hand of a split, doubled


class Mistake(NamedTuple):
    id: str
    game: str
    hand: str
    answer: str
    move: str | None  # None if the answer was unusable
    best: str
    cost: float  # of a bet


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
        unusable: The share of the answers that named no legal move.
        mistakes: The costliest first.
    """

    questions: int
    regret: float
    interval: tuple[float, float] | None
    unusable: float
    mistakes: tuple[Mistake, ...]
    _costs: dict[str, float] = field(compare=False)  # weighted, by question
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
        gaps = np.array([cost - other._costs[name] for name, cost in self._costs.items()])
        margin = self.interval and margin_of_difference(gaps, min(self._slip, other._slip))
        return Difference(float(gaps.mean()), margin)

    def as_dict(self) -> dict[str, Any]:
        """The fields, as JSON values."""
        names = "questions", "regret", "interval", "margins", "unusable"
        mistakes = [mistake._asdict() for mistake in self.mistakes]
        return {name: getattr(self, name) for name in names} | {"mistakes": mistakes}

    def __repr__(self) -> str:
        regret = interval(self.regret, self.margins["regret"], 2, 100, "")
        return f"<Grade of {self.questions:,}: regret {regret}%, {self.unusable:.1%} unusable>"

    def _repr_html_(self) -> str:
        rows = (
            [
                each.hand,
                each.move or f"unusable: {quoted(each.answer)}",
                each.best,
                f"{each.cost:.1%}",
            ]
            for each in self.mistakes[:10]
        )
        return html_table(repr(self).strip("<>"), [["Hand", "Answer", "Best", "Cost"], *rows])


def reward(question: Question, answer: str) -> float:
    """An exact reward for one answer.

    Args:
        question: One from `questions`.
        answer: The model's reply.

    Returns:
        Minus what it gives up, in bets. An unusable one gets less than the worst move.

    Raises:
        InputError: The answer is not text.
    """
    values = values_of(question)
    move = _move(answer, values)
    value = values[move] if move else min(values.values()) - UNUSABLE_PENALTY
    return value - max(values.values())


def grade(asked: Sequence[Question], answers: Sequence[str] | Mapping[str, str]) -> Grade:
    """Grade a model's answers.

    Args:
        asked: From `questions`.
        answers: A reply to each: in order, or by the question's `id`.

    Returns:
        Its regret, and its mistakes.

    Raises:
        InputError: An answer is missing, is not text, or is to another question.

    Example:
        >>> from bj_env.language import questions
        >>> asked = questions("basic", 5)
        >>> grade(asked, ["Answer: " + max(q["values"], key=q["values"].get) for q in asked]).regret
        0.0
    """
    mistakes = []
    costs = {}
    worst_costs = []
    for question, answer in zip(asked, _in_order(asked, answers), strict=True):
        values = values_of(question)
        name = question["id"]
        move = _move(answer, values)
        best = max(values, key=values.__getitem__)
        worst_cost = values[best] - min(values.values())
        cost = values[best] - values[move] if move else worst_cost
        weight = weight_of(question)
        costs[name] = weight * cost
        worst_costs.append(weight * worst_cost)
        if cost > 0 or not move:
            game = question["game"]
            hand = question["hand"]
            mistakes.append(Mistake(name, game, hand, answer, move, best, cost))
    weighted = np.array(list(costs.values()))
    slip = _unseen_slip(weighted, np.array(worst_costs))
    return Grade(
        len(asked),
        float(weighted.mean()),
        interval_of_costs(weighted, slip) if len(asked) >= FEWEST_QUESTIONS else None,
        sum(mistake.move is None for mistake in mistakes) / len(asked),
        tuple(sorted(mistakes, key=lambda mistake: -mistake.cost)),
        costs,
        slip,
    )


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


def _move(answer: object, values: Mapping[str, float]) -> str | None:
    if not isinstance(answer, str):
        raise InputError(f"An answer is text, not {quoted(answer)}. Of a chat, give its content.")
    action = action_in_words(answer)
    return Action(action).word if action is not None and Action(action).word in values else None


def _in_order(asked: Sequence[Question], answers: Sequence[str] | Mapping[str, str]) -> list[str]:
    names = [question["id"] for question in asked]
    if not names or len(set(names)) < len(names):
        raise InputError("Give one question or more, and each of them once.")
    if not isinstance(answers, Mapping):
        if isinstance(answers, str) or len(answers) != len(names):
            raise InputError(f"Give a list of {len(names):,} answers, one for each question.")
        answers = dict(zip(names, answers, strict=True))
    faults = {
        "Answers to questions that were not asked": sorted(answers.keys() - set(names), key=str),
        "Missing answers": [name for name in names if name not in answers],
        "Answers that are not text": [
            n for n, each in answers.items() if not isinstance(each, str)
        ],
    }
    if found := [f"{fault}: {listed(which)}." for fault, which in faults.items() if which]:
        raise InputError(" ".join(found))
    return [answers[name] for name in names]
