"""A reset's options: each is checked first, and then opens the episode that it asks for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bj_env import limits
from bj_env.drivers.episodes import RESET, RESET_EXPLORING, RESET_IN_STATE, WAIT
from bj_env.envs.dealing import Step, deal_to, generator_of
from bj_env.errors import InputError
from bj_env.kernel.state import Records, in_hundredths, leave_cards, stack_cards
from bj_env.observations.layout import state_and_size_of
from bj_env.observations.markov import BankrollState, MarkovBankrollObserver, MarkovRoundObserver
from bj_env.observations.observers import Observer
from bj_env.rules import Rules
from bj_env.rules.cards import VALUES, full_shoe, take_from_shoe, value_name
from bj_env.rules.decisions import MASKS, STATES, Context, hand_state_at
from bj_env.solver.starts import Holding, can_hold, draw_holding
from bj_env.text.output import quoted
from bj_env.text.parsing import parse_money, parse_switch, parse_whole

RESET_OPTIONS = {
    "round": ("cards", "unseen", "rules", "exploring_start", "state"),
    "shoe": ("cards", "unseen", "rules"),
    "bankroll": ("cards", "unseen", "rules", "state"),
    "classic": ("cards", "exploring_start", "state"),
}


@dataclass(frozen=True)
class Start:
    """How one table's episode opens. This one is a plain deal."""

    def prepare(self, envs: Records, step: Step) -> int:
        """Make one table ready, and give the command that the kernel must then run on it."""
        return RESET


@dataclass(frozen=True)
class _Exploring(Start):
    def prepare(self, envs: Records, step: Step) -> int:
        return RESET_EXPLORING


@dataclass(frozen=True)
class _Stacked(Start):
    codes: list[int]

    def prepare(self, envs: Records, step: Step) -> int:
        stack_cards(envs["table"], 0, self.codes)
        return RESET


@dataclass(frozen=True)
class _PartDealt(Start):
    unseen: list[int]

    def prepare(self, envs: Records, step: Step) -> int:
        leave_cards(envs["table"], 0, self.unseen)
        return RESET


@dataclass(frozen=True)
class _InTextbookState(Start):
    hand: int  # one of `TEXTBOOK_HANDS`
    up: int

    def prepare(self, envs: Records, step: Step) -> int:
        envs["episode"]["next_hand"] = self.hand
        envs["episode"]["next_up"] = self.up
        return RESET_IN_STATE


@dataclass(frozen=True)
class AtDecision(Start):
    """Without a `holding`, the cards are drawn as optimal play holds them."""

    rules: Rules
    state_index: int
    cards: int | None = None
    holding: Holding | None = None

    def prepare(self, envs: Records, step: Step) -> int:
        rng = generator_of(envs)
        holding = self.holding or draw_holding(self.rules, self.state_index, self.cards, rng)
        deal_to(envs, self.rules, self.state_index, holding, rng, step)
        return WAIT


@dataclass(frozen=True)
class WithStack(Start):
    """In Bankroll."""

    chips: int  # in hundredths
    rounds_left: int

    def prepare(self, envs: Records, step: Step) -> int:
        step(RESET)
        envs["table"]["chips"] = self.chips
        envs["episode"]["rounds"] = envs["episode"]["round_limit"] - self.rounds_left
        return WAIT


def start_for(options: Mapping[str, Any], rules: Rules, observer: Observer) -> Start:
    """The start that these options ask for, at a table that deals by `rules`.

    Raises:
        InputError: It cannot be dealt.
    """
    chosen = {name: value for name, value in options.items() if value is not None}
    if not parse_switch(chosen.get("exploring_start", False), "exploring_start"):
        chosen.pop("exploring_start", None)
    if len(chosen) > 1:
        raise InputError(f"{' and '.join(chosen)} each pick the cards. Give one of them.")
    if "cards" in chosen:
        return _Stacked([card.code for card in take_from_shoe(chosen["cards"], rules.decks)])
    if "unseen" in chosen:
        return _PartDealt(_checked_unseen(chosen["unseen"], rules))
    if "state" in chosen:
        return _in_state(chosen["state"], rules, observer)
    return _Exploring() if chosen else Start()


