"""The exact value of a betting policy in the Bankroll env: the gambler's problem, with blackjack.

It needs an infinite deck and `auto_play`. A state is then just the chips and the rounds left.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from bj_env import limits
from bj_env.errors import InputError
from bj_env.evaluation.values import HasValues, MarkovValues, ValueSource
from bj_env.game.agent import action_without_a_hand
from bj_env.game.table import Table
from bj_env.game.views import changed, saw_the_last_round
from bj_env.kernel.state import CHIP, Records
from bj_env.observations.observers import BankrollObserver
from bj_env.players.answers import Choices
from bj_env.players.by_state import OnlySampled
from bj_env.players.player import ResolvedPlayer
from bj_env.players.policy_agent import PolicyAgent
from bj_env.players.tabulating import choices_in, hold_to
from bj_env.players.wrapped_env import WrappedEnv
from bj_env.render import plots
from bj_env.rules.actions import MOVES
from bj_env.solver.bankroll_model import BankrollModel
from bj_env.solver.multisets import Floats, Ints
from bj_env.text.files import StrPath

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TIE = 1e-12
_BLOCK = 20_000  # stacks
_GOES_BY_MORE = (
    "Its bets may depend on chance or on earlier rounds, so it has no exact value. Give it to "
    "evaluate_shoe."
)


class _Game:
    """Passes over every stack and number of rounds left, in blocks, so that memory stays small."""

    def __init__(self, observer: BankrollObserver, model: BankrollModel, gamma: float) -> None:
        self.observer = observer
        self.model = model
        self.gamma = gamma
        self.places = np.arange(model.place_count)
        self.is_live = model.is_live(self.places)

    @property
    def starts(self) -> Ints:
        """Those from which an episode stays within the model, so that their values are exact."""
        is_within = self.model.is_goal_in_reach | (self.places <= self.model.start)
        return self.places[self.is_live & is_within]

    def best_q(self, places: Ints) -> Floats:
        """[stack, bet]: the value with all the rounds left, when later bets are the best."""
        return self._q(places, self._values_after_one_round, self._steps(places))

    @cached_property
    def _values_after_one_round(self) -> Floats:
        blocks = list(_in_blocks(self.places[self.is_live]))
        only_steps = list(self._steps(blocks[0])) if len(blocks) == 1 else None  # worth keeping
        so_far = self.model.final_return(self.places)
        values = so_far
        for _ in range(self.observer.max_rounds - 1):
            later = values
            values = later.copy()
            for places in blocks:
                steps = only_steps or self._steps(places)
                best = self._q(places, later, steps).max(axis=1)
                # A value includes what has been paid so far, and only the rest is discounted.
                values[places] = self.gamma * best + (1 - self.gamma) * so_far[places]
        return values

    def _steps(self, places: Ints) -> Iterator[tuple[Ints, Floats]]:
        return (self.model.after(places, bet) for bet in range(len(self.model.bets)))

    def _q(self, places: Ints, later: Floats, steps: Iterable[tuple[Ints, Floats]]) -> Floats:
        by_bet = [np.einsum("sn,sn->s", later[reached], shares) for reached, shares in steps]
        return np.where(self.model.can_bet(places), np.stack(by_bet, axis=1), -np.inf)

    def last_stacks(self, player: ResolvedPlayer) -> tuple[Floats, int]:
        """Their probabilities, and the states in which the agent's bet was illegal."""
        probabilities = (self.places == self.model.start).astype(np.float64)
        illegal = 0
        for rounds_left in range(self.observer.max_rounds, 0, -1):
            if not len(held := np.flatnonzero(self.is_live & (probabilities > 0))):
                break
            before = probabilities
            probabilities = np.where(self.is_live, 0, before)
            for places in _in_blocks(held):
                bets, refused = self.bets_of(player, places, rounds_left, are_reached=True)
                illegal += refused
                for bet in np.flatnonzero(bets.any(axis=0)).tolist():
                    reached, shares = self.model.after(places, bet)
                    weights = (before[places] * bets[:, bet])[:, None] * shares
                    probabilities += np.bincount(reached.ravel(), weights.ravel(), len(before))
        return probabilities, illegal

    def markov_values(self, player: ResolvedPlayer) -> MarkovValues:
        """On the model of the markov observation."""
        mdp = self.model.mdp
        policy = np.zeros(mdp.masks.shape)
        policy[mdp.is_terminal, MOVES] = 1
        for stage in mdp.stages:
            states = np.array(stage)[~mdp.is_terminal[stage]]
            if len(states):
                places, rounds_left = self.model.parts_of(states)
                policy[states, MOVES:] = self.bets_of(player, places, int(rounds_left[0]))[0]
        return MarkovValues(mdp, policy, self.gamma)

    def bets_of(
        self, player: ResolvedPlayer, places: Ints, rounds_left: int, *, are_reached: bool = False
    ) -> tuple[Floats, int]:
        """[stack, bet]: the probabilities, with the fallback for illegal ones; and how many had
        any.
        """
        stacks = self.model.stacks_at(places)
        if agent := _bettor_of(player):
            choices = choices_in(agent, self.observer.with_stacks(stacks, rounds_left))
            agent.policy.refuse_doubts(
                choices.doubts * are_reached, lambda place: f"{stacks[place] / CHIP:g} chips"
            )
            wanted = choices.by_action(self.observer.action_count)
        else:
            wanted = np.eye(self.observer.action_count)[self._bets_by_view(player, stacks)]
        legal = wanted[:, MOVES:] * self.model.can_bet(places)
        illegal = 1 - legal.sum(axis=1)
        legal[:, 0] += illegal.clip(min=0)
        return legal, int((illegal > 1e-6).sum())

    def _bets_by_view(self, player: ResolvedPlayer, stacks: Ints) -> list[int]:
        table = Table(self.observer.rules).view()
        sizes = self.observer.bet_sizes
        views = [changed(table, chips=stack / CHIP, bet_sizes=sizes) for stack in stacks.tolist()]
        bets = [action_without_a_hand(player, view) for view in views]
        again = [action_without_a_hand(player, view) for view in reversed(views)]
        if bets != again[::-1] or any(map(saw_the_last_round, views)):
            raise InputError(_GOES_BY_MORE)
        return bets


