"""What counts as a player. Everything that takes one asks `as_agent`."""

import inspect
from collections.abc import Callable
from typing import Any, cast

from numpy.typing import NDArray

from bj_env.actions import Action
from bj_env.charts import Chart
from bj_env.counting import CountingSystem
from bj_env.errors import AgentError
from bj_env.observations.observers import Masks, Observer
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.situations import FALLBACK
from bj_env.solver.solution import basic_moves, solve
from bj_env.strategy import Strategy
from bj_env.table.agent import Agent, ask_action, counts_cards
from bj_env.table.models import model_agent
from bj_env.table.policies import PolicyAgent
from bj_env.table.strategy_agent import StrategyAgent, strategy_of
from bj_env.table.views import View
from bj_env.text.safe import quoted

Player = Any  # whatever `as_agent` takes


def as_agent(
    player: Player,
    rules: RulesLike = "six-deck",
    *,
    observation: str | None = None,
    fallback: bool = False,
    name: str = "This model",
) -> Agent:
    """An agent that plays as `player` does, which may be:

    - an agent, or its class, which is made with no argument or with the rules;
    - a function of the view;
    - a function of the Round env's observation, and perhaps of its mask. `observation` says which
      kind it takes: "one-hot" (the default) or "discrete";
    - anything with Stable-Baselines3's `predict`, which warnings call `name`;
    - a `Chart`, a `CountingSystem` or a `Strategy`.

    A policy over observations gets the env's fallback for an illegal answer. An agent or a function
    of the view gets it only with `fallback`. Either counts them in `illegal_choices`.
    """
    agent = _agent_for(player, load_rules(rules), observation, name)
    is_always_legal = isinstance(agent, PolicyAgent | _Forgiven) or strategy_of(agent) is not None
    return _Forgiven(agent) if fallback and not is_always_legal else agent


def _agent_for(player: Player, rules: Rules, observation: str | None, name: str) -> Agent:
    if isinstance(player, type):
        player = player(rules) if _required(player) else player()
    if hasattr(player, "act"):
        return cast(Agent, player)
    if isinstance(player, Strategy):
        return StrategyAgent(player)
    if isinstance(player, Chart):
        return StrategyAgent(Strategy(player.moves(rules)))
    if isinstance(player, CountingSystem):
        return StrategyAgent(player.strategy(rules, basic_moves(rules)))
    if hasattr(player, "predict"):
        return model_agent(player, rules, observation, name)
    if not callable(player):
        raise AgentError(
            f"{quoted(player)} is not a player. Give an object with act(view), a function, a "
            "model or a chart. For a name or a file, use agents.load_agent."
        )
    observer = Observer(rules, observation=observation or "one-hot")
    if observation is None and _takes_view(player, observer):
        return _ViewFunction(player)
    return PolicyAgent(_OneAtATime(player), observer, counts_cards=counts_cards(player))


class _ViewFunction:
    def __init__(self, function: Callable[[View], Action]) -> None:
        self._function, self.counts_cards = function, getattr(function, "counts_cards", False)

    def act(self, view: View) -> Action:
        return self._function(view)


class _OneAtATime:
    """A function of one observation, as a policy over batches."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        optional_mask = any("mask" in each.name for each in _parameters(function)[1:2])
        self._takes_mask = len(_required(function)) >= 2 or optional_mask or _takes_any(function)

    def __call__(self, observations: NDArray[Any], masks: Masks) -> list[Any]:
        if self._takes_mask:
            return list(map(self._function, observations, masks))
        return list(map(self._function, observations))


class _Forgiven:
    """An agent whose illegal moves get the env's fallback."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self.counts_cards, self.illegal_choices = agent, counts_cards(agent), 0
        if hasattr(agent, "bet"):
            self.bet = agent.bet

    def act(self, view: View) -> Action:
        move = ask_action(self._agent, view)
        if move in view.legal_actions:
            return move
        self.illegal_choices += 1
        return Action(FALLBACK[view.situation])


def _takes_view(function: Callable[..., Any], observer: Observer) -> bool:
    """By its arguments, or where their names leave a doubt, by whether an observation suits it."""
    required = _required(function)
    first = next((each.name for each in _parameters(function)), "")
    if len(required) >= 2 or first.startswith("obs"):
        return False
    if "view" in first:
        return True
    visible = observer.at_the_start(solve(observer.rules).decisions[:1])
    try:
        _OneAtATime(function)(observer.observe(visible), observer.masks(visible))
    except Exception:  # it is the user's code that runs here
        return True
    return False


def _all_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # some built-ins have no signature
        return []


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    listed = _all_parameters(function)
    return [each for each in listed if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def _required(function: Callable[..., Any]) -> list[str]:
    return [each.name for each in _parameters(function) if each.default is each.empty]


def _takes_any(function: Callable[..., Any]) -> bool:
    return any(each.kind is each.VAR_POSITIONAL for each in _all_parameters(function))
