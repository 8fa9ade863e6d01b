"""A hand that was missed, and the one way in which such hands come back."""

import dataclasses
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field

from bj_agents.trainer.coach import BASIC, Advice, as_good_as, basic_coach
from bj_env.game.views import changed
from bj_env.rules import Rules
from bj_env.rules.actions import Action
from bj_env.rules.cards import ACE, TEN
from bj_env.rules.decisions import hand_state_at
from bj_env.table import Table, View

RIGHT_ANSWERS_OWED = 2  # for a miss
SOME_COUNT = "some count"  # of a deviation in progress of version 1


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """All that made its move the right one, so that it is never asked with another answer.

    Progress of version 1 kept only the cell, which is then asked under the drill's own rules.
    """

    cell: str  # such as "hard 16 v T"
    rules: Rules | None = None
    state_index: int = 0
    move: Action = Action.STAND
    count: str = ""  # such as "true count +3"
    adviser: str = BASIC
    cards: tuple[int, ...] = field(default=(), compare=False)  # the values of one such hand

    @classmethod
    def of(cls, advice: Advice) -> "Lesson":
        view = advice.view
        return cls(
            cell=advice.hand,
            rules=view.rules,
            state_index=view.state_index,
            move=advice.move,
            count=advice.count,
            adviser=advice.adviser,
            cards=tuple(card.value for card in view.hand.cards),
        )

    @property
    def can_come_up(self) -> bool:
        """Stored progress may hold insurance under rules that offer none."""
        return self.cell != "insurance" or self.rules is None or self.rules.insurance

    def posed(self, rng: random.Random) -> Advice:
        """The same question again, with the answer that was taught."""
        assert self.rules is not None
        view = view_at(self.rules, self.state_index, self.cards, rng)
        advice = basic_coach(self.rules).advise(view)
        return dataclasses.replace(
            advice,
            adviser=self.adviser,
            move=self.move,
            right=frozenset([self.move]) if self.count else as_good_as(self.move, advice.values),
            rule=advice.rule if advice.move == self.move and not self.count else "",
            count=self.count,
        )


class Repeats:
    """A lesson that is missed comes back, each in its turn, until it has been right twice."""

    def __init__(self) -> None:
        self.owed: dict[Lesson, int] = {}

    def note(self, lesson: Lesson, *, is_right: bool) -> None:
        of_version_1 = Lesson(cell=lesson.cell, count=lesson.count and SOME_COUNT)
        before = max(self.owed.pop(of_version_1, 0), self.owed.pop(lesson, 0))
        owed = before - 1 if is_right else RIGHT_ANSWERS_OWED
        if owed > 0:
            self.owed[lesson] = owed

    def next_after(self, last: Lesson | None) -> Lesson | None:
        return next((lesson for lesson in self.owed if lesson != last), None)


def view_at(rules: Rules, state_index: int, cards: Sequence[int], rng: random.Random) -> View:
    """As `posed_view`, with just the moves of that state on offer, as after a split."""
    hand = hand_state_at(state_index)
    view = posed_view(rules, cards, hand.up, rng, is_insurance=Action.INSURE in hand.legal_actions)
    return changed(view, state_index=state_index, legal_actions=hand.legal_actions)


def posed_view(
    rules: Rules, cards: Sequence[int], up: int, rng: random.Random, *, is_insurance: bool = False
) -> View:
    """A table at which a hand of these values has its turn. No blackjack lies in the hole."""
    first, second, *drawn = cards
    hole = rng.choice([value for value in range(ACE + 1, TEN) if [*cards, up].count(value) < 4])
    faces = rng.sample("TJQK", 4)
    values = enumerate([first, up, second, hole, *drawn])
    names = [faces[place % 4] if value == TEN else value for place, value in values]
    dealt_by = rules.replace(insurance=True) if is_insurance else rules
    table = Table(dealt_by, seed=rng.getrandbits(32), chips=math.inf, cards=names)
    table.bet(rules.min_bet)
    if Action.DECLINE in table.legal_actions and not is_insurance:
        table.act(Action.DECLINE)
    for _ in drawn:
        table.act(Action.HIT)
    return changed(table.view(), rules=rules)
