"""The exact value of a policy over the observations of the Round or Classic env."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bj_env.errors import InputError
from bj_env.evaluation.bankroll import BankrollEvaluation, evaluate_bankroll
from bj_env.evaluation.shoes import seated
from bj_env.game.agent import Agent, counts_cards
from bj_env.game.strategy_agent import strategy_of
from bj_env.jit.arrays import read_only
from bj_env.observations.layout import decode_observation
from bj_env.observations.observers import BankrollObserver, observer_for
from bj_env.players.policies import PolicyAgent
from bj_env.players.resolving import Game, Player, resolve_player
from bj_env.players.wrappers import kind_of_env
from bj_env.render import plots, surfaces
from bj_env.rules import Rules
from bj_env.rules.decisions import (
    IN_SPLIT,
    MASKS,
    ONE_HOT_MOVES,
    STATES,
    Moves,
    Numbers,
    PolicyTable,
    entries_for,
    made_legal,
    with_fallbacks,
)
from bj_env.solver.decision_values import DecisionValues
from bj_env.solver.multisets import Floats
from bj_env.solver.outcomes import outcomes_of
from bj_env.solver.solution import Differences, solve
from bj_env.strategy.arrays import AT_RANDOM
from bj_env.strategy.chart import Chart
from bj_env.text.files import StrPath
from bj_env.text.output import html_table
from bj_env.text.parsing import parse_choice

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ByObservation(Mapping[Any, Any]):
    """Its keys are Classic's tuples, or else discrete observations. One-hot ones work too."""

    def __init__(self, rules: Rules, is_classic: bool, entries: Numbers, figures: Floats) -> None:
        if is_classic:  # its tuples cannot tell a split hand from another
            is_unsplit = IN_SPLIT[entries % STATES] == 0
            entries = entries[is_unsplit]
            figures = figures[is_unsplit]
        observer = (
            observer_for(rules, "classic")
            if is_classic
            else observer_for(rules, observation="discrete")
        )
        observer.shows_cards = not is_classic and bool(entries.max() >= STATES)
        observations = observer.observe(observer.at_the_start(entries))
        keys = list(observer.one_by_one(observations)) if is_classic else observations.tolist()
        if figures.ndim == 1:
            rows = figures.tolist()
        else:
            rows = list(read_only(figures[:, : observer.action_count].copy()))
        self._by_key = dict(zip(keys, rows, strict=True))
        self._key_of = {decode_observation(key): key for key in keys}

    def __getitem__(self, observation: Any) -> Any:
        try:
            return self._by_key[self._key_of[decode_observation(observation)]]
        except (InputError, KeyError, ValueError):
            raise KeyError(observation) from None

    def __iter__(self) -> Iterator[Any]:
        return iter(self._by_key)

    def __len__(self) -> int:
        return len(self._by_key)

    def __repr__(self) -> str:
        return f"<exact figures for {len(self)} observations, such as {next(iter(self))}>"


_ANSWERS_COMPARED = 3_000  # enough to notice a policy that strays once in 500 times


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A policy's exact values, in bets, for a round from a fresh shoe.

    `v`, `q`, `optimal_q` and `visits` are by observation, for every decision.

    Attributes:
        rules: The game.
        ev: The mean win of a round.
        regret: The optimal EV less `ev`.
        illegal_choices: The decisions in which the env's fallback stands in for the policy.
        moves: Its table of moves. Of a random policy, the likeliest.
    """

    rules: Rules
    ev: float
    regret: float
    illegal_choices: int
    moves: Moves
    _probabilities: PolicyTable | None = None
    _is_classic: bool = False

    @cached_property
    def differences(self) -> Differences:
        """Every cell that is not played as basic strategy plays it, costliest first."""
        return solve(self.rules).differences(self.moves)

    @property
    def mistakes(self) -> Differences:
        """The differences that cost something."""
        return Differences(each for each in self.differences if each.cost > 1e-12)

    @property
    def chart(self) -> Chart:
        """Its play as a chart."""
        return solve(self.rules).chart_of(self.moves)

    @cached_property
    def q(self) -> Mapping[Any, Floats]:
        """The value of each action, if the policy plays on. An illegal one has minus infinity."""
        return self._by_observation(self._values, self._values.q)

    @cached_property
    def v(self) -> Mapping[Any, float]:
        """The value of playing on by the policy."""
        return self._by_observation(self._values, self._values.v)

    @cached_property
    def visits(self) -> Mapping[Any, float]:
        """How often the policy comes to each decision in a round."""
        return self._by_observation(self._values, self._values.visits)

    @cached_property
    def optimal_q(self) -> Mapping[Any, Floats]:
        """The value of each action, if play goes on optimally."""
        optimal = solve(self.rules).values_of(None)
        return self._by_observation(optimal, optimal.q)

    @cached_property
    def outcomes(self) -> dict[float, float] | None:
        """The probability of each net result of a round. None unless the deck is infinite."""
        policy = self.moves if self._probabilities is None else self._probabilities
        return outcomes_of(self.rules, policy) if self.rules.is_infinite else None

    @property
    def variance(self) -> float | None:
        """Of a round's net, where there are `outcomes`."""
        if self.outcomes is None:
            return None
        return sum(probability * (net - self.ev) ** 2 for net, probability in self.outcomes.items())

    def plot(
        self, what: str = "value", path: StrPath | None = None, *, overwrite: bool = False
    ) -> "Figure":
        """Draw it.

        Args:
            what: The "value" surface, the "policy", or with an infinite deck, the "outcomes".
            path: Where to save it, if anywhere.
            overwrite: Replace a file that is there.

        Returns:
            A Matplotlib figure. It needs the `analysis` extra.
        """
        what = parse_choice(what, "plot", ("value", "policy", "outcomes"))
        found = self._values
        title = f"{self.rules}: EV {self.ev:+.2%}, regret {self.regret:z.2%}"
        if what == "outcomes":
            if self.outcomes is None:
                raise InputError("Outcomes are exact only with an infinite deck. Set decks=inf.")
            figure = plots.outcome_bars(self.outcomes, f"{title}, variance {self.variance:.3f}")
        elif what == "value":
            figure = surfaces.value_surfaces({title: surfaces.by_total(found.entries, found.v)})
        else:
            action_probabilities = (
                ONE_HOT_MOVES[self.moves] if self._probabilities is None else self._probabilities
            )
            own = action_probabilities[entries_for(found.entries, len(action_probabilities))]
            figure = surfaces.policy_maps({title: surfaces.by_total(found.entries, own)})
        return plots.saved(figure, path, overwrite)

    def __repr__(self) -> str:
        return f"<Evaluation on {self.rules}: EV {self.ev:+.4%}, regret {self.regret:z.4%}>"

    def _repr_html_(self) -> str:
        figures = [
            ["EV", "Regret", "Illegal choices"],
            [f"{self.ev:+.4%}", f"{self.regret:z.4%}", str(self.illegal_choices)],
        ]
        mistakes = self.mistakes._repr_html_() if self.mistakes else ""
        return html_table(f"Exact, for a round of {self.rules}", figures) + mistakes

    @cached_property
    def _values(self) -> DecisionValues:
        return solve(self.rules).values_of(
            self.moves if self._probabilities is None else self._probabilities
        )

    def _by_observation(self, found: DecisionValues, figures: Floats) -> ByObservation:
        return ByObservation(self.rules, self._is_classic, found.entries, figures)


