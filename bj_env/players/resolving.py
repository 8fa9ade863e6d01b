"""What counts as a player, and in which game. Everything that takes one asks `resolve_player`."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any

import gymnasium as gym

from bj_env.counting import CountingSystem
from bj_env.errors import AgentError, InputError
from bj_env.game.views import View
from bj_env.players.player import ResolvedPlayer, of_agent, of_strategy
from bj_env.players.policy import Told
from bj_env.players.policy_players import Kind, kind_of, of_policy
from bj_env.players.seating import seated
from bj_env.players.signatures import OBSERVATION_NAMES, parameters, required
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
    probabilities: bool | None = None,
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
        observation: Without an env, the kind that a policy takes: "one-hot", "discrete", "classic"
            or "text". A function must be given one or the other. A table shows its kind by its
            keys, and a module's default is "one-hot".
        probabilities: A policy's number for each action is its chance, or with False, its value.
            It is needed only where the numbers add up to 1.
        fallback: Stand or decline where an agent's move is illegal, or a table has no entry. A
            policy's illegal action always gets that.
        masked: Of a number for each action, play the best legal one, or with False, the plain
            argmax. It is needed only where the two differ.
        batch: A function takes a batch, or with False, one observation. By default it is called
            as its env would call it.
        name: What warnings call a model.
        env: For a policy of the "shoe" or "bankroll" env, that name.
        **env_settings: And then that env's settings.

    Returns:
        An agent that plays as `player` does, and keeps its game and its env.

    Raises:
        AgentError: It is no player.
        InputError: It does not fit these observations, or the env cannot be copied.

    Examples:
        >>> import gymnasium as gym
        >>> from bj_env import evaluate
        >>> agent = as_agent(lambda obs: obs[0] < 17, gym.make("Blackjack-v1"))
        >>> print(f"{evaluate(agent).ev:.1%}")
        -7.6%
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
        player = player(rules or Rules()) if required(player) else player()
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
    if _is_an_agent(player):
        return of_agent(player, rules, fallback=told.fallback)
    if kind_of(player) == Kind.FUNCTION and _first_argument(player) == "view":
        return of_agent(_ViewFunction(player), rules, fallback=told.fallback)
    return None


def _is_an_agent(player: Player) -> bool:
    act = getattr(player, "act", None)
    if not callable(act):
        return False
    if kind_of(player) == Kind.MODULE:  # its `act` is most often its activation
        return _first_argument(act) == "view"
    return _first_argument(act) not in OBSERVATION_NAMES


def _first_argument(function: Callable[..., Any]) -> str | None:
    return next((each.name for each in parameters(function)), None)


class _ViewFunction:
    """A function of the view, as an agent."""

    def __init__(self, function: Callable[[View], int]) -> None:
        self.act = function
        self.counts_cards = getattr(function, "counts_cards", False)


def _moved(player: ResolvedPlayer, rules: Rules | None) -> ResolvedPlayer:
    if rules is None or rules == player.rules:
        return player
    if player.remake is not None:
        return player.remake(rules)
    own = player.observer if player.policy is not None else None
    return dataclasses.replace(player, rules=rules, observer=own, has_own_game=False)
