"""The exact value of a betting policy in the Bankroll env: the gambler's problem, with blackjack.

It needs an infinite deck and `auto_play`. A state is then just the chips and the rounds left.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.errors import InputError
from bj_env.game.agent import Agent, action_without_a_hand
from bj_env.game.table import Table
from bj_env.game.views import changed, saw_the_last_round
from bj_env.kernel.state import CHIP, in_hundredths
from bj_env.observations.observers import BankrollObserver
from bj_env.players.policies import BettingPolicyAgent
from bj_env.render import plots
from bj_env.rules.actions import MOVES
from bj_env.solver.multisets import Floats, Ints
from bj_env.solver.outcomes import MOST_STAKES, outcomes_of
from bj_env.solver.solution import basic_moves
from bj_env.text.files import StrPath

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TIE = 1e-12
_BLOCK = 20_000  # stacks


class _Game:
    """Stacks are in hundredths of a chip, and evenly spaced. Arrays go by their place."""

    def __init__(self, observer: BankrollObserver) -> None:
        self.observer = observer
        rules = observer.rules
        settings = observer.settings
        self.bets = np.array(observer.bet_sizes) * CHIP
        start = observer.start_chips
        stakes = min(2 * rules.max_hands, MOST_STAKES)
        by_spare = [outcomes_of(rules, basic_moves(rules), spare) for spare in range(stakes)]
        nets = sorted(set().union(*by_spare))
        won = np.outer(self.bets, nets).round().astype(np.int64)  # [bet, net]
        step = math.gcd(*won.ravel().tolist())
        goal = math.inf if settings.goal is None else in_hundredths(settings.goal)
        richest = int(min(goal, start + (observer.max_rounds - 1) * int(won.max())) + won.max())
        if (size := (richest // step + 1) * observer.max_rounds) > limits.BANKROLL_STATES:
            raise InputError(
                f"That makes {size:,} stacks times rounds, and an exact value takes "
                f"{limits.BANKROLL_STATES:,} at most. Set a nearer goal or fewer max_rounds, or "
                "use evaluate_shoe."
            )
        self.stacks: Ints = np.arange(start % step, richest + 1, step)
        self.start = start // step
        self._shifts = won // step
        self.is_ruin = self.stacks < self.bets[0]
        self.is_goal = self.stacks >= goal
        self.is_live = ~(self.is_ruin | self.is_goal)
        self._probabilities = np.array([[each.get(net, 0) for net in nets] for each in by_spare])
        # An episode's rewards add up to this, at its last stack.
        self.final_return: Floats = {
            "goal": self.is_goal.astype(np.float64),
            "chips": (self.stacks - start) / CHIP,
            "log": np.log(self.stacks.clip(min=1) / start),
        }[settings.reward]

    def after(self, places: Ints, bet: int) -> tuple[Ints, Floats]:
        """[stack, net]: where each leads, and its probability, which is 0 off the ends."""
        reached = (places[:, None] + self._shifts[bet]).clip(0, len(self.stacks) - 1)
        spare_stakes = self.stacks[places] // self.bets[bet] - 1
        return reached, self._probabilities[spare_stakes.clip(0, len(self._probabilities) - 1)]

    def can_bet(self, places: Ints) -> NDArray[np.bool_]:
        """[stack, bet]: whether the stack covers it."""
        return np.asarray(self.stacks[places, None] >= self.bets)

    def live_places(self) -> Iterator[Ints]:
        """Of the stacks at which play goes on, in blocks, so that memory stays small."""
        return _in_blocks(np.flatnonzero(self.is_live))

    def best_q(self, places: Ints) -> Floats:
        """[stack, bet]: the value with all the rounds left, when later bets are the best."""
        return self._q(places, self._values_after_one_round, self._steps(places))

    @cached_property
    def _values_after_one_round(self) -> Floats:
        blocks = list(self.live_places())
        only_steps = list(self._steps(blocks[0])) if len(blocks) == 1 else None  # worth keeping
        values = self.final_return
        for _ in range(self.observer.max_rounds - 1):
            later = values
            values = values.copy()
            for places in blocks:
                steps = only_steps or self._steps(places)
                values[places] = self._q(places, later, steps).max(axis=1)
        return values

    def _steps(self, places: Ints) -> Iterator[tuple[Ints, Floats]]:
        return (self.after(places, bet) for bet in range(len(self.bets)))

    def _q(self, places: Ints, later: Floats, steps: Iterable[tuple[Ints, Floats]]) -> Floats:
        by_bet = [
            np.einsum("sn,sn->s", later[reached], probabilities) for reached, probabilities in steps
        ]
        return np.where(self.can_bet(places), np.stack(by_bet, axis=1), -np.inf)

    def last_stacks(self, agent: Agent) -> tuple[Floats, int]:
        """Their probabilities, and the states in which the agent's bet was illegal."""
        probabilities = (np.arange(len(self.stacks)) == self.start).astype(np.float64)
        illegal = 0
        for rounds_left in range(self.observer.max_rounds, 0, -1):
            if not len(held := np.flatnonzero(self.is_live & (probabilities > 0))):
                break
            before = probabilities
            probabilities = np.where(self.is_live, 0, probabilities)
            for places in _in_blocks(held):
                bets, refused = self.bets_of(agent, places, rounds_left)
                illegal += refused
                for bet in np.flatnonzero(bets.any(axis=0)).tolist():
                    reached, probability = self.after(places, bet)
                    weights = (before[places] * bets[:, bet])[:, None] * probability
                    probabilities += np.bincount(
                        reached.ravel(), weights.ravel(), len(probabilities)
                    )
        return probabilities, illegal

    def bets_of(self, agent: Agent, places: Ints, rounds_left: int) -> tuple[Floats, int]:
        """[stack, bet]: the probabilities, with the fallback for illegal ones; and how many had
        any.
        """
        wanted = self._asked(agent, self.stacks[places], rounds_left)
        again = self._asked(agent, self.stacks[places[::-1]], rounds_left)[::-1]
        if not np.allclose(wanted, again, atol=1e-5):
            raise InputError(
                "This policy gave different bets for the same chips and rounds, so it has no exact "
                "value. Have it return chances, with probabilities=True, or use evaluate_shoe."
            )
        legal = wanted[:, MOVES:] * self.can_bet(places)
        illegal = 1 - legal.sum(axis=1)
        legal[:, 0] += illegal.clip(min=0)
        return legal, int((illegal > 1e-6).sum())

    def _asked(self, agent: Agent, stacks: Ints, rounds_left: int) -> Floats:
        observer = self.observer
        if isinstance(agent, BettingPolicyAgent):
            raw_obs = np.repeat(observer.at_the_start(), len(stacks))
            raw_obs["chips"] = stacks
            raw_obs["rounds_left"] = rounds_left
            probabilities = agent.action_probabilities(raw_obs)
            has_memory = observer.lists_cards or getattr(agent.policy, "state", None) is not None
        else:
            table = Table(observer.rules).view()
            views = [
                changed(table, chips=s / CHIP, bet_sizes=observer.bet_sizes)
                for s in stacks.tolist()
            ]
            probabilities = np.eye(observer.action_count)[
                [action_without_a_hand(agent, v) for v in views]
            ]
            has_memory = any(map(saw_the_last_round, views))
        if has_memory:
            raise InputError("Its bets may depend on earlier rounds. Give it to evaluate_shoe.")
        return probabilities