def evaluate(
    policy: Player,
    rules: Game = None,
    *,
    observation: str | None = None,
    probabilities: bool = False,
    fallback: bool = False,
) -> Evaluation | BankrollEvaluation:
    """Grade a policy exactly, by asking it about each decision that the rules allow.

    Args:
        policy: Anything that `as_agent` takes, if it goes by the observation alone.
        rules: Rules, or an env. By default, the policy's own game or `six-deck`.
        observation: As for `as_agent`.
        probabilities: The policy gives a probability for each action.
        fallback: As for `as_agent`.

    Returns:
        An `Evaluation`, or for a Bankroll env, a `BankrollEvaluation`. Both have `ev` and `regret`.

    Raises:
        InputError: The policy has no exact value, as when it counts cards or answers at random.
        AgentError: It is no player, or it failed.

    Example:
        >>> import gymnasium as gym
        >>> graded = evaluate(lambda obs: obs[0] < 17, gym.make("Blackjack-v1"))
        >>> print(f"{graded.ev:.4f}")
        -0.0759
    """
    if kind_of_env(rules) == "shoe":
        raise InputError(
            "Play in this env depends on the shoe, so it has no exact value. "
            "Give the policy to evaluate_shoe."
        )
    given = {"observation": observation} if observation else {}
    agent, rules, observer = resolve_player(
        policy, rules, given, probabilities=probabilities, fallback=fallback
    )
    if isinstance(observer, BankrollObserver):
        return evaluate_bankroll(seated(agent, observer), observer)
    is_classic, rules = (observer.name == "classic", observer.rules) if observer else (False, rules)
    return evaluate_hands(agent, rules, is_classic=is_classic)


def evaluate_hands(agent: Agent, rules: Rules, *, is_classic: bool = False) -> Evaluation:
    """As `evaluate`, for an agent that is made already, in a round from a fresh shoe."""
    solution = solve(rules)
    legal, illegal = with_fallbacks(_probabilities_of(agent, rules))
    asked = np.unique(entries_for(solution.every_decision, len(legal)))
    ev = solution.ev_of(legal)
    moves = read_only(legal.argmax(axis=1).astype(np.uint8))
    figures = ev, solution.optimal_ev - ev, int(np.count_nonzero(illegal[asked] > 1e-6))
    return Evaluation(rules, *figures, moves, legal, is_classic)


def _probabilities_of(agent: Agent, rules: Rules) -> PolicyTable:
    """[entry, move], legal or not."""
    strategy = strategy_of(agent)
    decisions = solve(rules).every_decision
    if strategy is not None and not strategy.reads_the_shoe:
        return _as_probabilities(strategy.moves)
    if not isinstance(agent, PolicyAgent) or counts_cards(agent):
        raise InputError(
            "Only a fixed table has an exact value: a policy over the Round env's observations, "
            "or a chart. A player that counts, bets or looks at the view gets an estimate from "
            "`bj benchmark`."
        )
    if agent.probabilities:
        return agent.table_of_probabilities(decisions)
    moves = agent.table_of_moves(decisions)
    for _ in range(0, _ANSWERS_COMPARED, len(np.unique(entries_for(decisions, len(moves))))):
        if (agent.table_of_moves(decisions) != moves).any():
            raise InputError(
                "This policy gave different answers to the same observation, so one set of them "
                "has no exact value. Have it return the chance of each action, and add "
                "probabilities=True; or grade its greedy version."
            )
    return _as_probabilities(moves)


def _as_probabilities(moves: Moves) -> PolicyTable:
    masks = np.resize(MASKS, (len(moves), MASKS.shape[1]))
    action_probabilities = ONE_HOT_MOVES[
        np.where(moves == made_legal(moves), moves, masks.argmin(axis=1))
    ]
    return np.where(
        (moves == AT_RANDOM)[:, None], masks / masks.sum(1, keepdims=True), action_probabilities
    )
