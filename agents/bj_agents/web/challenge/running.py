"""The challenge that is open: who its guests are, and what each of them is sent."""

import hashlib
import secrets
import threading

from bj_agents.benchmark.challenge_files import Guest, StoredChallenge
from bj_agents.trainer.game import Step
from bj_agents.web.challenge.names import free_names
from bj_agents.web.challenge.results import Results, row_of
from bj_agents.web.challenge.seat import Seat
from bj_agents.web.roster import Roster
from bj_agents.web.states import Json
from bj_env import limits
from bj_env.errors import FileError, InputError


class OpenChallenge:
    """No state that a guest gets holds advice, a value, a mistake or a path."""

    def __init__(self, stored: StoredChallenge, roster: Roster) -> None:
        self.stored = stored
        self.results = Results(stored, roster)
        self._roster = roster
        self._lock = threading.Lock()
        self._seats: dict[Guest, Seat] = {}

    def guest_with(self, token: str) -> Guest | None:
        """The one whose own link has it."""
        guests = self.stored.guests
        shown = token.encode()
        return next((g for g in guests if secrets.compare_digest(g.token.encode(), shown)), None)

    def add_class(self, lines: str) -> None:
        """All of its names, or none."""
        names = [line for line in lines.splitlines() if line.strip()]
        if not names:
            raise InputError("Give the names of the class, one on each line.")
        with self._lock:
            self._enter(names)

    def remove(self, token: str) -> None:
        """The recording stays in the folder."""
        with self._lock:
            if guest := self.guest_with(token):
                self.stored.save([each for each in self.stored.guests if each is not guest])
                self._seats.pop(guest, None)

    def troubles(self) -> list[str]:
        seats = list(self._seats.items())
        return [f"{guest.name} cannot go on. {s.trouble}" for guest, s in seats if s.trouble]

    def by_the_open_link(self, browser: str, given: Json) -> Json:
        key = hashlib.sha256(browser.encode()).hexdigest()
        if given.get("do") in ("join", "next-guest"):
            try:
                self._change_guest(key, given)
            except FileError:
                raise InputError(
                    "That cannot be saved just now. Tell whoever sent you the link."
                ) from None
            given = {}
        guest = self._guest_at(key)
        if guest is None:
            return terms_of(self.stored) | {"step": "join"}
        return self.for_a_guest(guest, given) | {"isOpenLink": True}

    def for_a_guest(self, guest: Guest, given: Json) -> Json:
        seat = self._seats.setdefault(guest, Seat(self.stored, guest))
        state = seat.answer(given) | {"name": guest.name}
        if state["step"] == Step.OVER:
            ranking = self.results.ranking()
            state["ranking"] = ranking and [row_of(each) for each in ranking if each.place]
        return state

    def _guest_at(self, key: str) -> Guest | None:
        return next((each for each in self.stored.guests if each.browser == key), None)

    def _change_guest(self, key: str, given: Json) -> None:
        with self._lock:
            guest = self._guest_at(key)
            if guest is None and given["do"] == "join":
                self._enter([str(given.get("name") or "")], key)
            elif guest and given["do"] == "next-guest" and given.get("name") == guest.name:
                guest.browser = ""
                try:
                    self.stored.save(list(self.stored.guests))
                except FileError:
                    guest.browser = key
                    raise

    def _enter(self, typed: list[str], browser: str = "") -> None:
        guests = self.stored.guests
        if len(guests) + len(typed) > limits.BROWSERS:
            raise InputError(
                f"A challenge takes {limits.BROWSERS} guests, and this one has {len(guests)}."
            )
        names = free_names(typed, [*self._roster.names, *(each.name for each in guests)])
        self.stored.save([*guests, *self.stored.new_guests(names, browser)])


def terms_of(challenge: StoredChallenge) -> Json:
    return {"words": challenge.rules.describe(), "rounds": challenge.rounds, "bet": challenge.bet}
