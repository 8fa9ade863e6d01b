"""One table as a Gymnasium env."""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from bj_env.actions import action_number
from bj_env.compiling import specialised
from bj_env.envs.frames import METADATA, checked_mode, frame
from bj_env.envs.observations import ONE_HOT
from bj_env.envs.tasks import BankrollTask, Masks, ShoeTask, Task, regret_of
from bj_env.kernel.episodes import RESET, step_one
from bj_env.kernel.state import TABLE, Records, seed_table, stack_cards
from bj_env.rules import Rules, RulesLike
from bj_env.situations import FALLBACK, MASKS, Moves
from bj_env.table.views import View, view_of

_ONE_HOT_ROWS, _MASK_ROWS = list(ONE_HOT), list(MASKS)


@cache
def _stepper() -> Callable[[Records, Moves, int], tuple[int, float, bool, bool]]:
    return specialised(step_one, np.zeros(1, TABLE), FALLBACK, 0)


class TableEnv(gym.Env[Any, int]):
    metadata = METADATA
    task_type: ClassVar[type[Task]]

    def __init__(
        self, rules: RulesLike = "six-deck", *, render_mode: str | None = None, **settings: Any
    ) -> None:
        self._task = self.task_type(rules, **settings)
        self._tables = self._task.new_tables(1)
        self.render_mode = checked_mode(render_mode)
        self.observation_space = self._task.observation_space()
        self.action_space = self._task.action_space()
        self._situation: int | None = None  # until the first reset
        self._in_episode = False
        self._values = np.zeros((1, self._task.action_count))

    @property
    def rules(self) -> Rules:
        return self._task.rules

    def view(self) -> View:
        """What a player at the table sees, for an Agent to act on."""
        return view_of(self._tables, self.rules)

    def action_masks(self) -> NDArray[np.bool_]:
        if self._situation is None:
            raise ResetNeeded("Call reset() before action_masks().")
        return self._observe(self._situation)[1].astype(bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        command, cards = self._task.read_options(options) if options else (RESET, None)
        if seed is not None or self._situation is None:
            super().reset(seed=seed)
            seed_table(
                self._tables, 0, int(self.np_random.integers(2**63)) if seed is None else seed
            )
        if cards is not None:
            stack_cards(self._tables, 0, cards)
        self._situation = _stepper()(self._tables, self._task.auto_moves, command)[0]
        self._in_episode = True
        observation, mask = self._observe(self._situation)
        info: dict[str, Any] = {"action_mask": mask}
        if self._task.answer_key or self.render_mode:
            self._add_extras(info, None)
        return observation, info

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        task = self._task
        if not self._in_episode:
            raise ResetNeeded("No episode is under way. Call reset() before step().")
        if type(action) is not int or not 0 <= action < task.action_count:
            action = action_number(action, task.action_count)
        if task.strict and not self.action_masks()[action]:
            task.refuse(self._tables, 0, action)
        self._situation, reward, ended, illegal = _stepper()(self._tables, task.auto_moves, action)
        self._in_episode = not ended
        observation, mask = self._observe(self._situation)
        info = {"action_mask": mask, "illegal_action": illegal}
        if task.answer_key or self.render_mode:
            self._add_extras(info, action)
        return observation, reward, ended, False, info

    def render(self) -> Any:
        return frame(self.view(), self.render_mode)

    def _observe(self, situation: int) -> tuple[Any, Masks]:
        sights = self._tables["episode"]["sight"]
        return self._task.observe(sights)[0], self._task.masks(sights)[0]

    def _add_extras(self, info: dict[str, Any], action: int | None) -> None:
        if self._task.answer_key:
            if action is not None:
                info["regret"] = float(regret_of(self._values, np.array([action]))[0])
            info["action_values"] = self._task.action_values(self._tables, 0, info["action_mask"])
            self._values[0] = info["action_values"]
        if self.render_mode == "human":
            self.render()


class RoundEnv(TableEnv):
    """`Blackjack/Round-v0`: an episode is one round at a bet of 1."""

    task_type = Task

    def _observe(self, situation: int) -> tuple[Any, Masks]:
        # The same as the task gives, without NumPy's cost for batches of one.
        observation = (
            np.int64(situation) if self._task.is_discrete else _ONE_HOT_ROWS[situation].copy()
        )
        return observation, _MASK_ROWS[situation].copy()


class ShoeEnv(TableEnv):
    """`Blackjack/Shoe-v0`: bet and play until the cut card."""

    task_type = ShoeTask


class BankrollEnv(TableEnv):
    """`Blackjack/Bankroll-v0`: finite chips, until ruin, a goal or a limit of rounds."""

    task_type = BankrollTask
