"""For each env: its spaces, and its observations and masks of what is visible at a table."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env import limits
from bj_env.actions import MOVES
from bj_env.cards import full_shoe
from bj_env.counting import load_system
from bj_env.decisions import FEWEST_CARDS, LAYERS, MOST_CARDS, Numbers, cards_in
from bj_env.errors import InputError
from bj_env.kernel.episodes import BANKROLL_EPISODE, EPISODE, ROUND_EPISODE, SHOE_EPISODE, VISIBLE
from bj_env.kernel.state import BOTTOMLESS, CHIP, Records, in_hundredths
from bj_env.observations import layout
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.situations import (
    FALLBACK,
    MASKS,
    NO_HAND,
    ROW,
    ROW_IS_SOFT,
    ROW_TOTAL,
    SITUATIONS,
    UP,
    Moves,
)
from bj_env.solver.solution import basic_moves
from bj_env.text.values import parse_choice, parse_money, parse_switch, parse_whole

Masks = NDArray[np.int8]

DEFAULT_BETS, DEFAULT_CHIPS, DEFAULT_ROUNDS = (1, 2, 4, 8, 12), 200, 1000

IS_SOFT = ROW_IS_SOFT[ROW].astype(np.int64)  # [situation]
_PADDED_MASKS = np.pad(MASKS, ((0, 0), (0, 1)))  # NumPy gathers rows of 8 bytes faster than of 7


class Observer:
    """The Round env's observations, and what the others share with them."""

    name = "round"
    episode_kind = ROUND_EPISODE
    action_count = MOVES
    observations: tuple[str, ...] = layout.OBSERVATIONS
    auto_play = False
    discrete_size, count_buckets = SITUATIONS, 1

    def __init__(self, rules: RulesLike, *, observation: str = "one-hot") -> None:
        self.rules = load_rules(rules)
        observation = parse_choice(observation, "observation", self.observations)
        self.is_discrete, self.lists_cards = observation == "discrete", observation == "cards"
        self.shows_cards = self.rules.charlie is not None  # the number of them in the hand
        # All that gives observations and actions their meaning.
        self.settings: dict[str, Any] = {"observation": observation}

    def new_episode(self) -> Records:
        """The kernel's record of an episode, as far as these observations settle it."""
        episode = np.zeros(1, EPISODE)
        episode["kind"], episode["start_chips"] = self.episode_kind, BOTTOMLESS
        return episode

    def auto_moves(self) -> Moves:
        return basic_moves(self.rules) if self.auto_play else FALLBACK

    def action_space(self) -> spaces.Space[Any]:
        """With a note on the env, for `made_with`: SB3 saves a model's spaces, but not its env."""
        space: Any = spaces.Discrete(self.action_count)
        space.bj_env = {"env": self.name, "rules": self.rules.as_dict(), **self.settings}
        return cast(spaces.Space[Any], space)

    def observation_space(self) -> spaces.Space[Any]:
        if self.is_discrete and self.shows_cards:
            return spaces.Discrete(layout.WITH_CARDS + (NO_HAND + 1) * LAYERS * self.count_buckets)
        if self.is_discrete:
            return spaces.Discrete(self.discrete_size)
        of_cards = [(0.0, 1.0)] * layout.CARD_FEATURES if self.shows_cards else []
        low, high = np.array(self._bounds() + of_cards, np.float32).T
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
        return np.hstack([plain, has_hand[:, None] & (layer[:, None] == np.arange(LAYERS))])

    def one_by_one(self, observations: Any) -> Iterable[Any]:
        """A batch's observations, as a single env gives them."""
        singles: Iterable[Any] = observations
        return singles

    def _bounds(self) -> list[tuple[float, float]]:
        return [(0.0, 1.0)] * layout.HAND_FEATURES

    def _numbers(self, visible: Records) -> NDArray[np.int64]:
        return visible["situation"].copy()

    def _features(self, visible: Records) -> NDArray[np.float32]:
        return layout.ONE_HOT.take(visible["situation"], axis=0)

    def masks(self, visible: Records) -> Masks:
        return _PADDED_MASKS.take(visible["situation"], axis=0)[:, :MOVES]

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


