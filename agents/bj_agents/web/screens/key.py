"""The Key screen: the chart at any count, its cells, and any hand that is looked up."""

from bj_agents.trainer.coach import Coach, basic_coach
from bj_agents.web import answer_key
from bj_agents.web.answer_key import ChartAtACount, LookedUp, OpenedCell
from bj_agents.web.states import Json
from bj_agents.web.visit import Choices, Visit
from bj_env.counting.system import parse_count
from bj_env.text.parsing import parse_whole


class KeyAnswer(ChartAtACount, Choices):
    mayCount: bool


class KeyScreen:
    requests = ("chart", "cell", "look_up")

    def __init__(self, visit: Visit) -> None:
        self._visit = visit

    def chart(self, given: Json) -> KeyAnswer:
        return {
            **answer_key.chart_at(*self._coach_and_count(given)),
            **self._visit.choices(),
            "mayCount": not self._visit.rules.is_infinite,
        }

    def cell(self, given: Json) -> OpenedCell:
        coach, count = self._coach_and_count(given)
        up = parse_whole(given.get("up"), "up", 1, 10)
        return answer_key.cell_state(coach, str(given.get("hand")), up, count)

    def look_up(self, given: Json) -> LookedUp:
        hand, up, seen = (str(given.get(key, "")) for key in ("hand", "up", "seen"))
        return answer_key.looked_up(self._visit.rules, hand, up, seen)

    def _coach_and_count(self, given: Json) -> tuple[Coach, int | None]:
        rules = self._visit.rules
        count = given.get("count")
        if count is None or rules.is_infinite:
            return basic_coach(rules), None
        coach = self._visit.coach_with_a_count(given)
        assert coach.plan is not None
        return coach, coach.plan.middle_count if count == "middle" else parse_count(count)
