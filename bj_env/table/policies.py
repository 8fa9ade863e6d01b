"""Policies over an env's observations, as agents. An illegal answer gets the env's fallback."""

import dataclasses
from typing import Any

import numpy as np

from bj_env.actions import MOVES, Action
from bj_env.cards import full_shoe
from bj_env.decisions import LAYERS, SURELY, Numbers, Table, entries_for, entry_for, with_layers
from bj_env.errors import InputError
from bj_env.kernel.state import CHIP, DEEP_STACK, Records
from bj_env.observations.betting import ShoeObserver
from bj_env.observations.choosing import observer_for
from bj_env.observations.observers import Observer
from bj_env.situations import FALLBACK, MASKS, NO_HAND, Moves, are_legal
from bj_env.solver.solution import basic_moves
from bj_env.strategy import FALL_BACK
from bj_env.table.agent import action_without_a_hand
from bj_env.table.answers import Policy, checked_actions, checked_chances, sampled
from bj_env.table.views import View, decision_in
from bj_env.table.words import view_in_words


def encode_observation(view: View, env: str = "round", **settings: Any) -> Any:
    """The observation that `env` ("round", "shoe", "bankroll" or "classic") gives of a view.

    `settings` are the env's own: `observation`, `bets`, `true_count`, `chips` and `max_rounds`.
    A view knows of no limit of rounds, so all of them are shown as left.
    """
    observer = observer_for(view.rules, env, **settings)
    if observer.is_text:
        return view_in_words(
            dataclasses.replace(view, bet_sizes=tuple(getattr(observer, "bets", ())))
        )
    if observer.lists_cards:
        raise InputError("One view cannot say which cards were shown since the last step.")
    return next(iter(observer.one_by_one(observer.observe(_visible_in(view, observer)))))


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
        self.policy, self.observer, self.probabilities = policy, observer, probabilities
        self.counts_cards, self.illegal_choices, self.learnt_luck_free = counts_cards, 0, False

    def act(self, view: View) -> Action:
        if not view.legal_actions:
            return action_without_a_hand(self, view)
        if self.observer.auto_play:
            moves = basic_moves(self.observer.rules)
            return Action(moves[entry_for(decision_in(view), len(moves))])
        move = self.ask(self._visible(view))[0]
        if move < MOVES and MASKS[view.situation, move]:
            return Action(move)
        self.illegal_choices += 1
        return Action(FALLBACK[view.situation])

    def table_of_moves(self, decisions: Numbers) -> Moves:
        """Its answers to these, in an episode's first round. Illegal ones are FALL_BACK."""
        if self.observer.auto_play:
            return basic_moves(self.observer.rules)
        moves, entries = self._blank_table(decisions)
        moves[entries] = self.ask(self.observer.at_the_start(entries))
        return np.where(are_legal(moves), moves, FALL_BACK).astype(np.uint8)

    def table_of_chances(self, decisions: Numbers) -> Table:
        """The same for a policy that gives probabilities, legal or not."""
        moves, entries = self._blank_table(decisions)
        chances, given = SURELY[moves], self._chances(self.observer.at_the_start(entries))
        chances[entries] = np.pad(given, ((0, 0), (0, MOVES - given.shape[1])))
        return chances

    def _blank_table(self, decisions: Numbers) -> tuple[Moves, Numbers]:
        moves = with_layers(FALLBACK, LAYERS if self.observer.shows_cards else 1)
        return moves, np.unique(entries_for(decisions, len(moves)))

    def _visible(self, view: View) -> Records:
        return _visible_in(view, self.observer)

    def ask(self, visible: Records) -> Numbers:
        if self.probabilities:
            return sampled(self._chances(visible))
        answers = self.policy(self.observer.observe(visible), self.observer.masks(visible))
        return checked_actions(answers, len(visible), self.observer.action_count)

    def _chances(self, visible: Records) -> Table:
        answers = self.policy(self.observer.observe(visible), self.observer.masks(visible))
        return checked_chances(answers, len(visible), self.observer.action_count)


class BettingPolicyAgent(PolicyAgent):
    """A policy of the Shoe or Bankroll env. One with a memory has `forget()`, for each new shoe."""

    observer: ShoeObserver
    batch_size = 1_024  # the shoes that it plays at once in a run

    def __init__(self, policy: Policy, observer: ShoeObserver, probabilities: bool) -> None:
        super().__init__(policy, observer, probabilities=probabilities, counts_cards=True)
        self._last_unseen = np.array(full_shoe(observer.rules.decks))

    def bet(self, view: View) -> int:
        visible = self._visible(view)
        if visible["is_new_shoe"][0]:
            self.forget()
        action = self.ask(visible)[0]
        if not self.observer.masks(visible)[0, action]:
            self.illegal_choices += 1
            action = MOVES
        return int(min(self.observer.bets[action - MOVES], view.chips))

    def forget(self) -> None:
        getattr(self.policy, "forget", lambda: None)()

    def _visible(self, view: View) -> Records:
        visible = super()._visible(view)
        visible["shown"] = (self._last_unseen - view.unseen).clip(min=0)
        self._last_unseen = np.array(view.unseen)
        return visible


def policy_agent(policy: Policy, observer: Observer, probabilities: bool = False) -> PolicyAgent:
    if isinstance(observer, ShoeObserver):
        return BettingPolicyAgent(policy, observer, probabilities)
    return PolicyAgent(policy, observer, probabilities=probabilities)


def _visible_in(view: View, observer: Observer) -> Records:
    """Where the stack is too deep to matter, it is shown as the one that episodes start with."""
    visible = observer.at_the_start()
    if view.legal_actions or not isinstance(observer, ShoeObserver):
        if not view.dealer.cards:
            raise InputError("The Round env has no observation of a table without cards.")
        visible["situation"], visible["cards"] = view.situation, len(view.hand.cards)
        visible["total"] = view.hand.total
    if visible["situation"][0] != NO_HAND:
        visible["bet"] = view.seats[view.seat].bet
    visible["unseen"] = view.unseen
    visible["is_new_shoe"] = not view.legal_actions and view.unseen == full_shoe(view.rules.decks)
    if view.chips < DEEP_STACK / 2:
        visible["chips"] = round(view.chips * CHIP)
    return visible
