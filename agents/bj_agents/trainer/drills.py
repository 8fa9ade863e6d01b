"""Practice on single decisions, in which what was missed comes back."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence

from bj_agents.trainer.cells import KINDS, Cell, basic_cells, can_come_up, every_cell, view_in
from bj_agents.trainer.coach import Advice, Coach
from bj_agents.trainer.lessons import Lesson, Repeats
from bj_agents.trainer.progress import Progress
from bj_agents.trainer.review import JudgedBet, Mistake
from bj_agents.trainer.scorecard import Score
from bj_agents.trainer.turn import Turn
from bj_env.errors import InputError
from bj_env.rules.actions import Action

HAND_DRILLS = (*KINDS, "deviations")

_REPEAT_SHARE = 0.4  # of the hands, while any lesson is still owed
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
            self._progress.note(self.name, decision.is_right, lesson)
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
        missed = [f"  {lesson} (missed {times}x)" for lesson, times in self.misses.most_common(10)]
        return [self.notice, str(self.score), *(["To practise", *missed] if missed else [])]

    def _ask_next(self) -> None:
        advice = None if self.score.asked == self._length else self._next_question()
        self.is_over = advice is None
        if advice is not None:
            self.turn = Turn(advice, "off")


class CellDrill(HandDrill):
    """One of `HAND_DRILLS`. If the coach has a plan, each hand comes with a count."""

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
        self._cells = (
            self._indexed_cells() if kind == "deviations" else basic_cells(kind, self._rules)
        )
        self._by_name = {cell.name: cell for cell in every_cell(self._rules)}
        repeats = progress.repeats() if progress else Repeats()
        repeats.owed = {each: n for each, n in repeats.owed.items() if self._covers(kind, each)}
        super().__init__(repeats, progress, length)
        if repeats.owed:
            names = list(dict.fromkeys(lesson.cell for lesson in repeats.owed))
            self.notice = f"Missed before, and coming back: {', '.join(names[:6])}."

    @property
    def status(self) -> str:
        rules = self.turn.advice.view.rules
        return super().status + ("" if rules == self._rules else f"  As missed at {rules}")

    def _indexed_cells(self) -> list[Cell]:
        plan = self._coach.plan
        assert plan is not None
        indices = [each for each in plan.system.indices if can_come_up(each, plan.rules)]
        if not indices:
            raise InputError(f"{plan.system.name} has no indices for this game.")
        drilled = indices if self._coach.is_strict else indices[:_DRILLED_INDICES]
        return [Cell(index.hand, index.up) for index in drilled]

    def _covers(self, kind: str, lesson: Lesson) -> bool:
        is_asked_here = any(cell.name == lesson.cell for cell in self._cells)
        if lesson.rules is None:
            fits = is_asked_here or (kind == "all" and lesson.cell in self._by_name)
            return fits and bool(lesson.count) == bool(self._coach.plan)
        if lesson.count and self._coach.plan and lesson.rules == self._rules:
            # One that an earlier plan taught would contradict today's.
            if self._posed_again(lesson).move != lesson.move:
                return False
        elif lesson.count and self._coach.is_strict:
            return False
        if kind == "deviations":
            return bool(lesson.count)
        return kind == "all" or (is_asked_here and bool(lesson.count) == bool(self._coach.plan))

    def _next_question(self) -> Advice:
        lesson = self._repeats.next_after(self._last)
        if lesson is None or (self._last and self._random.random() >= _REPEAT_SHARE):
            return self._posed(self._random.choice(self._cells))
        if lesson.rules is None:
            return self._posed(self._by_name[lesson.cell])
        is_of_this_plan = self._coach.plan and (lesson.rules, lesson.adviser) == (
            self._rules,
            self._coach.name,
        )
        return (
            self._posed_again(lesson)
            if is_of_this_plan and lesson.count
            else lesson.posed(self._random)
        )

    def _posed_again(self, lesson: Lesson) -> Advice:
        return self._coach.advise_at(lesson.posed(self._random).view, int(lesson.count.split()[-1]))

    def _posed(self, cell: Cell) -> Advice:
        view = view_in(cell, self._rules, self._random)
        plan = self._coach.plan
        if plan is None:
            return self._coach.advise(view)
        own = [each.index for each in plan.system.indices if (each.hand, each.up) == cell[:2]]
        near = self._random.choice(own) if own else plan.system.ramp[-1][0]
        return self._coach.advise_at(view, near + self._random.randint(-2, 1))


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
