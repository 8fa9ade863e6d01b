"""The Agents screen: one agent at play, its chart, and the leaderboard."""

from typing import TypedDict

from bj_agents.trainer.graded_chart import first_moves_chart, graded_chart, has_exact_chart
from bj_agents.trainer.watching import Watching
from bj_agents.web import states
from bj_agents.web.activities import Turnstile
from bj_agents.web.answer_key import DrawnChart, chart_state
from bj_agents.web.roster import Ranked
from bj_agents.web.states import Json
from bj_agents.web.visit import Visit
from bj_env.errors import BlackjackError
from bj_env.rules import Rules
from bj_env.text.parsing import parse_seed


class WatchAnswer(TypedDict):
    agents: list[str]
    chosen: str
    game: str
    watching: Json | None  # None if it has not started on this game, or cannot
    fault: str  # why it cannot
    caveat: str


class AgentChart(TypedDict):
    about: str
    chart: DrawnChart | None  # None if the agent failed
    mistakes: list[tuple[str, str]]  # each with its cost


class AgentsScreen:
    requests = ("watch", "agent_chart", "leaderboard")

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._roster = visit.house.roster
        self._turns = Turnstile()
        self._chosen = self._roster.own[0] if self._roster.own else "ppo"
        self._started_on: Rules | None = None
        self._watching: Watching | None = None
        self._fault = ""

    def watch(self, given: Json) -> Json:
        def state() -> Json:
            return dict(self._state())

        if "do" not in given:
            return self._turns.show(state)
        return self._turns.answer(given, self._take, state)

    def agent_chart(self, given: Json) -> AgentChart:
        name = self._roster.known(given.get("name"))
        rules = self._visit.rules
        try:
            player = self._roster.player(name, rules)
            graded = graded_chart(player) if has_exact_chart(player) else first_moves_chart(player)
        except BlackjackError as error:
            return {"about": f"{name} has no chart: {error}", "chart": None, "mistakes": []}
        return {
            "about": graded.summary,
            "chart": chart_state(graded.chart, rules, graded.marked),
            "mistakes": [
                (
                    f"{each.cell}: it chose {each.move.word}; {each.basic_move.word} was right",
                    f"{each.cost:z.5%}",
                )
                for each in graded.differences
            ],
        }

    def leaderboard(self, _: Json) -> Ranked:
        return self._roster.leaderboard(self._visit.rules)

    def _state(self) -> WatchAnswer:
        rules = self._visit.rules
        is_current = self._started_on == rules
        watching = self._watching if is_current else None
        return {
            "agents": self._roster.names,
            "chosen": self._chosen,
            "game": rules.plain_name(),
            "watching": states.watching_state(watching) if watching else None,
            "fault": self._fault if is_current else "",
            "caveat": self._roster.caveat(self._chosen, rules) if watching else "",
        }

    def _take(self, given: Json) -> None:
        if given["do"] == "start":
            self._start(self._roster.known(given.get("name")))
        elif self._watching is not None and self._started_on == self._visit.rules:
            self._watching.go_on()

    def _start(self, name: str) -> None:
        house = self._visit.house
        self._chosen = name
        self._started_on = rules = self._visit.rules
        self._watching = None
        self._fault = ""
        try:
            player = self._roster.player(name, rules)
            self._watching = Watching(name, player, parse_seed(house.seed), house.cards)
        except BlackjackError as error:
            self._fault = f"{name} cannot play this game: {error}"
