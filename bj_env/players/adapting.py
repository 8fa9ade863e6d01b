"""What counts as a player. Everything that takes one asks `as_agent`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, cast

import numpy as np

from bj_env.counting import CountingSystem
from bj_env.errors import AgentError, InputError
from bj_env.observations.observers import Observer, observer_for
from bj_env.players.functions import FunctionPolicy, parameters, required
from bj_env.players.lookups import ArrayPolicy, DictPolicy, observation_of
from bj_env.players.models import (
    as_table,
    is_torch_module,
    model_agent,
    module_outputs,
    observer_of,
)
from bj_env.players.policies import Policy, PolicyAgent, policy_agent
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.rules.actions import Action
from bj_env.solver.indices import suited
from bj_env.solver.solution import basic_moves, solve
from bj_env.strategy.chart import Chart
from bj_env.strategy.tables import Strategy
from bj_env.table.agent import Agent, ask_action, counts_cards, move_or_fallback
from bj_env.table.strategy_agent import StrategyAgent, strategy_of
from bj_env.table.views import View
from bj_env.table.words import TextAgent
from bj_env.text.safe import quoted

Player = Any  # whatever `as_agent` takes


def as_agent(
    player: Player,
    rules: RulesLike = "six-deck",
    *,
    observation: str | None = None,
    probabilities: bool = False,
    fallback: bool = False,
    name: str = "This model",
    env: str = "round",
    **env_settings: Any,
) -> Agent:
    """An agent that plays as `player` does, which may be:

    - an agent, or its class, which is made with no argument or with the rules;
    - a function of the view;
    - a `Chart`, a `CountingSystem` or a `Strategy`;
    - a policy over observations: a function of one or of a batch, with or without the mask; a table
      of actions or action values, as a dict or an array; a torch module; or anything with
      Stable-Baselines3's `predict`, which warnings call `name`.

    `observation` says which kind a policy takes, where that cannot be seen: "one-hot" (the
    default), "discrete", "classic" or "text".
    With `probabilities`, it gives a chance for each action.
    For a policy over batches of the "shoe" or "bankroll" `env`, give that env's settings too.

    A policy gets the env's fallback for an illegal answer. An agent or a function of the view gets
    it only with `fallback`. Either counts them in `illegal_choices`.
    """
    rules = load_rules(rules)
    if isinstance(player, type):
        player = player(rules) if required(player) else player()
    agent = _ready_made(player, rules)
    if agent is None and (env != "round" or env_settings):
        observer = observer_for(rules, env, observation=observation or "one-hot", **env_settings)
        agent = agent_observing(player, observer, probabilities, name)
    if agent is None:
        is_plain = observation is None and not probabilities and not hasattr(player, "predict")
        observer = _observer_for(player, rules, observation, name)
        if is_plain and is_function(player) and _takes_view(player, observer):
            agent = _ViewFunction(player)
        else:
            agent = agent_observing(player, observer, probabilities, name)
    is_always_legal = (
        isinstance(agent, PolicyAgent | TextAgent | _Forgiven) or strategy_of(agent) is not None
    )
    return _Forgiven(agent) if fallback and not is_always_legal else agent


def agent_observing(
    player: Player, observer: Observer, probabilities: bool, name: str = "This model"
) -> Agent:
    """As `as_agent`, where the observations are known."""
    if observer.is_text and is_function(player):
        if observer.name != "round":
            raise InputError("A function of text can be graded on its moves alone, in Round.")
        return TextAgent(player)
    if isinstance(player, type) or _ready_made(player, observer.rules) is not None:
        return as_agent(player, observer.rules)
    if hasattr(player, "predict"):
        return model_agent(player, observer, probabilities, name)
    policy: Policy
    if is_function(player):
        policy = FunctionPolicy(player, observer, probabilities)
    elif is_torch_module(player):
        policy = partial(module_outputs, player, probabilities)
    elif isinstance(player, np.ndarray):
        policy = ArrayPolicy(player, observer, probabilities)
    elif isinstance(player, Mapping):
        policy = DictPolicy(player, observer, probabilities)
    else:
        raise AgentError(
            f"{quoted(player)} is not a player. Give an object with act(view), a function, a "
            "model, a table or a chart. For a name or a file, use bj_agents.load_agent."
        )
    agent = policy_agent(policy, observer, probabilities)
    agent.counts_cards |= counts_cards(player)
    is_fixed = not (is_function(player) or probabilities or agent.counts_cards)
    return as_table(agent) if is_fixed else agent


def _ready_made(player: Player, rules: Rules) -> Agent | None:
    if hasattr(player, "act"):
        return cast(Agent, player)
    if isinstance(player, Strategy):
        return StrategyAgent(player)
    if isinstance(player, Chart):
        return StrategyAgent(Strategy(player.moves(rules)))
    if isinstance(player, CountingSystem):
        return StrategyAgent(suited(player, rules).strategy(rules, basic_moves(rules)))
    return None


def _observer_for(player: Player, rules: Rules, observation: str | None, name: str) -> Observer:
    if hasattr(player, "predict"):
        return observer_of(player, rules, observation, name)
    if observation is None and isinstance(player, Mapping | np.ndarray):
        observation = observation_of(player)
    if observation == "classic":
        return observer_for(rules, "classic")
    return observer_for(rules, observation=observation or "one-hot")


def is_function(player: Player) -> bool:
    return callable(player) and not (isinstance(player, type) or is_torch_module(player))


class _ViewFunction:
    def __init__(self, function: Callable[[View], Action]) -> None:
        self._function, self.counts_cards = function, getattr(function, "counts_cards", False)

    def act(self, view: View) -> Action:
        return self._function(view)


class _Forgiven:
    """An agent whose illegal moves get the env's fallback."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self.counts_cards, self.illegal_choices = agent, counts_cards(agent), 0
        if hasattr(agent, "bet"):
            self.bet = agent.bet

    def act(self, view: View) -> Action:
        return move_or_fallback(self, ask_action(self._agent, view), view)


def _takes_view(function: Callable[..., Any], observer: Observer) -> bool:
    """By its arguments, or where their names leave a doubt, by whether an observation suits it."""
    first = next((each.name for each in parameters(function)), "")
    if len(required(function)) >= 2 or first.startswith("obs"):
        return False
    if "view" in first:
        return True
    visible = observer.at_the_start(solve(observer.rules).decisions[:1])
    try:
        FunctionPolicy(function, observer, False)(
            observer.observe(visible), observer.masks(visible)
        )
    except Exception:  # it is the user's code that runs here
        return True
    return False
