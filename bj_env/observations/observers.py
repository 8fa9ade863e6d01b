"""Each env's spaces, observations and masks, from what is visible at a table."""

import math
import string
from collections.abc import Iterable
from functools import cached_property
from typing import Any, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env import limits
from bj_env.counting import load_system
from bj_env.drivers.episodes import (
    BANKROLL_EPISODE,
    EPISODE,
    RAW_OBSERVATION,
    ROUND_EPISODE,
    SHOE_EPISODE,
)
from bj_env.errors import InputError
from bj_env.kernel.state import BOTTOMLESS, CHIP, Records, in_hundredths
from bj_env.observations import layout
from bj_env.observations.copying import CopiedWithoutCaches
from bj_env.observations.filling import (
    HAND_ROWS,
    MASK_ROWS,
    fill_features,
    fill_masks,
    rows_by_state,
)
from bj_env.observations.layout import RULE_FEATURES, rule_features
from bj_env.observations.notes import BettingActions
from bj_env.observations.settings import EnvSettings
from bj_env.observations.text_space import SharedText
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES
from bj_env.rules.cards import full_shoe
from bj_env.rules.decisions import (
    FEWEST_CARDS,
    HAND_SIZES,
    LONGEST_HAND,
    NO_HAND,
    ROW,
    ROW_IS_SOFT,
    ROW_TOTAL,
    STATES,
    UP,
    Numbers,
    cards_in,
)
from bj_env.solver.bankroll_model import BankrollGame, BankrollModel, bankroll_model
from bj_env.text.parsing import parse_money

Masks = NDArray[np.int8]

IS_SOFT = ROW_IS_SOFT[ROW].astype(np.int64)  # [state]
_one_hot = rows_by_state(HAND_ROWS)
_masks = rows_by_state(MASK_ROWS)


def one_by_one(observations: Any) -> Iterable[Any]:
    """A batch's observations, as a single env gives them."""
    if isinstance(observations, dict):
        rows = zip(*map(one_by_one, observations.values()), strict=True)
        return (dict(zip(observations, row, strict=True)) for row in rows)
    if isinstance(observations, tuple) and not isinstance(observations[0], str):
        parts = (part.tolist() if np.ndim(part) == 1 else part for part in observations)
        return zip(*parts, strict=True)
    singles: Iterable[Any] = observations
    return singles


