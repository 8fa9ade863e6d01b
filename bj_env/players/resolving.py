"""What counts as a player, and in which game. Everything that takes one asks `resolve_player`."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from bj_env.counting import CountingSystem
from bj_env.errors import AgentError, InputError
from bj_env.game.agent import Agent, ask_action, counts_cards, move_or_fallback
from bj_env.game.strategy_agent import StrategyAgent, strategy_of
from bj_env.game.views import View
from bj_env.observations.choosing import observer_for
from bj_env.observations.notes import made_with
from bj_env.observations.observers import Observer
from bj_env.observations.settings import settings_of
from bj_env.players import functions, models
from bj_env.players.policies import BettingPolicyAgent, Policy, PolicyAgent, policy_agent
from bj_env.players.q_tables import TablePolicy, is_table, lack_of, observation_of
from bj_env.players.text import TextAgent
from bj_env.players.wrappers import is_env, observer_of_env
from bj_env.rules import Rules, load_rules
from bj_env.rules.decisions import (
    STATES,
    cards_in,
    entries_for,
    hand_state_at,
    made_legal,
    with_fallbacks,
    with_short_stacks,
)
from bj_env.solver.indices import suited
from bj_env.solver.solution import basic_moves, solve
from bj_env.strategy.arrays import FALL_BACK, Strategy
from bj_env.strategy.chart import Chart
from bj_env.text.output import quoted

Player = Any  # whatever `as_agent` takes
Game = Any  # rules, an env, or None for the player's own


class ResolvedPlayer(NamedTuple):
    agent: Agent
    rules: Rules
    observer: Observer | None  # of a policy, or of the env that was given


def as_agent(
    player: Player,
    rules: Game = None,
    *,
    observation: str | None = None,
    probabilities: bool = False,
    fallback: bool = False,
    name: str = "This model",
    env: str = "round",
    **env_settings: Any,
) -> Agent:
    """Turn anything that can play into an agent.

    Args:
        player: An agent or its class; a function of the view; a `Chart`, a `CountingSystem` or a
            `Strategy`; or a policy over observations: a function, a Q table, a torch module, or
            anything with SB3's `predict`.
        rules: Rules, or an env whose observations a policy then gets. By default they are
            `six-deck`, or the textbook's for a policy of Blackjack-v1's tuples.
        observation: Without an env, the kind that a policy takes: "one-hot", "discrete", "classic"
            or "text".
        probabilities: The policy gives a probability for each action.
        fallback: Stand or decline where an agent's move is illegal, or a table has no entry. A
            policy always gets that.
        name: What warnings call a model.
        env: For a policy of the "shoe" or "bankroll" env, that name.
        **env_settings: And then that env's settings.

    Returns:
        An agent that plays as `player` does.

    Raises:
        AgentError: It is no player.
        InputError: It does not fit these observations.
    """
    given = env_settings | ({"observation": observation} if observation else {})
    if env != "round":
        given |= {"env": env}
    return resolve_player(
        player, rules, given, probabilities=probabilities, fallback=fallback, name=name
    ).agent


def resolve_player(
    player: Player,
    game: Game,
    settings: dict[str, Any] | None = None,
    *,
    probabilities: bool = False,
    fallback: bool = False,
    name: str = "This model",
) -> ResolvedPlayer:
    """As `as_agent`. `settings` are an env's, with its name as `env`."""
    given = dict(settings or {})
    if is_table(player) and not is_env(game) and "env" not in given:
        given.setdefault("observation", observation_of(player))
    if given.get("observation") == "classic":
        given = {"env": "classic"}
    own_game = Rules.preset("sutton-barto") if given.get("env") == "classic" else None
    observer = observer_of_env(game) if is_env(game) else None
    rules = (
        game_of(observer)
        if observer
        else _named(game or own_game or own_game_of(player) or "six-deck")
    )

    player = player.for_game(rules) if hasattr(player, "for_game") else player
    if isinstance(player, type):
        player = player(rules) if functions.required(player) else player()
    if inspect.iscoroutinefunction(getattr(player, "act", player)) or inspect.iscoroutinefunction(
        type(player).__call__
    ):
        raise AgentError(
            "An async function cannot be a player. Call it from a plain one, with asyncio.run, or "
            "have it answer the questions of bj_env.language."
        )
    agent: Any = _ready_made(player, rules)
    if agent is None and _is_function(player) and not (given or observer):
        if not probabilities and functions.takes_view(player, rules):
            agent = _ViewFunction(player)
        else:
            functions.refuse_a_function_of_tuples(player, rules, probabilities)
    if agent is None:
        observer = observer or _observer_for(player, rules, given, probabilities, name)
        agent = _policy_agent(player, observer, probabilities, fallback, name)
        if game is None or is_env(game):
            agent.own_game = rules if own_game or is_env(game) else None
    elif given.keys() - {"env", "observation"}:
        raise InputError("This agent has its own observations and bets. Leave out the settings.")
    is_always_legal = (
        isinstance(agent, PolicyAgent | TextAgent | _Forgiven) or strategy_of(agent) is not None
    )
    return ResolvedPlayer(
        _Forgiven(agent) if fallback and not is_always_legal else agent, rules, observer
    )


