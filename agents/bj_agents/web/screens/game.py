"""The Game screen: the rules that the other screens play by, and their house edge."""

from typing import TypedDict

from bj_agents.sheets import sheet_of
from bj_agents.web.rule_form import RuleForm, rule_form, with_one_rule
from bj_agents.web.states import Json
from bj_agents.web.visit import Visit
from bj_env.rules import Rules


class PlanChoice(TypedDict):
    isChosen: bool


class GameAnswer(RuleForm):
    plan: PlanChoice | None  # None until one has been chosen
    sheet: str | None
    damage: str  # to the file that remembers the game


class GameScreen:
    requests = ("game_rules",)

    def __init__(self, visit: Visit) -> None:
        self._visit = visit

    def game_rules(self, given: Json) -> GameAnswer:
        visit = self._visit
        house = visit.house
        if "preset" in given:
            visit.choose_rules(Rules.preset(str(given["preset"])))
        elif "rule" in given:
            visit.choose_rules(with_one_rule(visit.rules, str(given["rule"]), given.get("value")))
        elif given.get("plan") and visit.last_plan is not None:
            visit.choose_plan(visit.last_plan)
        damage = (
            f"Your remembered game cannot be read from {house.rules_file}. "
            "Choose any preset or rule here, and the file is written anew."
        )
        return {
            **rule_form(visit.rules),
            "plan": {"isChosen": visit.plan is not None} if visit.last_plan else None,
            "sheet": sheet_of(visit.plan) if visit.plan else None,
            "damage": damage if house.has_damaged_rules else "",
        }
