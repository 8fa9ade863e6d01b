"""What an env's episodes are, and what it says of each action. Single and vector envs share it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env.actions import BETTING, DECLINE, HIT, MOVES, STAND, Action
from bj_env.cards import VALUES, full_shoe, take_from_shoe, value_name
from bj_env.errors import IllegalActionError, InputError, RulesError
from bj_env.guesses import NO_GUESSES
from bj_env.kernel import episodes
from bj_env.kernel.episodes import RESET, RESET_EXPLORING, RESET_IN_STATE
from bj_env.kernel.state import (
    BOTTOMLESS,
    CHIP,
    Records,
    in_hundredths,
    leave_cards,
    set_tables,
    stack_cards,
)
from bj_env.observations.observers import BankrollObserver, Masks, Observer, ShoeObserver
from bj_env.rules import Rules
from bj_env.rules.fields import PARSERS
from bj_env.situations import Moves
from bj_env.solver.edges import edge_of
from bj_env.solver.guessing import guesses_for
from bj_env.table.agent import Agent, action_without_a_hand, ask_move
from bj_env.table.luck import why_luck_is_unknown
from bj_env.table.refusals import check_action, checked_bet
from bj_env.table.values import view_values
from bj_env.table.views import View, view_of
from bj_env.text.safe import quoted
from bj_env.text.settings import by_known_key
from bj_env.text.values import parse_choice, parse_number, parse_switch, parse_whole


class Start(NamedTuple):
    """How a reset's options have an episode begin."""

    command: int = RESET
    cards: list[int] | None = None
    unseen: list[int] | None = None
    state: tuple[int, int] | None = None  # one of the kernel's TEXTBOOK_HANDS, and the up card

    def prepare(self, envs: Records, index: int) -> None:
        if self.cards is not None:
            stack_cards(envs["table"], index, self.cards)
        if self.unseen is not None:
            leave_cards(envs["table"], index, self.unseen)
        if self.state is not None:
            envs["episode"]["next_hand"][index], envs["episode"]["next_up"][index] = self.state


class Task:
    """What all tasks share."""

    reset_options: tuple[str, ...] = ("cards", "unseen")
    bet_sizes: tuple[int, ...] = ()  # in chips
    has_illegal_actions = True

    def __init__(
        self, observer: Observer, strict: bool, answer_key: bool, reveal_unseen: bool = False
    ) -> None:
        self.observer, self.rules = observer, observer.rules
        self.strict = parse_switch(strict, "strict")
        self.answer_key = parse_switch(answer_key, "answer_key")
        self.reveal_unseen = parse_switch(reveal_unseen, "reveal_unseen")
        self.has_extras = self.answer_key or self.reveal_unseen
        self.episode = observer.new_episode()
        # What the kernel plays by, and takes luck out by.
        self.tables: tuple[Moves, Records] = observer.auto_moves(), NO_GUESSES
        if isinstance(observer, ShoeObserver):
            self.bet_sizes = tuple(observer.bets.tolist())

    def _set_reward(self, reward: str) -> None:
        if parse_choice(reward, "reward", ("chips", "luck-free")) == "chips":
            return
        if why_not := why_luck_is_unknown(self.rules):
            raise RulesError(f"There is no luck-free reward: {why_not}. Set shuffle=random.")
        self.tables = self.tables[0], guesses_for(self.rules)
        self.episode["guess_count"] = len(self.tables[1])
        self.observer.settings["reward"] = "luck-free"

    def new_envs(self, count: int) -> Records:
        envs = np.zeros(count, episodes.ENV)
        envs["episode"] = self.episode
        set_tables(envs["table"], self.rules)
        return envs

    def view(self, tables: Records) -> View:
        return view_of(tables, self.rules, bet_sizes=self.bet_sizes)

    def read_options(self, options: Mapping[str, Any] | None) -> Start:
        chosen = by_known_key((options or {}).items(), "reset option", self.reset_options)
        if not parse_switch(chosen.get("exploring_start", False), "exploring_start"):
            chosen.pop("exploring_start", None)
        chosen = {name: value for name, value in chosen.items() if value is not None}
        if len(chosen) > 1:
            raise InputError(f"{' and '.join(chosen)} each pick the cards. Give one of them.")
        if "cards" in chosen:
            cards = take_from_shoe(chosen["cards"], self.rules.decks)
            return Start(cards=[card.code for card in cards])
        if "unseen" in chosen:
            return Start(unseen=_checked_unseen(chosen["unseen"], self.rules))
        if "state" in chosen:
            return Start(RESET_IN_STATE, state=_textbook_state(chosen["state"]))
        return Start(RESET_EXPLORING if chosen else RESET)

    def refuse(self, tables: Records, action: int) -> None:
        """Raise the error that says why `action` is illegal."""
        if tables["phase"][0] != BETTING:
            if action < MOVES:
                check_action(tables, self.rules, Action(action))
            raise IllegalActionError("Cannot bet: the round is not over.")
        if action < MOVES:
            no_decision = "this round needs no decision, so only stand is legal"
            reason = "place a bet first" if self.bet_sizes else no_decision
            raise IllegalActionError(f"Cannot {Action(action).word}: {reason}.")
        try:
            checked_bet(self.bet_sizes[action - MOVES], self.rules, tables["chips"][0, 0] / CHIP)
        except InputError as error:
            raise IllegalActionError(str(error)) from None

    def action_values(self, envs: Records, mask: Masks) -> NDArray[np.float64]:
        """Each action's EV: minus infinity if it is illegal, and 0 once the episode is over."""
        values, view = np.where(mask, 0.0, -np.inf), self.view(envs["table"])
        for action, value in view_values(view, counting=bool(self.bet_sizes)).items():
            values[action] = value
        if view.legal_actions or envs["episode"]["over"][0]:
            return values
        if self.bet_sizes:
            edge = edge_of(self.rules, np.array(view.unseen, np.float64))
            values[MOVES:] += edge * np.array(self.bet_sizes) / self.rules.min_bet
        else:  # the round needs no decision
            values[STAND] = (view.seats[0].net or 0) / view.seats[0].bet
        return values


