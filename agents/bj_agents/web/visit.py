"""What the screens of one browser share: the chosen game, and the game at the table."""

from functools import lru_cache
from typing import TypedDict

from bj_agents.plans import Plan, plan_of_system
from bj_agents.trainer.coach import Coach, coach_of_plan, coach_of_system
from bj_agents.trainer.game import Game
from bj_agents.web.house import House
from bj_agents.web.states import Json
from bj_env.counting import SYSTEMS, load_system
from bj_env.rules import Rules
from bj_env.text.parsing import parse_choice


class Choices(TypedDict):
    """The game, and the counting systems that a screen may offer for it."""

    game: str
    systems: list[str]
    withTrueCount: list[str]
    hasPlan: bool


class Visit:
    """While a `plan` is chosen, the `rules` are its own."""

    def __init__(self, house: House) -> None:
        self.house = house
        self.rules = house.first_rules()
        self.plan = house.plan
        self.last_plan = house.plan  # to go back to, after a game without it
        self.game: Game | None = None

    def choose_rules(self, rules: Rules) -> None:
        self.rules = rules
        self.plan = None
        self.house.remember(rules)

    def choose_plan(self, plan: Plan) -> None:
        self.rules = plan.rules
        self.plan = self.last_plan = plan

    def choices(self) -> Choices:
        plan = self.plan
        # With a plan, its own system is in use whichever the browser has chosen.
        in_use = {name: plan.system if plan else load_system(name) for name in SYSTEMS}
        return {
            "game": self.rules.plain_name(),
            "systems": list(SYSTEMS),
            "withTrueCount": [name for name, system in in_use.items() if not system.imbalance],
            "hasPlan": plan is not None,
        }

    def coach_with_a_count(self, given: Json, mode: str = "off") -> Coach:
        if self.plan is not None:
            return coach_of_plan(self.plan, mode)
        system = parse_choice(given.get("system", "hi-lo"), "system", SYSTEMS)
        return coach_of_system(
            _plan_of(system, self.rules), mode, judges_bets=given.get("judgesBets") is True
        )


@lru_cache(maxsize=32)
def _plan_of(system: str, rules: Rules) -> Plan:
    return plan_of_system(load_system(system), rules)
