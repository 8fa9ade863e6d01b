"""The Progress screen: what mistakes cost an hour, what is known of the chart, and the trend."""

from typing import TypedDict

from bj_agents.trainer.cells import Cell
from bj_agents.trainer.knowledge import Level
from bj_agents.trainer.standing import Day, Stake, Standing, stake_at
from bj_agents.web.answer_key import DrawnChart, chart_state
from bj_agents.web.states import Json
from bj_agents.web.visit import Visit
from bj_env import limits
from bj_env.solver import solve
from bj_env.text.parsing import parse_money, parse_number


class DrawnDay(TypedDict):
    day: str
    answers: int
    share: float  # of them that were right
    right: str
    cellsMet: int
    cost: str


class ProgressAnswer(TypedDict):
    game: str
    isKept: bool
    bet: float
    pace: float
    figures: list[tuple[str, str]]
    notes: list[str]
    mistakes: list[list[str]]
    unpriced: list[str]
    chart: DrawnChart
    levels: dict[str, dict[int, Level]]  # by hand and up card
    days: list[DrawnDay]


class ProgressScreen:
    requests = ("progress",)

    def __init__(self, visit: Visit) -> None:
        self._visit = visit

    def progress(self, given: Json) -> ProgressAnswer:
        rules, plan, kept = self._visit.rules, self._visit.plan, self._visit.house.progress
        bet = parse_money(given["bet"], "Your bet", 1, limits.BET) if "bet" in given else None
        pace = (
            parse_number(given["pace"], "Rounds an hour", 1, 100_000) if "pace" in given else None
        )
        stake = stake_at(rules, plan, bet, pace)
        standing = Standing(kept, rules, stake, plan)
        chart = chart_state(solve(rules).chart, rules)
        return {
            "game": rules.plain_name(),
            "isKept": kept is not None and kept.is_on,
            "bet": stake.bet,
            "pace": stake.rounds_per_hour,
            "figures": standing.figures(),
            "notes": standing.notes(),
            "mistakes": [
                [*each[:3], stake.money(each.cost_per_hour)] for each in standing.mistakes
            ],
            "unpriced": standing.unpriced,
            "chart": chart,
            "levels": {
                row["hand"]: {
                    cell["up"]: standing.knowledge.level(Cell(row["hand"], cell["up"]))
                    for cell in row["cells"]
                }
                for section in chart["sections"]
                for row in section["rows"]
            },
            "days": [_drawn(day, stake) for day in standing.trend()],
        }


def _drawn(day: Day, stake: Stake) -> DrawnDay:
    share = day.score.right / day.score.asked
    return {
        "day": day.day,
        "answers": day.score.asked,
        "share": share,
        "right": f"{share:.0%}",
        "cellsMet": day.cells_met,
        "cost": "unknown" if day.cost_per_hour is None else stake.money(day.cost_per_hour),
    }
