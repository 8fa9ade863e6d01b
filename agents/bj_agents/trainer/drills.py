"""Practice on single decisions, in which what was missed comes back."""

import random
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from functools import cached_property

from bj_agents.trainer.cells import KINDS, Cell, basic_cells, can_come_up, every_cell, view_in
from bj_agents.trainer.coach import Advice, Coach
from bj_agents.trainer.knowledge import Knowledge
from bj_agents.trainer.lessons import Lesson, Repeats
from bj_agents.trainer.progress import Progress
from bj_agents.trainer.review import JudgedBet, Mistake
from bj_agents.trainer.scorecard import Score
from bj_agents.trainer.spots import Spot
from bj_agents.trainer.turn import Turn
from bj_env.counting import Index
from bj_env.errors import InputError
from bj_env.rules.actions import Action
from bj_env.rules.decisions import hand_state_at
from bj_env.table import View

HAND_DRILLS = (*KINDS, "deviations")

_LISTED = 10  # of the misses, at the end
_REPEAT_SHARE = 0.4  # of the hands, while a lesson is owed and others wait to be asked
_ROWS_APART = 3  # questions, before a row of the chart is asked again
_DEALS = 10  # in search of a hand in which only the chart's move is right
_DRILLED_INDICES = 30  # of a system's. A plan's are all drilled


class HandDrill:
    """It waits for `choose`, or while there is a `correction`, for `go_on`."""

    name = "basic"  # as the progress file has it

    def __init__(self, repeats: Repeats, progress: Progress | None, length: int | None) -> None:
        self.score = Score()
        self.notice = ""
        self.correction = ""
        self.is_over = False
        self.misses = Counter[str]()
        self._repeats = repeats
        self._progress = progress
        self._length = length
        self._last: Lesson | None = None
        self._ask_next()

    def _next_question(self) -> Advice | None:
        raise NotImplementedError

    @property
    def status(self) -> str:
        count = self.turn.advice.count.capitalize()
        return f"{count}.  {self.score}" if count else str(self.score)

    def choose(self, move: Action) -> None:
        """Raises `InputError` for a move that is not on offer."""
        if self.correction or self.is_over:
            raise InputError("No move is due.")
        decision = self.turn.choose(move)
        assert decision is not None  # a drill gives no warnings
        advice = decision.advice
        self._last = lesson = Lesson.of(advice)
        self.score.add(is_right=decision.is_right)
        self._repeats.note(lesson, is_right=decision.is_right)
        if self._progress is not None:
            self._progress.note(self.name, decision.is_right, lesson, made=move)
        if not decision.is_right:
            at = f" at {advice.count}" if advice.count else ""
            self.misses[f"{advice.hand}{at}: {advice.move.word}"] += 1
        if decision.is_mistake:
            self.notice = ""
            self.correction = f"No. {advice.objection(move)}"
            return
        self.notice = f"The last one was right: {move.word} on {advice.hand}."
        if move != advice.move:
            self.notice += f" So is {advice.move.word}, as the chart says."
        if not decision.is_right:
            self.notice = "That took a hint, so it will come back."
        self._ask_next()

    def go_on(self) -> None:
        if not self.correction:
            raise InputError("A move is due.")
        self.correction = ""
        self._ask_next()

    def summary(self) -> list[str]:
        costliest = sorted(self.misses.most_common(), key=lambda each: -self._cost_of(each[0]))
        missed = [f"  {lesson} (missed {times}x)" for lesson, times in costliest[:_LISTED]]
        if len(costliest) > _LISTED:
            missed.append(f"  and {len(costliest) - _LISTED} more")
        return [self.notice, str(self.score), *(["To practise", *missed] if missed else [])]

    def _cost_of(self, miss: str) -> float:
        """A drill that cannot price its misses lists the commonest first."""
        return 0.0

    def _ask_next(self) -> None:
        advice = None if self.score.asked == self._length else self._next_question()
        self.is_over = advice is None
        if advice is not None:
            self.turn = Turn(advice, "off")


