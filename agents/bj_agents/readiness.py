"""Am I ready? A silent test on real shoes, and a verdict on the latest such tests together."""

import dataclasses
import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bj_agents.plans import Plan, fingerprint_of
from bj_agents.pricing import Price, price_play
from bj_agents.trainer.coach import basic_coach, coach_of_plan
from bj_agents.trainer.game import Game, Setup, seated_by_plan, seed_of_round
from bj_agents.trainer.progress import Progress
from bj_agents.trainer.recording import RecordedRound, read_recording
from bj_env.errors import InputError
from bj_env.game.hand_values import given_up
from bj_env.rules import Rules
from bj_env.simulation.intervals import FEWEST_SAMPLES
from bj_env.solver import solve
from bj_env.text.output import counted

Answer = Literal["ready", "not-ready", "too-early"]
Rounds = Sequence[RecordedRound]

SHOES = 3  # in a counter's test
ROUNDS = 100  # in a test of basic strategy
# Older tests drop out, so that a learner is not held to his first tries for ever.
_LATEST_SHOES = 100
_LATEST_ROUNDS = 300
_SHARE_RIGHT = 0.95
_MOST_COST = 0.005  # in bets a round: about a good table's whole house edge
_BETS_IN_HAND = 1_000  # so that no test of basic strategy ends for want of chips


@dataclass(frozen=True)
class Verdict:
    """`evidence` holds the sentences that the `headline` rests on."""

    answer: Answer
    headline: str
    evidence: list[str]
    advice: str

    def sentences(self) -> list[str]:
        return [self.headline, *self.evidence, self.advice]


@dataclass(frozen=True)
class Readiness:
    """Of a counter with a `plan`, whose own the `rules` then are; or else of a basic player."""

    rules: Rules
    plan: Plan | None
    progress: Progress | None

    def about(self) -> list[str]:
        """What the test is, for someone who is about to take it."""
        silent = "There are no hints, and nothing is said about your play until the end."
        if self.plan is None:
            task = f"You play {ROUNDS} rounds by basic strategy, at the smallest bet."
        else:
            task = (
                "You keep the count, bet and play by your plan. A verdict needs "
                f"{FEWEST_SAMPLES} whole shoes."
            )
        if self.progress is None:
            return [task, silent, "Progress is not being kept, so each test stands alone."]
        return [task, silent, "Your latest tests add up, so you can stop and come back."]

    def setup(self, seed: int, shoes: int | None = None) -> Setup:
        """The next test. Each has new cards, even from one `seed`, or it would prove nothing."""
        rules, plan = self.rules, self.plan
        if plan is None and shoes is not None:
            raise InputError(
                f"Without a plan, a test is {ROUNDS} rounds. Only a counter's goes by shoes."
            )
        if plan is not None and not rules.has_cut_card:
            raise InputError(
                "This plan's table shuffles for every round, so there is no count to test. "
                "Make a plan for a table with a cut card."
            )
        setup = Setup(
            rules=rules,
            coach=coach_of_plan(plan, "off") if plan else basic_coach(rules, "off"),
            seed=seed_of_round(seed, len(self._kept())),
            is_test=True,
            progress=self.progress,
            kept_in=self._new_file(),
        )
        if plan is not None:
            return dataclasses.replace(seated_by_plan(setup, plan), shoes=shoes or SHOES)
        chips = _BETS_IN_HAND * rules.min_bet
        return dataclasses.replace(setup, bet=rules.min_bet, chips=chips, rounds=ROUNDS)

    def verdict(self, last: Game | None = None) -> Verdict | None:
        """On the kept tests, and the `last` even if it was not kept. None without any round."""
        tests = list(self._latest(last))
        if not tests:
            return None
        if self.plan is None:
            return _on_basic_strategy(self.rules, tests)
        return _on_counting(self.plan, price_play(self.plan, tests), len(tests))

    def _latest(self, last: Game | None) -> Iterator[Rounds]:
        room = _LATEST_SHOES if self.plan else _LATEST_ROUNDS
        for rounds in self._newest_first(last):
            yield rounds
            room -= sum(each.new_shoe for each in rounds) if self.plan else len(rounds)
            if room <= 0:
                return

    def _newest_first(self, last: Game | None) -> Iterator[Rounds]:
        if last is not None and last.recorded:
            yield last.recorded
        for path in reversed(self._kept()):
            if last is None or path != last.setup.kept_in:
                yield read_recording(path)

    def _kept(self) -> list[Path]:
        """Their names begin with their dates."""
        return sorted(self.progress.games.glob(f"*{self._ending}")) if self.progress else []

    def _new_file(self) -> Path | None:
        if self.progress is None:
            return None
        game = self.progress.new_game()
        return game.with_name(game.stem + self._ending)

    @property
    def _ending(self) -> str:
        """Of the names of the tests under this plan, or at this table."""
        if self.plan is not None:
            return f"-ready-{fingerprint_of(self.plan)}.jsonl"
        rules = json.dumps(sorted(self.rules.differences(Rules())))
        return f"-ready-{hashlib.sha256(rules.encode()).hexdigest()[:16]}.jsonl"