def states_by_table(given: Any, observer: Observer, count: int) -> list[Any] | None:
    """Each table's own state, or None if one is given for them all."""
    if given is None or isinstance(given, BankrollState):
        return None
    shape = observer.observation_shape
    if isinstance(given, tuple) and shape is None and all(map(_is_a_column, given)):
        given = list(zip(*given, strict=False))  # as Classic's vector env gives them
    dimensions = 1 if shape is None else len(shape)  # a tuple's shape is None
    if (
        isinstance(given, list)
        and len(given) == count
        and np.ndim(given) == 1
        and shape != (count,)
        and shape is not None
    ):
        return given  # of discrete observations, whatever this env's own are
    try:
        if np.ndim(given) <= dimensions:
            return None
    except ValueError:  # its rows differ in length
        return None
    if len(given) != count:
        raise InputError(f"Give one state, or one for each of the {count} tables.")
    return list(given)


def _is_a_column(part: object) -> bool:
    return isinstance(part, np.ndarray) and part.ndim == 1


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


def _in_state(state: Any, rules: Rules, observer: Observer) -> Start:
    if isinstance(state, BankrollState) and observer.name == "bankroll":
        chips = parse_money(state.chips, "A state's chips", observer.bet_sizes[0], limits.CHIPS)
        most = observer.settings.max_rounds
        return WithStack(
            in_hundredths(chips), parse_whole(state.rounds_left, "rounds_left", 1, most)
        )
    if isinstance(observer, MarkovRoundObserver):
        number = observer.checked_state(state)
        if number == len(observer.model.states):
            raise _ends_an_episode(state)
        decision, context = observer.model.states[number]
        if context.hands == 1:
            context = Context()  # its cards say all
        holding = Holding(observer.model.cards[number], context)
        return AtDecision(rules, decision % STATES, holding=holding)
    if isinstance(observer, MarkovBankrollObserver):
        model = observer.model
        places, rounds_left = model.parts_of(np.array([observer.checked_state(state)]))
        if not (rounds_left[0] and model.is_live(places)[0]):
            raise _ends_an_episode(state)
        return WithStack(int(model.stacks_at(places)[0]), int(rounds_left[0]))
    if observer.name == "classic":
        return _textbook_state(state)
    if observer.name == "bankroll":
        raise InputError('Only with observation="markov" can Bankroll start in a state.')
    return _at_a_hands_observation(state, rules, observer)


def _at_a_hands_observation(observation: Any, rules: Rules, observer: Observer) -> Start:
    state_index, cards = state_and_size_of(observation)
    if state_index >= STATES or (cards is not None) != observer.shows_cards:
        raise InputError(f"{quoted(observation)} is not an observation of this env.")
    if MASKS[state_index].sum() == 1:
        raise _ends_an_episode(observation)
    if not can_hold(rules, state_index, cards):
        raise InputError(f"Under these rules no hand comes to {hand_state_at(state_index, cards)}.")
    return AtDecision(rules, state_index, cards)


def _ends_an_episode(state: object) -> InputError:
    return InputError(f"The observation {quoted(state)} ends an episode, so none can start there.")


def _textbook_state(state: Any) -> Start:
    hands = [(total, 0) for total in range(4, 22)] + [(total, 1) for total in range(12, 22)]
    try:
        total, up, ace = state
        return _InTextbookState([*hands, (21, 2)].index((total, ace)), VALUES[VALUES.index(up)])
    except (TypeError, ValueError):
        raise InputError(
            f"{quoted(state)} is not a state. Give (total, up card, usable ace): a total of 4 to "
            "21, or from 12 with the ace; a card of 1 to 10; and 0 or 1, or 2 for a blackjack."
        ) from None
