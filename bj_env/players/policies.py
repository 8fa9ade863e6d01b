"""Policies over an env's observations, as agents. An illegal answer gets the env's fallback."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.errors import InputError
from bj_env.game.agent import action_without_a_hand, move_or_fallback
from bj_env.game.views import View, decision_in
from bj_env.kernel.state import CHIP, DEEP_STACK, Records
from bj_env.observations.choosing import observer_for
from bj_env.observations.observers import Masks, Observer, ShoeObserver
from bj_env.prompts.prompt import view_in_words
from bj_env.rules.actions import MOVES, Action, Phase, action_number, as_action
from bj_env.rules.cards import full_shoe
from bj_env.rules.decisions import (
    FALLBACK,
    HAND_SIZES,
    NO_HAND,
    ONE_HOT_MOVES,
    Context,
    Moves,
    Numbers,
    PolicyTable,
    are_legal,
    context_number,
    entries_for,
    entry_for,
    with_hand_sizes,
)
from bj_env.solver.solution import basic_moves
from bj_env.strategy.arrays import FALL_BACK

Observation = NDArray[np.float32] | np.int64 | tuple[int, int, int] | str
Policy = Callable[[Any, Masks], Any]  # of a batch of observations, and their masks


def checked_actions(answers: Any, size: int, action_count: int) -> NDArray[np.int64]:
    is_plain = isinstance(answers, np.ndarray) and answers.dtype.kind in "iu"
    if is_plain and answers.shape == (size,) and 0 <= answers.min() <= answers.max() < action_count:
        return np.asarray(answers, np.int64)
    answers = answers.tolist() if hasattr(answers, "tolist") else answers
    if not hasattr(answers, "__len__") or len(answers) != size:
        raise InputError("A policy must return an action for each observation in a batch.")
    return np.array([_action(answer, action_count) for answer in answers], np.int64)


def checked_probabilities(answers: Any, size: int, action_count: int) -> NDArray[np.float64]:
    try:
        action_probabilities = np.array(
            [each.tolist() if hasattr(each, "tolist") else each for each in answers]
        )
        action_probabilities = action_probabilities.astype(np.float64).reshape(size, action_count)
    except (TypeError, ValueError):
        raise InputError(
            f"With probabilities=True, a policy must return {action_count} numbers for each "
            "observation: the chance of each action."
        ) from None
    sums = action_probabilities.sum(axis=1, keepdims=True)
    if not ((action_probabilities >= 0).all() and np.allclose(sums, 1, atol=1e-4)):
        raise InputError(
            "A policy's probabilities must not be negative, and must add up to 1. If these are "
            "logits, apply a softmax."
        )
    return np.asarray(action_probabilities / sums)


def sampled(action_probabilities: NDArray[np.float64]) -> NDArray[np.int64]:
    """By NumPy's global generator, which a run seeds."""
    draws = np.random.random((len(action_probabilities), 1))  # noqa: NPY002
    return np.asarray((draws < action_probabilities.cumsum(axis=1)).argmax(axis=1))


def best_legal(scores: Any, masks: Masks) -> NDArray[np.int64]:
    scores = np.asarray(scores)
    if (
        scores.shape != masks.shape
        or scores.dtype.kind not in "biuf"
        or np.isnan(scores[masks > 0]).any()
    ):
        raise InputError(f"Action values must be {masks.shape[1]} numbers for each observation.")
    return np.asarray(
        np.where(masks, scores.astype(float).clip(min=-1e300), -np.inf).argmax(axis=1)
    )


def _action(answer: Any, action_count: int) -> int:
    if type(answer) is int and 0 <= answer < action_count:
        return answer
    if np.size(answer) == action_count:
        raise InputError(
            "The policy returned a number for each action. If those are its chances, add "
            "probabilities=True. If they are values, return their argmax."
        )
    if isinstance(answer, str):
        answer = as_action(answer)
    single = np.asarray(answer).item() if np.size(answer) == 1 else answer
    return action_number(single, action_count)


def encode_observation(view: View, env: str = "round", **settings: Any) -> Observation:
    """The observation that an env would give of a view.

    Args:
        view: What a player sees. It knows of no limit of rounds, so all are shown as left.
        env: "round", "shoe", "bankroll" or "classic".
        **settings: The env's own: `observation`, `bets`, `true_count`, `chips` and `max_rounds`.

    Returns:
        An array, a number, a tuple or text, by the kind of observation.

    Raises:
        InputError: One view cannot give that observation.
    """
    observer = observer_for(view.rules, env, **settings)
    if observer.is_text:
        return view_in_words(dataclasses.replace(view, bet_sizes=observer.bet_sizes))
    if observer.lists_cards:
        raise InputError("One view cannot say which cards were shown since the last step.")
    batch = observer.observe(_raw_obs_of(view, observer))
    observation: Observation = next(iter(observer.one_by_one(batch)))
    return observation