def _bettor_of(player: ResolvedPlayer) -> PolicyAgent | None:
    """Its policy, if that makes its bets."""
    return player.policy if player.policy and player.policy.observer.bet_sizes else None


@dataclass(frozen=True, eq=False)
class BankrollEvaluation(HasValues):
    """A betting policy's exact values, for an episode of the Bankroll env.

    With the `markov` observation it also has `v`, `q`, `optimal_q` and `visits`, by state.

    Attributes:
        ev: The mean return, in the env's reward.
        regret: The best policy's value less `ev`.
        goal: The probability of reaching it.
        ruin: The probability of being unable to bet.
        illegal_choices: The states in which the smallest bet stands in for the policy's.
        gamma: The discount for each round, in `ev`, `regret`, the values and `best_bets`.
    """

    ev: float
    regret: float
    goal: float
    ruin: float
    illegal_choices: int
    gamma: float
    _game: _Game = field(repr=False)
    _player: ResolvedPlayer = field(repr=False)

    @property
    def regret_by_kind(self) -> dict[str, float]:
        """All of `regret` is of one kind, "betting", since the env plays the hands."""
        return {"betting": self.regret}

    def as_dict(self) -> dict[str, Any]:
        """As JSON: its attributes, its `rules` and `regret_by_kind`."""
        return {
            "rules": self._game.observer.rules.as_dict(),
            "gamma": self.gamma,
            "ev": self.ev,
            "regret": float(self.regret),
            "regret_by_kind": self.regret_by_kind,
            "illegal_choices": self.illegal_choices,
            "goal": self.goal,
            "ruin": self.ruin,
        }

    @cached_property
    def best_bets(self) -> dict[float, int]:
        """The best policy's bet for each stack of chips, with all the rounds left.

        The stacks run up to the goal, or if none is in reach, to twice the start.
        """
        bets = []
        for places in _in_blocks(self._listed.starts):
            q = self._listed.best_q(places)
            is_best = q >= q.max(axis=1, keepdims=True) - _TIE
            bets.append(is_best.argmax(axis=1))
        return _by_stack(self._listed, np.concatenate(bets))

    @cached_property
    def bets(self) -> dict[float, int]:
        """The policy's own, or its likeliest, in the form of `best_bets`."""
        bets = []
        for places in _in_blocks(self._listed.starts):
            probabilities, _ = self._listed.bets_of(
                self._player, places, self._listed.observer.max_rounds
            )
            bets.append(probabilities.argmax(axis=1))
        return _by_stack(self._listed, np.concatenate(bets))

    @cached_property
    def _listed(self) -> _Game:
        """The game whose stacks are listed: without a goal, one from twice the start."""
        model = self._game.model
        if model.is_goal_in_reach:
            return self._game
        richer = replace(model.game, start=int(model.stacks_at(np.array(2 * model.start))))
        return _Game(self._game.observer, BankrollModel(richer), self.gamma)

    @cached_property
    def _markov_values(self) -> MarkovValues:
        if not self._game.observer.is_markov:
            raise InputError('Bankroll has values by observation only with observation="markov".')
        return self._game.markov_values(self._player)

    def _value_source(self) -> ValueSource:
        return self._markov_values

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


