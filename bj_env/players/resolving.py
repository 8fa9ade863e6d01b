"""What counts as a player, and in which game. Everything that takes one asks `resolve_player`."""

import dataclasses
import inspect
from typing import Any

import gymnasium as gym

from bj_env.counting import CountingSystem
from bj_env.errors import AgentError, InputError
from bj_env.players import functions
from bj_env.players.modules import is_torch_module
from bj_env.players.player import ResolvedPlayer, of_agent, of_strategy
from bj_env.players.policy_players import Told, is_function, of_policy
from bj_env.players.seating import seated
from bj_env.players.wrappers import game_of, is_env, observer_of_env
from bj_env.rules import Rules, load_rules
from bj_env.solver.indices import suited
from bj_env.solver.solution import basic_moves
from bj_env.strategy.arrays import Strategy
from bj_env.strategy.chart import Chart
from bj_env.text.output import quoted

Player = Any  # whatever `as_agent` takes
Game = Any  # rules, an env, or None for the player's own


def as_agent(
    player: Player,
    rules: Game = None,
    *,
    observation: str | None = None,
    probabilities: bool = False,
    fallback: bool = False,
    masked: bool | None = None,
    batch: bool | None = None,
    name: str = "This model",
    env: str = "round",
    **env_settings: Any,
) -> ResolvedPlayer:
    """Turn anything that can play into an agent.

    Args:
        player: An agent or its class; a function of the `view`; a `Chart`, a `CountingSystem` or a
            `Strategy`; or a policy over observations: a function, a Q table, a torch module, or
            anything with SB3's `predict`.
        rules: Rules, or an env, in which a policy then plays with all its wrappers. By default they
            are `six-deck`, or the textbook's for a policy of Blackjack-v1's tuples.
        observation: Without an env, the kind that a policy takes: "one-hot" (the default),
            "discrete", "classic" or "text".
        probabilities: The policy gives a probability for each action.
        fallback: Stand or decline where an agent's move is illegal, or a table has no entry. A
            policy's illegal action always gets that.
        masked: For a torch module: play its best legal action, or with False, its plain argmax.
            It is needed only where the two differ.
        batch: For a function: it takes a batch, or with False, one observation. By default it is
            called as its env would call it, and in the other form only if that first call fails.
        name: What warnings call a model.
        env: For a policy of the "shoe" or "bankroll" env, that name.
        **env_settings: And then that env's settings.

    Returns:
        An agent that plays as `player` does, and keeps its game and its env.

    Raises:
        AgentError: It is no player.
        InputError: It does not fit these observations, or the env cannot be copied.
    """
    settings = env_settings | ({"observation": observation} if observation else {})
    if env != "round":
        settings |= {"env": env}
    told = Told(settings, probabilities, fallback, masked, batch, name)
    return resolve_player(player, rules, told)


def resolve_player(player: Player, game: Game, told: Told) -> ResolvedPlayer:
    """As `as_agent`."""
    observer = observer_of_env(game) if is_env(game) else None
    rules = game_of(observer) if observer else _named(game)
    if isinstance(player, type):
        player = player(rules or Rules()) if functions.required(player) else player()
    _refuse_async(player)
    resolved = _with_its_own_eyes(player, rules, told)
    if resolved is None:
        return of_policy(player, game if observer else None, rules, told)
    if told.settings.keys() - {"env", "observation"}:
        raise InputError("This agent has its own observations and bets. Leave out the settings.")
    return seated(resolved, observer) if observer else resolved


def _named(rules: Any) -> Rules | None:
    if isinstance(rules, str) and rules.startswith("Blackjack") and rules in gym.registry:
        raise InputError(f"{quoted(rules)} is an env's ID. Give the env itself, from gym.make.")
    return None if rules is None else load_rules(rules)


def _refuse_async(player: Player) -> None:
    ways_in = getattr(player, "act", player), type(player).__call__
    if any(map(inspect.iscoroutinefunction, ways_in)):
        raise AgentError(
            "An async function cannot be a player. Call it from a plain one, with asyncio.run, or "
            "have it answer the questions of bj_env.language."
        )


def _with_its_own_eyes(player: Player, named: Rules | None, told: Told) -> ResolvedPlayer | None:
    """Any player but a policy that is still to be told what it observes."""
    if isinstance(player, ResolvedPlayer):
        return _moved(player, named)
    rules = named or Rules()
    if isinstance(player, Strategy):
        return of_strategy(player, rules)
    if isinstance(player, Chart):
        return of_strategy(Strategy(player.moves(rules)), rules)
    if isinstance(player, CountingSystem):
        return of_strategy(suited(player, rules).strategy(rules, basic_moves(rules)), rules)
    act = getattr(player, "act", None)
    # A network's `act` is most often its activation, or takes observations.
    if callable(act) and (not _is_network(player) or functions.takes_view(act)):
        return of_agent(player, rules, fallback=told.fallback)
    if is_function(player) and functions.takes_view(player):
        return of_agent(functions.ViewFunction(player), rules, fallback=told.fallback)
    return None


def _is_network(player: Player) -> bool:
    """A torch module whose class, or one above it short of torch's own, has a `forward`."""
    return is_torch_module(player) and player.forward.__name__ != "_forward_unimplemented"


def _moved(player: ResolvedPlayer, rules: Rules | None) -> ResolvedPlayer:
    if rules is None or rules == player.rules:
        return player
    if player.remake is not None:
        return player.remake(rules)
    own = player.observer if player.policy is not None else None
    return dataclasses.replace(player, rules=rules, observer=own, has_own_game=False)
