"""Blackjack/Shoe-v0, for one table and for many."""

from collections.abc import Iterable

from gymnasium.vector import AutoresetMode

from bj_env.envs.single import TableEnv
from bj_env.envs.tasks import ShoeTask, refuse_unknown
from bj_env.envs.vector import TableVectorEnv, manual_of
from bj_env.observations.betting import DEFAULT_BETS, ShoeObserver
from bj_env.observations.observers import Games
from bj_env.rules import RulesLike


class ShoeEnv(TableEnv):
    """`Blackjack/Shoe-v0`: bet and play until the cut card.

    Actions:
        0 stand, 1 hit, 2 double, 3 split, 4 surrender, 5 insure, 6 decline, and from 7 up, each of
        `bets`, in minimum bets. `info["action_mask"]` marks the legal ones. An illegal one stands,
        declines or makes the smallest bet, or with `strict`, raises.
    Observation:
        "one-hot": the hand as in Round, the bet, and the share of each value that is unseen; with
        `true_count`, also the Hi-Lo true count. "discrete": one number for the hand and that count.
        "cards": the hand, the bet, the cards shown in the last step, and whether the shoe is new.
        "text" and `observe_rules` are as in Round.
    Reward:
        Each round's net, in minimum bets, at its last step. With `reward="luck-free"`, the luck
        of its cards is taken out: the mean is the same, with far less noise.
    Ending:
        After the round in which the cut card comes out.

    With `auto_play`, basic strategy plays the hands, so only bets are left to learn. `answer_key`
    puts each move's exact value in `info`, and `reveal_unseen` the unseen cards.
    """

    task_type = ShoeTask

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
        reward: str = "chips",
        render_mode: str | None = None,
        **unknown: object,
    ) -> None:
        refuse_unknown(unknown)
        observer = ShoeObserver(
            rules,
            observation=observation,
            observe_rules=observe_rules,
            bets=bets,
            true_count=true_count,
            auto_play=auto_play,
        )
        task = ShoeTask(observer, strict, answer_key, reveal_unseen, reward)
        super().__init__(task, render_mode)


class ShoeVectorEnv(TableVectorEnv):
    __doc__ = manual_of(ShoeEnv)
    task_type = ShoeTask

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
        reward: str = "chips",
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        independent_seeds: bool = False,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **unknown: object,
    ) -> None:
        refuse_unknown(unknown)
        observer = ShoeObserver(
            rules,
            observation=observation,
            observe_rules=observe_rules,
            bets=bets,
            true_count=true_count,
            auto_play=auto_play,
        )
        task = ShoeTask(observer, strict, answer_key, reveal_unseen, reward)
        super().__init__(
            task, num_envs, autoreset_mode, render_mode, independent_seeds, max_episode_steps
        )
