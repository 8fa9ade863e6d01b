"""Plays a policy at many tables, and lays its episodes end to end."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env import limits
from bj_env.errors import InputError
from bj_env.observations.observers import Masks, Observer
from bj_env.observations.settings import fields_of
from bj_env.players.answers import Floats, fallback_in
from bj_env.players.player import ResolvedPlayer
from bj_env.players.policy import LOCKSTEP, told_of
from bj_env.players.resolving import Player, resolve_player
from bj_env.players.seeding import seeded_envs, seeded_globals
from bj_env.players.tabulating import CHECKED_STEPS
from bj_env.players.wrappers import changing_layers, env_id_of, is_env, observer_of_env
from bj_env.rules.decisions import Numbers
from bj_env.text.output import quoted
from bj_env.text.parsing import parse_seed, parse_whole

Array = NDArray[Any]

_CHECKED_TABLES = 256


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset:
    """Whole episodes, one after another. Each array has a row for each step.

    Attributes:
        obs: What the policy saw. Classic's tuple is a row of three numbers.
        action: What the env did: for an illegal choice, its fallback. In a text env, the reply.
        reward: What the step paid.
        next_obs: What the step led to, which at an ending is the episode's last observation.
        terminated: Whether it is an episode's last step.
        mask: [step, action]: whether each was legal.
        propensity: The chance that the policy had of that action.
        episode: Its number, from 0.
        step: Its place in the episode, from 0.
    """

    obs: Array
    action: Array
    reward: Floats
    next_obs: Array
    terminated: NDArray[np.bool_]
    mask: NDArray[np.bool_]
    propensity: Floats
    episode: Numbers
    step: Numbers


def collect(
    policy: Player,
    env: Any,
    *,
    episodes: int = 1000,
    seed: int | None = 0,
    probabilities: bool | None = None,
    fallback: bool = False,
    masked: bool | None = None,
    batch: bool | None = None,
) -> Dataset:
    """Log a policy's episodes, with the chance that it had of each action.

    Args:
        policy: Anything that `as_agent` takes. It must state its chances, or else not draw.
        env: One of our envs, single or vector, without wrappers. It is not stepped itself.
        episodes: How many to play.
        seed: Fixes the cards and the draws.
        probabilities: As for `as_agent`.
        fallback: As for `as_agent`.
        masked: As for `as_agent`.
        batch: As for `as_agent`.

    Returns:
        Those episodes, each of them whole.

    Raises:
        InputError: The policy draws its own actions, or the env has wrappers.
        AgentError: It is no player, or it failed.
    """
    episodes = parse_whole(episodes, "episodes", 1, limits.ROUNDS)
    seed = parse_seed(seed)
    observer = bare_observer(env)
    player = resolve_player(policy, env, told_of(None, probabilities, fallback, masked, batch))
    behaviour = _Behaviour(player, observer)
    with seeded_globals("collect"):
        _check_alike(behaviour.rehearsal(), behaviour.rehearsal())
        data = behaviour.play(episodes, seed)
        if not behaviour.draws_by_a_table:  # a rare draw may have passed the rehearsal
            again = behaviour.play(episodes, seed)
            _check_alike([data.action, data.propensity], [again.action, again.propensity])
    return data


def bare_observer(env: Any) -> Observer:
    """Refuses an env whose observations, rewards or endings may not be our own."""
    if not is_env(env):
        raise InputError(f"{quoted(env)} is no env. Give the env itself, from gym.make.")
    observer = observer_of_env(env)
    if changing_layers(env):
        raise InputError(
            "This env has a wrapper, a subclass or a step limit, which may change its episodes. "
            "Give it as gym.make returns it, and change the observations inside your policy."
        )
    return observer


def _check_alike(first: list[Array], again: list[Array]) -> None:
    if len(first) != len(again) or not all(map(np.array_equal, first, again)):
        raise InputError(
            "This policy played the same cards in two ways: it draws, or it remembers earlier "
            "episodes. So its propensities are not known. Have it return the chance of each "
            "action, with probabilities=True, and forget in a reset() method."
        )


class _Step(NamedTuple):
    """At every table."""

    obs: Array
    action: Array
    reward: Floats
    ended: NDArray[np.bool_]
    mask: Masks
    propensity: Floats
    last_obs: Array  # of the episodes that ended


class _Behaviour:
    """A player in its env, which draws for it."""

    def __init__(self, player: ResolvedPlayer, observer: Observer) -> None:
        self._player = player
        self._observer = observer
        agent = player.policy
        sees_this_env = (
            agent is not None
            and not agent.wrapped
            and (agent.observer.name, agent.observer.settings.seen, agent.observer.shows_cards)
            == (observer.name, observer.settings.seen, observer.shows_cards)
        )
        self._agent = agent if sees_this_env else None
        if agent is not None and agent.policy.gives_chances and not sees_this_env:
            raise InputError(
                "This policy gives its chances for the observations of another env. Collect in the "
                "env that it was made for."
            )
        self._table: _ChanceTable | None = None
        self._most_tables = 1  # a memory follows one episode at a time
        if player.strategy is not None:
            self._most_tables = LOCKSTEP
        elif self._agent is not None:
            self._forget()
            self._choose(*self._new_tables(1, 0), np.zeros(1))  # a model's state shows once asked
            policy = self._agent.policy
            if not policy.has_memory:
                self._most_tables = policy.largest_batch
                self._table = _ChanceTable.of(observer) if policy.may_be_frozen else None

    @property
    def draws_by_a_table(self) -> bool:
        """Of its stated chances, so that we know each one."""
        return bool(self._table and self._agent and self._agent.policy.gives_chances)

    def rehearsal(self) -> list[Array]:
        """Its actions in a fixed run, with no answer remembered."""
        count = min(self._most_tables, _CHECKED_TABLES)
        steps = self._steps(count, 0, None)
        return [next(steps).action for _ in range(CHECKED_STEPS // count)]

    def play(self, episodes: int, seed: int) -> Dataset:
        """Each table owes a fixed number, since the first episodes to end are the short ones."""
        count = min(self._most_tables, episodes)
        owed = (episodes + np.arange(count)) // count
        steps = self._steps(count, seed, self._table)
        kept = []
        are_wanted = []
        while (is_owing := owed > 0).any():
            step = next(steps)
            kept.append(step)
            are_wanted.append(is_owing)
            owed -= step.ended
        return _in_order_of_episodes(kept, np.array(are_wanted))

    def _steps(self, count: int, seed: int, table: "_ChanceTable | None") -> Iterator[_Step]:
        envs, obs, mask = self._new_tables(count, seed)
        generator = np.random.default_rng([seed, 1])  # apart from the seeds of the cards
        self._forget()
        while True:
            draws = generator.random(count)
            if table is None:
                action, propensity = self._choose(envs, obs, mask, draws)
            else:
                action, propensity = table.draw(obs, mask, draws, self._chances)
            next_obs, reward, ended, last_obs = self._stepped(envs, action)
            yield _Step(_as_rows(obs), action, reward, ended, mask, propensity, last_obs)
            obs = next_obs
            mask = self._observer.masks(envs.raw_obs)
            if count == 1 and ended[0]:
                self._forget()

    def _stepped(self, envs: Any, action: Array) -> tuple[Any, Floats, NDArray[np.bool_], Array]:
        """As `step`, with the last observations of the episodes that ended in place of its info."""
        if self._observer.is_text:  # only `step` reads replies
            obs, reward, ended, _, info = envs.step(action)
            return obs, reward, ended, info["final_obs"][ended]
        done = envs._run(envs._checked(action))  # the info would cost as much as the step
        last_obs = _as_rows(self._observer.observe(envs._final_raw_obs)).compress(done.ended, 0)
        return self._observer.observe(envs.raw_obs), done.rewards, done.ended, last_obs

    def _new_tables(self, count: int, seed: int) -> tuple[Any, Any, Masks]:
        observer = self._observer
        settings = {name: getattr(observer.settings, name) for name in fields_of(observer.name)}
        settings["answer_key"] = False
        if observer.name != "classic":
            settings["rules"] = observer.rules
        envs = seeded_envs(env_id_of(observer), count, seed, autoreset_mode="same_step", **settings)
        return envs, envs._observations(), observer.masks(envs.raw_obs)

    def _forget(self) -> None:
        if self._player.policy is not None:
            self._player.policy.policy.reset()

    def _choose(self, envs: Any, obs: Any, mask: Masks, draws: Floats) -> tuple[Array, Floats]:
        """Each table's action, and its propensity."""
        if self._agent is None:
            return envs.action_of(self._player), np.ones(len(mask))
        if self._observer.is_text:
            return self._agent.guarded(self._agent.policy.act, obs, mask), np.ones(len(mask))
        chances = self._chances(obs, mask)
        action = _drawn(_thresholds(chances), draws)
        return action, chances[np.arange(len(action)), action]

    def _chances(self, obs: Any, mask: Masks) -> Floats:
        """[table, action], with those of illegal actions on the fallback."""
        assert self._agent is not None
        policy = self._agent.policy
        choices = self._agent.guarded(policy.choices, obs, mask)
        policy.refuse_doubts(choices.doubts, lambda row: quoted(_as_rows(obs)[row].tolist()))
        wanted = choices.chances if policy.gives_chances else choices.by_action(mask.shape[1])
        chances: Floats = wanted * mask
        if (illegal := wanted - chances).any():
            self._player.check_illegal(illegal[mask.sum(axis=1) > 1].any())
            chances[np.arange(len(mask)), fallback_in(mask)] += illegal.sum(axis=1)
        return chances


