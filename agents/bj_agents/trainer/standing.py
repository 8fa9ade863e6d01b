"""Progress in money: the figures and words that the page and `bj progress` both show."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from bj_agents.forecasts import usual_pace
from bj_agents.plans import Plan
from bj_agents.trainer.coach import coach_of_plan
from bj_agents.trainer.drills import comes_back
from bj_agents.trainer.knowledge import Knowledge
from bj_agents.trainer.progress import Answer, Progress
from bj_agents.trainer.scorecard import Score
from bj_env.rules import Rules
from bj_env.solver import solve
from bj_env.text.output import counted, in_money

USUAL_BET = 10
_TREND_DAYS = 14


@dataclass(frozen=True)
class Stake:
    bet: float
    rounds_per_hour: float
    currency: str

    def per_hour(self, bets_a_round: float) -> float:
        return bets_a_round * self.bet * self.rounds_per_hour

    def money(self, amount: float) -> str:
        return in_money(f"{amount:z,.2f}", self.currency)


def stake_at(
    rules: Rules, plan: Plan | None, bet: float | None = None, rounds_per_hour: float | None = None
) -> Stake:
    """What is not given is the plan's smallest bet and its pace, or else the usual ones."""
    if plan is None:
        return Stake(bet or max(rules.min_bet, USUAL_BET), rounds_per_hour or usual_pace(1), "$")
    pace = rounds_per_hour or plan.rounds_per_hour or usual_pace(plan.others + 1)
    return Stake(bet or rules.min_bet, pace, plan.currency)


class Day(NamedTuple):
    day: str
    score: Score  # of all its answers, in any drill or game
    cells_met: int  # by its end
    cost_per_hour: float | None


class Mistaken(NamedTuple):
    cell: str
    made: str
    move: str
    cost_per_hour: float


class Standing:
    """Where a person stands in one game. Amounts are for an hour of flat bets."""

    def __init__(
        self, progress: Progress | None, rules: Rules, stake: Stake, plan: Plan | None = None
    ) -> None:
        self.rules = rules
        self.stake = stake
        self._progress = progress
        self._plan = plan
        self._answers = list(progress.answers()) if progress else []
        self.knowledge = Knowledge(self._answers, rules)

    @property
    def cost_per_hour(self) -> float | None:
        """That of the exact regret. None until a move has been kept."""
        return self._cost_of(self.knowledge)

    @property
    def house_edge_per_hour(self) -> float:
        return self.stake.per_hour(-solve(self.rules).optimal_ev)

    @property
    def mistakes(self) -> list[Mistaken]:
        """The costliest first."""
        return [
            Mistaken(each.cell.name, each.made.word, each.move.word, self.stake.per_hour(each.cost))
            for each in self.knowledge.weak
        ]

    @cached_property
    def missed(self) -> dict[str, list[str]]:
        """As `Progress.missed`, the costliest first. With a plan, only what its drills ask."""
        if self._progress is None:
            return {}
        plan = self._plan
        is_asked = partial(comes_back, coach=coach_of_plan(plan, "off")) if plan else None
        return {
            kind: sorted(cells, key=self.knowledge.cost_of_missing, reverse=True)
            for kind, cells in self._progress.missed(is_asked).items()
        }

    @property
    def unpriced(self) -> list[str]:
        """Cells missed at a count, in another game, or before the move made was kept."""
        priced = {each.cell.name for each in self.knowledge.weak}
        missed = dict.fromkeys(cell for cells in self.missed.values() for cell in cells)
        return [cell for cell in missed if cell not in priced]

    def trend(self) -> list[Day]:
        """The latest days of practice, in order."""
        scores: dict[str, Score] = defaultdict(Score)
        for answer in self._answers:
            scores[answer.day].add(is_right=answer.right)
        days = []
        for day in sorted(scores)[-_TREND_DAYS:]:
            then = Knowledge((each for each in self._answers if each.day <= day), self.rules)
            days.append(Day(day, scores[day], then.cells_met, self._cost_of(then)))
        return days

    def figures(self) -> list[tuple[str, str]]:
        """Each with its label."""
        cost, edge = self.cost_per_hour, self.house_edge_per_hour
        whose = "The house edge costs" if edge >= 0 else "Perfect play wins"
        return [
            ("Your mistakes cost", "not known yet" if cost is None else self._an_hour(cost)),
            (whose, self._an_hour(abs(edge))),
        ]

    def notes(self) -> list[str]:
        """How far the figures can be trusted."""
        knowledge = self.knowledge
        if not knowledge.cells_met:
            return ["Answer some hands, in a drill or at the table, and they are priced here."]
        met = f"You have met {counted(knowledge.cells_met, 'cell')} of the chart."
        if share := knowledge.unknown_share:
            part = "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"
            rest = (
                f"Hands that you have not been asked make up {part} of the game's decisions. "
                "They are counted as right, so your mistakes may cost more."
            )
        else:
            rest = "That is every hand that you can be dealt."
        solution = solve(self.rules)
        floor = self._an_hour(self.stake.per_hour(solution.optimal_ev - solution.basic_ev))
        return [
            f"{met} {rest}",
            f"Even a perfect chart costs {floor}, as it goes by totals and not by exact cards.",
        ]

    def _an_hour(self, amount: float) -> str:
        return f"{self.stake.money(amount)} an hour"

    def _cost_of(self, knowledge: Knowledge) -> float | None:
        return self.stake.per_hour(knowledge.regret) if knowledge.cells_met else None


def last_practised(answers: Sequence[Answer]) -> Rules:
    """The game of the latest hand, or else the default."""
    games = (each.lesson.rules for each in reversed(answers) if each.lesson)
    return next(filter(None, games), Rules())
