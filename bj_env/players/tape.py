"""Notes what an innermost env is told to do, whatever wrappers lie round it.

A copy of an env that is being graded has a `Track` for each table. It deals each episode a numbered
shoe of the run's seed, so the kernel can play the same actions again, and take their luck out.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bj_env.errors import InputError
from bj_env.kernel.state import Records, seed_table
from bj_env.observations.observers import Observer
from bj_env.rules.decisions import NO_HAND


class Step(NamedTuple):
    action: int
    is_illegal: bool


@dataclass(slots=True)
class Episode:
    steps: list[Step] = field(default_factory=list)
    reward: float = 0.0
    chips: int = 0  # in hundredths, at its end
    is_over: bool = False


class Tape:
    """The episodes of some tables, in the order of their shoes."""

    def __init__(self, observer: Observer) -> None:
        self.observer = observer
        self.tracks: list[Track] = []
        self.episodes = deque[Episode]()
        self.shoes_an_episode = (
            observer.settings.max_rounds + 1 if observer.name == "bankroll" else 1
        )
        self.seed = 0
        self.next_shoe = 0

    def deal_from(self, seed: int, first_shoe: int) -> None:
        self.seed = seed
        self.next_shoe = first_shoe
        for track in self.tracks:
            track.is_seeded = False
        self.rewind()

    def rewind(self) -> None:
        """Drop all that was noted."""
        self.episodes.clear()
        for track in self.tracks:
            track.episode = None

    def finished(self) -> Iterator[Episode]:
        """Hands over those that are next in order, if they are over."""
        while self.episodes and self.episodes[0].is_over:
            yield self.episodes.popleft()


class Track:
    """One table's part of a tape. `tables` and `raw_obs` are that table's own rows."""

    def __init__(self, tape: Tape, tables: Records, raw_obs: Records) -> None:
        self._tape = tape
        self._tables = tables
        self._shoe_number = tables["shoe"]["number"]
        self.raw_obs = raw_obs
        self.episode: Episode | None = None  # the one under way, if it counts
        self.is_seeded = False
        self.wants_every_episode = True
        self.wants_next_episode = False
        self.state: Any = None  # in which to start them
        tape.tracks.append(self)

    def begin(self, *, was_reseeded: bool) -> None:
        """Just before the table is reset."""
        self.cut_short(self.raw_obs)
        self.is_seeded &= not was_reseeded
        if not (self.wants_every_episode or self.wants_next_episode):
            return
        tape = self._tape
        if not self.is_seeded:
            seed_table(self._tables, 0, tape.seed, tape.next_shoe)
        self._shoe_number[0] = tape.next_shoe - 1
        tape.next_shoe += tape.shoes_an_episode
        self.is_seeded = True
        self.wants_next_episode = False
        self.episode = Episode()
        tape.episodes.append(self.episode)

    def note(self, step: Step, reward: float, is_over: bool, raw_obs: Records) -> None:
        if self.episode is not None:
            self.episode.steps.append(step)
            self.episode.reward += reward
            if is_over:
                self._finish(self.episode, raw_obs)

    def cut_short(self, raw_obs: Records) -> None:
        """Only Bankroll's episodes may end early, and only between rounds."""
        if self.episode is None:
            return
        if self._tape.observer.name != "bankroll" or raw_obs["state_index"][0] != NO_HAND:
            raise InputError(
                "This env cuts rounds or shoes short, so they have no result. Take away its "
                "TimeLimit or max_episode_steps, or whatever else resets it early."
            )
        self._finish(self.episode, raw_obs)

    def _finish(self, episode: Episode, raw_obs: Records) -> None:
        episode.chips = int(raw_obs["chips"][0])
        episode.is_over = True
        self.episode = None
