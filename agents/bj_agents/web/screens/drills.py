"""The Drills screen: its menu, with the progress so far, and the drill that is under way."""

from functools import partial
from typing import Literal

from bj_agents.benchmark.replay import mistakes_in
from bj_agents.trainer.cells import surrendered_rows
from bj_agents.trainer.coach import basic_coach, coach_of_plan
from bj_agents.trainer.count_drills import COUNT_DRILLS, CountDrill
from bj_agents.trainer.drills import HAND_DRILLS, CellDrill, HandDrill, ReviewDrill, comes_back
from bj_agents.trainer.knowledge import Knowledge
from bj_agents.trainer.recording import read_recording
from bj_agents.trainer.review import JudgedBet, Mistake
from bj_agents.web import states
from bj_agents.web.activities import Turnstile, answer_drill
from bj_agents.web.states import Json
from bj_agents.web.visit import Choices, Visit
from bj_env.errors import InputError
from bj_env.text.files import exists
from bj_env.text.output import signed
from bj_env.text.parsing import parse_choice, parse_seed


class Menu(Choices):
    kind: Literal["menu"]
    days: list[list[str]]
    missed: list[str]
    hasInsurance: bool
    hasSurrender: bool
    isKept: bool


def shown_drill(drill: HandDrill | CountDrill) -> Json:
    """Its state, with the card that it asks about and the count that was last missed."""
    state = states.drill_state(drill)
    if isinstance(drill, HandDrill):
        return state
    card = drill.question.card
    recount = [
        {
            "card": states.card_state(each.card),
            "tag": signed(each.tag),
            "count": signed(each.running_count),
        }
        for each in drill.recount
    ]
    return state | {"card": card and states.card_state(card), "recount": recount}


class DrillsScreen:
    requests = ("drill",)

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._drill: HandDrill | CountDrill | None = None
        self._turns = Turnstile()

    def drill(self, given: Json) -> Json:
        if "do" not in given:
            return self._turns.show(self._state)
        return self._turns.answer(given, self._take, self._state)

    def _state(self) -> Json:
        return dict(self._menu()) if self._drill is None else shown_drill(self._drill)

    def _menu(self) -> Menu:
        plan = self._visit.plan
        progress = self._visit.house.progress
        days = [
            [*key, str(score.asked), f"{score.right / score.asked:.0%}"]
            for key, score in (progress.by_day() if progress else {}).items()
        ]
        coach = coach_of_plan(plan, "off") if plan else basic_coach(self._visit.rules)
        missed = progress.missed(partial(comes_back, coach=coach)) if progress else {}
        cells = dict.fromkeys(cell for each in missed.values() for cell in each)
        knowledge = Knowledge(progress.answers() if progress else (), self._visit.rules)
        return {
            "kind": "menu",
            "days": days[-10:],
            "missed": sorted(cells, key=knowledge.cost_of_missing, reverse=True),
            "hasInsurance": self._visit.rules.insurance,
            "hasSurrender": bool(surrendered_rows(self._visit.rules)),
            "isKept": progress is not None and progress.is_on,
            **self._visit.choices(),
        }

    def _take(self, given: Json) -> None:
        if given["do"] == "stop":
            self._drill = None
        elif given["do"] == "start":
            self._drill = self._new_drill(given)
        elif self._drill is not None:
            answer_drill(self._drill, given)

    def _new_drill(self, given: Json) -> HandDrill | CountDrill:
        kind = parse_choice(given.get("kind"), "drill", (*HAND_DRILLS, *COUNT_DRILLS, "review"))
        progress = self._visit.house.progress
        seed = parse_seed(self._visit.house.seed)
        if kind == "review":
            return ReviewDrill(self._last_mistakes(), progress)
        has_count = self._visit.plan is not None or kind in (*COUNT_DRILLS, "deviations")
        coach = (
            self._visit.coach_with_a_count(given) if has_count else basic_coach(self._visit.rules)
        )
        if coach.plan is not None and kind in COUNT_DRILLS:
            return COUNT_DRILLS[kind](coach.plan, seed, progress)
        return CellDrill(kind, coach, seed, progress)

    def _last_mistakes(self) -> list[Mistake | JudgedBet]:
        progress = self._visit.house.progress
        mistakes = self._visit.game.mistakes if self._visit.game else []
        if self._visit.game is None and progress is not None and exists(progress.last_game):
            mistakes = mistakes_in("Your last game", read_recording(progress.last_game))
        if not mistakes:
            raise InputError("Your last game has no mistakes to drill.")
        return mistakes
