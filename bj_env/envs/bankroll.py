"""Blackjack/Bankroll-v0, for one table and for many."""

from collections.abc import Iterable

from gymnasium.vector import AutoresetMode

from bj_env.envs.single import TableEnv
from bj_env.envs.tasks import BankrollTask, refuse_unknown
from bj_env.envs.vector import TableVectorEnv, manual_of
from bj_env.observations.betting import (
    DEFAULT_BETS,
    DEFAULT_CHIPS,
    DEFAULT_ROUNDS,
    BankrollObserver,
)
from bj_env.observations.observers import Games
from bj_env.rules import RulesLike


class BankrollEnv(TableEnv):
    """`Blackjack/Bankroll-v0`: finite chips, until ruin, a goal or a limit of rounds.

    Actions:
        0 stand, 1 hit, 2 double, 3 split, 4 surrender, 5 insure, 6 decline, and from 7 up, each of
        `bets`, in minimum bets. `info["action_mask"]` marks the legal ones. An illegal one stands,
        declines or makes the smallest bet, or with `strict`, raises.
    Observation:
        As in Shoe. All but "discrete" add the chips over the first `chips`, and the share of
        rounds left.
    Reward:
        Each round's change in chips, or with `reward="log"`, in their logarithm.
    Ending:
        When the smallest bet cannot be covered, `goal` is reached, or `max_rounds` are played.

    With `auto_play`, basic strategy plays the hands, so only bets are left to learn. `answer_key`
    puts each move's exact value in `info`, and `reveal_unseen` the unseen cards.
    """

    task_type = BankrollTask

    def __init__(
        self,
        rules: RulesLike = "six-deck",
        *,
        observation: str = "one-hot",
        observe_rules: bool = False,
        strict: bool = False,
        answer_key: bool = False,
        bets: Iterable[int] = DEFAULT_BETS,
        true_count: bool = False,
        auto_play: bool = False,
        reveal_unseen: bool = False,
        chips: float = DEFAULT_CHIPS,
        goal: float | None = None,
        max_rounds: int = DEFAULT_ROUNDS,
        reward: str = "chips",
        render_mode: str | None = None,
        **unknown: object,
    ) -> None:
        refuse_unknown(unknown)
        observer = BankrollObserver(
            rules,
            observation=observation,
            observe_rules=observe_rules,
            bets=bets,
            true_count=true_count,
            auto_play=auto_play,
            chips=chips,
            max_rounds=max_rounds,
        )
        task = BankrollTask(observer, strict, answer_key, reveal_unseen, goal, reward)
        super().__init__(task, render_mode)


class BankrollVectorEnv(TableVectorEnv):
    __doc__ = manual_of(BankrollEnv)
    task_type = BankrollTask

    def __init__(
        self,
        num_envs: int = 1,
        rules: Games = "six-deck",
        *,
        observation: str = "one-hot",
        observe_rules: bool = False,
        strict: bool = False,
        answer_key: bool = False,
        bets: Iterable[int] = DEFAULT_BETS,
        true_count: bool = False,
        auto_play: bool = False,
        reveal_unseen: bool = False,
        chips: float = DEFAULT_CHIPS,
        goal: float | None = None,
        max_rounds: int = DEFAULT_ROUNDS,
        reward: str = "chips",
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        independent_seeds: bool = False,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **unknown: object,
    ) -> None:
        refuse_unknown(unknown)
        observer = BankrollObserver(
            rules,
            observation=observation,
            observe_rules=observe_rules,
            bets=bets,
            true_count=true_count,
            auto_play=auto_play,
            chips=chips,
            max_rounds=max_rounds,
        )
        task = BankrollTask(observer, strict, answer_key, reveal_unseen, goal, reward)
        super().__init__(
            task, num_envs, autoreset_mode, render_mode, independent_seeds, max_episode_steps
        )
