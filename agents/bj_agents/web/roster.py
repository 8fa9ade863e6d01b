"""The agents that the page may name, their charts, and their leaderboard."""

import random
import threading
import warnings
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from bj_agents.benchmark import Leaderboard, Standing, benchmark
from bj_agents.loading import NAMES, load_agent
from bj_agents.trainer.cells import Cell, view_in
from bj_agents.web.answer_key import CHARTED_HANDS, chart_state
from bj_agents.web.states import Json
from bj_env.errors import InputError, OtherRulesWarning
from bj_env.evaluation.exact import evaluate_hands
from bj_env.game.views import decision_in
from bj_env.players.player import ResolvedPlayer
from bj_env.rules import Rules
from bj_env.rules.cards import VALUES
from bj_env.rules.decisions import Moves, entry_for
from bj_env.simulation.python_players import copy_of
from bj_env.simulation.workers import open_pool
from bj_env.solver import Difference, solve
from bj_env.solver.solution import basic_moves
from bj_env.text.output import printable

_RANKED = ("basic", "tabular", "ppo", "dqn", "dealer", "random", "hi-lo", "counter")
_MISTAKES_LISTED = 8
_SEED = 1


class Roster:
    """`own` are those that were named on the command line. The page can add none."""

    def __init__(self, own: list[str], loading: Mapping[str, Any]) -> None:
        self.own = [printable(spec) for spec in own]
        self.names = list(dict.fromkeys([*self.own, *(name for name in NAMES if name != "human")]))
        self._specs = {name: name for name in self.names} | dict(zip(self.own, own, strict=True))
        self._loading = loading
        self._loaded = lru_cache(maxsize=64)(self._load)
        self._ranking = lru_cache(maxsize=16)(self._start_ranking)
        self._one_ranking_at_a_time = threading.Lock()

    def player(self, name: object, rules: Rules) -> ResolvedPlayer:
        """With a memory of its own."""
        if name not in self.names:
            raise InputError(
                "That is none of the agents here. Name your own when you start bj web."
            )
        return copy_of(self._loaded(name, rules))

    def chart_of(self, name: object, rules: Rules) -> Json:
        player = self.player(name, rules)
        is_fixed = player.strategy.is_fixed_table if player.strategy else player.policy is not None
        if is_fixed and not player.counts_cards:
            graded = evaluate_hands(player)
            about = f"Exact EV {graded.ev:+.3%} of a bet, and regret {graded.regret:z.4%}."
            chart = graded.chart
            mistakes: Sequence[Difference] = graded.mistakes
        else:
            moves = _first_moves(player)
            about = (
                "Its first move in one hand of each cell, from a fresh shoe. It may play "
                "others otherwise."
            )
            chart = solve(rules).chart_of(moves)
            mistakes = [each for each in solve(rules).differences(moves) if each.cost > 0]
        return {
            "about": about,
            "chart": chart_state(chart, rules, mistakes),
            "mistakes": [
                [f"{each.cell}: {each.move.word}, not {each.basic_move.word}", f"{each.cost:.4%}"]
                for each in mistakes[:_MISTAKES_LISTED]
            ],
        }

    def leaderboard(self, rules: Rules) -> Json:
        """As far as it has come. The first call starts it."""
        return self._ranking(rules).state()

    def _load(self, name: str, rules: Rules) -> ResolvedPlayer:
        return load_agent(self._specs[name], rules, seed=_SEED, **self._loading)

    def _start_ranking(self, rules: Rules) -> "_Ranking":
        specs = {name: self._specs[name] for name in (*self.own, *_RANKED)}
        ranking = _Ranking(specs, rules, self._loading)
        threading.Thread(
            target=ranking.run, args=[self._one_ranking_at_a_time], daemon=True
        ).start()
        return ranking


def _first_moves(player: ResolvedPlayer) -> Moves:
    """Basic strategy's, but for those of two cards that it was asked about."""
    rules = player.rules
    moves = basic_moves(rules).copy()
    rng = random.Random(_SEED)
    for hand in CHARTED_HANDS:
        for up in VALUES:
            view = view_in(Cell(hand, up, 2), rules, rng)
            moves[entry_for(decision_in(view), len(moves))] = player.choose_move(view)[0]
    return moves


class _Ranking:
    """It is played in another process, so that it holds up nobody's moves."""

    def __init__(self, specs: dict[str, str], rules: Rules, loading: Mapping[str, Any]) -> None:
        self._specs = specs
        self._rules = rules
        self._loading = loading
        self._standings: list[Standing] = []
        self._notes: list[str] = []

    def run(self, turn: threading.Lock) -> None:
        with turn, open_pool(2, None, needs_gil=True) as pool:
            for name, spec in self._specs.items():
                try:
                    job = pool.executor.submit(_standing, name, spec, self._rules, self._loading)
                    self._standings.append(job.result())
                except Exception as error:  # a user's agent, or its process, may fail in any way
                    self._notes.append(f"{name} is left out: {error}")

    def state(self) -> Json:
        standings = tuple(self._standings)
        board = Leaderboard(rules=self._rules, seed=_SEED, standings=standings)
        done = len(standings) + len(self._notes)
        return {
            "share": done / len(self._specs),
            "tables": board.tables(),
            "notes": list(self._notes),
        }


def _standing(name: str, spec: str, rules: Rules, loading: Mapping[str, Any]) -> Standing:
    with warnings.catch_warnings(action="ignore", category=OtherRulesWarning):
        player = load_agent(spec, rules, seed=_SEED, **loading)
    return benchmark({name: player}, rules, seed=_SEED, workers=1).standings[0]
