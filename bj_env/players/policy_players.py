"""The door for policies. Only here are a function, a table, a module and a model told apart."""

import dataclasses
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import Any

import numpy as np

from bj_env.errors import InputError
from bj_env.observations.choosing import observer_with
from bj_env.observations.notes import made_with
from bj_env.observations.observers import Observer
from bj_env.players import models, remedies, tabulating
from bj_env.players.adapters import FunctionAdapter, ModelAdapter, ModuleAdapter, is_torch_module
from bj_env.players.by_state import OnlySampled
from bj_env.players.placing import Place, place_by_settings, place_in, place_of_model
from bj_env.players.player import ForAnyGame, ResolvedPlayer, of_strategy
from bj_env.players.policy import Adapter, Interface, Policy, Told
from bj_env.players.policy_agent import PolicyAgent, interface_of
from bj_env.players.q_tables import TableAdapter, is_table, observation_of
from bj_env.players.wrappers import serial_numbers
from bj_env.rules import Rules
from bj_env.rules.decisions import made_legal, with_short_stacks
from bj_env.solver.solution import solve
from bj_env.strategy.arrays import FALL_BACK, Strategy

_IS_STRICT = (
    "This env is strict, and the policy chooses an illegal action, so a loop over it would raise. "
    "Mask the policy, or make the env with strict=False."
)
_NEEDS_ITS_ENV = (
    'A function of observations needs its env, such as gym.make("Blackjack-v1"), in place of the '
    'rules. Or say what it takes: observation="classic" for the tuples of that env, or for Round, '
    'observation="one-hot" or observation="discrete". A command takes as_agent(function, env). If '
    "it is a function of the table's view, name its argument `view`."
)


class Kind(Enum):
    FUNCTION = auto()
    TABLE = auto()
    MODULE = auto()
    MODEL = auto()


def kind_of(player: Any) -> Kind | None:
    if hasattr(player, "predict"):
        return Kind.MODEL
    if is_torch_module(player):
        has_forward = getattr(player.forward, "__name__", "") != "_forward_unimplemented"
        return Kind.MODULE if has_forward else None
    if callable(player):
        return Kind.FUNCTION
    return Kind.TABLE if is_table(player) else None


def of_policy(player: Any, env: Any, rules: Rules | None, told: Told) -> ResolvedPlayer:
    """In the `env`, if one was given, and otherwise under these rules or its own."""
    kind = kind_of(player)
    if kind is None:
        raise remedies.no_player(player)
    is_live = told.live_env is not None
    env = told.live_env if is_live else env
    place = _place_of(player, kind, env, rules, told)
    observer = place.observer
    interface = place.wrapped.interface if place.wrapped else interface_of(observer, env)
    adapter = _adapter_for(player, kind, place, interface, told)
    policy = Policy(adapter, interface, told, reads_actions=not observer.is_text)
    originals = frozenset() if env is None or is_live else serial_numbers(env)
    agent = PolicyAgent(policy, observer, wrapped=place.wrapped, originals=originals)
    resolved = dataclasses.replace(
        of_policy_agent(agent, place.rules),
        has_own_game=place.has_own_game,
        counts_cards=bool(observer.bet_sizes or getattr(player, "counts_cards", False)),
        learnt_luck_free=made_with(player).get("reward") == "luck-free",
        illegal_refusal=_IS_STRICT if observer.settings.strict and not is_live else "",
    )
    if env is None and models.learnt_bankroll_without_chips(player, observer):
        return dataclasses.replace(resolved, observer=None)  # so a run may play it
    return resolved if is_live else _in_the_kernel_if_it_can(resolved, agent)


def agent_of(function: Callable[..., Any], observer: Observer) -> PolicyAgent:
    """For one of our own functions of a batch and its masks."""
    adapter = FunctionAdapter(function, takes_batches=True)
    return PolicyAgent(Policy(adapter, interface_of(observer), Told()), observer)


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


def _place_of(player: Any, kind: Kind, env: Any, rules: Rules | None, told: Told) -> Place:
    if told.live_env is not None:
        return Place(env._observer, rules or Rules(), False, None, models.normaliser_of(player))
    if env is not None:
        return place_in(env, player)
    settings = dict(told.settings)
    if kind == Kind.MODEL:
        return place_of_model(player, rules, settings, told.name)
    if kind == Kind.TABLE and "env" not in settings:
        settings.setdefault("observation", observation_of(player))
    if kind == Kind.FUNCTION and "observation" not in settings and settings.get("env") != "classic":
        raise InputError(_NEEDS_ITS_ENV)
    return place_by_settings(rules, settings)


def _adapter_for(
    player: Any, kind: Kind, place: Place, interface: Interface, told: Told
) -> Adapter:
    if kind == Kind.FUNCTION:
        takes_batches = interface.is_vector if told.batch is None else told.batch
        return FunctionAdapter(player, takes_batches=takes_batches)
    if place.observer.is_text and not place.wrapped:
        raise InputError("Only a function can play from text.")
    if kind == Kind.MODULE:
        return ModuleAdapter(player)
    if kind == Kind.TABLE:
        return TableAdapter(player, place.observer, interface, bool(told.probabilities))
    sees_no_chips = models.learnt_bankroll_without_chips(player, place.observer)
    if not sees_no_chips:
        models.check_spaces(player, interface, told.name)
    return ModelAdapter(
        player,
        interface,
        probabilities=bool(told.probabilities),
        normaliser=place.normaliser,
        sees_no_chips=sees_no_chips,
    )


def _in_the_kernel_if_it_can(player: ResolvedPlayer, agent: PolicyAgent) -> ResolvedPlayer:
    """One that always gives the same move for a hand becomes a table. Any other stays as it is."""
    observer = agent.observer
    goes_by_the_hand = not (player.counts_cards or agent.wrapped or observer.is_markov)
    if not (goes_by_the_hand and agent.policy.may_be_frozen) or agent.policy.gives_chances:
        return player
    decisions = with_short_stacks(solve(observer.rules).every_decision)
    try:
        moves = tabulating.table_of_moves(agent, decisions)
    except OnlySampled:
        agent.policy.reset()
        return player
    if player.illegal_refusal:
        reached = tabulating.entries_reached(observer.rules, made_legal(moves))
        player.check_illegal(np.count_nonzero(moves[reached] == FALL_BACK))
    return dataclasses.replace(
        of_strategy(Strategy(moves), player.rules),
        observer=observer,
        has_own_game=player.has_own_game,
        learnt_luck_free=player.learnt_luck_free,
        remake=ForAnyGame(partial(_frozen_for, player, agent)),
    )


def _frozen_for(player: ResolvedPlayer, agent: PolicyAgent, rules: Rules) -> ResolvedPlayer:
    """Another game has decisions that the first table was never asked about."""
    observer = observer_with(rules, agent.observer.settings, agent.observer.shows_cards)
    moved = PolicyAgent(agent.policy, observer)
    seated = dataclasses.replace(
        of_policy_agent(moved, rules), learnt_luck_free=player.learnt_luck_free
    )
    return _in_the_kernel_if_it_can(seated, moved)
