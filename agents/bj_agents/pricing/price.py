"""From the costs of each shoe to a win an hour, its interval and its risk."""

import itertools
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bj_agents.plans import Plan
from bj_agents.pricing.shoes import KINDS, PricedShoe, Pricer
from bj_agents.trainer.recording import RecordedRound, read_recording
from bj_env.errors import InputError
from bj_env.simulation import risk_of_ruin
from bj_env.simulation.intervals import FEWEST_SAMPLES, student
from bj_env.text.files import StrPath
from bj_env.text.output import counted, in_money, listed, quoted

Game = StrPath | Sequence[RecordedRound]

_FEWEST_TOP_BETS = 20  # in a bankroll, for the formula of ruin
_SURE = 4  # standard errors


@dataclass(frozen=True)
class Price:
    """A person's own play under a plan, in chips an hour at the plan's pace.

    Attributes:
        plan_per_hour: The plan's forecast.
        your_per_hour: That, less the `costs`.
        margin: Half the 95% interval of `your_per_hour`. None with too few shoes.
        costs: Of his "bets", his "indices" and his "basic" strategy. Below 0 is a gain.
        shoes: The whole shoes that were priced.
        shoes_needed: How many more an interval needs.
        plan_risk: Of ever losing the plan's bankroll, by the formula. None without a bankroll.
        your_risk: The same, at his win and his bets.
        your_risk_range: The same at the two ends of the interval, the lower risk first.
        notes: Where the recordings or the formula fall short.
        currency: The plan's.
    """

    plan_per_hour: float
    your_per_hour: float
    margin: float | None
    costs: Mapping[str, float]
    shoes: int
    shoes_needed: int
    plan_risk: float | None
    your_risk: float | None
    your_risk_range: tuple[float, float] | None
    notes: tuple[str, ...]
    currency: str

    def as_dict(self) -> dict[str, Any]:
        """The fields, as JSON values."""
        return asdict(self) | {"notes": list(self.notes)}

    def sentences(self) -> list[str]:
        """Its paragraphs, for a screen."""
        margin = "" if self.margin is None else f" ± {self._amount(self.margin)}"
        bets, indices, basic = (self._money(self.costs[kind]) for kind in KINDS)
        wins = "wins" if self.plan_per_hour >= 0 else "loses"
        lines = [
            f"The plan {wins} {self._money(abs(self.plan_per_hour))} an hour. As you play it, "
            f"{self._money(self.your_per_hour)}{margin}. Your bets cost {bets}, your indices "
            f"{indices}, and basic strategy {basic}."
        ]
        if self.shoes_needed:
            lines.append(
                f"That is from {counted(self.shoes, 'whole shoe')}, which is too few for an "
                f"interval. Play {self.shoes_needed} more."
            )
        if self.plan_risk is not None and self.your_risk is not None:
            doubt = "rests on too few shoes to trust"
            if self.your_risk_range is not None:
                doubt = "could be from {:.1%} to {:.1%}".format(*self.your_risk_range)
            lines.append(
                f"By the formula, the plan's risk of ruin is {self.plan_risk:.1%}. Yours comes to "
                f"{self.your_risk:.1%}, and {doubt}."
            )
        return [*lines, *self.notes]

    def __str__(self) -> str:
        return "\n".join(self.sentences())

    def _amount(self, chips: float) -> str:
        return f"{chips:,.{0 if abs(self.plan_per_hour) >= 20 else 2}f}"

    def _money(self, chips: float) -> str:
        amount = self._amount(abs(chips))
        sign = "-" if chips < 0 and amount.strip("0.") else ""
        return sign + (in_money(amount, self.currency) if self.currency else f"{amount} chips")


def price_play(plan: Plan, games: StrPath | Sequence[Game], *, player: str | None = None) -> Price:
    """Work out what a person wins an hour, as he really plays a plan.

    Each choice is valued by the answer key, so the cards that fell have no part in it.

    Args:
        plan: From `load_plan` or `make_plan`.
        games: The path of a recording from `bj play --record`, or a list of them.
        player: Whose play, where several people played.

    Returns:
        His win, its interval, the costs by kind, and his risk.

    Raises:
        InputError: A game was under other rules or is given twice, or `player` is needed.
        FileError: A recording cannot be read.
    """
    pricer = Pricer(plan)
    shoes: list[PricedShoe] = []
    read = dict(_read([games] if isinstance(games, str | os.PathLike) else games, plan))
    for name, rounds in read.items():
        shoes += pricer.shoes_of(name, rounds, _person_in(name, rounds, player))
    forecast = plan.forecast
    hours = sum(shoe.rounds for shoe in shoes) / forecast.rounds_per_hour
    costs = {kind: sum(shoe.costs[kind] for shoe in shoes) / hours for kind in KINDS}
    your_per_hour = forecast.win_per_hour - sum(costs.values())
    whole = sum(shoe.is_whole for shoe in shoes)
    margin = None
    if whole >= FEWEST_SAMPLES:
        margin = math.hypot(_margin_of_costs(shoes) / hours, forecast.margin or 0)
    risk_range = None
    if margin is not None:
        low, high = (_risk_of(plan, shoes, your_per_hour + each) for each in (margin, -margin))
        risk_range = None if low is None or high is None else (low, high)
    notes = [*_notes_on_risk(plan, shoes)]
    if any(each.bets is None for rounds in read.values() for each in rounds):
        notes.append(
            "Some games were recorded by an older version, which kept no round that you sat out "
            "and no shoe that you left. Those choices are taken to be the plan's."
        )
    return Price(
        plan_per_hour=forecast.win_per_hour,
        your_per_hour=your_per_hour,
        margin=margin,
        costs=costs,
        shoes=whole,
        shoes_needed=max(FEWEST_SAMPLES - whole, 0),
        plan_risk=forecast.risk,
        your_risk=_risk_of(plan, shoes, your_per_hour),
        your_risk_range=risk_range,
        notes=tuple(notes),
        currency=plan.currency,
    )