class PolicyAgent:
    """A policy of the Round or Classic env. One that gives `probabilities` is sampled from."""

    def __init__(
        self,
        policy: Policy,
        observer: Observer,
        *,
        probabilities: bool = False,
        counts_cards: bool = False,
    ) -> None:
        self.policy = policy
        self.observer = observer
        self.probabilities = probabilities
        self.counts_cards = counts_cards
        self.illegal_choices = 0
        self.learnt_luck_free = False

    def act(self, view: View) -> int:
        if not view.legal_actions:
            return action_without_a_hand(self, view)
        if self.observer.settings.auto_play:
            moves = basic_moves(self.observer.rules)
            return Action(moves[entry_for(decision_in(view), len(moves))])
        return move_or_fallback(self, int(self.ask(self._raw_obs(view))[0]), view)

    def table_of_moves(self, decisions: Numbers) -> Moves:
        """Its answers to these, in an episode's first round. Illegal ones are FALL_BACK."""
        if self.observer.settings.auto_play:
            return basic_moves(self.observer.rules)
        moves, entries = self._blank_table(decisions)
        moves[entries] = self.ask(self.observer.at_the_start(entries))
        return np.where(are_legal(moves), moves, FALL_BACK).astype(np.uint8)

    def table_of_probabilities(self, decisions: Numbers) -> PolicyTable:
        """The same for a policy that gives probabilities, legal or not."""
        moves, entries = self._blank_table(decisions)
        action_probabilities = ONE_HOT_MOVES[moves]
        given = self.action_probabilities(self.observer.at_the_start(entries))
        action_probabilities[entries] = np.pad(given, ((0, 0), (0, MOVES - given.shape[1])))
        return action_probabilities

    def _blank_table(self, decisions: Numbers) -> tuple[Moves, Numbers]:
        moves = with_hand_sizes(FALLBACK, HAND_SIZES if self.observer.shows_cards else 1)
        return moves, np.unique(entries_for(decisions, len(moves)))

    def _raw_obs(self, view: View) -> Records:
        return _raw_obs_of(view, self.observer)

    def ask(self, raw_obs: Records) -> Numbers:
        if self.probabilities:
            return sampled(self.action_probabilities(raw_obs))
        answers = self.policy(self.observer.observe(raw_obs), self.observer.masks(raw_obs))
        return checked_actions(answers, len(raw_obs), self.observer.action_count)

    def action_probabilities(self, raw_obs: Records) -> PolicyTable:
        """Of each action, legal or not."""
        if not self.probabilities:
            return np.eye(self.observer.action_count)[self.ask(raw_obs)]
        answers = self.policy(self.observer.observe(raw_obs), self.observer.masks(raw_obs))
        return checked_probabilities(answers, len(raw_obs), self.observer.action_count)


class BettingPolicyAgent(PolicyAgent):
    """A policy of the Shoe or Bankroll env. One with a memory has `forget()`, for each new shoe."""

    observer: ShoeObserver
    batch_size = 1_024  # the shoes that it plays at once in a run

    def __init__(self, policy: Policy, observer: ShoeObserver, probabilities: bool) -> None:
        super().__init__(policy, observer, probabilities=probabilities, counts_cards=True)
        self._last_unseen = np.array(full_shoe(observer.rules.decks))

    def bet(self, view: View) -> int:
        raw_obs = self._raw_obs(view)
        if raw_obs["is_new_shoe"][0]:
            self.forget()
        action = self.ask(raw_obs)[0]
        if not self.observer.masks(raw_obs)[0, action]:
            self.illegal_choices += 1
            action = MOVES
        return int(min(self.observer.bet_sizes[action - MOVES], view.chips))

    @property
    def largest_bet(self) -> int:
        return self.observer.bet_sizes[-1]

    def forget(self) -> None:
        getattr(self.policy, "forget", lambda: None)()

    def _raw_obs(self, view: View) -> Records:
        raw_obs = super()._raw_obs(view)
        raw_obs["shown"] = (self._last_unseen - view.unseen).clip(min=0)
        raw_obs["is_new_shoe"] |= (self._last_unseen < view.unseen).any()
        self._last_unseen = np.array(view.unseen)
        return raw_obs


def policy_agent(policy: Policy, observer: Observer, probabilities: bool = False) -> PolicyAgent:
    if isinstance(observer, ShoeObserver):
        return BettingPolicyAgent(policy, observer, probabilities)
    return PolicyAgent(policy, observer, probabilities=probabilities)


def _raw_obs_of(view: View, observer: Observer) -> Records:
    """Where the stack is too deep to matter, it is shown as the one that episodes start with."""
    raw_obs = observer.at_the_start()
    if view.legal_actions or not isinstance(observer, ShoeObserver):
        if not view.dealer.cards:
            raise InputError("The Round env has no observation of a table without cards.")
        raw_obs["state_index"] = view.state_index
        raw_obs["cards"] = len(view.hand.cards)
        raw_obs["total"] = view.hand.total
        if observer.is_markov:
            raw_obs["context"] = context_number(*_context_of(view))
    if raw_obs["state_index"][0] != NO_HAND:
        raw_obs["bet"] = view.seats[view.seat].bet
    if not observer.bet_sizes:  # to read the unseen cards would mark it as a counter
        return raw_obs
    raw_obs["unseen"] = view.unseen
    raw_obs["is_new_shoe"] = not view.legal_actions and view.unseen == full_shoe(view.rules.decks)
    if view.chips < DEEP_STACK / 2:
        raw_obs["chips"] = round(view.chips * CHIP)
    return raw_obs


def _context_of(view: View) -> Context:
    hand = view.hand
    first, second = (card.value for card in hand.cards[:2])
    shows_card = hand.is_split or (view.phase == Phase.INSURING and first == second)
    hands = len(view.seats[view.seat].hands)
    waiting = hands - view.hand_number - 1
    return Context(hand.is_blackjack, first if shows_card else 0, waiting, hands)
