"""The course's ladder: which steps are passed, their drills and tests, and what to do next."""

import random
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from bj_agents.trainer.coach import Advice, Coach
from bj_agents.trainer.count_drills import COUNT_DRILLS, CountDrill
from bj_agents.trainer.drills import CellDrill, HandDrill
from bj_agents.trainer.progress import Progress
from bj_agents.trainer.steps import COUNTING, PLAYING, Step, counting_steps, playing_steps
from bj_env.text.parsing import parse_choice


@dataclass(frozen=True)
class Next:
    """What to do next. At the top of the ladder it is "ready", which has no step."""

    do: Literal["lesson", "drill", "test", "ready"]
    step: Step | None
    words: str


@dataclass(frozen=True)
class Outcome:
    """Of a drill or a test that has been answered to its end."""

    verdict: str
    next: Next


@dataclass
class Attempt:
    """A step's drill or test. It has an `outcome` once `Ladder.mark` has found it complete."""

    step: Step
    is_test: bool
    drill: HandDrill | CountDrill
    outcome: Outcome | None = None

    @property
    def title(self) -> str:
        return f"{self.step.title}: the {'test' if self.is_test else 'drill'}"


class Ladder:
    """The steps for one game and one count. Any may be tried at any time.

    Args:
        coach: Its plan gives the game, and the count that is taught.
        progress: Where passes are kept. Without it, they last as long as this object.
        seed: For the questions.
    """

    def __init__(self, coach: Coach, progress: Progress | None, seed: int) -> None:
        assert coach.plan is not None
        rules = coach.plan.rules
        self.plan = coach.plan
        self.can_be_counted = rules.has_cut_card and not rules.is_infinite
        self.steps = [
            *playing_steps(rules),
            *(counting_steps(coach) if self.can_be_counted else ()),
        ]
        self._progress = progress
        self._unkept_passes: set[str] = set()
        self._random = random.Random(seed)

    @property
    def is_kept(self) -> bool:
        return self._progress is not None and self._progress.is_on

    @property
    def remarks(self) -> list[str]:
        """What a learner might otherwise miss."""
        remarks = {
            "Know a step already? Go straight to its test.": True,
            "Every round here comes from a fresh shoe, so there is nothing to count.": (
                not self.can_be_counted
            ),
            "Your progress is not being kept.": not self.is_kept,
        }
        return [remark for remark, holds in remarks.items() if holds]

    def step(self, name: object) -> Step:
        """Raises `InputError` for a step that this ladder lacks."""
        by_name = {step.name: step for step in self.steps}
        return by_name[parse_choice(name, "step", tuple(by_name))]

    def passed(self) -> set[str]:
        """The names of the steps whose test has been passed."""
        if self._progress is None:
            return set(self._unkept_passes)
        keys = {step.made_for for step in self.steps}
        kept = {key: self._progress.passed_steps(key) for key in keys}
        names = {step.name for step in self.steps if step.name in kept[step.made_for]}
        return names | self._unkept_passes

    def next(self, part: str = PLAYING) -> Next:
        """The lowest step that is not passed: in that `part` of the ladder, while it has one."""
        passed = self.passed()
        left = [step for step in self.steps if step.name not in passed]
        if not left:
            return Next("ready", None, "You have passed every step. Now see if you are ready.")
        step = min(left, key=lambda each: each.part != part)
        words = f"Next is step {self.steps.index(step) + 1}: {step.title.lower()}."
        if step.part == COUNTING and left[0].part != COUNTING:
            words += (
                " Counting pays only once you play each hand right, so pass the first steps too."
            )
        elif step.name == "tags":
            words = f"You know basic strategy, which is all you need unless you count. {words}"
        return Next("lesson", step, words)

    def start(self, step: Step, *, is_test: bool) -> Attempt:
        """Its drill, in which misses come back, or its test."""
        seed = self._random.getrandbits(32)
        drill: HandDrill | CountDrill
        if step.name in COUNT_DRILLS:
            drill = COUNT_DRILLS[step.name](self.plan, seed, self._progress, step.questions)
        else:
            kind = _HandTest if is_test else CellDrill
            drill = kind(step.name, step.coach, seed, self._progress, step.questions)
        if is_test:
            drill.notice = f"{step.pass_mark} right of {step.questions} is a pass."
        return Attempt(step, is_test, drill)

    def mark(self, attempt: Attempt) -> None:
        """Once its last question is answered, keep a test's result and give it an outcome."""
        step = attempt.step
        score = attempt.drill.score
        if attempt.outcome is not None or score.asked < step.questions:
            return
        is_enough = score.right >= step.pass_mark
        tally = f"{score.right} of {score.asked} right"
        if not attempt.is_test:
            attempt.outcome = Outcome(
                f"The drill is done: {tally}.",
                Next("test", step, "That would pass. Next, take the test.")
                if is_enough
                else Next("drill", step, f"The test needs {step.pass_mark}. Next, drill again."),
            )
            return
        if self._progress is not None:
            self._progress.note_step(step.name, step.made_for, passed=is_enough)
        if not is_enough:
            attempt.outcome = Outcome(
                f"Not yet: {tally}, and a pass is {step.pass_mark}.",
                Next("lesson", step, "Next, look at the lesson again, and drill it."),
            )
            return
        if step.name not in self.passed():  # progress is off, or cannot be written
            self._unkept_passes.add(step.name)
        attempt.outcome = Outcome(f"Passed: {tally}.", self.next(step.part))


class _HandTest(CellDrill):
    """Asks evenly across the step's rules of thumb, whatever was missed before."""

    @cached_property
    def _paper(self) -> list[list[Advice]]:
        """The hands that may be asked, in a group for each rule."""
        if self._indices:
            groups = [[self._posed_for(index)] for index in self._indices]
        else:
            by_rule = defaultdict(list)
            for cell in self._cells:
                advice = self._posed(cell)
                by_rule[cell.row, advice.move].append(advice)
            groups = list(by_rule.values())
        return self._random.sample(groups, len(groups))

    def _next_question(self) -> Advice:
        return self._random.choice(self._paper[self.score.asked % len(self._paper)])