class _ChanceTable:
    """A policy's chances by numbered observation. Each is asked for when it is first met."""

    def __init__(self, sizes: tuple[int, ...], action_count: int) -> None:
        self._sizes = sizes
        self._is_known = np.zeros(math.prod(sizes), bool)
        self._chances = np.zeros((len(self._is_known), action_count))
        self._thresholds = np.zeros((action_count, len(self._is_known)))

    @classmethod
    def of(cls, observer: Observer) -> "_ChanceTable | None":
        """None unless the observations are numbered, and each has one mask."""
        space: Any = observer.observation_space()
        parts = space if isinstance(space, spaces.Tuple) else [space]
        hides_the_mask = observer.name == "bankroll" and observer.is_discrete
        if hides_the_mask or not isinstance(parts[0], spaces.Discrete):
            return None
        sizes = tuple(int(part.n) for part in parts)
        return cls(sizes, observer.action_count) if sizes[0] <= limits.BANKROLL_STATES else None

    def draw(
        self, obs: Any, mask: Masks, draws: Floats, ask: Callable[[Any, Masks], Floats]
    ) -> tuple[Numbers, Floats]:
        """Each table's action, and its propensity."""
        is_tuple = isinstance(obs, tuple)
        keys = np.ravel_multi_index(obs, self._sizes) if is_tuple else obs
        if len(new := np.flatnonzero(~self._is_known.take(keys))):
            new = new[np.unique(keys[new], return_index=True)[1]]
            chances = ask(tuple(part[new] for part in obs) if is_tuple else obs[new], mask[new])
            self._chances[keys[new]] = chances
            self._thresholds[:, keys[new]] = _thresholds(chances)
            self._is_known[keys[new]] = True
        action = _drawn(self._thresholds.take(keys, axis=1), draws)
        return action, self._chances.take(keys * mask.shape[1] + action)