class Observer(CopiedWithoutCaches):
    """The Round env's observations, and what the others share with them."""

    episode_kind = ROUND_EPISODE
    action_count = MOVES
    discrete_size = STATES
    count_buckets = 1
    bet_sizes: tuple[int, ...] = ()  # in chips

    def __init__(self, rules: Rules, settings: EnvSettings, shows_cards: bool) -> None:
        self.rules = rules
        self.settings = settings
        self.name = settings.env
        self.is_discrete = settings.observation == "discrete"
        self.is_markov = settings.observation == "markov"
        self.is_text = settings.observation == "text"
        self.lists_cards = settings.observation == "cards"
        self.shows_rules = settings.observe_rules
        self.shows_cards = shows_cards or self.shows_rules  # the number of them in the hand
        self._rule_features = rule_features(rules)[None]
        self._full_shoes = np.array([full_shoe(rules.decks)], np.int64)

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
        """The kernel's record of an episode with these settings."""
        episode = np.zeros(1, EPISODE)
        episode["kind"] = self.episode_kind
        episode["start_chips"] = BOTTOMLESS
        episode["exploring_starts"] = self.settings.exploring_starts
        episode["starts_in_states"] = self.name == "classic"
        return episode

    def action_space(self) -> spaces.Space[Any]:
        """It carries a note of the env, which SB3 saves with a model."""
        space: Any = (BettingActions if self.bet_sizes else spaces.Discrete)(self.action_count)
        space.bj_env = {"env": self.name, "rules": self.rules.as_dict(), **self.settings.seen}
        if self.shows_cards:
            space.bj_env |= {"shows_cards": True}
        if self.settings.reward == "luck-free":
            space.bj_env |= {"reward": "luck-free"}
        if self.name == "bankroll":
            space.bj_env |= {"pays": {"reward": self.settings.reward, "goal": self.settings.goal}}
        return cast(spaces.Space[Any], space)

    def observation_space(self) -> spaces.Space[Any]:
        if self.is_text:
            return SharedText(layout.LONGEST_TEXT, charset=string.printable)
        if self.is_discrete and self.shows_cards:
            return spaces.Discrete(
                layout.WITH_CARDS + (NO_HAND + 1) * HAND_SIZES * self.count_buckets
            )
        if self.is_discrete:
            return spaces.Discrete(self.discrete_size)
        more = layout.CARD_FEATURES if self.shows_cards else 0
        more += RULE_FEATURES if self.shows_rules else 0
        low, high = np.array(self._bounds() + [(0.0, 1.0)] * more, np.float32).T
        return spaces.Box(low, high, dtype=np.float32)

    @cached_property
    def observation_shape(self) -> tuple[int, ...] | None:
        """That of the space, which is slow to make."""
        return self.observation_space().shape

    def observe(self, raw_obs: Records) -> Any:
        """A batch: an array with a row for each table, or in Classic, a tuple of arrays."""
        plain = self._numbers(raw_obs) if self.is_discrete else self._features(raw_obs)
        if not self.shows_cards:
            return plain
        has_hand = raw_obs["state_index"] != NO_HAND
        size_index = has_hand * (raw_obs["cards"].clip(FEWEST_CARDS, LONGEST_HAND) - FEWEST_CARDS)
        if self.is_discrete:
            count, state_index = np.divmod(plain, NO_HAND + 1)
            return np.asarray(
                layout.WITH_CARDS + state_index + (NO_HAND + 1) * (size_index + HAND_SIZES * count)
            )
        parts = [plain, has_hand[:, None] & (size_index[:, None] == np.arange(HAND_SIZES))]
        return np.hstack(
            [*parts, self._rule_features[raw_obs["game"]]] if self.shows_rules else parts
        )

    def _bounds(self) -> list[tuple[float, float]]:
        return [(0.0, 1.0)] * layout.HAND_FEATURES

    def _numbers(self, raw_obs: Records) -> NDArray[np.int64]:
        return raw_obs["state_index"].copy()

    def _features(self, raw_obs: Records) -> NDArray[np.float32]:
        return _one_hot(raw_obs)

    def masks(self, raw_obs: Records) -> Masks:
        return _masks(raw_obs)

    def at_the_start(self, decisions: Numbers | None = None) -> Records:
        """What is visible at these decisions, or else the bet, in an episode's first round."""
        raw_obs = np.zeros(1 if decisions is None else len(decisions), RAW_OBSERVATION)
        raw_obs["state_index"] = NO_HAND if decisions is None else decisions % STATES
        raw_obs["cards"] = FEWEST_CARDS if decisions is None else cards_in(decisions)
        raw_obs["total"] = 0 if decisions is None else ROW_TOTAL[ROW[decisions % STATES]]
        raw_obs["bet"] = 0 if decisions is None else self.rules.min_bet
        raw_obs["unseen"] = full_shoe(self.rules.decks)
        raw_obs["chips"] = BOTTOMLESS
        raw_obs["is_new_shoe"] = decisions is None
        return raw_obs


class ClassicObserver(Observer):
    """As Gymnasium's Blackjack-v1: the total, the up card, and whether an ace counts as 11."""

    action_count = 2

    def __init__(self, rules: Rules, settings: EnvSettings, shows_cards: bool) -> None:
        super().__init__(rules, settings, shows_cards=False)

    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Tuple(tuple(spaces.Discrete(size) for size in (32, 11, 2)))

    def observe(self, raw_obs: Records) -> Any:
        state_indices = raw_obs["state_index"]
        return (
            raw_obs["total"].astype(np.int64),
            UP.take(state_indices),
            IS_SOFT.take(state_indices),
        )

    def masks(self, raw_obs: Records) -> Masks:
        return super().masks(raw_obs)[:, : self.action_count]


