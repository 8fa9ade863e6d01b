"""The Shoe and Bankroll envs' spaces, observations and masks."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env import limits
from bj_env.actions import MOVES
from bj_env.counting import load_system
from bj_env.decisions import Numbers
from bj_env.errors import InputError
from bj_env.kernel.episodes import BANKROLL_EPISODE, SHOE_EPISODE
from bj_env.kernel.state import CHIP, Records, in_hundredths
from bj_env.observations import layout
from bj_env.observations.filling import fill_features, fill_masks
from bj_env.observations.notes import BettingActions
from bj_env.observations.observers import Games, Masks, Observer
from bj_env.rules import Rules
from bj_env.situations import (
    NO_HAND,
)
from bj_env.text.values import parse_money, parse_switch, parse_whole

DEFAULT_BETS, DEFAULT_CHIPS, DEFAULT_ROUNDS = (1, 2, 4, 8, 12), 200, 1000


class ShoeObserver(Observer):
    name = "shoe"
    episode_kind = SHOE_EPISODE
    observations = (*layout.OBSERVATIONS, "text", "cards")
    discrete_size, count_buckets = layout.WITH_CARDS, layout.COUNT_BUCKETS

    def __init__(
        self,
        rules: Games,
        *,
        observation: str = "one-hot",
        bets: Iterable[int] = DEFAULT_BETS,
        true_count: bool = False,
        auto_play: bool = False,
        observe_rules: bool = False,
    ) -> None:
        super().__init__(rules, observation=observation, observe_rules=observe_rules)
        sizes = _checked_bets(bets, self.rules)
        self.bets = np.array(sizes, np.int64) * self.rules.min_bet  # in chips
        self.true_count = parse_switch(true_count, "true_count")
        if self.true_count and self.lists_cards:
            raise InputError("The cards observation leaves counting to you. Drop true_count.")
        self.auto_play = parse_switch(auto_play, "auto_play")
        self.action_count = MOVES + len(sizes)
        self.settings |= {"bets": sizes, "true_count": self.true_count, "auto_play": self.auto_play}
        self._tags = np.array(load_system("hi-lo").tags)

    def add_game(self, rules: Rules) -> None:
        if rules.min_bet != self.rules.min_bet:
            raise InputError("The games of one env share their bets, so give them one min_bet.")
        _checked_bets(self.settings["bets"], rules)
        super().add_game(rules)

    def _blank_action_space(self) -> spaces.Space[Any]:
        space = BettingActions(self.action_count)
        space.is_an_envs = True
        return space

    def _full_shoe(self, visible: Records) -> NDArray[np.int64]:
        return self._full_shoes if len(self._full_shoes) == 1 else self._full_shoes[visible["game"]]

    def new_episode(self) -> Records:
        episode = super().new_episode()
        episode["bets"][0, : len(self.bets)] = self.bets
        episode["auto_play"], episode["lists_cards"] = self.auto_play, self.lists_cards
        return episode

    def _bounds(self) -> list[tuple[float, float]]:
        bounds = [(0.0, 1.0)] * layout.SHOE_FEATURES
        if self.lists_cards:
            bounds[layout.SHOWN : layout.IS_NEW_SHOE] = [(0.0, 16.0 * limits.DECKS)] * 10
        return bounds + self._extra_bounds()

    def _numbers(self, visible: Records) -> NDArray[np.int64]:
        count = np.floor(self._true_counts(visible)).astype(np.int64)
        count = count.clip(-layout.HIGHEST_COUNT, layout.HIGHEST_COUNT)
        return np.asarray(visible["situation"] + (NO_HAND + 1) * (count % layout.COUNT_BUCKETS))

    def _features(self, visible: Records) -> NDArray[np.float32]:
        extras, largest = self._extras(visible), self.bets.item(-1)
        features = np.empty((len(visible), layout.SHOE_FEATURES + len(extras)), np.float32)
        fill_features()(
            visible, layout.ONE_HOT, self._full_shoes, largest, self.lists_cards, features
        )
        for column, extra in enumerate(extras, layout.SHOE_FEATURES):
            features[:, column] = extra
        return features

    def masks(self, visible: Records) -> Masks:
        masks = np.zeros((len(visible), self.action_count), np.int8)
        fill_masks()(visible, self.bets, masks)
        return masks

    def _true_counts(self, visible: Records) -> NDArray[np.float64]:
        unseen = visible["unseen"]
        running = ((self._full_shoe(visible) - unseen) * self._tags).sum(axis=1)
        true = running * 52 / np.maximum(unseen.sum(axis=1), 1)
        return np.asarray(true.clip(-limits.COUNT, limits.COUNT))

    def _extras(self, visible: Records) -> list[NDArray[np.float64]]:
        return [self._true_counts(visible) / layout.COUNT_SCALE] if self.true_count else []

    def _extra_bounds(self) -> list[tuple[float, float]]:
        bound = limits.COUNT / layout.COUNT_SCALE
        return [(-bound, bound)] if self.true_count else []


class BankrollObserver(ShoeObserver):
    name = "bankroll"
    episode_kind = BANKROLL_EPISODE

    def __init__(
        self,
        rules: Games,
        *,
        chips: float = DEFAULT_CHIPS,
        max_rounds: int = DEFAULT_ROUNDS,
        **shoe_settings: Any,
    ) -> None:
        super().__init__(rules, **shoe_settings)
        self.start_chips = in_hundredths(parse_money(chips, "chips", self.bets[0], limits.CHIPS))
        self.max_rounds = parse_whole(max_rounds, "max_rounds", 1, limits.TRIP_ROUNDS)
        self.settings |= {"chips": self.start_chips / CHIP, "max_rounds": self.max_rounds}

    def at_the_start(self, decisions: Numbers | None = None) -> Records:
        visible = super().at_the_start(decisions)
        visible["chips"], visible["rounds_left"] = self.start_chips, self.max_rounds
        return visible

    def _extras(self, visible: Records) -> list[NDArray[np.float64]]:
        own = [visible["chips"] / self.start_chips, visible["rounds_left"] / self.max_rounds]
        return super()._extras(visible) + own

    def _extra_bounds(self) -> list[tuple[float, float]]:
        best_round = 2 * limits.HANDS_PER_SEAT * float(self.bets[-1]) * CHIP
        richest = 1 + self.max_rounds * best_round / self.start_chips
        return [*super()._extra_bounds(), (0, richest), (0, 1)]


def _checked_bets(bets: Iterable[int], rules: Rules) -> list[int]:
    listed = list(bets) if isinstance(bets, Iterable) and not isinstance(bets, str) else []
    sizes = [parse_whole(bet, "A bet size", 1, limits.BET) for bet in listed]
    if not 1 <= len(sizes) <= limits.BET_SIZES or sizes != sorted(set(sizes)):
        raise InputError(f"bets must be 1 to {limits.BET_SIZES} rising sizes, such as (1, 2, 4).")
    if sizes[-1] > rules.widest_spread:
        raise InputError(f"A bet of {sizes[-1]} minimums is above max_bet. Give smaller bets.")
    return sizes
