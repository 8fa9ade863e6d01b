"""A policy in its env: asked about states, stepped through episodes, or seated at a table."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from bj_env.encoding import raw_obs_of
from bj_env.errors import BlackjackError, InputError
from bj_env.game.agent import or_fallback
from bj_env.game.hand_values import view_values
from bj_env.game.views import View, decision_in
from bj_env.kernel.state import Records
from bj_env.observations.observers import Observer
from bj_env.players.answers import Choices
from bj_env.players.by_state import ByState, OnlySampled
from bj_env.players.policy import Interface, Policy
from bj_env.players.stepping import SingleEnvs, Tables, tables_of
from bj_env.players.tape import Episode
from bj_env.players.wrapped_env import WrappedEnv
from bj_env.players.wrappers import ORIGINALS, env_id_of, game_of, is_vector, settings_to_play
from bj_env.prompts.prompt import view_in_words
from bj_env.prompts.replies import action_in_words
from bj_env.rules import Rules
from bj_env.rules.actions import MOVES, Action, Phase, action_number
from bj_env.rules.cards import ACE, full_shoe
from bj_env.rules.decisions import MASKS, Numbers, entry_for
from bj_env.solver.solution import basic_moves


def interface_of(observer: Observer, env: Any = None) -> Interface:
    """Of an env without wrappers."""
    actions = gym.spaces.Discrete(observer.action_count)
    return Interface(observer.observation_space(), actions, is_vector=is_vector(env))


def opens_an_episode(view: View, observer: Observer) -> bool:
    """Whether an env that shows this view has just been reset."""
    if observer.bet_sizes:
        return not view.seats[view.seat].hands
    if view.phase == Phase.INSURING:
        return True
    was_offered_insurance = view.rules.insurance and view.up_card.value == ACE
    return len(view.hand.cards) == 2 and not (view.hand.is_split or was_offered_insurance)


class PolicyAgent:
    """An illegal answer gets the env's fallback.

    `originals` are the serial numbers of the envs that were given, which a grade must not read.
    """

    def __init__(
        self,
        policy: Policy,
        observer: Observer,
        *,
        wrapped: WrappedEnv | None = None,
        originals: frozenset[int] = frozenset(),
    ) -> None:
        self.policy = policy
        self.observer = observer
        self.wrapped = wrapped
        self.batch_size = policy.largest_batch
        self._originals = originals
        self._last_unseen = np.array(full_shoe(observer.rules.decks))

    def guarded(self, call: Callable[..., Any], *given: Any) -> Any:
        """For whatever runs users' policies or wrappers."""
        before = ORIGINALS.set(self._originals)
        try:
            return call(*given)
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

    # About states of the innermost env.

    def ask(self, raw_obs: Records) -> Numbers:
        """In play: an action for each, legal or not."""
        if self.wrapped is None:
            actions: Numbers = self.guarded(self.policy.act, *self._seen_in(raw_obs))
            return actions
        choices = self.guarded(self._by_state().choices, raw_obs, self.choices_at)
        self.policy.refuse_doubts(choices.doubts, lambda _: "a state that it has come to")
        return np.asarray(choices.actions(choices.drawn()))

    def choices_now(self, raw_obs: Records) -> Choices:
        """In an env without wrappers, and with whatever it remembers."""
        choices: Choices = self.guarded(self.policy.choices, *self._seen_in(raw_obs))
        return choices

    def choices_in_turn(self, raw_obs: Records, are_first: Iterable[bool]) -> Choices:
        """The same for the steps of whole episodes, which follow one another."""
        seen = self._seen_in(raw_obs)
        choices: Choices = self.guarded(self.policy.choices_in_turn, *seen, are_first)
        return choices

    def choices_at(self, tables: Tables) -> Choices:
        """As `choices_now`, in a copy of its env, in the actions of the outermost wrapper."""
        choices: Choices = self.guarded(self.policy.choices, tables.observations(), tables.masks())
        return choices

    def choices_afresh(self, raw_obs: Records) -> Choices:
        """As if an episode began in each state."""
        if self.wrapped is None:
            return self._afresh(self.choices_now, raw_obs)
        choices: Choices = self.guarded(
            self._by_state().choices, raw_obs, lambda tables: self._afresh(self.choices_at, tables)
        )
        return choices

    def _afresh(self, ask: Callable[[Any], Choices], about: Any) -> Choices:
        self.policy.reset()
        choices = ask(about)
        if self.policy.has_state:
            self.policy.reset()
            raise OnlySampled("This model has a memory.")
        return choices

    def _seen_in(self, raw_obs: Records) -> tuple[Any, Any]:
        if self.observer.is_text:
            raise OnlySampled("A prompt shows more than the state.")
        return self.observer.observe(raw_obs), self.observer.masks(raw_obs)

    def _by_state(self) -> ByState:
        assert self.wrapped is not None
        return self.wrapped.by_state(takes_batches=self.policy.takes_batches)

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
            self.guarded(tables.reset, seed_of_wrappers, tables.count)
            seed_of_wrappers = None
            self.policy.reset()
            yield from tape.finished()
            while not tables.are_done():
                self.guarded(self._step, tables)
                yield from tape.finished()

    def _step(self, tables: Tables) -> None:
        if tables.count == 1 and isinstance(tables, SingleEnvs):
            tables.step([self.policy.act_once(tables.rows()[0], tables.mask(0))])
        else:
            tables.step(self.policy.act(tables.observations(), tables.masks()).tolist())

    # At a table.

    def choose_move(self, view: View) -> tuple[Action, bool]:
        observer = self.observer
        if observer.settings.auto_play:
            moves = basic_moves(observer.rules)
            return Action(moves[entry_for(decision_in(view), len(moves))]), False
        if self.policy.has_memory and not observer.bet_sizes and opens_an_episode(view, observer):
            self.policy.reset()
        if observer.is_text and observer.name == "round" and not self.wrapped:
            return self._move_in_words(view)
        return or_fallback(int(self.ask(self._raw_obs(view))[0]), view)

    def _move_in_words(self, view: View) -> tuple[Action, bool]:
        """An unusable answer makes the worst move."""
        reply = self.policy.act_once(view_in_words(view), MASKS[view.state_index].copy())
        is_text = isinstance(reply, str)
        move = action_in_words(reply, view.legal_actions) if is_text else action_number(reply)
        if move is not None and move in view.legal_actions:
            return Action(move), False
        values = view_values(view)
        return min(values, key=values.__getitem__), True

    def choose_bet(self, view: View) -> tuple[int, bool]:
        raw_obs = self._raw_obs(view)
        opens_a_shoe = self.observer.name == "shoe" and raw_obs["is_new_shoe"][0]
        if opens_a_shoe or opens_an_episode(view, self.observer):
            self.policy.reset()
        action = int(self.ask(raw_obs)[0])
        is_illegal = not self.observer.masks(raw_obs)[0, action]
        chips = self.observer.bet_sizes[0 if is_illegal else action - MOVES]
        return int(min(chips, view.chips)), is_illegal

    def _raw_obs(self, view: View) -> Records:
        raw_obs = raw_obs_of(view, self.observer)
        if self.wrapped and not self._can_show(raw_obs):
            raise InputError(
                "This policy sits behind wrappers, which only its own env can drive here. Give it "
                "to simulate, evaluate_shoe or benchmark, with that env and no other players."
            )
        if self.observer.bet_sizes:
            raw_obs["shown"] = (self._last_unseen - view.unseen).clip(min=0)
            raw_obs["is_new_shoe"] |= (self._last_unseen < view.unseen).any()
            self._last_unseen = np.array(view.unseen)
        return raw_obs

    def _can_show(self, raw_obs: Records) -> bool:
        return not self.observer.bet_sizes and bool(self._by_state().are_possible(raw_obs).all())