def evaluate_bankroll(
    player: ResolvedPlayer, observer: BankrollObserver, gamma: float = 1.0
) -> BankrollEvaluation:
    if not (observer.rules.is_infinite and observer.settings.auto_play):
        raise InputError(
            "A Bankroll policy has an exact value only with an infinite deck and auto_play=True. "
            "Give it to evaluate_shoe."
        )
    if (size := observer.model.place_count * observer.max_rounds) > limits.BANKROLL_STATES:
        raise InputError(
            f"That makes {size:,} stacks times rounds, and an exact value takes "
            f"{limits.BANKROLL_STATES:,} at most. Set a nearer goal or fewer max_rounds, or "
            "use evaluate_shoe."
        )
    game = _Game(observer, observer.model, gamma)
    if player.policy is not None and player.policy.wrapped:
        _check_wrapped(player.policy.wrapped, game.model.place_count * observer.max_rounds)
    agent = _bettor_of(player)
    if agent and observer.lists_cards:
        raise InputError(_GOES_BY_MORE)
    probabilities, illegal = game.last_stacks(player)
    if agent:
        hold_to(agent, partial(_choices_by_stack, agent, observer))
    player.check_illegal(illegal)
    model = game.model
    best = float(game.best_q(np.array([model.start])).max())
    if gamma < 1:  # the last stack does not tell when its rewards came
        ev = game.markov_values(player).ev
    else:
        ev = float(probabilities @ model.final_return(game.places))
    goal = float(probabilities @ model.is_goal(game.places))
    ruin = float(probabilities @ model.is_ruin(game.places))
    return BankrollEvaluation(ev, max(best - ev, 0), goal, ruin, illegal, gamma, game, player)


def _choices_by_stack(agent: PolicyAgent, observer: BankrollObserver, met: Records) -> Choices:
    return choices_in(agent, observer.with_stacks(met["chips"], met["rounds_left"]))


def _check_wrapped(env: WrappedEnv, states: int) -> None:
    if env.step_limit < env.observer.settings.max_rounds:
        raise OnlySampled("This env may end an episode before max_rounds.")
    if states > limits.WRAPPED_STATES:
        raise InputError(
            f"That makes {states:,} stacks times rounds, and an exact value through wrappers takes "
            f"{limits.WRAPPED_STATES:,} at most. Give it to evaluate_shoe."
        )


def _in_blocks(places: Ints) -> Iterator[Ints]:
    return (places[start : start + _BLOCK] for start in range(0, len(places), _BLOCK))


def _by_stack(game: _Game, bets: Ints) -> dict[float, int]:
    stacks = (game.model.stacks_at(game.starts) / CHIP).tolist()
    return dict(zip(stacks, (game.model.bets[bets] // CHIP).tolist(), strict=True))
