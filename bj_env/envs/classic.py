"""Classic, for one table and for many."""

import copy
from collections.abc import Iterable
from typing import Any, NoReturn, Self

from gymnasium.vector import AutoresetMode

from bj_env.envs.single import Observed, TableEnv
from bj_env.envs.vector import TableVectorEnv, manual_of
from bj_env.errors import InputError
from bj_env.game.views import View
from bj_env.observations.observers import IS_SOFT
from bj_env.rules.actions import Action
from bj_env.rules.cards import parse_values
from bj_env.rules.decisions import UP

_UP = UP.tolist()
_IS_SOFT = IS_SOFT.tolist()


class ClassicEnv(TableEnv):
    """`Blackjack/Classic-v0`: Sutton and Barto's game, and Gymnasium's `Blackjack-v1`.

    Actions:
        0 stick, 1 hit. Both are always legal.

    Observation:
        A tuple: the player's total, the dealer's card (1 for an ace), and 1 for a usable ace.
        With `observation="markov"`, it is the number of a state in `P`.

    Reward:
        +1, 0 or -1 at the end. With `sab`, a blackjack beats any other 21. Without it, a blackjack
        is a plain 21, and with `natural`, it is paid 1.5 when it wins.

    Ending:
        When the player sticks or busts.

    `reset(options={"state": (13, 2, 1)})` starts in that state. `exploring_starts` is the share of
    episodes that start in any state, each as likely. `answer_key` puts exact values in `info`.
    """

    name = "classic"
    _lent: tuple[list[int], list[int]] | None = None  # `player` and `dealer`, which may be changed

    @property
    def sab(self) -> bool:
        """Whether a blackjack beats any other 21, as in Sutton and Barto's book."""
        return self._task.settings.sab

    @property
    def natural(self) -> bool:
        """Whether, without `sab`, a winning blackjack is paid 1.5."""
        return self._task.settings.natural

    @property
    def player(self) -> list[int]:
        """The values of the player's cards. As in Blackjack-v1, changing them changes the hand."""
        return self._lend()[0]

    @player.setter
    def player(self, cards: Iterable[int]) -> None:
        self._lend()[0][:] = cards

    @property
    def dealer(self) -> list[int]:
        """The same for the dealer's face-up cards. A second that is set is his hole card."""
        return self._lend()[1]

    @dealer.setter
    def dealer(self, cards: Iterable[int]) -> None:
        self._lend()[1][:] = cards

    @property
    def env(self) -> NoReturn:
        """Not there: `gym.make` adds no wrapper. Use `env.unwrapped`."""
        raise AttributeError("gym.make puts no wrapper round this env. Use env.unwrapped.")

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._lent = None
        return TableEnv.reset(self, seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._lent is None:
            return TableEnv.step(self, action)
        self._deal_as_set()
        stepped = TableEnv.step(self, action)
        self._show_in_lent()
        return stepped

    def view(self) -> View:
        self._deal_as_set()
        return super().view()

    def clone(self, seed: int | None = None) -> Self:
        self._deal_as_set()
        return super().clone(seed)

    def _get_obs(self) -> tuple[int, int, int]:
        """Blackjack-v1's name for the observation, which its scripts call."""
        view = self.view()
        return view.hand.total, view.up_card.value, int(view.hand.is_soft)

    def _cards(self) -> tuple[list[int], list[int]]:
        view = super().view()
        return [card.value for card in view.hand.cards], [card.value for card in view.dealer.cards]

    def _lend(self) -> tuple[list[int], list[int]]:
        if self._state_index is None:
            raise AttributeError("There are no cards yet. Call reset() first.")
        self._lent = self._lent or self._cards()
        return self._lent

    def _show_in_lent(self) -> None:
        for lent, cards in zip(self._lend(), self._cards(), strict=True):
            lent[:] = cards

    def _deal_as_set(self) -> None:
        """If a script has changed the cards, deal the round again with those."""
        if self._lent is None or self._lent == self._cards():
            return
        lent = self._lent
        player, dealer = map(parse_values, self._lent)
        if len(player) < 2 or sum(player) > 21 or len(dealer) not in (1, 2):
            raise InputError(
                "Set two or more cards that are not bust for the player, and one or two for the "
                "dealer. Or start in a state: reset(options={'state': (13, 2, 1)})."
            )
        hole = dealer[1:] or [int(self._envs["table"]["dealer"]["second"][0])]
        self.reset(options={"cards": [player[0], dealer[0], player[1], *hole, *player[2:]]})
        for _ in player[2:]:
            self.step(Action.HIT)
        self._lent = lent
        self._show_in_lent()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"_lent": copy.deepcopy(state.get("_lent"))})

    def _observe(self, state_index: int, total: int, illegal: bool, net: float) -> Observed:
        if self._observer.is_markov:
            return int(self._observer.observe(self._envs["raw_obs"])[0]), {}
        return (total, _UP[state_index], _IS_SOFT[state_index]), {}


class ClassicVectorEnv(TableVectorEnv):
    """Many tables at once, each of them a `ClassicEnv`."""

    __doc__ = manual_of(ClassicEnv)
    metadata = TableVectorEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    name = "classic"
