"""From a function, a Q table, a module or a model, and the env that it plays in, to a player."""

import dataclasses
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bj_env.errors import AgentError, InputError
from bj_env.observations.choosing import observer_for, observer_with
from bj_env.observations.notes import made_with
from bj_env.observations.observers import Observer
from bj_env.players import models, tabulating
from bj_env.players.by_state import OnlySampled
from bj_env.players.functions import FunctionPolicy, ObservationOrView, ViewFunction, takes_mask
from bj_env.players.modules import SAY_IF_MASKED, ModulePolicy, is_torch_module
from bj_env.players.player import ResolvedPlayer, of_agent, of_strategy
from bj_env.players.policies import Interface, Policy
from bj_env.players.policy_agent import PolicyAgent, interface_of
from bj_env.players.q_tables import TablePolicy, is_table, observation_of
from bj_env.players.text import choose_by_text
from bj_env.players.wrapped_env import WrappedEnv
from bj_env.players.wrappers import (
    changing_layers,
    dealt_afresh,
    game_of,
    innermost,
    is_env,
    is_vector,
    observer_of_env,
    serial_numbers,
)
from bj_env.rules import Rules
from bj_env.rules.decisions import made_legal, with_short_stacks
from bj_env.solver.solution import solve
from bj_env.strategy.arrays import FALL_BACK, Strategy
from bj_env.text.output import quoted

_IS_STRICT = (
    "This env is strict, and the policy chooses an illegal action, so a loop over it would raise. "
    "Mask the policy, or make the env with strict=False."
)


class Told(NamedTuple):
    """What the caller has said of a player. `as_agent` explains each."""

    settings: Mapping[str, Any] = {}  # an env's, with its name as `env`
    probabilities: bool = False
    fallback: bool = False
    masked: bool | None = None
    batch: bool | None = None
    name: str = "This model"
    live_env: Any = None  # an innermost env that wants just its next action


class _Place(NamedTuple):
    """Where a policy plays."""

    observer: Observer
    rules: Rules
    has_own_game: bool
    wrapped: WrappedEnv | None = None
    normaliser: Any = None  # a model's own, which it applies as a part of itself


def is_function(player: Any) -> bool:
    return callable(player) and not (is_torch_module(player) or _is_model(player))


def _is_model(player: Any) -> bool:
    return hasattr(player, "predict")


def of_policy(player: Any, env: Any, rules: Rules | None, told: Told) -> ResolvedPlayer:
    """In the `env`, if one was given, and otherwise under these rules or its own."""
    if not (callable(player) or _is_model(player) or is_table(player)):
        raise AgentError(
            f"{quoted(player)} is not a player. Give an object with act(view), a function, a "
            "model, a table or a chart. For a name or a file, use bj_agents.load_agent."
        )
    if told.live_env is not None:
        env = told.live_env
        place = _Place(env._observer, rules or Rules(), False, None, models.normaliser_of(player))
    elif env is not None:
        place = _place_in(env, player)
    else:
        place = _place_without_env(player, rules, told)
    observer = place.observer
    is_untold = env is None and not told.settings
    if place.wrapped:
        interface = place.wrapped.interface
    else:
        interface = interface_of(observer, is_vector=is_vector(env))
    agent = PolicyAgent(
        _policy(player, place, interface, told, is_untold=is_untold),
        observer,
        probabilities=told.probabilities,
        wrapped=place.wrapped,
        originals=frozenset() if env is None or told.live_env else serial_numbers(env),
    )
    if observer.is_discrete and _is_model(player):
        agent.batch_size = 1  # SB3 widens each observation to a huge one-hot row
    resolved = dataclasses.replace(
        of_policy_agent(agent, place.rules),
        has_own_game=place.has_own_game,
        learnt_luck_free=made_with(player).get("reward") == "luck-free",
        illegal_refusal=_illegal_refusal(player, observer, told),
    )
    if getattr(player, "counts_cards", False):
        resolved = dataclasses.replace(resolved, counts_cards=True)
    if _is_model(player) and models.learnt_bankroll_without_chips(player, observer) and env is None:
        return dataclasses.replace(resolved, observer=None)  # so a run may play it
    if is_function(player):
        return _of_function(resolved, player, told, is_untold=is_untold)
    return _tabulated(resolved, agent, told) if told.live_env is None else resolved


def of_policy_agent(agent: PolicyAgent, rules: Rules) -> ResolvedPlayer:
    bets = agent.observer.bet_sizes
    return ResolvedPlayer(
        rules=rules,
        choose_move=agent.choose_move,
        choose_bet=agent.choose_bet if bets else None,
        policy=agent,
        observer=agent.observer,
        counts_cards=bool(bets),
        largest_bet=max(bets, default=0),
    )


def _place_in(env: Any, player: Any) -> _Place:
    observer = observer_of_env(env)
    layers = changing_layers(env)
    normaliser = models.normaliser_of(player)
    if not layers:
        return _Place(observer, game_of(observer), True)
    if layers == [normaliser]:
        return _Place(observer, game_of(observer), True, normaliser=normaliser)
    return _Place(observer, game_of(observer), True, WrappedEnv(env))


def _place_without_env(player: Any, rules: Rules | None, told: Told) -> _Place:
    settings = dict(told.settings)
    if is_table(player) and "env" not in settings:
        settings.setdefault("observation", observation_of(player))
    if settings.get("observation") == "classic":
        settings = {"env": "classic"}
    if _is_model(player):
        return _place_of_model(player, rules, settings, told.name)
    is_classic = settings.get("env") == "classic"
    game = rules or Rules.preset("sutton-barto" if is_classic else "six-deck")
    return _Place(observer_for(game, **settings), game, has_own_game=is_classic and rules is None)


