"""Blackjack/Classic-v0, for one table and for many."""

from functools import cached_property
from typing import Any

from gymnasium.vector import AutoresetMode

from bj_env.envs.model import State, Transitions, first_states, transitions
from bj_env.envs.single import TableEnv
from bj_env.envs.tasks import ClassicTask, refuse_unknown
from bj_env.envs.vector import TableVectorEnv, manual_of
from bj_env.observations.observers import IS_SOFT, ClassicObserver
from bj_env.rules import Rules
from bj_env.situations import UP
from bj_env.text.values import parse_switch

_UP, _IS_SOFT = UP.tolist(), IS_SOFT.tolist()


def classic_rules(*, sab: bool, natural: bool) -> Rules:
    """The game of Gymnasium's Blackjack-v1 with these flags."""
    pays_more = parse_switch(natural, "natural")
    if parse_switch(sab, "sab"):
        return Rules.preset("sutton-barto")
    payout = 1.5 if pays_more else 1
    return Rules.preset("sutton-barto", blackjack_beats_21="neither", blackjack_payout=payout)


class ClassicEnv(TableEnv):
    """`Blackjack/Classic-v0`: Sutton and Barto's game, and Gymnasium's `Blackjack-v1`.

    Actions:
        0 stick, 1 hit. Both are always legal.
    Observation:
        A tuple: the player's total, the dealer's card (1 for an ace), and 1 for a usable ace.
    Reward:
        +1, 0 or -1 at the end. With `sab`, a blackjack beats any other 21. Without it, a blackjack
        is a plain 21, and with `natural`, it is paid 1.5 when it wins.
    Ending:
        When the player sticks or busts.

    `reset(options={"state": (13, 2, 1)})` starts in that state. `exploring_starts` is the share of
    episodes that start in any state, each as likely. `answer_key` puts exact values in `info`.
    """

    task_type = ClassicTask

    def __init__(
        self,
        render_mode: str | None = None,
        natural: bool = False,
        sab: bool = True,
        *,
        answer_key: bool = False,
        exploring_starts: float = 0.0,
        **unknown: object,
    ) -> None:
        refuse_unknown(unknown)
        observer = ClassicObserver(classic_rules(sab=sab, natural=natural))
        super().__init__(ClassicTask(observer, answer_key, exploring_starts), render_mode)
        self.sab, self.natural = sab, natural

    @cached_property
    def P(self) -> Transitions:
        """`P[state][action]` lists (chance, next state, reward, ended), as in FrozenLake.

        A dealt blackjack looks like any soft 21, but may pay more, so its state is (21, up, 2).
        """
        return transitions(self.rules)

    @cached_property
    def initial_state_distrib(self) -> dict[State, float]:
        """The chance that a plain reset deals each state of `P`."""
        return first_states()

    @property
    def player(self) -> list[int]:
        """The values of the player's cards. To choose them, give `reset` a state or cards."""
        return [card.value for card in self.view().hand.cards]

    @property
    def dealer(self) -> list[int]:
        """The values of the dealer's cards that lie face up."""
        return [card.value for card in self.view().dealer.cards]

    def _observe(self, situation: int, total: int) -> tuple[Any, dict[str, Any]]:
        return (total, _UP[situation], _IS_SOFT[situation]), {}


class ClassicVectorEnv(TableVectorEnv):
    __doc__ = manual_of(ClassicEnv)
    metadata = TableVectorEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    task_type = ClassicTask

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        natural: bool = False,
        sab: bool = True,
        *,
        answer_key: bool = False,
        exploring_starts: float = 0.0,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,  # as for Blackjack-v1
        independent_seeds: bool = False,
        max_episode_steps: int | None = None,
        **unknown: object,
    ) -> None:
        refuse_unknown(unknown)
        observer = ClassicObserver(classic_rules(sab=sab, natural=natural))
        task = ClassicTask(observer, answer_key, exploring_starts)
        super().__init__(
            task, num_envs, autoreset_mode, render_mode, independent_seeds, max_episode_steps
        )
