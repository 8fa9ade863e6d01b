"""What sets the three envs apart: their settings, spaces and observations.

The single, vector and SB3 envs all run on a task.
"""

from collections.abc import Iterable, Mapping
from typing import Any, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env import limits
from bj_env.actions import MOVES, STAND, Action
from bj_env.cards import full_shoe, take_from_shoe
from bj_env.counting import load_system
from bj_env.envs import observations as layout
from bj_env.errors import IllegalActionError, InputError, RulesError
from bj_env.kernel import state
from bj_env.kernel.episodes import RESET, RESET_EXPLORING
from bj_env.kernel.state import CHIP, Records
from bj_env.rules import RulesLike, load_rules
from bj_env.rules.fields import PARSERS
from bj_env.situations import BETTING, FALLBACK, MASKS, SITUATIONS
from bj_env.solver.solution import basic_moves
from bj_env.table.refusals import check_action, checked_bet
from bj_env.table.table import in_hundredths
from bj_env.table.values import view_values
from bj_env.table.views import view_of
from bj_env.text.safe import quoted
from bj_env.text.settings import by_known_key
from bj_env.text.values import parse_choice, parse_number, parse_switch, parse_whole

Masks = NDArray[np.int8]

DEFAULT_BETS, DEFAULT_CHIPS = (1, 2, 4, 8, 12), 200

_PADDED_MASKS = np.pad(MASKS, ((0, 0), (0, 1)))  # NumPy gathers rows of 8 bytes faster than of 7


class Task:
    """The Round env's task, and what the others share with it."""

    name = "round"
    reset_options: tuple[str, ...] = ("cards", "exploring_start")
    sees_the_shoe = False

    def __init__(
        self,
        rules: RulesLike = "six-deck",
        *,
        observation: str = "one-hot",
        strict: bool = False,
        answer_key: bool = False,
        exploring_starts: float = 0.0,
        **unknown: object,
    ) -> None:
        for name in unknown:
            hint = (
                f"Rules go inside rules=Rules({name}=...)."
                if name in PARSERS
                else "Check its spelling."
            )
            raise InputError(f"This env has no setting {quoted(name)}. {hint}")
        self.rules = load_rules(rules)
        observation = parse_choice(observation, "observation", layout.OBSERVATIONS)
        self.is_discrete = observation == "discrete"
        # The settings that give observations and actions their meaning.
        self._meaning: dict[str, Any] = {"observation": observation}
        self.strict = parse_switch(strict, "strict")
        self.answer_key = parse_switch(answer_key, "answer_key")
        self.action_count = MOVES
        self.auto_moves = FALLBACK
        self.episode = np.zeros(1, state.EPISODE)
        self.episode["kind"] = state.ROUND_EPISODE
        self.episode["start_chips"] = state.BOTTOMLESS
        self.episode["exploring_starts"] = parse_number(exploring_starts, "exploring_starts", 0, 1)

    def action_space(self) -> spaces.Space[Any]:
        """With a note on the env, for `made_with`: SB3 saves a model's spaces, but not its env."""
        space: Any = spaces.Discrete(self.action_count)
        space.bj_env = {"env": self.name, "rules": self.rules.as_dict(), **self._meaning}
        return cast(spaces.Space[Any], space)

    def observation_space(self) -> spaces.Space[Any]:
        if self.is_discrete:
            return spaces.Discrete(SITUATIONS)
        return spaces.Box(0, 1, (layout.HAND_FEATURES,), np.float32)

    def observe(self, sights: Records) -> NDArray[Any]:
        situations = sights["situation"]
        return situations.copy() if self.is_discrete else layout.ONE_HOT.take(situations, axis=0)

    def masks(self, sights: Records) -> Masks:
        return _PADDED_MASKS.take(sights["situation"], axis=0)[:, :MOVES]

    def new_tables(self, count: int) -> Records:
        tables = state.new_tables(self.rules, count)
        tables["episode"] = self.episode
        return tables

    def read_options(self, options: Mapping[str, Any] | None) -> tuple[int, list[int] | None]:
        """The kernel's command for a reset with these options, and any cards to stack."""
        chosen = by_known_key((options or {}).items(), "reset option", self.reset_options)
        exploring = parse_switch(chosen.get("exploring_start", False), "exploring_start")
        if chosen.get("cards") is None:
            return RESET_EXPLORING if exploring else RESET, None
        if exploring:
            raise InputError(
                "An exploring start picks its own cards. Give one option or the other."
            )
        return RESET, [card.code for card in take_from_shoe(chosen["cards"], self.rules.decks)]

    def refuse(self, tables: Records, index: int, action: int) -> None:
        """Raise the error that says why `action` is illegal."""
        if tables["legal"][index] and action < MOVES:
            check_action(tables, self.rules, Action(action), index)
        raise IllegalActionError(self._why_not_now(tables, index, action))

    def _why_not_now(self, tables: Records, index: int, action: int) -> str:
        return (
            f"Cannot {Action(action).word}: this round needs no decision, so only stand is legal."
        )

    def action_values(self, tables: Records, index: int, mask: Masks) -> NDArray[np.float64]:
        """Each action's EV: minus infinity if it is illegal, and 0 where there is no choice."""
        values = np.where(mask, 0.0, -np.inf)
        view = view_of(tables, self.rules, index)
        for action, value in view_values(view, counting=self.sees_the_shoe).items():
            values[action] = value
        return values