@dataclass(frozen=True, eq=False)
class BankrollEvaluation:
    """A betting policy's exact values, for an episode of the Bankroll env.

    Attributes:
        ev: The mean return, in the env's reward.
        regret: The best policy's value less `ev`.
        goal: The probability of reaching it.
        ruin: The probability of being unable to bet.
        illegal_choices: The states in which the smallest bet stands in for the policy's.
    """

    ev: float
    regret: float
    goal: float
    ruin: float
    illegal_choices: int
    _game: _Game = field(repr=False)
    _agent: Agent = field(repr=False)

    @cached_property
    def best_bets(self) -> dict[float, int]:
        """The best policy's bet for each stack of chips, with all the rounds left."""
        bets = []
        for places in self._game.live_places():
            q = self._game.best_q(places)
            is_best = q >= q.max(axis=1, keepdims=True) - _TIE
            bets.append(is_best.argmax(axis=1))
        return _by_stack(self._game, np.concatenate(bets))

    @cached_property
    def bets(self) -> dict[float, int]:
        """The policy's own, or its likeliest, in the form of `best_bets`."""
        bets = []
        for places in self._game.live_places():
            probabilities, _ = self._game.bets_of(
                self._agent, places, self._game.observer.max_rounds
            )
            bets.append(probabilities.argmax(axis=1))
        return _by_stack(self._game, np.concatenate(bets))

    def plot(self, path: StrPath | None = None, *, overwrite: bool = False) -> "Figure":
        """Draw the policy's bets beside the best ones.

        Args:
            path: Where to save it, if anywhere.
            overwrite: Replace a file that is there.

        Returns:
            A Matplotlib figure. It needs the `analysis` extra.
        """
        title = (
            f"{self._game.observer.rules}: value {self.ev:.4f}, best {self.ev + self.regret:.4f}"
        )
        return plots.saved(plots.bets_by_stack(self.bets, self.best_bets, title), path, overwrite)


def evaluate_bankroll(agent: Agent, observer: BankrollObserver) -> BankrollEvaluation:
    if not (observer.rules.is_infinite and observer.settings.auto_play):
        raise InputError(
            "A Bankroll policy has an exact value only with an infinite deck and auto_play=True. "
            "Give it to evaluate_shoe."
        )
    game = _Game(observer)
    probabilities, illegal = game.last_stacks(agent)
    best = float(game.best_q(np.array([game.start])).max())
    ev, goal, ruin = (
        float(probabilities @ each) for each in (game.final_return, game.is_goal, game.is_ruin)
    )
    return BankrollEvaluation(ev, max(best - ev, 0), goal, ruin, illegal, game, agent)


def _in_blocks(places: Ints) -> Iterator[Ints]:
    return (places[start : start + _BLOCK] for start in range(0, len(places), _BLOCK))


def _by_stack(game: _Game, bets: Ints) -> dict[float, int]:
    stacks = (game.stacks[game.is_live] / CHIP).tolist()
    return dict(zip(stacks, (game.bets[bets] // CHIP).tolist(), strict=True))