class CellDrill(HandDrill):
    """One of `HAND_DRILLS`. If the coach has a plan, each hand comes with a count.

    With progress, what was missed comes first, by its cost; then what is unknown or due again, by
    the money at risk. Without it, and once those have run out, cells come at random.
    """

    def __init__(
        self,
        kind: str,
        coach: Coach,
        seed: int,
        progress: Progress | None,
        length: int | None = None,
    ) -> None:
        self._coach = coach
        self._rules = coach.advisor.rules
        self._random = random.Random(seed)
        self.name = "deviations" if kind == "deviations" else "basic"
        self._indices = self._drilled_indices() if kind == "deviations" else []
        self._cells = [] if self._indices else basic_cells(kind, self._rules)
        self._by_name = {cell.name: cell for cell in every_cell(self._rules)}
        self._kind = kind
        self._to_come: list[Spot] = []
        self._last_rows = deque[str](maxlen=_ROWS_APART)
        repeats = Repeats()
        if progress is not None:
            knowledge = Knowledge(progress.answers(), self._rules)
            owed = [each for each in progress.repeats().owed.items() if self._covers(kind, each[0])]
            owed.sort(key=lambda each: -knowledge.cost_of_missing(each[0].cell))
            repeats.owed = dict(owed)
            self._to_come = self._spots_to_ask(knowledge, repeats)
        super().__init__(repeats, progress, length)
        if repeats.owed:
            names = list(dict.fromkeys(lesson.cell for lesson in repeats.owed))
            self.notice = f"Missed before, and coming back: {', '.join(names[:6])}."

    @property
    def status(self) -> str:
        advice = self.turn.advice
        is_by_another = advice.count and advice.adviser != self._coach.name
        system = f"By {advice.adviser}.  " if is_by_another else ""
        rules = advice.view.rules
        return (
            system
            + super().status
            + ("" if rules == self._rules else f"  As missed at {rules.plain_name()}")
        )

    def _drilled_indices(self) -> list[Index]:
        plan = self._coach.plan
        assert plan is not None
        indices = drilled_indices(self._coach)
        if not indices:
            raise InputError(f"{plan.system.name} has no indices for this game.")
        return indices

    def _covers(self, kind: str, lesson: Lesson) -> bool:
        if not comes_back(lesson, self._coach):
            return False
        if kind == "deviations":
            return bool(lesson.count)
        is_asked_here = any(cell.name == lesson.cell for cell in self._cells)
        return kind == "all" or (is_asked_here and bool(lesson.count) == bool(self._coach.plan))

    def _next_question(self) -> Advice:
        lesson = self._repeats.next_after(self._last)
        has_others = self._to_come or self._indices or self._progress is None
        if lesson is None or (has_others and self._last and self._random.random() >= _REPEAT_SHARE):
            return self._new_question()
        if lesson.rules is None:
            return self._posed(self._by_name[lesson.cell])
        if _is_taught_by(lesson, self._coach):
            return _posed_again(lesson, self._coach, self._random)
        return lesson.posed(self._random)

    def _cost_of(self, miss: str) -> float:
        cell, _, _ = miss.partition(":")
        return self._known_at_the_end.cost_of_missing(cell)

    @cached_property
    def _known_at_the_end(self) -> Knowledge:
        return Knowledge(self._progress.answers() if self._progress else (), self._rules)

    def _spots_to_ask(self, knowledge: Knowledge, repeats: Repeats) -> list[Spot]:
        """Those of this drill that are not coming back anyway."""
        owed = {(each.cell, hand_state_at(each.state_index).legal_actions) for each in repeats.owed}
        return [
            spot
            for spot in knowledge.to_practise()
            if (spot.cell.name, spot.legal) not in owed
            and (self._kind == "all" or spot.cell in self._cells)
        ]

    def _new_question(self) -> Advice:
        if self._indices:
            return self._posed_for(self._random.choice(self._indices))
        if not self._to_come:
            return self._posed(self._random.choice(self._cells))
        fresh = (spot for spot in self._to_come if spot.cell.row not in self._last_rows)
        spot = next(fresh, self._to_come[0])
        self._to_come.remove(spot)
        self._last_rows.append(spot.cell.row)
        for _ in range(_DEALS):
            advice = self._advised(spot.cell, spot.view(self._rules, self._random))
            if len(advice.right) == 1:
                break
        return advice

    def _posed_for(self, index: Index) -> Advice:
        """A hand that this index decides. One that would be surrendered gets a third card."""
        cell = Cell(index.hand, index.up)
        count = index.index + self._random.randint(-2, 1)
        advice = self._coach.advise_at(view_in(cell, self._rules, self._random), count)
        is_stand_or_hit = {index.at_or_above, index.below} == {Action.STAND, Action.HIT}
        if is_stand_or_hit and advice.move == Action.SURRENDER:
            longer = view_in(cell._replace(cards=3), self._rules, self._random)
            return self._coach.advise_at(longer, count)
        return advice

    def _posed(self, cell: Cell) -> Advice:
        return self._advised(cell, view_in(cell, self._rules, self._random))

    def _advised(self, cell: Cell, view: View) -> Advice:
        plan = self._coach.plan
        if plan is None:
            return self._coach.advise(view)
        own = [each.index for each in plan.system.indices if (each.hand, each.up) == cell[:2]]
        near = self._random.choice(own) if own else plan.system.ramp[-1][0]
        return self._coach.advise_at(view, near + self._random.randint(-2, 1))


