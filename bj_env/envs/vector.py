"""Many tables as a Gymnasium vector env, with one kernel call a step."""

import copy
import inspect
import uuid
from collections.abc import Sequence
from typing import Any, Self, cast

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from bj_env import limits
from bj_env.drivers import env_steps, episodes
from bj_env.drivers.env_steps import Flags
from bj_env.drivers.episodes import RAW_OBSERVATION
from bj_env.envs.action_values import regret_of
from bj_env.envs.base import METADATA, BaseEnv, checked_mode, frame
from bj_env.envs.key_rewards import Score, pay, reply_at
from bj_env.envs.plain_steps import step_plainly
from bj_env.envs.tasks import Games, Task
from bj_env.errors import InputError, InvalidActionError
from bj_env.game.determinising import determinise
from bj_env.game.views import View
from bj_env.kernel.state import Records, seed_tables
from bj_env.observations.observers import one_by_one
from bj_env.players.one_action import actions_of
from bj_env.players.resolving import Player
from bj_env.prompts.replies import UNUSABLE_PENALTY
from bj_env.rules import Rules
from bj_env.rules.actions import SPLIT
from bj_env.text.parsing import parse_choice, parse_seed, parse_switch, parse_whole

Array = NDArray[Any]
Info = dict[str, Any]

_AT_THE_END = np.array([-np.inf, 0])  # an action's value, by its place in the mask
_ACTION_TYPE = np.dtype(np.int64)
_AUTORESETS = {
    AutoresetMode.SAME_STEP: env_steps.RESET_AT_ONCE,
    AutoresetMode.NEXT_STEP: env_steps.RESET_NEXT_STEP,
    AutoresetMode.DISABLED: env_steps.STAY_OVER,
}


class _Step:
    """What the kernel fills in, by table."""

    __slots__ = ("cut_short", "ended", "illegal", "is_over", "nets", "rewards")

    def __init__(self, count: int) -> None:
        self.rewards = np.zeros(count)
        self.nets = np.zeros(count)
        self.ended = np.zeros(count, bool)
        self.cut_short = np.zeros(count, bool)
        self.is_over = np.zeros(count, bool)  # for either reason
        self.illegal = np.zeros(count, bool)


