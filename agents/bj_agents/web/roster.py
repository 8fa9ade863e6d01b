"""The agents that the page may name, and their leaderboard."""

import threading
import warnings
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypedDict

from bj_agents.benchmark import Leaderboard, Standing, benchmark
from bj_agents.loading import NAMES, load_agent
from bj_env.errors import InputError, OtherRulesWarning
from bj_env.players.player import ResolvedPlayer
from bj_env.rules import Rules
from bj_env.simulation.python_players import copy_of
from bj_env.simulation.workers import open_pool
from bj_env.text.output import printable

_RANKED = ("basic", "tabular", "ppo", "dqn", "dealer", "random", "hi-lo", "counter")
_SEED = 1
_HEARING_WARNINGS = threading.Lock()  # Python has one set of filters for all threads


class Ranked(TypedDict):
    share: float  # of the agents that have played
    tables: list[list[list[str]]]
    notes: list[str]


class _Loaded(NamedTuple):
    player: ResolvedPlayer
    learnt_other_rules: bool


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

    def known(self, name: object) -> str:
        if name not in self.names:
            raise InputError(
                "That is none of the agents here. Name your own when you start bj web."
            )
        return str(name)

    def player(self, name: object, rules: Rules) -> ResolvedPlayer:
        """With a memory of its own."""
        return copy_of(self._loaded(self.known(name), rules).player)

    def caveat(self, name: str, rules: Rules) -> str:
        """Empty unless it was trained for another game."""
        return _never_learnt([name]) if self._loaded(name, rules).learnt_other_rules else ""

    def leaderboard(self, rules: Rules) -> Ranked:
        """As far as it has come. The first call starts it."""
        return self._ranking(rules).state()

    def _load(self, name: str, rules: Rules) -> _Loaded:
        return _load(self._specs[name], rules, self._loading)

    def _start_ranking(self, rules: Rules) -> "_Ranking":
        specs = {name: self._specs[name] for name in (*self.own, *_RANKED)}
        ranking = _Ranking(specs, rules, self._loading)
        threading.Thread(
            target=ranking.run, args=[self._one_ranking_at_a_time], daemon=True
        ).start()
        return ranking


def _load(spec: str, rules: Rules, loading: Mapping[str, Any]) -> _Loaded:
    """The warning that a command would print of other rules is kept for the page."""
    with (
        _HEARING_WARNINGS,
        warnings.catch_warnings(record=True, action="always", category=OtherRulesWarning) as heard,
    ):
        player = load_agent(spec, rules, seed=_SEED, **loading)
    others = [each for each in heard if each.category is not OtherRulesWarning]
    for each in others:
        warnings.warn(each.message, stacklevel=1)
    return _Loaded(player, learnt_other_rules=len(others) < len(heard))


def _never_learnt(names: list[str]) -> str:
    return f"{', '.join(names)}: trained for another game, and never on these rules."


class _Ranking:
    """It is played in another process, so that it holds up nobody's moves."""

    def __init__(self, specs: dict[str, str], rules: Rules, loading: Mapping[str, Any]) -> None:
        self._specs = specs
        self._rules = rules
        self._loading = loading
        self._standings: list[Standing] = []
        self._notes: list[str] = []
        self._of_other_rules: list[str] = []
        self._done = 0

    def run(self, turn: threading.Lock) -> None:
        with turn, open_pool(2, None, needs_gil=True) as pool:
            for name, spec in self._specs.items():
                try:
                    job = pool.executor.submit(_standing, name, spec, self._rules, self._loading)
                    self._add(*job.result())
                except Exception as error:  # a user's agent, or its process, may fail in any way
                    self._notes.append(f"{name} is left out: {error}")
                self._done += 1

    def _add(self, standing: Standing, learnt_other_rules: bool) -> None:
        self._standings.append(standing)
        if learnt_other_rules:
            self._of_other_rules.append(standing.name)
        if standing.note:
            self._notes.append(f"{standing.name} {standing.note}")

    def state(self) -> Ranked:
        share = self._done / len(self._specs)  # first, so that all that it counts is shown
        board = Leaderboard(rules=self._rules, seed=_SEED, standings=tuple(self._standings))
        caveats = [_never_learnt(self._of_other_rules)] if self._of_other_rules else []
        return {"share": share, "tables": board.tables(), "notes": [*self._notes, *caveats]}


def _standing(
    name: str, spec: str, rules: Rules, loading: Mapping[str, Any]
) -> tuple[Standing, bool]:
    player, learnt_other_rules = _load(spec, rules, loading)
    board = benchmark({name: player}, rules, seed=_SEED, workers=1)
    return board.standings[0], learnt_other_rules
