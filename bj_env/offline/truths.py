"""What off-policy evaluation should find, and how well it can, from the Bankroll env's model."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.errors import InputError
from bj_env.evaluation.bankroll import evaluate_bankroll
from bj_env.observations.markov import MarkovBankrollObserver
from bj_env.offline.collecting import bare_observer
from bj_env.players.player import ResolvedPlayer
from bj_env.players.policy import told_of
from bj_env.players.resolving import Player, resolve_player
from bj_env.rules.actions import MOVES
from bj_env.solver.mdp import Mdp
from bj_env.solver.multisets import Floats

_ROUNDING = 1e-14  # what a sum of chances may lack, and the fallback is then given


@dataclass(frozen=True, kw_only=True, eq=False)
class Truth:
    """Exact figures for a target, from a behaviour's episodes. A variance is that of one episode.

    Attributes:
        value: The target's mean return.
        variance: That of importance sampling, under "is", and of its per-decision form, under
            "per-decision".
        bound: The Cramér-Rao bound: the least variance of an unbiased estimator that knows the
            states, and not their transitions.
        ratio: [state, action]: the target's visits over the behaviour's, or 0 where the target
            has none.
    """

    value: float
    variance: dict[str, float]
    bound: float
    ratio: Floats = field(repr=False)


def truth(
    target: Player,
    behaviour: Player,
    env: Any,
    *,
    probabilities: bool | None = None,
    fallback: bool = False,
    masked: bool | None = None,
    batch: bool | None = None,
) -> Truth:
    """Work out a target's value, and how hard it is to estimate from a behaviour's episodes.

    Args:
        target: The policy to be valued: anything that `evaluate` takes.
        behaviour: The policy that logs the data.
        env: The Bankroll env with `observation="markov"`, without wrappers.
        probabilities: As for `as_agent`, of both policies.
        fallback: The same.
        masked: The same.
        batch: The same.

    Returns:
        The value, the variances, their bound and the ratio of visits.

    Raises:
        InputError: The figures would not be exact, or the behaviour never takes an action that
            the target does.
        AgentError: One is no player, or it failed.
    """
    observer = bare_observer(env)
    if not isinstance(observer, MarkovBankrollObserver):
        raise InputError(
            "An exact variance needs a model with every reward, and only Bankroll has one: give "
            'that env, with decks="inf", auto_play=True and observation="markov". The models of '
            "Round and Classic hold mean rewards. For a value alone, use bj_env.evaluate."
        )
    mdp = observer.mdp
    told = told_of(None, probabilities, fallback, masked, batch)
    wanted, logged = (
        _checked_chances(resolve_player(policy, env, told), observer)
        for policy in (target, behaviour)
    )
    visits = mdp.visits(wanted)[:, None] * wanted
    is_taken = visits > 0
    _check_support(is_taken & (logged == 0), observer)
    q, v = mdp.values(wanted)
    value = float(mdp.initial @ v)
    try:
        with np.errstate(over="raise", divide="raise"):
            weights = np.divide(wanted**2, logged, out=np.zeros(q.shape), where=is_taken)
            moments = _second_moments(mdp, weights, v)
            logged_visits = mdp.visits(logged)[:, None] * logged
            ratio = np.divide(visits, logged_visits, out=np.zeros(q.shape), where=is_taken)
    except FloatingPointError:
        raise InputError(
            "The importance weights are too large for a float. Set fewer max_rounds, or give a "
            "behaviour that is nearer to the target."
        ) from None
    surprises = mdp.rewards + v[mdp.next_states] - q.take(mdp.origins)
    return Truth(
        value=value,
        variance={name: max(moment - value**2, 0.0) for name, moment in moments.items()},
        bound=float((visits * ratio).take(mdp.origins) @ (mdp.probabilities * surprises**2)),
        ratio=ratio,
    )


def _checked_chances(player: ResolvedPlayer, observer: MarkovBankrollObserver) -> Floats:
    """[state, action], for a player that has an exact grade."""
    chances = evaluate_bankroll(player, observer)._markov_values._policy.copy()
    chances[chances[:, MOVES] < _ROUNDING, MOVES] = 0
    return chances


def _check_support(is_missed: NDArray[np.bool_], observer: MarkovBankrollObserver) -> None:
    if is_missed.any():
        state, action = np.argwhere(is_missed)[0].tolist()
        chips, rounds_left = observer.decode(state)
        raise InputError(
            f"With {chips:g} chips and {rounds_left} rounds left, the target may bet "
            f"{observer.bet_sizes[action - MOVES]} and the behaviour never does, so its data "
            "cannot value the target. Give the behaviour some chance of each of the target's bets."
        )


def _second_moments(mdp: Mdp, weights: Floats, v: Floats) -> dict[str, float]:
    """Each is a value under the `weights`, target squared over behaviour, for other rewards."""

    def value_of(rewards: Floats) -> Floats:
        return replace(mdp, rewards=rewards).values(weights)[1]

    reward = mdp.rewards
    after = mdp.next_states
    is_live = ~mdp.is_terminal[mdp.origins // mdp.masks.shape[1]]
    # The means of the squared weight of the rest of an episode, times its return to each power.
    zeroth = value_of(1.0 * (is_live & mdp.is_terminal[after])) + mdp.is_terminal
    first = value_of(reward * zeroth[after])
    second = value_of(reward**2 * zeroth[after] + 2 * reward * first[after])
    per_decision = value_of(reward**2 + 2 * reward * v[after])
    return {"is": float(mdp.initial @ second), "per-decision": float(mdp.initial @ per_decision)}