def _on_counting(plan: Plan, price: Price, tests: int) -> Verdict:
    evidence = _evidence_of(price, tests)

    def verdict(answer: Answer, headline: str, advice: str) -> Verdict:
        return Verdict(answer, headline, evidence, advice)

    costliest = max(price.costs, key=price.costs.__getitem__)
    skill = {"bets": "your bets", "indices": "your deviations", "basic": "basic strategy"}
    practise = f"Practise {skill[costliest]}, where you lose most."
    if plan.forecast.margin is not None and price.plan_per_hour + plan.forecast.margin < 0:
        advice = "Make a plan with a wider spread, or for a better table."
        return verdict("not-ready", "No: this plan loses, however well you follow it.", advice)
    if price.margin is None:
        return verdict("too-early", "Too early to say.", "Take another test.")
    if price.your_per_hour + price.margin < 0:
        return verdict("not-ready", "Not yet: as you play now, you lose.", practise)
    if price.your_per_hour - price.margin <= 0:
        headline = "Too close to call: you may win or lose."
        return verdict("too-early", headline, "Take more tests, which narrow the range.")
    is_too_risky = price.your_risk_range is not None and price.your_risk_range[0] > plan.risk
    if is_too_risky or price.notes:
        headline = "Not yet: you win on average, but your bankroll is not shown to be safe."
        return verdict("not-ready", headline, "Keep to the bets of a plan that fits your bankroll.")
    advice = "That is an average over many hours. A real table is noisier, and any trip can lose."
    return verdict("ready", "Ready: as you really play, you win.", advice)


def _evidence_of(price: Price, tests: int) -> list[str]:
    """Too few shoes show no risk, and less than one shows no win either."""
    played = f"{counted(price.shoes, 'whole shoe')}, in {counted(tests, 'test')}"
    if not price.shoes_needed:
        return [*price.sentences(), f"This rests on {played}."]
    so_far = f"You have played {played}. Play {price.shoes_needed} more, for a verdict."
    if not price.shoes:
        return [so_far]
    return [so_far, f"These first figures may be far out. {price.sentences()[0]}"]


def _on_basic_strategy(rules: Rules, tests: Sequence[Rounds]) -> Verdict:
    from scipy.stats import binomtest  # slow to import

    seats = [seat for rounds in tests for each in rounds for seat in each.seats]
    moves = [(each.first, each.advised) for seat in seats for each in seat.choices if each.advised]
    if not moves:
        return Verdict("too-early", "Too early to say.", [], "Take a whole test.")
    wrong = [given_up(told.values, move) for move, told in moves if move not in told.right]
    right = len(moves) - len(wrong)
    low, high = binomtest(right, len(moves)).proportion_ci()
    cost = sum(wrong) / len(seats)
    ev = solve(rules).basic_ev
    table = (
        f"Even with no mistake, the house edge takes {-ev:.2%} of a bet a round."
        if ev < 0
        else f"With no mistake, this table pays you {ev:.2%} of a bet a round."
    )
    evidence = [
        f"You got {right} of {counted(len(moves), 'decision')} right, in "
        f"{counted(len(seats), 'round')} of {counted(len(tests), 'test')}. In the long run that "
        f"could be from {low:.1%} to {high:.1%}. The pass mark is {_SHARE_RIGHT:.0%}.",
        *([f"In these rounds your mistakes cost {cost:.2%} of a bet a round."] if wrong else []),
        table,
    ]
    practise = "Practise the hands that you missed, and then take another test."
    if high < _SHARE_RIGHT:
        return Verdict("not-ready", "Not yet: you make too many mistakes.", evidence, practise)
    if low < _SHARE_RIGHT:
        advice = practise if wrong else "Take another test."
        return Verdict("too-early", "Too early to say.", evidence, advice)
    if cost > _MOST_COST:
        headline = "Not yet: your mistakes are few, but they were costly."
        return Verdict("not-ready", headline, evidence, practise)
    advice = "Rare hands may not have come up. The drills ask them all."
    return Verdict("ready", "Ready: you play basic strategy well.", evidence, advice)
