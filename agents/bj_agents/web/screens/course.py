"""The Course screen: the ladder, a step's lesson, and its drill or test."""

from functools import partial

from bj_agents.trainer.ladder import Attempt, Ladder, Next
from bj_agents.trainer.steps import COUNTING, PLAYING, Step
from bj_agents.web.activities import Turnstile, answer_drill
from bj_agents.web.screens.drills import shown_drill
from bj_agents.web.states import Json
from bj_agents.web.visit import Visit
from bj_env.errors import InputError
from bj_env.text.parsing import parse_seed


class CourseScreen:
    requests = ("course",)

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._turns = Turnstile()
        self._ladder: Ladder | None = None
        self._open: Step | Attempt | None = None  # a lesson, a drill or test, or the ladder

    def course(self, given: Json) -> Json:
        """Each request names the browser's counting `system`, and the `part` that it came for."""
        ladder = self._ladder_for(given)
        part = COUNTING if given.get("part") == "counting" else PLAYING
        state = partial(self._state, ladder, part)
        if "do" not in given:
            return self._turns.show(state)
        return self._turns.answer(given, partial(self._take, ladder), state)

    def _ladder_for(self, given: Json) -> Ladder:
        """Another game, plan or system has another ladder, and closes what was open."""
        coach = self._visit.coach_with_a_count(given)
        if self._ladder is None or self._ladder.plan != coach.plan:
            house = self._visit.house
            self._ladder = Ladder(coach, house.progress, parse_seed(house.seed))
            self._open = None
        return self._ladder

    def _take(self, ladder: Ladder, given: Json) -> None:
        action = given["do"]
        if action == "stop":
            self._open = None
        elif action == "lesson":
            self._open = ladder.step(given.get("step"))
        elif action in ("drill", "test"):
            self._open = ladder.start(ladder.step(given.get("step")), is_test=action == "test")
        elif isinstance(self._open, Attempt):
            if action == "hint" and self._open.is_test:
                raise InputError("A test gives no hints.")
            answer_drill(self._open.drill, given)
            ladder.mark(self._open)

    def _state(self, ladder: Ladder, part: str) -> Json:
        if isinstance(self._open, Attempt):
            return _attempt_state(self._open)
        if isinstance(self._open, Step):
            return _lesson_state(self._open, ladder)
        passed = ladder.passed()
        steps = [
            {
                "name": step.name,
                "part": step.part,
                "title": step.title,
                "goal": step.goal,
                "isPassed": step.name in passed,
            }
            for step in ladder.steps
        ]
        return {
            "kind": "ladder",
            "steps": steps,
            "next": _next_state(ladder.next(part)),
            "remarks": ladder.remarks,
            **self._visit.choices(),
        }


def _lesson_state(step: Step, ladder: Ladder) -> Json:
    return {
        "kind": "lesson",
        "step": step.name,
        "title": step.title,
        "place": f"Step {ladder.steps.index(step) + 1} of {len(ladder.steps)}",
        "game": ladder.plan.rules.plain_name(),
        "lesson": step.lesson,
        "rules": step.rules_of_thumb,
        "terms": step.terms,
    }


def _attempt_state(attempt: Attempt) -> Json:
    state = shown_drill(attempt.drill) | {
        "step": attempt.step.name,
        "title": attempt.title,
        "isTest": attempt.is_test,
        "questions": attempt.step.questions,
    }
    if attempt.outcome is not None:
        state |= {"verdict": attempt.outcome.verdict, "next": _next_state(attempt.outcome.next)}
    return state


def _next_state(following: Next) -> Json:
    step = following.step
    return {"do": following.do, "step": step and step.name, "words": following.words}