def _place_of_model(model: Any, rules: Rules | None, settings: dict[str, Any], name: str) -> _Place:
    note = made_with(model)
    if note and settings.keys() <= {"env"} and settings.get("env", note["env"]) == note["env"]:
        settings = {}
    attached = getattr(model, "env", None)
    if is_env(attached) and innermost(attached):
        # A wrapper with actions of its own hides the env's note.
        asks_only_for_bets = not note and settings == {"env": "shoe"}
        if not settings or (asks_only_for_bets and observer_of_env(attached).bet_sizes):
            return _place_of_attached(model, attached, rules, name)
    if is_torch_module(model) and rules is None:
        raise InputError(
            "A model's policy alone does not know the wrappers that it learnt behind. Give the "
            "model itself, or also its env."
        )
    if models.normaliser_of(model) is None:
        models.refuse_without_its_wrappers(model)
    is_own_game = rules is None and (note or settings).get("env") in ("bankroll", "classic")
    if is_own_game:
        rules = Rules(**note["rules"]) if note else Rules.preset("sutton-barto")
    observer = models.observer_of(model, rules or Rules(), settings, name)
    is_told = note or not settings.keys().isdisjoint({"observation", "true_count"})
    if observer.bet_sizes and not is_told:
        raise InputError(
            "This model has no note of its env, and two observations have one shape. Give the env "
            'in place of the rules, or say which: observation="one-hot" or observation="cards".'
        )
    return _Place(observer, rules or Rules(), is_own_game, normaliser=models.normaliser_of(model))


def _place_of_attached(model: Any, env: Any, rules: Rules | None, name: str) -> _Place:
    """A model that holds its env plays behind that env's wrappers, and by default its rules."""
    place = _place_in(env, model)
    own = place.observer
    if rules is None and (place.wrapped or own.name != "round" or own.is_markov):
        return place
    if rules is None:  # with their cut card, so that other players can join it
        return place._replace(rules=own.rules)
    if not own.settings.observe_rules:
        models.warn_of_other_rules(name, own.rules, rules)
    if place.wrapped is None:
        observer = observer_with(rules, own.settings, own.shows_cards)
        return _Place(observer, rules, False, normaliser=place.normaliser)
    is_other = own.name != "classic" and rules != own.rules
    wrapped = WrappedEnv(env, rules) if is_other else place.wrapped
    return _Place(wrapped.observer, rules, False, wrapped)


def _policy(
    player: Any, place: _Place, interface: Interface, told: Told, *, is_untold: bool
) -> Policy:
    if place.observer.is_text and not (is_function(player) or place.wrapped):
        raise InputError("Only a function can play from text.")
    if _is_model(player):
        sees_no_chips = models.learnt_bankroll_without_chips(player, place.observer)
        if not sees_no_chips:
            models.check_spaces(player, interface, told.name)
        return models.Predictor(
            player,
            probabilities=told.probabilities,
            normaliser=place.normaliser,
            sees_no_chips=sees_no_chips,
        )
    if is_torch_module(player):
        return ModulePolicy(player, probabilities=told.probabilities, masked=bool(told.masked))
    if is_table(player):
        table = TablePolicy(player, place.observer, interface, told.probabilities)
        table.may_lack = told.fallback
        return table
    return FunctionPolicy(
        player, interface, probabilities=told.probabilities, batch=told.batch, is_untold=is_untold
    )


def _illegal_refusal(player: Any, observer: Observer, told: Told) -> str:
    is_a_network = is_torch_module(player) and not _is_model(player)
    if is_a_network and told.masked is None and not told.probabilities:
        return SAY_IF_MASKED
    return _IS_STRICT if observer.settings.strict and told.live_env is None else ""


def _of_function(
    player: ResolvedPlayer, function: Any, told: Told, *, is_untold: bool
) -> ResolvedPlayer:
    agent = player.policy
    assert agent is not None
    if agent.observer.is_text and agent.observer.name == "round" and not agent.wrapped:
        return dataclasses.replace(player, choose_move=partial(choose_by_text, function))
    if not is_untold or told.probabilities or told.batch is not None or takes_mask(function):
        return player
    agent.may_take_view = True
    by_view = of_agent(ViewFunction(function), player.rules, fallback=told.fallback)
    either = ObservationOrView(player.choose_move, by_view.choose_move)
    return dataclasses.replace(player, choose_move=either)


def _tabulated(player: ResolvedPlayer, agent: PolicyAgent, told: Told) -> ResolvedPlayer:
    """One that always gives the same answer to a hand becomes a table, which the kernel plays."""
    observer = agent.observer
    table = agent.policy if isinstance(agent.policy, TablePolicy) else None
    if player.counts_cards or agent.wrapped:
        return player
    if observer.is_markov:
        if table:
            tabulating.check_markov_table(agent, table, fallback=told.fallback)
        return player
    lacking = np.zeros(0, np.int64)
    if table:
        lacking = tabulating.entries_lacking(agent, table, fallback=told.fallback)
    if told.probabilities:
        return player
    decisions = with_short_stacks(solve(observer.rules).every_decision)
    try:
        moves = tabulating.table_of_moves(agent, decisions)
    except OnlySampled:
        agent.needs_its_env = True
        return dataclasses.replace(player, rules=dealt_afresh(player.rules), has_own_game=True)
    if player.illegal_refusal:
        reached = tabulating.entries_reached(observer.rules, made_legal(moves))
        player.check_illegal(np.count_nonzero(moves[reached] == FALL_BACK))
    moves[lacking] = FALL_BACK
    return dataclasses.replace(
        of_strategy(Strategy(moves), player.rules),
        observer=observer,
        has_own_game=player.has_own_game,
        learnt_luck_free=player.learnt_luck_free,
    )
