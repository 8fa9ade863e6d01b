"""Plays again, in the kernel, the episodes that a policy has played in a copy of its env.

The shoes and the actions are the same, so the results are too. This way they get all the figures of
a run: without their luck, by count, in a log.
"""

import dataclasses
from collections import deque
from collections.abc import Iterator

from bj_env.game.agent import or_fallback
from bj_env.game.views import View, decision_in
from bj_env.observations.observers import Observer
from bj_env.players.player import ResolvedPlayer
from bj_env.players.tape import Episode, Step
from bj_env.rules.actions import MOVES, Action
from bj_env.rules.decisions import entry_for
from bj_env.solver.solution import basic_moves


def replayed(player: ResolvedPlayer, seed: int, first_shoe: int) -> ResolvedPlayer:
    """A player who does at a table what this one's policy does in its env."""
    assert player.policy is not None
    replay = _Replay(player.policy.episodes(seed, first_shoe), player.policy.observer)
    return dataclasses.replace(player, choose_move=replay.move, choose_bet=replay.bet)


class _Replay:
    def __init__(self, episodes: Iterator[Episode], observer: Observer) -> None:
        self._episodes = episodes
        self._bets = observer.bet_sizes
        self._basic = basic_moves(observer.rules) if observer.settings.auto_play else None
        self._steps = deque[Step]()

    def bet(self, view: View) -> tuple[int, bool]:
        # A round that needed no decision leaves its one step behind.
        if not (self._bets and self._steps):
            self._steps = deque(next(self._episodes).steps)
        if not self._bets:
            return view.rules.min_bet, False
        action, is_illegal = self._steps.popleft()
        return self._bets[max(action - MOVES, 0)], is_illegal

    def move(self, view: View) -> tuple[Action, bool]:
        if self._basic is not None:
            return Action(self._basic[entry_for(decision_in(view), len(self._basic))]), False
        action, is_illegal = self._steps.popleft()
        return or_fallback(action, view)[0], is_illegal