def own_game_of(player: Player) -> Rules | None:
    """The game that an agent was made for without being told, which it then plays by default."""
    return getattr(player, "own_game", None)


def game_of(observer: Observer) -> Rules:
    """As its env deals it."""
    is_fresh = observer.name == "round"
    return observer.rules.replace(penetration=0, shuffle="random") if is_fresh else observer.rules


def _named(rules: Any) -> Rules:
    if isinstance(rules, str) and rules.startswith("Blackjack") and rules in gym.registry:
        raise InputError(f"{quoted(rules)} is an env's ID. Give the env itself, from gym.make.")
    return load_rules(rules)


def _is_function(player: Player) -> bool:
    return callable(player) and not (models.is_torch_module(player) or hasattr(player, "predict"))


def _ready_made(player: Player, rules: Rules) -> Agent | None:
    if isinstance(player, Strategy):
        return StrategyAgent(player)
    if isinstance(player, Chart):
        return StrategyAgent(Strategy(player.moves(rules)))
    if isinstance(player, CountingSystem):
        return StrategyAgent(suited(player, rules).strategy(rules, basic_moves(rules)))
    act = getattr(player, "act", None)
    if models.is_network(player):
        # A network's `act` is most often its activation, or takes observations.
        names = [each.name for each in functions.parameters(act)] if inspect.ismethod(act) else []
        act = act if "view" in "".join(names[:1]) else None
    return player if callable(act) else None


def _observer_for(
    player: Player, rules: Rules, given: dict[str, Any], probabilities: bool, name: str
) -> Observer:
    env = given.get("env", "round")
    if hasattr(player, "predict") and made_with(player):
        seen = {k: v for k, v in given.items() if k in settings_of(env, {}).seen}
        is_its_own = not seen and env in ("round", made_with(player)["env"])
        return models.observer_of(player, rules, {} if is_its_own else given, name)
    observer = (
        models.observer_of(player, rules, given, name)
        if hasattr(player, "predict")
        else observer_for(rules, **given)
    )
    if observer.bet_sizes and given.keys().isdisjoint({"observation", "true_count"}):
        _refuse_if_it_matters(
            player, observer, observer_for(rules, **given, observation="cards"), probabilities
        )
    return observer


def _refuse_if_it_matters(
    player: Player, one_hot: Observer, cards: Observer, probabilities: bool
) -> None:
    """Two observations of the betting envs have one shape, and no policy says which it reads."""
    rng = np.random.default_rng(0)
    answers = []
    raw_obs = np.concatenate([one_hot.at_the_start()] * 64)
    raw_obs["shown"] = rng.poisson(2, (64, 10))
    raw_obs["is_new_shoe"] = False
    raw_obs["unseen"] = rng.binomial(raw_obs["unseen"], 0.5)
    for observer in (one_hot, cards):
        policy = _policy(functions.copy_of(player), observer, probabilities, "This model")
        answers.append(
            [policy(observer.observe(raw_obs), observer.masks(raw_obs)) for _ in range(20)]
        )
    if not np.array_equal(answers[0], answers[1]):
        raise InputError(
            "This policy's answers depend on the kind of observation. Give its env in place of the "
            'rules, or say which: observation="cards" or observation="one-hot".'
        )


