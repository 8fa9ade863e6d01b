"""One of the owner's browsers, and the screen that answers each of its requests."""

from collections.abc import Mapping

from bj_agents.web.house import House
from bj_agents.web.screens.agents import AgentsScreen
from bj_agents.web.screens.course import CourseScreen
from bj_agents.web.screens.drills import DrillsScreen
from bj_agents.web.screens.game import GameScreen
from bj_agents.web.screens.home import HomeScreen
from bj_agents.web.screens.key import KeyScreen
from bj_agents.web.screens.learn import LearnScreen
from bj_agents.web.screens.plan import PlanScreen
from bj_agents.web.screens.progress import ProgressScreen
from bj_agents.web.screens.ready import ReadyScreen
from bj_agents.web.screens.table import TableScreen
from bj_agents.web.states import Json
from bj_agents.web.visit import Visit
from bj_env.rules import Rules

__all__ = ["REQUESTS", "House", "Owner"]

# A screen is made from a `Visit`. Its `requests` name the methods that the page may call.
SCREENS = (
    HomeScreen,
    LearnScreen,
    TableScreen,
    GameScreen,
    CourseScreen,
    DrillsScreen,
    ProgressScreen,
    ReadyScreen,
    PlanScreen,
    KeyScreen,
    AgentsScreen,
)
REQUESTS = {name: screen for screen in SCREENS for name in screen.requests}


class Owner:
    def __init__(self, house: House) -> None:
        self._visit = Visit(house)
        self._screens = {screen: screen(self._visit) for screen in SCREENS}

    @property
    def rules(self) -> Rules:
        return self._visit.rules

    def answer(self, name: str, given: Json) -> Json:
        """To one of `REQUESTS`."""
        answer: Mapping[str, object] = getattr(self._screens[REQUESTS[name]], name)(given)
        return dict(answer)
