"""One table as a Gymnasium env."""

import copy
import uuid
from typing import Any, Self

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from bj_env.drivers.env_steps import SingleStep
from bj_env.drivers.episodes import RESET
from bj_env.envs.action_values import regret_of
from bj_env.envs.base import METADATA, BaseEnv, checked_mode, frame
from bj_env.envs.key_rewards import Score, pay, reply_at
from bj_env.envs.tasks import Opening, Task
from bj_env.errors import InputError
from bj_env.game.determinising import determinise
from bj_env.game.views import View
from bj_env.kernel.state import seed_table
from bj_env.observations.observers import Masks
from bj_env.players.one_action import actions_of
from bj_env.players.resolving import Player
from bj_env.prompts.replies import UNUSABLE_PENALTY
from bj_env.rules import Rules, RulesLike
from bj_env.rules.actions import SPLIT, action_number
from bj_env.text.parsing import parse_seed

Observed = tuple[Any, dict[str, Any]]  # an observation and its info


class TableEnv(BaseEnv, gym.Env[Any, Any]):
    metadata = METADATA

    def __init__(
        self, rules: RulesLike | None = None, *, render_mode: str | None = None, **settings: Any
    ) -> None:
        self._task = task = Task(self.name, rules, settings)
        self._observer = task.observer
        if len(task.games) > 1:
            raise InputError("One table plays one game. Give a list of rules to gym.make_vec.")
        self._envs = task.new_envs(1)
        self._serial = uuid.uuid4().int
        self.render_mode = checked_mode(render_mode)
        self.observation_space = self._observer.observation_space()
        self.action_space = self._observer.action_space()
        self._state_index: int | None = None  # until the first reset
        self._in_episode = False
        self._values = np.zeros((1, self._observer.action_count))
        self._score = Score()

    @property
    def rules(self) -> Rules:
        """The game that is being dealt."""
        return self._task.rules_at(self._envs)

    def view(self) -> View:
        """What a player at the table sees, for an Agent to act on."""
        self._check_not_left_behind()
        return self._task.view(self._envs)

    def action_of(self, agent: Player) -> int:
        """What a player would do now, so that `env.step(env.action_of(agent))` plays it.

        Args:
            agent: Anything that `as_agent` takes. A policy gets this env's observation, from inside
                any wrappers.

        Returns:
            Its move, or its bet: the largest on offer that is not above it, or else the smallest.

        Raises:
            ResetNeeded: No episode is under way.
        """
        if not self._in_episode:
            raise ResetNeeded("No episode is under way. Call reset() before action_of().")
        return actions_of(agent, self, [self.view()], self._envs["raw_obs"])[0]

    def action_masks(self) -> NDArray[np.bool_]:
        """Whether each action is legal now, for MaskablePPO."""
        if self._state_index is None:
            raise ResetNeeded("Call reset() before action_masks().")
        self._check_not_left_behind()
        return self._mask().astype(bool)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Observed:
        """Start an episode.

        Args:
            seed: Fixes the cards of this episode and the later ones.
            options: One of `cards`, `unseen`, `exploring_start` and `state`, and perhaps new
                `rules`. docs/environments.md has each.

        Returns:
            The observation and its info.

        Raises:
            InputError: This env does not take an option. Nothing changes.
        """
        task = self._task
        openings = self._openings(options)
        if seed is not None:
            seed = parse_seed(seed)
            self._has_new_generator = False
            super().reset(seed=seed)
        elif self._state_index is None or self._has_new_generator:
            seed = self._own_seed()
        self._seed_or_carry_on(seed)
        command = task.prepare(openings[0], self._envs) if openings else RESET
        state_index, total, _, _, _, _ = task.compiled_step(
            self._envs, task.basic, task.baselines, task.potentials, command
        )
        self._state_index = state_index
        self._in_episode = True
        observation, info = self._observe(state_index, total, False, 0.0)
        if task.has_extras or self.render_mode:
            self._score = Score()
            observation = self._with_extras(observation, info, None)
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Make a move or a bet, and play on to the next decision.

        Args:
            action: Its number, or where observations are text, a reply in words.

        Returns:
            The observation, the reward, `terminated`, `truncated` and the info.

        Raises:
            ResetNeeded: No episode is under way.
            InvalidActionError: It is not in the action space.
            IllegalActionError: With `strict`, it is not legal now.
        """
        task = self._task
        is_unusable = False
        if not self._in_episode:
            raise ResetNeeded("No episode is under way. Call reset() before step().")
        if type(action) is not int or not 0 <= action < self._observer.action_count:
            meant, is_unusable = task.action_meant(action, self._envs, self._mask())
            action = action_number(meant, self._observer.action_count)
        if task.settings.strict and not self.action_masks()[action]:
            task.refuse(self._envs, action)
        if action == SPLIT and task.unvalued:
            task.value_splits(self._envs["episode"]["game"].tolist())
        state_index, total, reward, net, ended, illegal = self._play_checked(action, is_unusable)
        self._state_index = state_index
        self._in_episode = not ended
        observation, info = self._observe(state_index, total, illegal, net)
        if task.has_extras or self.render_mode:
            observation = self._with_extras(observation, info, action)
        return observation, reward, ended, False, info

    def clone(self, seed: int | None = None) -> Self:
        """An env to plan on. A plain copy has this one's future, so trying actions on that cheats.

        Args:
            seed: Fixes the new cards.

        Returns:
            An env that looks the same, with every hidden card dealt anew.
        """
        twin = copy.copy(self)
        twin.np_random = np.random.default_rng(parse_seed(seed))
        determinise(twin._envs["table"], twin.np_random)
        twin._has_new_generator = False
        return twin

    def render(self) -> str | NDArray[np.uint8] | None:
        """The table as text or as a picture, by `render_mode`."""
        return frame(self.view(), self.render_mode)

    def _openings(self, options: dict[str, Any] | None) -> list[Opening] | None:
        return self._task.checked_reset(options, self._envs, [0]) if options else None

    def _seed_or_carry_on(self, seed: int | None) -> None:
        if seed is not None:
            seed_table(self._envs["table"], 0, seed)

    def _play_checked(self, action: int, is_unusable: bool) -> SingleStep:
        task = self._task
        if task.pays_by_key:
            return self._play_for_the_key(action, is_unusable)
        # Not through `task.step`, to spare every step a call.
        played = task.compiled_step(self._envs, task.basic, task.baselines, task.potentials, action)
        if not is_unusable:
            return played
        state_index, total, reward, net, ended, _ = played
        return state_index, total, reward - UNUSABLE_PENALTY, net, ended, True

    def _play_for_the_key(self, action: int, is_unusable: bool) -> SingleStep:
        task = self._task
        reply = reply_at(task, self._envs, self._regret_of(action))
        state_index, total, _, net, ended, illegal = task.step(self._envs, action)
        illegal = illegal or is_unusable
        reward, self._score = pay(
            task, self._envs, self._score, reply, is_unusable=illegal, ended=ended
        )
        return state_index, total, reward, net, ended, illegal

    def _regret_of(self, action: int) -> float:
        return float(regret_of(self._values, np.array([action]))[0])

    def _observe(self, state_index: int, total: int, illegal: bool, net: float) -> Observed:
        """A reset's info has the same keys as a step's, which data sets need."""
        info = {"action_mask": self._mask(), "illegal_action": illegal, "net": net}
        return self._observer.observe(self._envs["raw_obs"])[0], info

    def _mask(self) -> Masks:
        mask: Masks = self._observer.masks(self._envs["raw_obs"])[0]
        return mask

    def _with_extras(self, observation: Any, info: dict[str, Any], action: int | None) -> Any:
        if self._task.settings.answer_key:
            info["regret"] = 0.0 if action is None else self._regret_of(action)
        if self._task.needs_key:
            mask = info["action_mask"] if "action_mask" in info else self._mask()
            self._values = self._task.action_values(self._envs, mask[None])
        if self._task.settings.answer_key:
            info["action_values"] = self._values[0].copy()
        if self._task.settings.reveal_unseen:
            info["unseen"] = self._envs["raw_obs"]["unseen"][0].astype(np.int64)
        if self.render_mode == "human":
            self.render()
        return self._task.prompt(self._envs) if self._observer.is_text else observation