class ShoeObserver(Observer):
    """The Shoe env's: the hand, the bet and the shoe."""

    episode_kind = SHOE_EPISODE
    discrete_size = layout.WITH_CARDS
    count_buckets = layout.COUNT_BUCKETS

    def __init__(self, rules: Rules, settings: EnvSettings, shows_cards: bool) -> None:
        super().__init__(rules, settings, shows_cards)
        self._check_bets(rules)
        self.bet_sizes = tuple(bet * rules.min_bet for bet in settings.bets)
        self.action_count = MOVES + len(settings.bets)
        self._bets = np.array(self.bet_sizes)
        self._tags = np.array(load_system("hi-lo").tags)

    def add_game(self, rules: Rules) -> None:
        if rules.min_bet != self.rules.min_bet:
            raise InputError("The games of one env share their bets, so give them one min_bet.")
        self._check_bets(rules)
        super().add_game(rules)

    def _check_bets(self, rules: Rules) -> None:
        if (largest := self.settings.bets[-1]) > rules.widest_spread:
            raise InputError(f"A bet of {largest} minimums is above max_bet. Give smaller bets.")

    def _full_shoe(self, raw_obs: Records) -> NDArray[np.int64]:
        return self._full_shoes if len(self._full_shoes) == 1 else self._full_shoes[raw_obs["game"]]

    def new_episode(self) -> Records:
        episode = super().new_episode()
        episode["bets"][0, : len(self._bets)] = self._bets
        episode["auto_play"] = self.settings.auto_play
        episode["lists_cards"] = self.lists_cards
        return episode

    def _bounds(self) -> list[tuple[float, float]]:
        bounds = [(0.0, 1.0)] * layout.SHOE_FEATURES
        if self.lists_cards:
            bounds[layout.SHOWN : layout.IS_NEW_SHOE] = [(0.0, 16.0 * limits.DECKS)] * 10
        return bounds + self._extra_bounds()

    def _numbers(self, raw_obs: Records) -> NDArray[np.int64]:
        count = np.floor(self._true_counts(raw_obs)).astype(np.int64)
        count = count.clip(-layout.HIGHEST_COUNT, layout.HIGHEST_COUNT)
        return np.asarray(raw_obs["state_index"] + (NO_HAND + 1) * (count % layout.COUNT_BUCKETS))

    def _features(self, raw_obs: Records) -> NDArray[np.float32]:
        extras = self._extras(raw_obs)
        largest = self.bet_sizes[-1]
        features = np.empty((len(raw_obs), layout.SHOE_FEATURES + len(extras)), np.float32)
        fill_features()(
            raw_obs, layout.ONE_HOT, self._full_shoes, largest, self.lists_cards, features
        )
        for column, extra in enumerate(extras, layout.SHOE_FEATURES):
            features[:, column] = extra
        return features

    def masks(self, raw_obs: Records) -> Masks:
        masks = np.zeros((len(raw_obs), self.action_count), np.int8)
        fill_masks()(raw_obs, self._bets, masks)
        return masks

    def _true_counts(self, raw_obs: Records) -> NDArray[np.float64]:
        unseen = raw_obs["unseen"]
        running = ((self._full_shoe(raw_obs) - unseen) * self._tags).sum(axis=1)
        true = running * 52 / np.maximum(unseen.sum(axis=1), 1)
        return np.asarray(true.clip(-limits.COUNT, limits.COUNT))

    def _extras(self, raw_obs: Records) -> list[NDArray[np.float64]]:
        return [self._true_counts(raw_obs) / layout.COUNT_SCALE] if self.settings.true_count else []

    def _extra_bounds(self) -> list[tuple[float, float]]:
        bound = limits.COUNT / layout.COUNT_SCALE
        return [(-bound, bound)] if self.settings.true_count else []