def drilled_indices(coach: Coach) -> list[Index]:
    """Those of the coach's plan or system that the deviations drill asks."""
    plan = coach.plan
    assert plan is not None
    indices = [each for each in plan.system.indices if can_come_up(each, plan.rules)]
    return indices if coach.is_strict else indices[:_DRILLED_INDICES]


def comes_back(lesson: Lesson, coach: Coach) -> bool:
    """Whether any drill with this coach asks it. None contradicts what the coach teaches today."""
    if lesson.rules is None:
        is_in_the_chart = any(cell.name == lesson.cell for cell in every_cell(coach.advisor.rules))
        return is_in_the_chart and bool(lesson.count) == bool(coach.plan)
    if _is_taught_by(lesson, coach):
        return _posed_again(lesson, coach, random.Random(0)).move == lesson.move
    return not (lesson.count and coach.is_strict)


def _is_taught_by(lesson: Lesson, coach: Coach) -> bool:
    """By its count, at its table."""
    is_its_own = (lesson.rules, lesson.adviser) == (coach.advisor.rules, coach.name)
    return is_its_own and bool(lesson.count and coach.plan)


def _posed_again(lesson: Lesson, coach: Coach, rng: random.Random) -> Advice:
    return coach.advise_at(lesson.posed(rng).view, int(lesson.count.split()[-1]))


class ReviewDrill(HandDrill):
    """A game's mistakes, with the same cards, until none is owed."""

    def __init__(self, mistakes: Sequence[Mistake | JudgedBet], progress: Progress | None) -> None:
        moves = [each for each in mistakes if isinstance(each, Mistake)]
        if not moves:
            raise InputError("Only bets were wrong in that game. The bets drill asks for those.")
        self._advice = _by_lesson(each.decision.advice for each in moves)
        repeats = Repeats()
        repeats.owed = dict.fromkeys(self._advice, 1)
        super().__init__(repeats, progress, None)

    @property
    def status(self) -> str:
        return f"{len(self._repeats.owed)} to go.  {super().status}"

    def _next_question(self) -> Advice | None:
        lesson = self._repeats.next_after(None)
        return None if lesson is None else self._advice[lesson]


def _by_lesson(advice: Iterable[Advice]) -> dict[Lesson, Advice]:
    return {Lesson.of(each): each for each in advice}