def _read(games: Sequence[Game], plan: Plan) -> Iterator[tuple[str, Sequence[RecordedRound]]]:
    if not games:
        raise InputError("Give a recorded game. To record one: bj play --plan FILE --record GAME")
    earlier: list[Sequence[RecordedRound]] = []
    for number, game in enumerate(games, 1):
        name = str(game) if isinstance(game, str | os.PathLike) else f"Game {number}"
        rounds = read_recording(game) if isinstance(game, str | os.PathLike) else game
        if rounds in earlier:
            raise InputError(f"{name} holds a game that was given already. Give each once.")
        earlier.append(rounds)
        if other := next((each.rules for each in rounds if each.rules != plan.rules), None):
            raise InputError(
                f"{name} was played at {other}, and the plan is for {plan.rules}. Give games that "
                "were played with this plan."
            )
        yield name, rounds


def _person_in(name: str, rounds: Sequence[RecordedRound], player: str | None) -> str:
    named = (own.player for each in rounds for own in (each.bets or each.seats))
    people = list(dict.fromkeys(named))
    if player is None and len(people) == 1:
        return people[0]
    if player is None or player not in people:
        problem = "several people" if player is None else f"no {quoted(player)}"
        raise InputError(
            f"{name} has {problem}. Name one with --player, or player=: {listed(people)}."
        )
    return player


def _margin_of_costs(shoes: Sequence[PricedShoe]) -> float:
    """Of their total. Most shoes cost little and a few hot ones much, so it allows for one more
    slip that did not come up. Its size was fitted so that intervals of 30 shoes cover.
    """
    costs = np.array([sum(shoe.costs.values()) for shoe in shoes])
    rounds = np.array([shoe.rounds for shoe in shoes])
    influences = costs - costs.sum() / rounds.sum() * rounds
    slips = [slip for shoe in shoes for slip in shoe.nearest_slips]
    usual_slip = sum(slips) / max(len(slips), 1)
    slip = max(usual_slip, 0.75 * np.abs(influences).max())
    spread = student(len(shoes) - 1) * math.hypot(*influences, usual_slip)
    # The key's edge is that of the best play, and a plan's lies between that and basic strategy's.
    doubt = abs(sum(shoe.doubt for shoe in shoes))
    return float(spread + slip + doubt / 2)


def _risk_of(plan: Plan, shoes: Sequence[PricedShoe], win_per_hour: float) -> float | None:
    """His SD is the plan's, scaled by his bets over the plan's on the same rounds."""
    forecast = plan.forecast
    plan_swing = sum(shoe.plan_swing for shoe in shoes)
    swing = sum(shoe.swing for shoe in shoes)
    if plan.bankroll is None or not (plan_swing and swing):
        return None
    time = sum(shoe.rounds for shoe in shoes) / sum(shoe.plan_rounds for shoe in shoes)
    sd = forecast.sd * math.sqrt(swing / plan_swing / time)
    return risk_of_ruin(win_per_hour / forecast.rounds_per_hour, sd, plan.bankroll)


def _notes_on_risk(plan: Plan, shoes: Sequence[PricedShoe]) -> Iterator[str]:
    bets = [each for shoe in shoes for each in shoe.bets]
    if _follow_results(bets):
        yield (
            "Your bets follow your wins and losses. The formula for ruin takes them not to, so "
            "your real risk may be far higher."
        )
    largest = max(his for his, _, _ in bets)
    is_above_the_plans = largest > max(plans for _, plans, _ in bets)
    if plan.bankroll and is_above_the_plans and _FEWEST_TOP_BETS * largest > plan.bankroll:
        yield (
            f"You bet up to {plan.money(largest)}. The formula for ruin needs a bankroll of "
            f"{_FEWEST_TOP_BETS} such bets or more, so your real risk may be far higher."
        )


def _follow_results(bets: Sequence[tuple[float, float, float]]) -> bool:
    """Whether he goes above the plan's bet more often after a loss than a win, or the reverse."""
    pairs = [
        (np.sign(last_net), np.sign(his - plans))
        for (_, _, last_net), (his, plans, _) in itertools.pairwise(bets)
        if last_net
    ]
    results = np.array([result for result, _ in pairs])
    strays = np.array([stray for _, stray in pairs])
    if not (len(pairs) and results.std() and strays.std()):
        return False
    return bool(abs(np.corrcoef(results, strays)[0, 1]) * math.sqrt(len(pairs)) > _SURE)
