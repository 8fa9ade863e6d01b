"""A challenge's ranking for the page. It is worked out aside, so that no request waits long."""

import threading

from bj_agents.benchmark.challenge import Mark, agents_marks, rank_challenge
from bj_agents.benchmark.challenge_files import StoredChallenge
from bj_agents.web.roster import Roster
from bj_agents.web.states import Json

_PATIENCE = 0.5  # seconds


class Results:
    def __init__(self, challenge: StoredChallenge, roster: Roster) -> None:
        self.challenge = challenge
        self._roster = roster
        self._agents: list[Mark] | None = None
        self._reading = threading.Lock()

    def ranking(self) -> list[Mark] | None:
        """None while it is being worked out. Ask again."""
        if not self._is_ready() and self._reading.acquire(blocking=False):
            reader = threading.Thread(target=self._read, daemon=True)
            reader.start()
            reader.join(_PATIENCE)
        return rank_challenge(self.challenge, self._agents or []) if self._is_ready() else None

    def _is_ready(self) -> bool:
        return self._agents is not None and all(each.is_read for each in self.challenge.guests)

    def _read(self) -> None:
        challenge, roster = self.challenge, self._roster
        try:
            for guest in challenge.guests:
                guest.tally()
            if self._agents is None:
                self._agents = agents_marks(
                    challenge, roster.own, lambda name: roster.player(name, challenge.rules)
                )
        finally:
            self._reading.release()


def row_of(mark: Mark) -> Json:
    return mark.cells() | {"isAgent": mark.is_agent}