def _thresholds(chances: Floats) -> Floats:
    """[action, row]. They end at exactly 1, so rounding never draws an action with no chance."""
    sums = chances.T.cumsum(axis=0)
    return np.asarray(sums / sums[-1])


def _drawn(thresholds: Floats, draws: Floats) -> Numbers:
    return np.asarray((thresholds <= draws).sum(axis=0, dtype=np.int8), np.int64)


def _as_rows(obs: Any) -> Array:
    """A vector env gives prompts as a tuple, and Classic's observations part by part."""
    if not isinstance(obs, tuple):
        return np.asarray(obs)
    return np.array(obs, object) if isinstance(obs[0], str) else np.array(obs).T


def _in_order_of_episodes(steps: list[_Step], is_wanted: NDArray[np.bool_]) -> Dataset:
    """Table by table. `is_wanted` is by [step, table], and holds for a table's first steps."""
    counts = is_wanted.sum(axis=0)
    tables = np.arange(len(counts))
    firsts = counts.cumsum() - counts
    places = np.arange(counts.sum()) * len(tables) + (tables - firsts * len(tables)).repeat(counts)
    *columns, endings = zip(*steps, strict=True)
    obs, action, reward, ended, mask, propensity = map(np.concatenate, columns)
    terminated = ended.take(places)
    ends = np.flatnonzero(terminated)
    lengths = np.diff(ends, prepend=-1)

    obs = obs.take(places, axis=0)
    last_obs = np.concatenate(endings)
    last_obs = last_obs.take(ended.cumsum().take(places.take(ends)) - 1, axis=0)
    next_obs = np.roll(obs, -1, axis=0)
    next_obs[ends] = last_obs
    return Dataset(
        obs=obs,
        action=action.take(places),
        reward=reward.take(places),
        next_obs=next_obs,
        terminated=terminated,
        mask=mask.take(places, axis=0).view(bool),
        propensity=propensity.take(places),
        episode=np.arange(len(ends)).repeat(lengths),
        step=np.arange(len(places)) - (ends + 1 - lengths).repeat(lengths),
    )