class ShoeObserver(Observer):
    name = "shoe"
    episode_kind = SHOE_EPISODE
    observations = (*layout.OBSERVATIONS, "cards")
    discrete_size, count_buckets = layout.WITH_CARDS, layout.COUNT_BUCKETS

    def __init__(
        self,
        rules: RulesLike,
        *,
        observation: str = "one-hot",
        bets: Iterable[int] = DEFAULT_BETS,
        true_count: bool = False,
        auto_play: bool = False,
    ) -> None:
        super().__init__(rules, observation=observation)
        sizes = _checked_bets(bets, self.rules)
        self.bets = np.array(sizes) * self.rules.min_bet  # in chips
        self.true_count = parse_switch(true_count, "true_count")
        if self.true_count and self.lists_cards:
            raise InputError("The cards observation leaves counting to you. Drop true_count.")
        self.auto_play = parse_switch(auto_play, "auto_play")
        self.action_count = MOVES + len(sizes)
        self.settings |= {"bets": sizes, "true_count": self.true_count, "auto_play": self.auto_play}
        self._full_shoe = np.array(full_shoe(self.rules.decks))
        self._tags = np.array(load_system("hi-lo").tags)
        self._move_masks = np.zeros((NO_HAND + 1, self.action_count), np.int8)
        self._move_masks[:NO_HAND, :MOVES] = MASKS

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
        situations, unseen = visible["situation"], visible["unseen"]
        extras = self._extras(visible)
        features = np.empty((len(visible), layout.SHOE_FEATURES + len(extras)), np.float32)
        features[:, : layout.HAND_FEATURES] = layout.ONE_HOT.take(situations, axis=0)
        features[:, layout.IS_BETTING] = situations == NO_HAND
        features[:, layout.BET] = visible["bet"] / self.bets[-1]
        if self.lists_cards:
            features[:, layout.SHOWN : layout.IS_NEW_SHOE] = visible["shown"]
            features[:, layout.IS_NEW_SHOE] = visible["is_new_shoe"]
        else:
            features[:, layout.UNSEEN : layout.SHOE_LEFT] = unseen / self._full_shoe
            features[:, layout.SHOE_LEFT] = unseen.sum(axis=1) / self._full_shoe.sum()
        for column, extra in enumerate(extras, layout.SHOE_FEATURES):
            features[:, column] = extra
        return features

    def masks(self, visible: Records) -> Masks:
        masks = self._move_masks.take(visible["situation"], axis=0)
        is_affordable = self.bets * CHIP <= visible["chips"][:, None]
        masks[:, MOVES:] = is_affordable & (visible["situation"] == NO_HAND)[:, None]
        return masks

    def _true_counts(self, visible: Records) -> NDArray[np.float64]:
        unseen = visible["unseen"]
        running = ((self._full_shoe - unseen) * self._tags).sum(axis=1)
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
        rules: RulesLike,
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


OBSERVERS = {
    each.name: each for each in (Observer, ShoeObserver, BankrollObserver, ClassicObserver)
}


def observer_for(
    rules: Rules, env: str = "round", *, made_for: Rules | None = None, **settings: Any
) -> Observer:
    """For a policy that was `made_for` other rules, observations keep the shape that they had."""
    kind = OBSERVERS[parse_choice(env, "env", OBSERVERS)]
    try:
        observer = kind(rules, **settings)
    except TypeError as error:
        raise InputError(f"These are not the {env} env's observation settings: {error}") from None
    observer.shows_cards = (made_for or rules).charlie is not None
    return observer


def made_with(model: object) -> dict[str, Any]:
    """The name (`env`), `rules` and settings of the env that a model was made for, if ours."""
    return dict(getattr(getattr(model, "action_space", None), "bj_env", {}))


def _checked_bets(bets: Iterable[int], rules: Rules) -> list[int]:
    listed = list(bets) if isinstance(bets, Iterable) and not isinstance(bets, str) else []
    sizes = [parse_whole(bet, "A bet size", 1, limits.BET) for bet in listed]
    if not 1 <= len(sizes) <= limits.BET_SIZES or sizes != sorted(set(sizes)):
        raise InputError(f"bets must be 1 to {limits.BET_SIZES} rising sizes, such as (1, 2, 4).")
    if sizes[-1] > rules.widest_spread:
        raise InputError(f"A bet of {sizes[-1]} minimums is above max_bet. Give smaller bets.")
    return sizes