class TableVectorEnv(BaseEnv, VectorEnv[Array, Array, Array]):
    metadata = METADATA | {"autoreset_mode": AutoresetMode.SAME_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        rules: Games | None = None,
        *,
        autoreset_mode: AutoresetMode | str | None = None,
        independent_seeds: bool = True,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self._count = parse_whole(num_envs, "num_envs", 1, limits.ENVS)
        self._task = task = Task(self.name, rules, settings)
        self._observer = task.observer
        self.independent_seeds = parse_switch(independent_seeds, "independent_seeds")
        if max_episode_steps is not None:
            task.episode["step_limit"] = parse_whole(
                max_episode_steps, "max_episode_steps", 1, limits.ROUNDS
            )
        self.autoreset_mode = mode = _autoreset_mode(
            autoreset_mode or self.metadata["autoreset_mode"]
        )
        self._autoreset = _AUTORESETS[mode]
        self.metadata = METADATA | {"autoreset_mode": mode}
        self.render_mode = checked_mode(render_mode)
        self.single_observation_space = self._observer.observation_space()
        self.single_action_space = self._observer.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        self._envs = task.new_envs(self.num_envs)
        self._serial = uuid.uuid4().int
        self.raw_obs = np.zeros(self.num_envs, RAW_OBSERVATION)
        self._final_raw_obs = np.zeros(self.num_envs, RAW_OBSERVATION)
        self._values = np.zeros((self.num_envs, self._observer.action_count))
        self._scores: dict[int, Score] = {}  # by table; replaced whole, since copies share it
        self._everywhere = np.ones(self.num_envs, bool)
        self._is_seeded = False
        self._is_plain = (
            self.name == "round"
            and task.settings.observation == "one-hot"
            and not self._observer.shows_cards
            and not task.is_luck_free
            and mode == AutoresetMode.SAME_STEP
            and max_episode_steps is None
        )

    @property
    def num_envs(self) -> int:  # type: ignore[override]
        """It cannot be set, since the kernel trusts every array to be this long."""
        return self._count

    @property
    def rules(self) -> Rules:
        """The first table's. Each view has its own table's."""
        return self._task.rules_at(self._env(0))

    def view(self, index: int) -> View:
        """What a player at one table sees, for an agent to act on.

        Args:
            index: The table's.

        Returns:
            Its view.
        """
        self._check_not_left_behind()
        return self._task.view(self._env(range(self.num_envs)[index]))

    def action_of(self, agent: Player) -> NDArray[np.int64]:
        """What a player would do now, as for a single env.

        Args:
            agent: Anything that `as_agent` takes.

        Returns:
            Its action at each table.
        """
        if not self._is_seeded:
            raise ResetNeeded("Call reset() before action_of().")
        views = [self.view(index) for index in range(self.num_envs)]
        return np.array(actions_of(agent, self, views, self.raw_obs))

    def action_masks(self) -> Flags:
        """Whether each [table, action] is legal now."""
        if not self._is_seeded:
            raise ResetNeeded("Call reset() before action_masks().")
        self._check_not_left_behind()
        return self._observer.masks(self.raw_obs).view(bool)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Any, Info]:
        """Start an episode at every table.

        Args:
            seed: One for all the tables, or one for each.
            options: As for a single env, and `reset_mask`, which picks the tables. `state` may be
                one for each table.

        Returns:
            The observations and their info.

        Raises:
            InputError: This env does not take an option. Nothing changes.
        """
        options = self._own_options(options)
        chosen = np.asarray(options.pop("reset_mask", self._everywhere))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise InputError(f"reset_mask must hold {self.num_envs} booleans.")
        if not self._is_seeded and not chosen.all():
            raise ResetNeeded("Reset all the tables once before using reset_mask.")
        indices = np.flatnonzero(chosen).tolist()
        openings = self._task.checked_reset(options, self._envs, indices) if options else []
        self._seed_or_carry_on(self._seeds(seed), indices)
        commands = np.where(chosen, episodes.RESET, episodes.WAIT).astype(np.int64)
        for opening in openings:
            commands[opening.table] = self._task.prepare(opening, self._envs)
        done = self._run(commands)
        self._scores = {index: each for index, each in self._scores.items() if not chosen[index]}
        # Rows of `final_obs` that no episode has filled are states too.
        if self._observer.is_markov:
            self._final_raw_obs[chosen] = self.raw_obs[chosen]
        return self._observations(), self._info(done, np.zeros(self.num_envs))

    def step(self, actions: ArrayLike) -> tuple[Any, Array, Array, Array, Info]:
        """Make a move or a bet at every table.

        Args:
            actions: One for each.

        Returns:
            The observations, the rewards, `terminated`, `truncated` and the info.

        Raises:
            ResetNeeded: It has not been reset.
            InvalidActionError: One is not in the action space. None is played.
        """
        if not self._is_seeded:
            raise ResetNeeded("Call reset() before step().")
        if self._is_plain and not self._task.has_extras and not self.render_mode:
            numbers = self._checked(actions)
            return step_plainly(
                self._envs, self._task.potentials, self.raw_obs, self._final_raw_obs, numbers
            )
        unusable = None
        if self._observer.is_text and np.shape(np.array(actions, object)) == (self._count,):
            tables = map(self._env, range(self._count))
            masks = self._observer.masks(self.raw_obs)
            meant = map(self._task.action_meant, cast(Any, actions), tables, masks)
            actions, unusable = map(np.array, zip(*meant, strict=True))
        numbers = self._checked(actions)
        regret = regret_of(self._values, numbers) if self._task.settings.answer_key else None
        done, last = self._play_checked(numbers, unusable)
        info = self._info(done, regret)
        if last is not None:
            info["final_obs"] = last
            info["final_info"] = self._info(done, regret, is_final=True)
            info["_final_obs"] = info["_final_info"] = done.is_over
        return self._observations(), done.rewards, done.ended, done.cut_short, info

    def clone(self, seed: int | None = None) -> Self:
        """Tables to plan on.

        Args:
            seed: Fixes the new cards.

        Returns:
            Tables that look the same, with every hidden card dealt anew.
        """
        twin = copy.copy(self)
        twin.np_random = np.random.default_rng(parse_seed(seed))
        for index in range(self.num_envs):
            determinise(twin._env(index)["table"], twin.np_random)
        twin._has_new_generator = False
        return twin

    def render(self) -> tuple[Any, ...] | None:
        """Each table as text or as a picture, by `render_mode`."""
        frames = tuple(frame(self.view(i), self.render_mode) for i in range(self.num_envs))
        return None if self.render_mode in (None, "human") else frames

    def _own_options(self, given: Info | None) -> Info:
        """A copy, which the reset may change."""
        return dict(given or {})

    def _seed_or_carry_on(self, seeds: Sequence[int | None], indices: list[int]) -> None:
        if seeds:
            due = (i for i in indices if seeds[i] is not None or not self._is_seeded)
            seed_tables(self._envs["table"], {index: parse_seed(seeds[index]) for index in due})
        self._is_seeded = True

    def _play_checked(
        self, actions: NDArray[np.int64], unusable: Flags | None
    ) -> tuple[_Step, Array | None]:
        """Also gives the last observations, if finished tables are reset at once."""
        resets_now = self._autoreset == env_steps.RESET_AT_ONCE
        if unusable is None:
            return self._run_keeping_the_last(actions) if resets_now else (self._run(actions), None)
        if not resets_now:
            return self._run_replies(actions, unusable, self._autoreset), None
        # A prompt is made from the table itself, so the resets must wait.
        done = self._run_replies(actions, unusable, env_steps.STAY_OVER)
        last = np.array(self._observations(), object)
        self._final_raw_obs = self.raw_obs.copy()
        self._run(np.where(done.is_over, episodes.RESET, episodes.WAIT))
        return done, last

    def _run_replies(self, actions: NDArray[np.int64], unusable: Flags, autoreset: int) -> _Step:
        task = self._task
        if not task.pays_by_key:
            done = self._run(actions, autoreset)
            done.rewards[unusable] -= UNUSABLE_PENALTY
            done.illegal |= unusable
            return done
        regrets = regret_of(self._values, actions).tolist()
        playing = np.flatnonzero(~self._envs["episode"]["over"]).tolist()
        replies = {index: reply_at(task, self._env(index), regrets[index]) for index in playing}
        done = self._run(actions, autoreset)
        done.illegal |= unusable
        scores = {}
        for index, reply in replies.items():
            done.rewards[index], score = pay(
                task,
                self._env(index),
                self._scores.get(index, Score()),
                reply,
                is_unusable=done.illegal[index],
                ended=done.ended[index],
            )
            if not done.is_over[index]:
                scores[index] = score
        self._scores = scores
        return done

    def _env(self, index: int) -> Records:
        return self._envs[index : index + 1]

    def _run(self, actions: NDArray[np.int64], autoreset: int | None = None) -> _Step:
        task = self._task
        done = _Step(self._count)
        env_steps.step_many(task.takes_bets, task.is_luck_free)(
            self._envs,
            task.basic,
            task.baselines,
            task.potentials,
            actions,
            self._autoreset if autoreset is None else autoreset,
            done.rewards,
            done.nets,
            done.ended,
            done.cut_short,
            done.is_over,
            done.illegal,
            self.raw_obs,
            self._final_raw_obs,
        )
        if self.render_mode == "human":
            self.render()
        return done

    def _run_keeping_the_last(self, actions: NDArray[np.int64]) -> tuple[_Step, Array]:
        """And for each table whose episode has ended, its last observation."""
        done = self._run(actions)
        last = self._observer.observe(self._final_raw_obs)
        if isinstance(last, tuple):  # a batch of tuples is kept by part, and not by table
            last = np.fromiter(one_by_one(last), object, self._count)
        return done, last

    def _observations(self) -> Any:
        if self._observer.is_text:
            return tuple(self._task.prompt(self._env(index)) for index in range(self.num_envs))
        return self._observer.observe(self.raw_obs)

    def _info(self, done: _Step, regret: Array | None, *, is_final: bool = False) -> Info:
        """Of every table, or of the episodes that are over. Each `_key` says where `key` holds."""
        task = self._task
        raw_obs = self._final_raw_obs if is_final else self.raw_obs
        present = done.is_over if is_final else self._everywhere.copy()
        info: Info = {}
        if self.name != "classic":  # whose actions are always legal
            info["action_mask"] = self._observer.masks(raw_obs)
            info["illegal_action"] = done.illegal
            info["net"] = done.nets
            info["_action_mask"] = info["_illegal_action"] = info["_net"] = present
        if task.settings.reveal_unseen:
            info["unseen"] = raw_obs["unseen"].astype(np.int64)
            info["_unseen"] = present
        if not task.needs_key:
            return info
        masks = info["action_mask"] if "action_mask" in info else self._observer.masks(raw_obs)
        if not is_final:
            self._values = task.action_values(self._envs, masks)
        if task.settings.answer_key:
            info["action_values"] = _AT_THE_END.take(masks) if is_final else self._values.copy()
            info["regret"] = regret
            info["_regret"] = present
            info["_action_values"] = present
        return info

    def _seeds(self, seed: Any) -> Sequence[int | None]:
        """One for each table, or none where they all carry on."""
        if isinstance(seed, Sequence | np.ndarray) and not isinstance(seed, str):
            if len(seed) != self.num_envs:
                raise InputError(f"Give one seed, or one for each of the {self.num_envs} tables.")
            return [None if each is None else parse_seed(each) for each in seed]
        if seed is not None:
            first = parse_seed(seed)
            self._has_new_generator = False
            super().reset(seed=first)
        elif self._is_seeded and not self._has_new_generator:
            return []
        else:
            first = self._own_seed()
        if self.independent_seeds:
            words: list[int] = (
                np.random.SeedSequence(first).generate_state(self.num_envs, np.uint64).tolist()
            )
            return words
        return [(first + index) % (limits.SEED + 1) for index in range(self.num_envs)]

    def _checked(self, actions: ArrayLike) -> NDArray[np.int64]:
        """The actions, with the kernel ready for them. A refusal plays none."""
        given = np.asarray(actions)
        if given.shape != (self._count,) or given.dtype.kind not in "iub":
            raise self._invalid_actions(
                f"not an array of {given.dtype} with the shape {given.shape}"
            )
        numbers = given.astype(_ACTION_TYPE)
        found = env_steps.actions_among()(numbers)
        if found >> self._observer.action_count:
            raise self._invalid_actions(f"not from {given.min()} to {given.max()}")
        if self._autoreset == env_steps.STAY_OVER and self._envs["episode"]["over"].any():
            raise ResetNeeded(
                "An episode is over. Reset it: options={'reset_mask': terminated | truncated}."
            )
        if self._task.settings.strict:
            is_legal = self.action_masks()[np.arange(self.num_envs), numbers]
            for index in np.flatnonzero(~is_legal & ~self._envs["episode"]["over"]).tolist():
                try:
                    self._task.refuse(self._env(index), int(numbers[index]))
                except InputError as error:
                    raise type(error)(f"Table {index}: {error}") from None
        if self._task.unvalued and found >> SPLIT & 1:
            self._task.value_splits(self._envs["episode"]["game"][numbers == SPLIT].tolist())
        return numbers

    def _invalid_actions(self, fault: str) -> InvalidActionError:
        highest = self._observer.action_count - 1
        return InvalidActionError(
            f"Give {self.num_envs} actions, as integers from 0 to {highest}, and {fault}."
        )


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    if mode in list(AutoresetMode) or mode in [each.value for each in AutoresetMode]:
        return AutoresetMode(mode)
    names = [each.name.lower() for each in AutoresetMode]
    return AutoresetMode[parse_choice(mode, "autoreset_mode", names).upper()]


def manual_of(single: type) -> str:
    """The docstring of a vector env, from that of the single one."""
    return (
        f"Many tables at once, each of them a {single.__name__}.\n"
        "With `independent_seeds=False`, table i plays as one that is reset with the seed plus i."
        "\n`rules` may be a list, of which table i takes entry i, cyclically.\n\n"
        f"{inspect.getdoc(single)}"
    )