class BankrollObserver(ShoeObserver):
    """The Bankroll env's: as Shoe's, with the chips and the rounds left."""

    episode_kind = BANKROLL_EPISODE

    def __init__(self, rules: Rules, settings: EnvSettings, shows_cards: bool) -> None:
        super().__init__(rules, settings, shows_cards)
        chips = parse_money(settings.chips, "chips", self.bet_sizes[0], limits.CHIPS)
        self.start_chips = in_hundredths(chips)
        self.max_rounds = settings.max_rounds
        # A discrete observation shows the chips in half minimum bets, or wider steps if it must.
        top = in_hundredths(settings.goal) if settings.goal else 2 * self.start_chips
        half = rules.min_bet * CHIP // 2
        self._stack_step = half * -(-top // (half * (layout.STACK_LEVELS - 1)))
        self._top_level = -(-top // self._stack_step)

    def observation_space(self) -> spaces.Space[Any]:
        if not self.is_discrete:
            return super().observation_space()
        kind = 0 if self.settings.auto_play else 1 + self.shows_cards
        size = layout.STACK_STARTS[kind] + layout.STACK_STRIDES[kind] * (self._top_level + 1)
        return spaces.Discrete(size)

    def observe(self, raw_obs: Records) -> Any:
        of_shoe = super().observe(raw_obs)
        if not self.is_discrete:
            return of_shoe
        kind = (raw_obs["state_index"] != NO_HAND) * (1 + self.shows_cards)
        rest = np.where(kind, of_shoe, self._numbers(raw_obs) // (NO_HAND + 1))
        level = np.minimum(raw_obs["chips"] // self._stack_step, self._top_level)
        return layout.STACK_STARTS[kind] + rest + layout.STACK_STRIDES[kind] * level

    def new_episode(self) -> Records:
        episode = super().new_episode()
        goal = self.settings.goal
        episode["start_chips"] = self.start_chips
        episode["round_limit"] = self.max_rounds
        episode["goal"] = BOTTOMLESS if goal is None else in_hundredths(goal)
        episode["log_reward"] = self.settings.reward == "log"
        episode["goal_reward"] = self.settings.reward == "goal"
        return episode

    def at_the_start(self, decisions: Numbers | None = None) -> Records:
        raw_obs = super().at_the_start(decisions)
        raw_obs["chips"] = self.start_chips
        raw_obs["rounds_left"] = self.max_rounds
        return raw_obs

    def with_stacks(self, stacks: Numbers, rounds_left: Numbers | int) -> Records:
        """What the kernel shows when a bet is due from a fresh shoe, for each of these stacks."""
        raw_obs = np.repeat(self.at_the_start(), len(stacks))
        raw_obs["chips"] = stacks
        raw_obs["rounds_left"] = rounds_left
        return raw_obs

    @property
    def model(self) -> BankrollModel:
        """With an infinite deck and `auto_play`."""
        return bankroll_model(self._game)

    @cached_property
    def _game(self) -> BankrollGame:
        return BankrollGame(
            rules=self.rules,
            bets=tuple(bet * CHIP for bet in self.bet_sizes),
            start=self.start_chips,
            goal=math.inf if self.settings.goal is None else in_hundredths(self.settings.goal),
            max_rounds=self.max_rounds,
            reward=self.settings.reward,
        )

    def _extras(self, raw_obs: Records) -> list[NDArray[np.float64]]:
        own = [raw_obs["chips"] / self.start_chips, raw_obs["rounds_left"] / self.max_rounds]
        return super()._extras(raw_obs) + own

    def _extra_bounds(self) -> list[tuple[float, float]]:
        best_round = 2 * limits.HANDS_PER_SEAT * self.bet_sizes[-1] * CHIP
        richest = 1 + self.max_rounds * best_round / self.start_chips
        return [*super()._extra_bounds(), (0, richest), (0, 1)]
