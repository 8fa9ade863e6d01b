"""The gambler's problem, with blackjack: an infinite deck, and basic strategy for the hands.

A state is just the chips and the rounds left.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.errors import NoModelError
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES
from bj_env.solver.mdp import Mdp
from bj_env.solver.multisets import Floats, Ints
from bj_env.solver.outcomes import MOST_STAKES, outcomes_by_spare
from bj_env.solver.solution import basic_moves, without_ev_neutral_rules

_HUNDREDTHS = 100


@dataclass(frozen=True, kw_only=True)
class BankrollGame:
    """The Bankroll env's settings. Money is in hundredths of a chip."""

    rules: Rules
    bets: tuple[int, ...]
    start: int
    goal: float  # infinite if there is none
    max_rounds: int
    reward: str


@lru_cache(maxsize=4)
def bankroll_model(game: BankrollGame) -> "BankrollModel":
    """Cheap until its `mdp` is asked for."""
    return BankrollModel(game)


@lru_cache(maxsize=64)
def _basic_outcomes(rules: Rules) -> list[dict[float, float]]:
    """By the number of doubles and splits that the player can afford."""
    stakes = min(2 * rules.max_hands, MOST_STAKES)
    return outcomes_by_spare(rules, basic_moves(rules), range(stakes))


class BankrollModel:
    """The stacks that can come up are evenly spaced. A stack's *place* counts from the poorest.

    States are numbered by the rounds played, and within those by place.
    """

    def __init__(self, game: BankrollGame) -> None:
        self.game = game
        self.bets = np.array(game.bets)
        by_spare = _basic_outcomes(without_ev_neutral_rules(game.rules))
        nets = sorted(set().union(*by_spare))
        won = np.outer(self.bets, nets).round().astype(np.int64)  # [bet, net]
        self._step = math.gcd(*won.ravel().tolist())
        self._shifts = won // self._step
        self._probabilities = np.array([[each.get(net, 0) for net in nets] for each in by_spare])
        self._best_win = int(won.max())
        self.is_goal_in_reach = game.goal <= game.start + game.max_rounds * self._best_win
        self.start = game.start // self._step
        self.place_count = self._places_after(game.max_rounds)

    def stacks_at(self, places: Ints) -> Ints:
        return self.game.start % self._step + places * self._step

    def is_ruin(self, places: Ints) -> NDArray[np.bool_]:
        return np.asarray(self.stacks_at(places) < self.bets[0])

    def is_goal(self, places: Ints) -> NDArray[np.bool_]:
        return np.asarray(self.stacks_at(places) >= self.game.goal)

    def is_live(self, places: Ints) -> NDArray[np.bool_]:
        return ~(self.is_ruin(places) | self.is_goal(places))

    def can_bet(self, places: Ints) -> NDArray[np.bool_]:
        """[place, bet]: whether the stack covers it."""
        return np.asarray(self.stacks_at(places)[:, None] >= self.bets)

    def final_return(self, places: Ints) -> Floats:
        """What an episode's rewards add up to, if it ends at each of these."""
        if self.game.reward == "goal":
            return self.is_goal(places).astype(np.float64)
        if self.game.reward == "log":
            return np.asarray(np.log(self.stacks_at(places).clip(min=1) / self.game.start))
        return (self.stacks_at(places) - self.game.start) / _HUNDREDTHS

    def after(self, places: Ints, bet: int) -> tuple[Ints, Floats]:
        """[place, net]: where each leads, and its probability, which is 0 off the ends."""
        reached = (places[:, None] + self._shifts[bet]).clip(0, self.place_count - 1)
        spare_stakes = self.stacks_at(places) // self.bets[bet] - 1
        return reached, self._probabilities[spare_stakes.clip(0, len(self._probabilities) - 1)]

    @cached_property
    def first_states(self) -> Ints:
        """By the rounds played, the number of the first state; and last, how many there are."""
        if self.place_count * (self.game.max_rounds + 1) >= 2**62:
            raise NoModelError("There are too many states to number. Set fewer max_rounds.")
        counts = [self._places_after(played) for played in range(self.game.max_rounds + 1)]
        return np.cumsum([0, *counts])

    def states_of(self, stacks: Ints, rounds_left: Ints) -> Ints:
        return self.first_states[self.game.max_rounds - rounds_left] + stacks // self._step

    def parts_of(self, states: Ints) -> tuple[Ints, Ints]:
        """Their places, and their rounds left."""
        played = self.first_states.searchsorted(states, "right") - 1
        return states - self.first_states[played], self.game.max_rounds - played

    @cached_property
    def mdp(self) -> Mdp:
        """Raises `NoModelError` if it would be too large."""
        self._check_size()
        states = np.arange(self.first_states[-1])
        places, rounds_left = self.parts_of(states)
        is_terminal = ~self.is_live(places) | (rounds_left == 0)
        can_bet = self.can_bet(places) & ~is_terminal[:, None]
        actions = MOVES + len(self.bets)

        ended = states[is_terminal]
        parts = [(ended * actions + MOVES, np.ones(len(ended)), ended, np.zeros(len(ended)))]
        for bet in range(len(self.bets)):
            betting = states[can_bet[:, bet]]
            reached, probabilities = self.after(places[betting], bet)
            rows, nets = np.nonzero(probabilities)
            sources = betting[rows]
            targets = reached[rows, nets]
            parts.append(
                (
                    sources * actions + MOVES + bet,
                    probabilities[rows, nets],
                    self.states_of(self.stacks_at(targets), rounds_left[sources] - 1),
                    self.final_return(targets) - self.final_return(places[sources]),
                )
            )
        origins, probabilities, next_states, rewards = map(np.concatenate, zip(*parts, strict=True))
        order = origins.argsort(kind="stable")
        masks = np.pad(can_bet, ((0, 0), (MOVES, 0)))
        masks[:, MOVES] = True
        return Mdp(
            masks=masks,
            fallback=np.full(len(states), MOVES),
            is_terminal=is_terminal,
            initial=(states == self.start).astype(np.float64),
            stages=[range(*ends) for ends in pairwise(self.first_states.tolist())],
            origins=origins[order],
            probabilities=probabilities[order],
            next_states=next_states[order],
            rewards=rewards[order],
        )

    def _check_size(self) -> None:
        states = int(self.first_states[-1])
        if states * len(self.bets) > limits.MODEL_STATE_BETS:
            raise NoModelError(
                f"This game has {states:,} states and {len(self.bets)} bets, and a model takes "
                f"{limits.MODEL_STATE_BETS:,} states times bets at most. Set a nearer goal, or "
                "fewer max_rounds or bets."
            )

    def _places_after(self, rounds: int) -> int:
        """How many there are. With a goal, every stack has a state in every round."""
        richest = self.game.start + rounds * self._best_win
        if self.is_goal_in_reach:
            richest = int(self.game.goal) - 1 + self._best_win
        return (richest - self.game.start % self._step) // self._step + 1
