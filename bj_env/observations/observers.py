"""The Round and Classic envs' spaces, observations and masks, from what is visible at a table."""

import string
from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env import limits
from bj_env.actions import MOVES
from bj_env.cards import full_shoe
from bj_env.decisions import FEWEST_CARDS, LAYERS, MOST_CARDS, Numbers, cards_in
from bj_env.errors import InputError
from bj_env.kernel.episodes import EPISODE, ROUND_EPISODE, VISIBLE
from bj_env.kernel.state import BOTTOMLESS, Records
from bj_env.observations import layout
from bj_env.observations.rows import rows_by_situation
from bj_env.observations.rule_features import RULE_FEATURES, rule_features
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.situations import (
    MASKS,
    NO_HAND,
    ROW,
    ROW_IS_SOFT,
    ROW_TOTAL,
    SITUATIONS,
    UP,
)
from bj_env.text.values import parse_choice, parse_switch, parse_whole

Masks = NDArray[np.int8]
Games = RulesLike | Sequence[RulesLike]

IS_SOFT = ROW_IS_SOFT[ROW].astype(np.int64)  # [situation]
_one_hot = rows_by_situation(layout.ONE_HOT)
_masks = rows_by_situation(np.pad(MASKS, ((0, 1), (0, 0))))


class Observer:
    """The Round env's observations, and what the others share with them."""

    name = "round"
    episode_kind = ROUND_EPISODE
    action_count = MOVES
    observations: tuple[str, ...] = (*layout.OBSERVATIONS, "text")
    auto_play = False
    discrete_size, count_buckets = SITUATIONS, 1

    def __init__(
        self, rules: Games, *, observation: str = "one-hot", observe_rules: bool = False
    ) -> None:
        listed: Any = rules if isinstance(rules, list | tuple) else [rules]
        parse_whole(len(listed), "The number of games", 1, limits.GAMES)
        self.first_games = [load_rules(each) for each in listed]  # for the tables, in turn
        self.rules = self.first_games[0]
        observation = parse_choice(observation, "observation", self.observations)
        self.is_discrete, self.lists_cards = observation == "discrete", observation == "cards"
        self.is_text = observation == "text"
        self.shows_rules = parse_switch(observe_rules, "observe_rules")
        if self.shows_rules and self.is_discrete:
            raise InputError("A discrete observation has no room for the rules. Use one-hot.")
        # The number of them in the hand.
        self.shows_cards = self.shows_rules or any(each.charlie for each in self.first_games)
        # All that gives observations and actions their meaning.
        self.settings: dict[str, Any] = {"observation": observation}
        if self.shows_rules:
            self.settings["observe_rules"] = True
        self._rule_features = rule_features(self.rules)[None]
        self._full_shoes = np.array([full_shoe(self.rules.decks)], np.int64)

    def add_game(self, rules: Rules) -> None:
        """Its number is the next. The first game, `self.rules`, is number 0."""
        if rules.charlie and not (self.shows_cards or self.is_text):
            raise InputError(
                "Under a Charlie, observations need the number of cards, which these lack. Make "
                "the env with such a game among its rules, or with observe_rules=True."
            )
        self._rule_features = np.vstack([self._rule_features, rule_features(rules)])
        self._full_shoes = np.vstack([self._full_shoes, full_shoe(rules.decks)])

    def new_episode(self) -> Records:
        """The kernel's record of an episode, as far as these observations settle it."""
        episode = np.zeros(1, EPISODE)
        episode["kind"], episode["start_chips"] = self.episode_kind, BOTTOMLESS
        return episode

    def action_space(self) -> spaces.Space[Any]:
        space: Any = self._blank_action_space()
        space.bj_env = {"env": self.name, "rules": self.rules.as_dict(), **self.settings}
        space.bj_env |= {"shows_cards": True} if self.shows_cards else {}
        return cast(spaces.Space[Any], space)

    def _blank_action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self.action_count)

    def observation_space(self) -> spaces.Space[Any]:
        if self.is_text:
            return spaces.Text(layout.LONGEST_TEXT, charset=string.printable)
        if self.is_discrete and self.shows_cards:
            return spaces.Discrete(layout.WITH_CARDS + (NO_HAND + 1) * LAYERS * self.count_buckets)
        if self.is_discrete:
            return spaces.Discrete(self.discrete_size)
        more = layout.CARD_FEATURES if self.shows_cards else 0
        more += RULE_FEATURES if self.shows_rules else 0
        low, high = np.array(self._bounds() + [(0.0, 1.0)] * more, np.float32).T
        return spaces.Box(low, high, dtype=np.float32)

    def observe(self, visible: Records) -> Any:
        plain = self._numbers(visible) if self.is_discrete else self._features(visible)
        if not self.shows_cards:
            return plain
        has_hand = visible["situation"] != NO_HAND
        layer = has_hand * (visible["cards"].clip(FEWEST_CARDS, MOST_CARDS) - FEWEST_CARDS)
        if self.is_discrete:
            count, situation = np.divmod(plain, NO_HAND + 1)
            return np.asarray(
                layout.WITH_CARDS + situation + (NO_HAND + 1) * (layer + LAYERS * count)
            )
        parts = [plain, has_hand[:, None] & (layer[:, None] == np.arange(LAYERS))]
        return np.hstack(
            [*parts, self._rule_features[visible["game"]]] if self.shows_rules else parts
        )

    def one_by_one(self, observations: Any) -> Iterable[Any]:
        """A batch's observations, as a single env gives them."""
        singles: Iterable[Any] = observations
        return singles

    def _bounds(self) -> list[tuple[float, float]]:
        return [(0.0, 1.0)] * layout.HAND_FEATURES

    def _numbers(self, visible: Records) -> NDArray[np.int64]:
        return visible["situation"].copy()

    def _features(self, visible: Records) -> NDArray[np.float32]:
        return _one_hot(visible)

    def masks(self, visible: Records) -> Masks:
        return _masks(visible)

    def at_the_start(self, decisions: Numbers | None = None) -> Records:
        """What is visible at these decisions, or else the bet, in an episode's first round."""
        visible = np.zeros(1 if decisions is None else len(decisions), VISIBLE)
        visible["situation"] = NO_HAND if decisions is None else decisions % SITUATIONS
        visible["cards"] = FEWEST_CARDS if decisions is None else cards_in(decisions)
        visible["total"] = 0 if decisions is None else ROW_TOTAL[ROW[decisions % SITUATIONS]]
        visible["bet"] = 0 if decisions is None else self.rules.min_bet
        visible["unseen"] = full_shoe(self.rules.decks)
        visible["chips"], visible["is_new_shoe"] = BOTTOMLESS, decisions is None
        return visible


class ClassicObserver(Observer):
    """As Gymnasium's Blackjack-v1: the total, the up card, and whether an ace counts as 11."""

    name = "classic"
    action_count = 2

    def __init__(self, rules: RulesLike) -> None:
        super().__init__(rules)
        self.settings, self.shows_cards = {}, False

    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Tuple(tuple(spaces.Discrete(size) for size in (32, 11, 2)))

    def observe(self, visible: Records) -> Any:
        situations = visible["situation"]
        return visible["total"].astype(np.int64), UP.take(situations), IS_SOFT.take(situations)

    def masks(self, visible: Records) -> Masks:
        return super().masks(visible)[:, : self.action_count]

    def one_by_one(self, observations: Any) -> Iterable[Any]:
        return zip(*(part.tolist() for part in observations), strict=True)
