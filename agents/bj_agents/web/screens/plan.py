"""The Plan screen: a counter makes a plan, reads its sheet, saves it and puts it in force."""

from collections.abc import Callable

from bj_agents.forecasts import RISK
from bj_agents.planner import make_plan
from bj_agents.plans import Plan
from bj_agents.sheets import sheet_as_html
from bj_agents.sheets.content import content_of
from bj_agents.studies import ROUNDS
from bj_agents.web.activities import Turnstile, chosen
from bj_agents.web.planning import Making, SavedPlans
from bj_agents.web.states import Json
from bj_agents.web.visit import Visit
from bj_env import limits
from bj_env.counting import SYSTEMS
from bj_env.errors import InputError
from bj_env.text.parsing import parse_choice, parse_whole

_MOST_ROUNDS = 10 * ROUNDS


class PlanScreen:
    requests = ("plan", "plan_sheet")

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._saved = SavedPlans(visit.house.folder / "plans")
        self._turns = Turnstile()
        self._form: Json = {
            "smallest": "",  # empty for the table's own
            "system": "hi-lo",
            "spread": "12",
            "bankroll": "",
            "others": 0,
            "rounds": ROUNDS,
        }
        self._making: Making | None = None
        self._fault = ""
        self._shown = visit.plan
        self._name = ""  # under which the plan that is shown is saved
        self._taken = ""  # a name that it would replace, if he agrees

    def plan(self, given: Json) -> Json:
        if "do" not in given:
            return self._turns.show(self._state)
        return self._turns.answer(given, self._take, self._state)

    def plan_sheet(self, _: Json) -> Json:
        return {"html": sheet_as_html(self._shown_plan())}

    def _state(self) -> Json:
        if self._making is not None and not self._making.is_running:
            self._finish(self._making)
        rules = self._visit.rules
        return {
            "game": rules.plain_name(),
            "smallest": rules.min_bet,
            "systems": list(SYSTEMS),
            "mostOthers": limits.SEATS - 2,  # a plan may take two seats
            "risk": f"{RISK:.0%}",
            "form": self._form,
            "share": self._making.share if self._making else None,
            "fault": self._fault,
            "plan": self._shown and self._described(self._shown),
            "taken": self._taken,
            "saved": self._saved.names,
        }

    def _described(self, plan: Plan) -> Json:
        sheet = content_of(plan, with_forecast=True)
        return {
            "title": sheet.title,
            "forecast": sheet.forecast,
            "countName": sheet.count_name,
            "ramp": sheet.ramp,
            "habits": sheet.habits,
            "name": self._name,
            "file": self._name and str(self._saved.path_of(self._name)),
            "isInForce": plan == self._visit.plan,
        }

    def _take(self, given: Json) -> None:
        answers: dict[str, Callable[[], None]] = {
            "make": lambda: self._make(given),
            "stop": self._stop,
            "save": lambda: self._save(given),
            "open": lambda: self._open(str(given.get("name"))),
            "practise": lambda: self._visit.choose_plan(self._shown_plan()),
        }
        self._taken = ""
        chosen(answers, given)()

    def _make(self, given: Json) -> None:
        form = {key: given.get(key, value) for key, value in self._form.items()}
        rules = self._visit.rules
        if not rules.has_cut_card:
            raise InputError("This table shuffles for every round, so no count can beat it.")
        if form["smallest"]:
            smallest = parse_whole(form["smallest"], "The smallest bet", 1, limits.BET)
            rules = rules.replace(min_bet=smallest)
        system = parse_choice(form["system"], "system", SYSTEMS)
        rounds = parse_whole(form["rounds"], "The number of rounds", 1, _MOST_ROUNDS)
        self._stop()
        self._form = form
        self._fault = ""
        self._making = Making(
            lambda progress: make_plan(
                rules,
                system,
                spread=str(form["spread"]),
                bankroll=str(form["bankroll"]).strip() or None,
                others=form["others"],
                rounds=rounds,
                seed=self._visit.house.seed,
                workers=1,  # the other cores are for those who are playing
                progress=progress,
            )
        )

    def _stop(self) -> None:
        if self._making is not None:
            self._making.stop()
        self._making = None

    def _finish(self, making: Making) -> None:
        self._making = None
        self._fault = making.fault
        if making.plan is not None:
            self._shown, self._name, self._taken = making.plan, "", ""

    def _save(self, given: Json) -> None:
        plan = self._shown_plan()
        name = str(given.get("name", "")).strip()
        replaces = given.get("replaces") is True
        if self._saved.has(name) and not replaces:
            self._taken = name
            return
        self._saved.save(name, plan, overwrite=replaces)
        self._name = name

    def _open(self, name: str) -> None:
        self._shown, self._name, self._fault = self._saved.load(name), name, ""

    def _shown_plan(self) -> Plan:
        if self._shown is None:
            raise InputError("Make a plan first, or open one that you saved.")
        return self._shown
