"""The exact value of a policy over the observations of the Round or Classic env."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bj_env.errors import InputError
from bj_env.evaluation.bankroll import BankrollEvaluation, evaluate_bankroll
from bj_env.evaluation.shoes import seated
from bj_env.evaluation.values import HandValues, HasValues, MarkovValues, ValueSource
from bj_env.game.agent import Agent, counts_cards
from bj_env.game.strategy_agent import strategy_of
from bj_env.jit.arrays import read_only
from bj_env.observations.markov import MarkovRoundObserver
from bj_env.observations.observers import BankrollObserver
from bj_env.players.policies import PolicyAgent
from bj_env.players.resolving import Game, Player, resolve_player
from bj_env.players.wrappers import kind_of_env
from bj_env.render import plots, surfaces
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES, STAND
from bj_env.rules.decisions import (
    FALLBACK,
    MASKS,
    ONE_HOT_MOVES,
    Context,
    Moves,
    PolicyTable,
    entries_for,
    entry_for,
    hand_sizes_for,
    made_legal,
    probabilities_at,
    with_fallbacks,
    with_hand_sizes,
)
from bj_env.solver.multisets import Floats
from bj_env.solver.outcomes import MarkovPolicy, outcomes_of
from bj_env.solver.round_model import State
from bj_env.solver.solution import Differences, solve
from bj_env.strategy.arrays import AT_RANDOM
from bj_env.strategy.chart import Chart
from bj_env.text.files import StrPath
from bj_env.text.output import html_table
from bj_env.text.parsing import parse_choice

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_ANSWERS_COMPARED = 3_000  # enough to notice a policy that strays once in 500 times


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(HasValues):
    """A policy's exact values, in bets, for a round from a fresh shoe.

    `v`, `q`, `optimal_q` and `visits` are by observation, for every decision. With the `markov`
    observation they are the means of the env's returns; otherwise a split hand's are its own.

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
    _policy: PolicyTable  # the probabilities of its legal moves
    _values: ValueSource
    _markov_policy: MarkovPolicy | None = None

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

    def _value_source(self) -> ValueSource:
        return self._values

    @cached_property
    def outcomes(self) -> dict[float, float] | None:
        """The probability of each net result of a round. None unless the deck is infinite."""
        policy = self._markov_policy or self._policy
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
        found = solve(self.rules).values_of(self._policy)
        title = f"{self.rules}: EV {self.ev:+.2%}, regret {self.regret:z.2%}"
        if what == "outcomes":
            if self.outcomes is None:
                raise InputError("Outcomes are exact only with an infinite deck. Set decks=inf.")
            figure = plots.outcome_bars(self.outcomes, f"{title}, variance {self.variance:.3f}")
        elif what == "value":
            figure = surfaces.value_surfaces({title: surfaces.by_total(found.entries, found.v)})
        else:
            own = probabilities_at(self._policy, found.entries)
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
    if observer is None and isinstance(agent, PolicyAgent) and agent.observer.is_markov:
        observer = agent.observer
    if isinstance(observer, MarkovRoundObserver):
        return _evaluate_by_state(agent, observer)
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
    values = HandValues(rules, legal, is_classic=is_classic)
    return Evaluation(rules, *figures, moves, legal, values)


def _evaluate_by_state(agent: Agent, observer: MarkovRoundObserver) -> Evaluation:
    """On the model of the markov observation."""
    rules = observer.rules
    mdp = observer.mdp
    states = np.arange(len(observer.model.states))
    raw_obs = observer.raw_obs_of(states)
    decisions = np.array([state.decision for state in observer.model.states])
    has_choice = mdp.masks[states].sum(axis=1) > 1
    wanted = np.zeros(mdp.masks.shape)
    wanted[:, STAND] = 1
    if isinstance(agent, PolicyAgent) and agent.observer.is_markov:
        asked = agent.action_probabilities(raw_obs[has_choice])
        if not np.allclose(
            asked, agent.action_probabilities(raw_obs[has_choice][::-1])[::-1], atol=1e-5
        ):
            raise _not_fixed()
    else:
        asked = probabilities_at(_probabilities_of(agent, rules), decisions[has_choice])
    wanted[states[has_choice]] = asked[:, : observer.action_count]
    policy, illegal = mdp.with_fallbacks(wanted)
    ev = float(mdp.initial @ mdp.values(policy)[1])

    # For a chart, each decision takes the play of its most visited state.
    by_move = np.pad(policy, ((0, 0), (0, MOVES - observer.action_count)))
    by_decision = ONE_HOT_MOVES[with_hand_sizes(FALLBACK, hand_sizes_for(rules))]
    rarest_first = mdp.visits(policy)[states].argsort(kind="stable")
    by_decision[decisions[rarest_first]] = by_move[rarest_first]
    return Evaluation(
        rules,
        ev,
        solve(rules).optimal_ev - ev,
        int(np.count_nonzero(illegal > 1e-6)),
        read_only(by_decision.argmax(axis=1).astype(np.uint8)),
        by_decision,
        MarkovValues(mdp, policy),
        _ByState(dict(zip(observer.model.states, by_move, strict=False)), len(by_decision)),
    )


@dataclass(frozen=True)
class _ByState:
    moves: dict[State, Floats]
    table_size: int

    def __call__(self, decision: int, context: Context) -> Floats:
        state = State(entry_for(decision, self.table_size), context)
        return self.moves.get(state, ONE_HOT_MOVES[STAND])


def _not_fixed() -> InputError:
    return InputError(
        "This policy gave different answers to the same observation, so one set of them "
        "has no exact value. Have it return the probability of each action, and add "
        "probabilities=True; or grade its greedy version."
    )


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
            raise _not_fixed()
    return _as_probabilities(moves)


def _as_probabilities(moves: Moves) -> PolicyTable:
    masks = np.resize(MASKS, (len(moves), MASKS.shape[1]))
    action_probabilities = ONE_HOT_MOVES[
        np.where(moves == made_legal(moves), moves, masks.argmin(axis=1))
    ]
    return np.where(
        (moves == AT_RANDOM)[:, None], masks / masks.sum(1, keepdims=True), action_probabilities
    )
