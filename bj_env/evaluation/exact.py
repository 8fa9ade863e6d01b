"""The exact value of a policy over the observations of the Round or Classic env."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bj_env.errors import InputError, NoModelError
from bj_env.evaluation.bankroll import BankrollEvaluation, evaluate_bankroll
from bj_env.evaluation.values import (
    HandValues,
    HasValues,
    MarkovRoundValues,
    RoundValues,
    TupleValues,
    ValueSource,
)
from bj_env.jit.arrays import read_only
from bj_env.observations.choosing import observer_for
from bj_env.observations.markov import MarkovRoundObserver
from bj_env.observations.observers import BankrollObserver, Observer
from bj_env.players.player import ResolvedPlayer
from bj_env.players.policy import told_of
from bj_env.players.resolving import Game, Player, resolve_player
from bj_env.players.tabulating import entries_reached, frozen, table_of_probabilities
from bj_env.players.wrappers import game_of, is_env, observer_of_env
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
from bj_env.text.parsing import parse_choice, parse_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_LONG_ROUND = 20  # steps


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(HasValues):
    """A policy's exact values, in bets, for a round from a fresh shoe.

    `v`, `q`, `optimal_q` and `visits` are by observation, for every decision. With the `markov`
    observation they are the means of the env's returns; otherwise a split hand's are its own.
    `gamma` discounts `ev`, the regrets and the values. It leaves `visits`, `outcomes`, `variance`
    and the costs of `differences` as they are.

    Attributes:
        rules: The game.
        ev: The mean win of a round.
        regret: The optimal EV less `ev`.
        illegal_choices: The decisions in which the env's fallback stands in for the policy.
        moves: Its table of moves. Of a random policy, the likeliest.
        gamma: The discount for each step.
    """

    rules: Rules
    ev: float
    regret: float
    illegal_choices: int
    moves: Moves
    _policy: PolicyTable  # the probabilities of its legal moves
    _values: RoundValues
    _markov_policy: MarkovPolicy | None = None
    gamma: float = 1.0

    @cached_property
    def regret_by_kind(self) -> dict[str, float]:
        """The parts of `regret`, which add up to it.

        A mistake is of the first kind that fits either the move played or the best move:
        "insurance", "splitting", "surrender", "doubling", and then hitting or standing on
        "soft hands" and "hard hands". "other" is the rest, which comes of what the observation does
        not show, such as the cards that make up a total. It may be below 0.
        """
        costs = self._values.costs_by_kind()
        return costs | {"other": round(self.regret - sum(costs.values()), 12) + 0.0}

    def as_dict(self) -> dict[str, Any]:
        """As JSON: `rules`, `gamma`, `ev`, `regret`, `regret_by_kind`, `illegal_choices`."""
        return {
            "rules": self.rules.as_dict(),
            "gamma": self.gamma,
            "ev": float(self.ev),
            "regret": float(self.regret),
            "regret_by_kind": dict(self.regret_by_kind),
            "illegal_choices": self.illegal_choices,
        }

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
        mean = sum(probability * net for net, probability in self.outcomes.items())
        return sum(probability * (net - mean) ** 2 for net, probability in self.outcomes.items())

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
        if what == "value" and self.gamma < 1:
            raise InputError("The value surface has no discount. Leave out gamma, or draw `v`.")
        found = solve(self.rules).values_of(self._policy)
        title = f"{self._game}: EV {self.ev:+.2%}, regret {self.regret:z.2%}"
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

    @property
    def _game(self) -> str:
        return f"{self.rules}, gamma {self.gamma:g}" if self.gamma < 1 else str(self.rules)

    def __repr__(self) -> str:
        return f"<Evaluation on {self._game}: EV {self.ev:+.4%}, regret {self.regret:z.4%}>"

    def _repr_html_(self) -> str:
        figures = [
            ["EV", "Regret", "Illegal choices"],
            [f"{self.ev:+.4%}", f"{self.regret:z.4%}", str(self.illegal_choices)],
        ]
        mistakes = self.mistakes._repr_html_() if self.mistakes else ""
        return html_table(f"Exact, for a round of {self._game}", figures) + mistakes


def evaluate(
    policy: Player,
    rules: Game = None,
    *,
    gamma: float = 1.0,
    observation: str | None = None,
    probabilities: bool | None = None,
    fallback: bool = False,
    masked: bool | None = None,
    batch: bool | None = None,
) -> Evaluation | BankrollEvaluation:
    """Grade a policy exactly, by asking it about each decision that the rules allow.

    The grade is what it would get in a plain loop over the env. An illegal action gets the env's
    fallback, which stands or declines insurance.

    Args:
        policy: A function of `obs` or `(obs, mask)`, a Q table, a torch module, anything with SB3's
            `predict`, a `Chart`, or a built-in player that does not count.
        rules: The Round, Classic or Bankroll env or Blackjack-v1, with any wrappers that go by the
            state alone. For the Shoe env, use `evaluate_shoe`. A preset's name, a file, a dict or
            a `Rules` stands for the Round env. The default is `six-deck`; but a table of
            Blackjack-v1's tuples, a model that is attached to an env, or a player from
            `as_agent` keeps its own game.
        gamma: The discount for each step of the env, from 0 to 1. Below 1 it needs an env with a
            whole model: Classic, Blackjack-v1, or one with the `markov` observation.
        observation: As for `as_agent`.
        probabilities: As for `as_agent`.
        fallback: As for `as_agent`.
        masked: As for `as_agent`.
        batch: As for `as_agent`.

    Returns:
        An `Evaluation`, or for a Bankroll env, a `BankrollEvaluation`. `ev` is the mean win of a
        round in bets, or the mean return of a Bankroll episode. `regret` is the optimum less `ev`.

    Raises:
        InputError: It has no exact value: it counts cards, it or a wrapper has a memory, or it
            answers at random without `probabilities`. Or its answers have two readings.
        NoModelError: `gamma` is below 1, and the env has no whole model.
        AgentError: It is no player, or it failed.

    Examples:
        >>> import gymnasium as gym
        >>> graded = evaluate(lambda obs: obs[0] < 17, gym.make("Blackjack-v1"))
        >>> print(f"{graded.ev:.4f}")
        -0.0759
    """
    if is_env(rules) and observer_of_env(rules).name == "shoe":
        raise InputError(
            "Play in this env depends on the shoe, so it has no exact value. "
            "Give the policy to evaluate_shoe."
        )
    gamma = parse_number(gamma, "gamma", 0, 1)
    told = told_of(observation, probabilities, fallback, masked, batch)
    player = resolve_player(policy, rules, told)
    observer = player.observer or (player.policy.observer if player.policy else None)
    if gamma < 1 and not _has_a_model(observer, player.rules):
        raise NoModelError(
            "A discount needs an env with a whole model: Blackjack/RoundMarkov-v0, Classic, or "
            'another with observation="markov". Grade the policy in one, or leave out gamma.'
        )
    if isinstance(observer, BankrollObserver):
        return evaluate_bankroll(player, observer, gamma)
    if player.policy and player.policy.wrapped and player.policy.wrapped.step_limit < _LONG_ROUND:
        raise InputError("This env may cut rounds short. Take away its TimeLimit, or raise it.")
    if isinstance(observer, MarkovRoundObserver):
        return _evaluate_by_state(player, observer, gamma, MarkovRoundValues)
    if observer is not None and gamma < 1:  # Classic's tuples
        numbered = observer_for(observer.rules, "classic", observation="markov")
        assert isinstance(numbered, MarkovRoundObserver)
        return _evaluate_by_state(player, numbered, gamma, TupleValues)
    return evaluate_hands(player)


def _has_a_model(observer: Observer | None, rules: Rules) -> bool:
    if observer is None:
        return False
    return observer.is_markov or (observer.name == "classic" and game_of(observer) == rules)


def evaluate_hands(player: ResolvedPlayer) -> Evaluation:
    """As `evaluate`, in a round from a fresh shoe."""
    observer = player.observer
    is_classic = observer is not None and observer.name == "classic"
    is_as_dealt = observer is not None and game_of(observer) == player.rules
    rules = observer.rules if observer is not None and is_as_dealt else player.rules
    solution = solve(rules)
    legal, illegal = with_fallbacks(_probabilities_of(player, rules))
    asked = np.unique(entries_for(solution.every_decision, len(legal)))
    if player.illegal_refusal and illegal.any():
        player.check_illegal(np.count_nonzero(illegal[entries_reached(rules, legal)] > 1e-6))
    ev = solution.ev_of(legal)
    moves = read_only(legal.argmax(axis=1).astype(np.uint8))
    figures = ev, solution.optimal_ev - ev, int(np.count_nonzero(illegal[asked] > 1e-6))
    values = HandValues(rules, legal, is_classic=is_classic)
    return Evaluation(rules, *figures, moves, legal, values)


def _evaluate_by_state(
    player: ResolvedPlayer,
    observer: MarkovRoundObserver,
    gamma: float,
    values_of: type[MarkovRoundValues],
) -> Evaluation:
    """On the model of the markov observation."""
    rules = observer.rules
    mdp = observer.mdp
    states = np.arange(len(observer.model.states))
    raw_obs = observer.raw_obs_of(states)
    decisions = np.array([state.decision for state in observer.model.states])
    has_choice = mdp.masks[states].sum(axis=1) > 1
    wanted = np.zeros(mdp.masks.shape)
    wanted[:, STAND] = 1
    agent = player.policy
    doubts = np.zeros(len(wanted), np.int8)
    if agent is not None and agent.observer.is_markov:
        choices = frozen(agent, raw_obs[has_choice], observer.observe)
        asked = choices.by_action(observer.action_count)
        doubts[states[has_choice]] = choices.doubts
    else:
        asked = probabilities_at(_probabilities_of(player, rules), decisions[has_choice])
    wanted[states[has_choice]] = asked[:, : observer.action_count]
    policy, illegal = mdp.with_fallbacks(wanted)
    visits = mdp.visits(policy)
    if agent is not None:
        agent.policy.refuse_doubts(doubts * (visits > 0), lambda state: f"state {state}")
    player.check_illegal(np.count_nonzero(illegal[visits > 0] > 1e-6))
    values = values_of(observer, policy, gamma)

    # For a chart, each decision takes the play of its most visited state.
    by_move = np.pad(policy, ((0, 0), (0, MOVES - observer.action_count)))
    by_decision = ONE_HOT_MOVES[with_hand_sizes(FALLBACK, hand_sizes_for(rules))]
    rarest_first = visits[states].argsort(kind="stable")
    by_decision[decisions[rarest_first]] = by_move[rarest_first]
    return Evaluation(
        rules,
        values.ev,
        values.optimal_ev - values.ev,
        int(np.count_nonzero(illegal > 1e-6)),
        read_only(by_decision.argmax(axis=1).astype(np.uint8)),
        by_decision,
        values,
        _ByState(dict(zip(observer.model.states, by_move, strict=False)), len(by_decision)),
        gamma,
    )


@dataclass(frozen=True)
class _ByState:
    moves: dict[State, Floats]
    table_size: int

    def __call__(self, decision: int, context: Context) -> Floats:
        state = State(entry_for(decision, self.table_size), context)
        return self.moves.get(state, ONE_HOT_MOVES[STAND])


def _probabilities_of(player: ResolvedPlayer, rules: Rules) -> PolicyTable:
    """[entry, move], legal or not."""
    if player.strategy is not None and not player.strategy.reads_the_shoe:
        return _as_probabilities(player.strategy.moves)
    agent = player.policy
    if agent is None or player.counts_cards:
        raise InputError(
            "Only a fixed table has an exact value: a policy over the Round env's observations, "
            "or a chart. A player that counts, bets or looks at the view gets an estimate from "
            "`bj benchmark`."
        )
    return table_of_probabilities(agent, solve(rules).every_decision)[0]


def _as_probabilities(moves: Moves) -> PolicyTable:
    masks = np.resize(MASKS, (len(moves), MASKS.shape[1]))
    action_probabilities = ONE_HOT_MOVES[
        np.where(moves == made_legal(moves), moves, masks.argmin(axis=1))
    ]
    return np.where(
        (moves == AT_RANDOM)[:, None], masks / masks.sum(1, keepdims=True), action_probabilities
    )
