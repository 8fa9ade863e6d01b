"""Blackjack/Round-v0, for one table and for many."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from bj_env.envs.single import TableEnv
from bj_env.envs.tasks import RoundTask, refuse_unknown
from bj_env.envs.vector import TableVectorEnv, manual_of
from bj_env.observations.layout import ONE_HOT
from bj_env.observations.observers import Games, Observer
from bj_env.rules import RulesLike
from bj_env.situations import MASKS

_ONE_HOT_ROWS, _MASK_ROWS = list(ONE_HOT), list(MASKS)


class RoundEnv(TableEnv):
    """`Blackjack/Round-v0`: an episode is one round at a bet of 1.

    Actions:
        0 stand, 1 hit, 2 double, 3 split, 4 surrender, 5 insure, 6 decline. `info["action_mask"]`
        marks the legal ones. An illegal one stands or declines, or with `strict`, raises.
    Observation:
        The hand's total, whether it is soft, a pair or split, the up card and the legal moves.
        `observation` is "one-hot", "discrete" for one number, or "text", with which actions may be
        words. `observe_rules` adds the rules to a one-hot one.
    Reward:
        The round's net, in bets, at its last step. With `reward="luck-free"`, the luck of its
        cards is taken out: the mean is the same, with far less noise.
    Ending:
        When the round is settled. One that needs no decision takes one step, which must stand.

    `answer_key` puts each move's exact value in `info`. `exploring_starts` is the share of episodes
    whose first three cards are equally likely to have any value.
    """

    task_type = RoundTask

    def __init__(
        self,
        rules: RulesLike = "six-deck",
        *,
        observation: str = "one-hot",
        observe_rules: bool = False,
        strict: bool = False,
        answer_key: bool = False,
        exploring_starts: float = 0.0,
        reward: str = "chips",
        render_mode: str | None = None,
        **unknown: object,
    ) -> None:
        refuse_unknown(unknown)
        observer = Observer(rules, observation=observation, observe_rules=observe_rules)
        task = RoundTask(observer, strict, answer_key, exploring_starts, reward)
        super().__init__(task, render_mode)

    def _observe(self, situation: int, total: int) -> tuple[Any, dict[str, Any]]:
        if self._observer.shows_cards:
            return super()._observe(situation, total)
        # The same as the observer gives, without NumPy's cost for batches of one.
        info = {"action_mask": _MASK_ROWS[situation].copy()}
        if self._observer.is_discrete:
            return np.int64(situation), info
        return _ONE_HOT_ROWS[situation].copy(), info


class RoundVectorEnv(TableVectorEnv):
    __doc__ = manual_of(RoundEnv)
    task_type = RoundTask

    def __init__(
        self,
        num_envs: int = 1,
        rules: Games = "six-deck",
        *,
        observation: str = "one-hot",
        observe_rules: bool = False,
        strict: bool = False,
        answer_key: bool = False,
        exploring_starts: float = 0.0,
        reward: str = "chips",
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        independent_seeds: bool = False,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **unknown: object,
    ) -> None:
        refuse_unknown(unknown)
        observer = Observer(rules, observation=observation, observe_rules=observe_rules)
        task = RoundTask(observer, strict, answer_key, exploring_starts, reward)
        super().__init__(
            task, num_envs, autoreset_mode, render_mode, independent_seeds, max_episode_steps
        )