def made_with(model: object) -> dict[str, Any]:
    """The name (`env`), `rules` and settings of the env that a model was made for, if ours."""
    return dict(getattr(getattr(model, "action_space", None), "bj_env", {}))


def regret_of(values: NDArray[np.float64], actions: NDArray[np.int64]) -> NDArray[np.float64]:
    """[table]: the EV that each action, or the fallback in its place, gives up."""
    each = np.arange(len(values))
    fallback = np.where(values[:, STAND] > -np.inf, values[:, STAND], 0)
    taken = np.where(values[each, actions] > -np.inf, values[each, actions], fallback)
    return np.asarray(values.max(axis=1) - taken)


class _BettingTask(Task):
    reset_options = ("cards",)
    sees_the_shoe = True

    def __init__(
        self,
        rules: RulesLike = "six-deck",
        *,
        bets: Iterable[int] = DEFAULT_BETS,
        true_count: bool = False,
        auto_play: bool = False,
        **settings: Any,
    ) -> None:
        super().__init__(rules, **settings)
        if self.episode["exploring_starts"][0]:
            raise InputError("Only Blackjack/Round-v0 has exploring starts.")
        self.bets = self._checked_bets(bets)
        self.true_count = parse_switch(true_count, "true_count")
        self.action_count = MOVES + len(self.bets)
        self.episode["bets"][0, : len(self.bets)] = self.bets
        if auto_play := parse_switch(auto_play, "auto_play"):
            self.episode["auto_play"], self.auto_moves = True, basic_moves(self.rules)
        sizes = (self.bets // self.rules.min_bet).tolist()
        self._meaning |= {"bets": sizes, "true_count": self.true_count, "auto_play": auto_play}
        self._full_shoe = np.array(full_shoe(self.rules.decks))
        self._tags = np.array(load_system("hi-lo").tags)
        self._move_masks = np.zeros((BETTING + 1, self.action_count), np.int8)
        self._move_masks[:BETTING, :MOVES] = MASKS

    def _checked_bets(self, bets: Iterable[int]) -> NDArray[np.int64]:
        listed = list(bets) if isinstance(bets, Iterable) and not isinstance(bets, str) else []
        sizes = [parse_whole(bet, "A bet size", 1, limits.BET) for bet in listed]
        if not 1 <= len(sizes) <= limits.BET_SIZES or sizes != sorted(set(sizes)):
            raise InputError(
                f"bets must be 1 to {limits.BET_SIZES} rising sizes, such as (1, 2, 4)."
            )
        if sizes[-1] > self.rules.widest_spread:
            raise InputError(f"A bet of {sizes[-1]} minimums is above max_bet. Give smaller bets.")
        return np.array([size * self.rules.min_bet for size in sizes])

    def observation_space(self) -> spaces.Space[Any]:
        if self.is_discrete:
            return spaces.Discrete((BETTING + 1) * layout.COUNT_BUCKETS)
        bounds = [(0.0, 1.0)] * layout.SHOE_FEATURES + self._extra_bounds()
        low, high = np.array(bounds, np.float32).T
        return spaces.Box(low, high, dtype=np.float32)

    def observe(self, sights: Records) -> NDArray[Any]:
        situations, unseen = sights["situation"], sights["unseen"]
        if self.is_discrete:
            count = np.floor(self._true_counts(sights)).astype(np.int64)
            count = count.clip(-layout.HIGHEST_COUNT, layout.HIGHEST_COUNT)
            return np.asarray(situations + (BETTING + 1) * (count % layout.COUNT_BUCKETS))
        extras = self._extras(sights)
        features = np.empty((len(sights), layout.SHOE_FEATURES + len(extras)), np.float32)
        features[:, : layout.HAND_FEATURES] = layout.ONE_HOT.take(situations, axis=0)
        features[:, layout.IS_BETTING] = situations == BETTING
        features[:, layout.BET] = sights["bet"] / self.bets[-1]
        features[:, layout.UNSEEN : layout.SHOE_LEFT] = unseen / self._full_shoe
        features[:, layout.SHOE_LEFT] = unseen.sum(axis=1) / self._full_shoe.sum()
        for column, extra in enumerate(extras, layout.SHOE_FEATURES):
            features[:, column] = extra
        return features

    def masks(self, sights: Records) -> Masks:
        masks = self._move_masks.take(sights["situation"], axis=0)
        is_affordable = self.bets * CHIP <= sights["chips"][:, None]
        masks[:, MOVES:] = is_affordable & (sights["situation"] == BETTING)[:, None]
        return masks

    def _true_counts(self, sights: Records) -> NDArray[np.float64]:
        unseen = sights["unseen"]
        running = ((self._full_shoe - unseen) * self._tags).sum(axis=1)
        true = running * 52 / np.maximum(unseen.sum(axis=1), 1)
        return np.asarray(true.clip(-limits.COUNT, limits.COUNT))

    def _extras(self, sights: Records) -> list[NDArray[np.float64]]:
        return [self._true_counts(sights) / layout.COUNT_SCALE] if self.true_count else []

    def _extra_bounds(self) -> list[tuple[float, float]]:
        bound = limits.COUNT / layout.COUNT_SCALE
        return [(-bound, bound)] if self.true_count else []

    def _why_not_now(self, tables: Records, index: int, action: int) -> str:
        if action < MOVES:
            return f"Cannot {Action(action).word}: place a bet first."
        if tables["legal"][index]:
            return "Cannot bet: the round is not over."
        try:
            checked_bet(self.bets[action - MOVES], self.rules, tables["chips"][index, 0] / CHIP)
        except InputError as error:
            return str(error)
        raise AssertionError("a legal bet was masked")


class ShoeTask(_BettingTask):
    name = "shoe"

    def __init__(self, rules: RulesLike = "six-deck", **settings: Any) -> None:
        super().__init__(rules, **settings)
        if not self.rules.has_cut_card:
            raise RulesError(
                "The Shoe env needs a cut card, but these rules shuffle before every round. "
                "Set a finite number of decks and a penetration, or use Blackjack/Round-v0."
            )
        self.episode["kind"] = state.SHOE_EPISODE


class BankrollTask(_BettingTask):
    name = "bankroll"

    def __init__(
        self,
        rules: RulesLike = "six-deck",
        *,
        chips: float = DEFAULT_CHIPS,
        goal: float | None = None,
        max_rounds: int = 1000,
        reward: str = "chips",
        **settings: Any,
    ) -> None:
        super().__init__(rules, **settings)
        self._chips = in_hundredths(parse_number(chips, "chips", self.bets[0], limits.CHIPS))
        self._max_rounds = parse_whole(max_rounds, "max_rounds", 1, limits.TRIP_ROUNDS)
        self._meaning |= {"chips": self._chips / CHIP, "max_rounds": self._max_rounds}
        self.episode["kind"] = state.BANKROLL_EPISODE
        self.episode["start_chips"] = self._chips
        self.episode["round_limit"] = self._max_rounds
        self.episode["log_reward"] = parse_choice(reward, "reward", ("chips", "log")) == "log"
        self.episode["goal"] = state.BOTTOMLESS if goal is None else in_hundredths(goal)
        if self.episode["goal"][0] <= self._chips:
            raise InputError(f"The goal ({goal}) must be above the chips at the start ({chips}).")

    def _extras(self, sights: Records) -> list[NDArray[np.float64]]:
        own = [sights["chips"] / self._chips, sights["rounds_left"] / self._max_rounds]
        return super()._extras(sights) + own

    def _extra_bounds(self) -> list[tuple[float, float]]:
        best_round = 2 * limits.HANDS_PER_SEAT * float(self.bets[-1]) * CHIP
        richest = 1 + self._max_rounds * best_round / self._chips
        return [*super()._extra_bounds(), (0, richest), (0, 1)]


TASKS: dict[str, type[Task]] = {task.name: task for task in (Task, ShoeTask, BankrollTask)}