class RoundTask(Task):
    reset_options: tuple[str, ...] = ("cards", "unseen", "exploring_start")

    def __init__(
        self,
        observer: Observer,
        strict: bool,
        answer_key: bool,
        exploring_starts: float,
        reward: str,
    ) -> None:
        super().__init__(observer, strict, answer_key)
        self._set_reward(reward)
        self.episode["exploring_starts"] = parse_number(exploring_starts, "exploring_starts", 0, 1)


class ClassicTask(RoundTask):
    reset_options = ("cards", "exploring_start", "state")
    has_illegal_actions = False

    def __init__(self, observer: Observer, answer_key: bool, exploring_starts: float) -> None:
        super().__init__(observer, False, answer_key, exploring_starts, "chips")
        self.episode["starts_in_states"] = True


class ShoeTask(Task):
    def __init__(
        self,
        observer: ShoeObserver,
        strict: bool,
        answer_key: bool,
        reveal_unseen: bool,
        reward: str,
    ) -> None:
        super().__init__(observer, strict, answer_key, reveal_unseen)
        self._set_reward(reward)
        if not self.rules.has_cut_card:
            raise RulesError(
                "The Shoe env needs a cut card, but these rules shuffle before every round. "
                "Set a finite number of decks and a penetration, or use Blackjack/Round-v0."
            )


class BankrollTask(Task):
    def __init__(
        self,
        observer: BankrollObserver,
        strict: bool,
        answer_key: bool,
        reveal_unseen: bool,
        goal: float | None,
        reward: str,
    ) -> None:
        super().__init__(observer, strict, answer_key, reveal_unseen)
        self.episode["start_chips"] = observer.start_chips
        self.episode["round_limit"] = observer.max_rounds
        self.episode["log_reward"] = parse_choice(reward, "reward", ("chips", "log")) == "log"
        self.episode["goal"] = BOTTOMLESS if goal is None else in_hundredths(goal)
        if self.episode["goal"][0] <= observer.start_chips:
            raise InputError(
                f"The goal ({goal}) must be above the chips at the start "
                f"({observer.start_chips / CHIP:g})."
            )


def _checked_unseen(given: Any, rules: Rules) -> list[int]:
    if rules.is_infinite or rules.shuffle != "random":
        raise InputError("Starting from unseen cards needs finite decks, and shuffle=random.")
    if np.shape(given) != (10,):
        raise InputError("Unseen cards are ten counts: A, 2 ... 9, T.")
    unseen = [
        parse_whole(count, f"The count of unseen {value_name(value)}s", 0, most)
        for value, count, most in zip(VALUES, given, full_shoe(rules.decks), strict=True)
    ]
    if not any(unseen):
        raise InputError("No card is unseen, so there is nothing to deal.")
    return unseen


def _textbook_state(state: Any) -> tuple[int, int]:
    hands = [(total, 0) for total in range(4, 22)] + [(total, 1) for total in range(12, 22)]
    try:
        total, up, ace = state
        return [*hands, (21, 2)].index((total, ace)), VALUES[VALUES.index(up)]
    except (TypeError, ValueError):
        raise InputError(
            f"{quoted(state)} is not a state. Give (total, up card, usable ace): a total of 4 to "
            "21, or from 12 with the ace; a card of 1 to 10; and 0 or 1, or 2 for a blackjack."
        ) from None


def refuse_unknown(settings: Mapping[str, object]) -> None:
    for name, value in settings.items():
        if name != "exploring_starts":
            is_rule = name in PARSERS
            hint = f"Rules go inside rules=Rules({name}=...)." if is_rule else "Check its spelling."
            raise InputError(f"This env has no setting {quoted(name)}. {hint}")
        if value:
            raise InputError("Only Blackjack/Round-v0 has exploring starts.")


def action_of(agent: Agent, view: View) -> int:
    return ask_move(agent, view) if view.legal_actions else action_without_a_hand(agent, view)


def regret_of(values: NDArray[np.float64], actions: NDArray[np.int64]) -> NDArray[np.float64]:
    """[table]: the EV that each action, or the fallback in its place, gives up."""
    # Of standing, declining and the smallest bet, one at most is legal.
    fallback = np.hstack([values[:, STAND:HIT], values[:, DECLINE : MOVES + 1]]).max(axis=1)
    taken = values[np.arange(len(values)), actions]
    taken = np.where(taken > -np.inf, taken, fallback)
    regret = np.zeros(len(values))  # and so it stays at a table where nothing is legal
    np.subtract(values.max(axis=1), taken, out=regret, where=taken > -np.inf)
    return regret
