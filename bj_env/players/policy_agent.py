"""A policy in its env: asked about states, stepped through episodes, or seated at a table."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from bj_env.errors import BlackjackError, InputError
from bj_env.game.agent import or_fallback
from bj_env.game.views import View, decision_in
from bj_env.kernel.state import CHIP, DEEP_STACK, Records
from bj_env.observations.choosing import observer_for
from bj_env.observations.observers import Masks, Observer, ShoeObserver, one_by_one
from bj_env.players.by_state import OnlySampled
from bj_env.players.functions import FunctionPolicy
from bj_env.players.policies import (
    Interface,
    Policy,
    checked_action,
    checked_actions,
    checked_probabilities,
    sampled,
)
from bj_env.players.stepping import SingleEnvs, Tables, tables_of
from bj_env.players.tape import Episode
from bj_env.players.wrapped_env import WrappedEnv
from bj_env.players.wrappers import ORIGINALS, env_id_of, game_of, settings_to_play
from bj_env.prompts.prompt import view_in_words
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES, Action, Phase
from bj_env.rules.cards import full_shoe
from bj_env.rules.decisions import (
    NO_HAND,
    Context,
    Numbers,
    PolicyTable,
    context_number,
    entry_for,
)
from bj_env.solver.solution import basic_moves

Observation = NDArray[np.float32] | np.int64 | tuple[int, int, int] | str

LOCKSTEP = 1_024  # the episodes that a policy of batches plays at once, in an env without wrappers


def interface_of(observer: Observer, *, is_vector: bool = False) -> Interface:
    """Of an env without wrappers."""
    actions = gym.spaces.Discrete(observer.action_count)
    return Interface(observer.observation_space(), actions, is_vector=is_vector)


class PolicyAgent:
    """One that gives `probabilities` is sampled from. An illegal answer gets the env's fallback.

    `originals` are the serial numbers of the envs that were given, which a grade must not read.
    """

    def __init__(
        self,
        policy: Policy,
        observer: Observer,
        *,
        probabilities: bool = False,
        wrapped: WrappedEnv | None = None,
        originals: frozenset[int] = frozenset(),
    ) -> None:
        self.policy = policy
        self.observer = observer
        self.probabilities = probabilities
        self.wrapped = wrapped
        self.batch_size = LOCKSTEP
        self.needs_its_env = False  # it has a memory, which only its env can start afresh
        self.may_take_view = False
        self._originals = originals
        self._action_count = wrapped.interface.action_count if wrapped else observer.action_count
        self._last_unseen = np.array(full_shoe(observer.rules.decks))

    # About states of the innermost env.

    def ask(self, raw_obs: Records) -> Numbers:
        """An action for each, legal or not."""
        if self.probabilities:
            return sampled(self.action_probabilities(raw_obs))
        if self.wrapped:
            return np.asarray(self.action_probabilities(raw_obs).argmax(axis=1))
        return checked_actions(self._answers(raw_obs), len(raw_obs), self._action_count)

    def ask_now(self, observations: Any, masks: Masks) -> Numbers:
        """As `ask`, for an env that is really being played."""
        answers = self.policy.batch(observations, masks)
        if self.probabilities:
            return sampled(checked_probabilities(answers, len(masks), self._action_count))
        return checked_actions(answers, len(masks), self._action_count)

    def action_probabilities(self, raw_obs: Records) -> PolicyTable:
        """Of each action, legal or not."""
        if self.wrapped:
            by_state = self.wrapped.by_state(takes_batches=self.policy.takes_batches)
            found: PolicyTable = self._guarded(
                by_state.probabilities,
                raw_obs,
                self._answers_afresh,
                gives_probabilities=self.probabilities,
            )
            return found
        if not self.probabilities:
            return np.eye(self._action_count)[self.ask(raw_obs)]
        return checked_probabilities(self._answers(raw_obs), len(raw_obs), self._action_count)

    def _answers(self, raw_obs: Records) -> Any:
        observer = self.observer
        if observer.is_text:
            raise OnlySampled("A prompt shows more than the state.")
        answers = self._guarded(
            self.policy.batch, observer.observe(raw_obs), observer.masks(raw_obs)
        )
        if not observer.bet_sizes:
            self.refuse_a_memory()
        return answers

    def _answers_afresh(self, tables: Tables) -> Any:
        answers = self._answers_at(tables)
        self.refuse_a_memory()
        return answers

    def refuse_a_memory(self) -> None:
        if self.policy.has_memory:
            self.policy.restart()
            raise OnlySampled("This model has a memory.")

    # Through whole episodes.

    def can_be_stepped_in(self, rules: Rules) -> bool:
        """Whether its env deals just this game."""
        observer = self.observer
        if self.wrapped:
            return rules == game_of(self.wrapped.observer)
        if observer.name == "classic":
            return rules == observer.settings.classic_rules
        has_its_shape = observer.shows_cards == bool(rules.charlie or observer.shows_rules)
        has_episodes = observer.name != "shoe" or rules.has_cut_card
        return has_its_shape and has_episodes and rules == game_of(observer)

    def learn_its_form(self) -> None:
        """Before a run in a betting env, whose way of playing depends on that."""
        if isinstance(self.policy, FunctionPolicy) and not (self.wrapped or self.observer.is_text):
            raw_obs = np.repeat(self.observer.at_the_start(), self.batch_size)
            first = self.observer.observe(raw_obs), self.observer.masks(raw_obs)
            self._guarded(self.policy.begin_with, *first)

    def episodes(self, seed: int, first_shoe: int) -> Iterator[Episode]:
        """Played in a copy of its env, on the shoes of this seed. A wrapped one carries on."""
        if self.wrapped is None:
            env = gym.make(env_id_of(self.observer), **settings_to_play(self.observer)).unwrapped
            return self._played(tables_of(env, self.observer, 1), seed, first_shoe)
        if self.wrapped.episodes is None:
            tables = self.wrapped.tables(takes_batches=self.policy.takes_batches)
            self.wrapped.episodes = self._played(tables, seed, first_shoe)
        return self.wrapped.episodes

    def _played(self, tables: Tables, seed: int, first_shoe: int) -> Iterator[Episode]:
        tape = tables.tape
        tape.deal_from(seed, first_shoe)
        seed_of_wrappers: int | None = (seed + first_shoe) % 2**31
        while True:
            self._guarded(tables.reset, seed_of_wrappers, tables.count)
            seed_of_wrappers = None
            self.policy.restart()
            yield from tape.finished()
            while not tables.are_done():
                self._guarded(self._step, tables)
                yield from tape.finished()

    def _step(self, tables: Tables) -> None:
        answers = self._answers_at(tables)
        tables.step(sampled(answers).tolist() if self.probabilities else answers)

    def _answers_at(self, tables: Tables) -> Any:
        """Checked, unless the env takes text or actions that are not numbered."""
        count = 0 if self.observer.is_text else self._action_count
        if tables.count == 1 and isinstance(tables, SingleEnvs):
            answers = [self.policy.one(tables.rows()[0], tables.mask(0))]
            if count and not self.probabilities:
                return [checked_action(answers[0], count)]
            size = 1
        else:
            masks = tables.masks()
            answers = self.policy.batch(tables.observations(), masks)
            size = len(masks)
        if self.probabilities:
            return checked_probabilities(answers, size, count)
        return checked_actions(answers, size, count).tolist() if count else answers

    def _guarded(self, call: Callable[..., Any], *given: Any, **named: Any) -> Any:
        """For whatever runs users' policies or wrappers."""
        before = ORIGINALS.set(self._originals)
        try:
            return call(*given, **named)
        except (BlackjackError, BrokenPipeError):
            raise
        except Exception as error:
            if self.wrapped is None:
                raise
            raise InputError(
                f"A copy of this env failed: {type(error).__name__}: {error}"
            ) from error
        finally:
            ORIGINALS.reset(before)

    # At a table.

    def choose_move(self, view: View) -> tuple[Action, bool]:
        if self.observer.settings.auto_play:
            moves = basic_moves(self.observer.rules)
            return Action(moves[entry_for(decision_in(view), len(moves))]), False
        return or_fallback(int(self.ask(self._raw_obs(view))[0]), view)

    def choose_bet(self, view: View) -> tuple[int, bool]:
        raw_obs = self._raw_obs(view)
        if raw_obs["is_new_shoe"][0]:
            self.policy.restart()
        action = int(self.ask(raw_obs)[0])
        is_illegal = not self.observer.masks(raw_obs)[0, action]
        chips = self.observer.bet_sizes[0 if is_illegal else action - MOVES]
        return int(min(chips, view.chips)), is_illegal

    def _raw_obs(self, view: View) -> Records:
        raw_obs = _raw_obs_of(view, self.observer)
        if self.wrapped and not self._can_show(self.wrapped, raw_obs):
            raise InputError(
                "This policy sits behind wrappers, which only its own env can drive here. Give it "
                "to simulate, evaluate_shoe or benchmark, with that env and no other players."
            )
        if self.observer.bet_sizes:
            raw_obs["shown"] = (self._last_unseen - view.unseen).clip(min=0)
            raw_obs["is_new_shoe"] |= (self._last_unseen < view.unseen).any()
            self._last_unseen = np.array(view.unseen)
        return raw_obs

    def _can_show(self, wrapped: WrappedEnv, raw_obs: Records) -> bool:
        if self.observer.bet_sizes:
            return False
        by_state = wrapped.by_state(takes_batches=self.policy.takes_batches)
        return bool(by_state.are_possible(raw_obs).all())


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
    observation: Observation = next(iter(one_by_one(batch)))
    return observation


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