def _policy(player: Player, observer: Observer, probabilities: bool, name: str) -> Policy:
    if hasattr(player, "predict"):
        return models.model_policy(player, observer, probabilities, name)
    if models.is_torch_module(player):
        return partial(models.module_outputs, player, probabilities)
    if is_table(player):
        return TablePolicy(player, observer, probabilities)
    if callable(player):
        return functions.FunctionPolicy(player, observer, probabilities)
    raise AgentError(
        f"{quoted(player)} is not a player. Give an object with act(view), a function, a "
        "model, a table or a chart. For a name or a file, use bj_agents.load_agent."
    )


def _policy_agent(
    player: Player, observer: Observer, probabilities: bool, fallback: bool, name: str
) -> Agent:
    """One that always gives the same answer to a hand becomes a table, which the kernel plays."""
    if observer.is_text:
        if observer.name != "round" or observer.is_wrapped or not _is_function(player):
            raise InputError("Only a function can play from text, and only in a plain Round env.")
        return TextAgent(player)
    policy = _policy(player, observer, probabilities, name)
    agent: Any = policy_agent(policy, observer, probabilities)
    agent.counts_cards |= counts_cards(player)
    if isinstance(agent, BettingPolicyAgent):
        # One would mix up the shoes in its memory; SB3 widens the other to huge one-hot rows.
        if getattr(policy, "way", "") == "one by one" or (
            observer.is_discrete and hasattr(player, "predict")
        ):
            agent.batch_size = 1
        if isinstance(policy, TablePolicy):
            policy.may_lack = fallback
    elif observer.is_markov:  # it is no table of moves
        if isinstance(policy, TablePolicy):
            policy.may_lack = fallback
    elif isinstance(policy, TablePolicy):
        agent = _checked_table(agent, policy, fallback)
    elif not (_is_function(player) or probabilities or agent.counts_cards):
        agent = StrategyAgent(
            Strategy(agent.table_of_moves(with_short_stacks(solve(observer.rules).every_decision)))
        )
    agent.learnt_luck_free = made_with(player).get("reward") == "luck-free"
    made: Agent = agent
    return made


def _checked_table(agent: PolicyAgent, policy: TablePolicy, fallback: bool) -> Agent:
    """It needs an entry for each decision that its own play can come to."""
    observer = agent.observer
    solution = solve(agent.observer.rules)
    decisions = with_short_stacks(solution.every_decision)
    policy.may_lack = True
    moves = None if agent.probabilities else agent.table_of_moves(decisions)
    action_probabilities = (
        made_legal(moves)
        if moves is not None
        else with_fallbacks(agent.table_of_probabilities(decisions))[0]
    )
    entries = np.unique(entries_for(decisions, len(action_probabilities)))
    raw_obs = observer.at_the_start(entries)
    policy.check_keys(observations := observer.observe(raw_obs))
    lacking = entries[policy.lacks(observations, observer.masks(raw_obs))]
    if (
        not fallback
        and np.isin(lacking, entries_for(solution.every_decision, len(action_probabilities))).any()
    ):
        values = solution.values_of(action_probabilities)
        met = entries_for(values.entries[values.visits > 0], len(action_probabilities))
        if len(met := np.intersect1d(lacking, met)):
            cards = (
                cards_in(met).tolist() if len(action_probabilities) > STATES else [None] * len(met)
            )
            raise lack_of(
                list(
                    dict.fromkeys(
                        hand_state_at(n % STATES, c).cell
                        for n, c in zip(met.tolist(), cards, strict=True)
                    )
                )
            )
    if moves is None:
        return agent
    moves[lacking] = FALL_BACK
    return StrategyAgent(Strategy(moves))


class _ViewFunction:
    def __init__(self, function: Callable[[View], int]) -> None:
        self._function = function
        self.counts_cards = getattr(function, "counts_cards", False)

    def act(self, view: View) -> int:
        return self._function(view)


class _Forgiven:
    """An agent whose illegal moves get the env's fallback."""

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        self.counts_cards = counts_cards(agent)
        self.illegal_choices = 0
        if hasattr(agent, "bet"):
            self.bet = agent.bet

    def act(self, view: View) -> int:
        return move_or_fallback(self, ask_action(self._agent, view), view)
