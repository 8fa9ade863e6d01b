"""Each action's EV: minus infinity if it is illegal, and 0 once the episode is over."""

import math
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from bj_env.drivers import value_lookup
from bj_env.drivers.value_lookup import BLOCKS_OF_A_GAME, NO_BLOCK
from bj_env.game.hand_values import HandToValue, fresh_shoe_less, hand_values, view_values
from bj_env.game.views import View, actions_in
from bj_env.kernel.state import Records
from bj_env.observations.observers import Masks
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES
from bj_env.rules.cards import VALUES
from bj_env.solver.advice import values_by_draw
from bj_env.solver.edges import edge_of
from bj_env.solver.multisets import CARDS_IN, WITH_CARD, Floats

_MOST_ROWS = 2_000_000  # about 100 MB. Past it the key starts again, so that many games fit.


class FreshShoeKey:
    """The Round env's. It values a fresh shoe, so each answer is worked out once and kept."""

    def __init__(self) -> None:
        self._starts = np.zeros((0, *BLOCKS_OF_A_GAME), np.int64)
        self._known = np.zeros((0, MOVES))
        self._rows = 0

    def values(
        self, envs: Records, games: list[Rules], view: Callable[[Records], View], actions: int
    ) -> Floats:
        if len(self._starts) < len(games):
            added = np.full((len(games) - len(self._starts), *BLOCKS_OF_A_GAME), NO_BLOCK)
            self._starts = np.concatenate([self._starts, added])
        values = np.empty((len(envs), actions))
        index = 0
        while True:
            index, game, up, split_card, held, row = value_lookup.look_up(
                envs, index, self._starts, self._known, WITH_CARD, values
            )
            if index == len(envs):
                return values
            if row == NO_BLOCK:
                start = self._keep(_block(games[game], up, split_card, held))
                self._starts[game, up, split_card, held] = start
            else:
                for move, value in view_values(view(envs[index : index + 1])).items():
                    self._known[row, move] = value

    def _keep(self, block: Floats) -> int:
        if self._rows + len(block) > _MOST_ROWS:
            self._starts[:] = NO_BLOCK
            self._rows = 0
        start = self._rows
        self._rows = self._rows + len(block)
        if self._rows > len(self._known):
            self._known = np.concatenate([self._known, np.empty((self._rows, MOVES))])
        self._known[start : self._rows] = np.nan
        self._known[start : self._rows, : block.shape[1]] = block
        return start

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return FreshShoeKey, ()  # a copy works its answers out again


@lru_cache(maxsize=512)
def _block(rules: Rules, up: int, split_card: int, held: int) -> Floats:
    gone = [up, *[split_card] * held] if split_card else [up]
    return values_by_draw(rules, up, split_card, fresh_shoe_less(rules, gone))


def values_by_count(
    envs: Records, masks: Masks, games: list[Rules], bet_sizes: tuple[int, ...], auto_play: bool
) -> Floats:
    """For the envs that take bets, from the cards that are really unseen.

    It reads the tables themselves: making a view takes longer than valuing most hands.
    """
    rows = []
    unseen = np.empty(10)
    read_hand = value_lookup.read_hand()
    for index, mask in enumerate(masks.tolist()):
        legal, is_over, game, up, split_card, held, drawn = read_hand(
            envs, index, WITH_CARD, unseen
        )
        rules = games[game]
        values = [0.0 if is_legal else -math.inf for is_legal in mask]
        if legal:
            hand = HandToValue(
                rules, _cards(split_card, drawn), up, actions_in(legal), split_card, held
            )
            for action, value in hand_values(hand, unseen).items():
                values[action] = value
        elif not is_over:
            edge = edge_of(rules, unseen, by_basic=auto_play)
            for bet, size in enumerate(bet_sizes, MOVES):
                values[bet] += edge * size / rules.min_bet
        rows.append(values)
    return np.array(rows)


@cache
def _cards(split_card: int, drawn: int) -> tuple[int, ...]:
    cards = np.repeat(VALUES, CARDS_IN[drawn]).tolist()
    return tuple(sorted([split_card, *cards] if split_card else cards))


def regret_of(values: Floats, actions: NDArray[np.int64]) -> Floats:
    regrets = np.empty(len(values))
    value_lookup.find_regrets(values, actions, regrets)
    return regrets
