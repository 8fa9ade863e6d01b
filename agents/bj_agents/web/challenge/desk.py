"""The owner's Challenge screen: it starts and closes challenges, and keeps the past ones."""

import datetime
import secrets
import threading
from contextlib import ExitStack
from pathlib import Path

from bj_agents.benchmark.challenge import mark_sheet
from bj_agents.benchmark.challenge_files import INDEX, StoredChallenge, read_challenge
from bj_agents.web.challenge.results import Results, row_of
from bj_agents.web.challenge.running import OpenChallenge, terms_of
from bj_agents.web.guard import new_token
from bj_agents.web.roster import Roster
from bj_agents.web.states import Json
from bj_env import limits
from bj_env.errors import FileError, InputError
from bj_env.players.wrappers import dealt_afresh
from bj_env.rules import Rules
from bj_env.text.files import explained, locked
from bj_env.text.parsing import parse_whole

_CLOSED = "closed"


class Challenges:
    """Those in one folder. With no `seed`, each takes a new one, too long for a guest to guess."""

    def __init__(self, folder: Path, roster: Roster, seed: int | None) -> None:
        self.open: OpenChallenge | None = None
        self._folder = folder
        self._roster = roster
        self._seed = seed
        self._lock = threading.RLock()
        self._claim: ExitStack | None = None
        self._past: dict[str, Results] = {}

    def reopen(self) -> None:
        """Go on with the last challenge, unless it was closed. No recording is read for that."""
        with self._lock:
            last = max(self._folders(), default=None)
            if self.open is None and last is not None and not (last / _CLOSED).exists():
                self._claim_the_folder()
                self.open = OpenChallenge(read_challenge(last).upgraded(), self._roster)
                self._past.pop(last.name, None)

    def for_the_owner(self, rules: Rules, given: Json) -> Json:
        """`rules` are those of a new challenge. `given["show"]` asks for a past one's ranking."""
        with self._lock:
            trouble = ""
            try:
                self.reopen()
            except FileError as error:
                trouble = str(error)
            self._take(rules, given)
            running = self.open
        own = running and running.stored.folder
        past = [each for each in reversed(self._folders()) if each != own]
        shown = given.get("show")
        return {
            "game": rules.plain_name(),
            "trouble": "" if running else trouble,
            "challenge": running and _open_state(running),
            "past": [self._past_state(each, is_shown=each.name == shown) for each in past],
        }

    def _take(self, rules: Rules, given: Json) -> None:
        action = given.get("do")
        running = self.open
        if action == "start" and running is None:
            self._start(rules, given.get("rounds"))
        elif action in ("close", "add-class", "remove"):
            if running is None or given.get("id") != running.stored.folder.name:
                raise InputError("That challenge was already closed, so nothing was changed.")
            if action == "add-class":
                running.add_class(str(given.get("names") or ""))
            elif action == "remove":
                running.remove(str(given.get("token")))
            else:
                with explained("write", running.stored.folder):
                    (running.stored.folder / _CLOSED).touch()
                self._past[running.stored.folder.name] = running.results
                self.open = None

    def _start(self, rules: Rules, rounds: object) -> None:
        stored = StoredChallenge(
            self._folder / f"{datetime.datetime.now(datetime.UTC):%Y-%m-%d-%H%M%S-%f}",
            dealt_afresh(rules),
            parse_whole(rounds, "The number of rounds", 1, limits.CHALLENGE_ROUNDS),
            secrets.randbits(64) if self._seed is None else self._seed,
            new_token(),
        )
        self._claim_the_folder()
        with explained("write", stored.folder):
            stored.folder.mkdir(mode=0o700)
        stored.save([])
        self.open = OpenChallenge(stored, self._roster)

    def _claim_the_folder(self) -> None:
        """Until this server stops, no other may run a challenge there."""
        if self._claim is None:
            with explained("write", self._folder):
                self._folder.mkdir(parents=True, exist_ok=True)
            refusal = "Another bj web runs the challenges of this data folder. Use it, or stop it."
            claim = ExitStack()
            claim.enter_context(locked(self._folder / ".lock", refusal))
            self._claim = claim

    def _folders(self) -> list[Path]:
        return sorted(path.parent for path in self._folder.glob(f"*/{INDEX}"))

    def _past_state(self, folder: Path, *, is_shown: bool) -> Json:
        try:
            results = self._past.get(folder.name) or Results(read_challenge(folder), self._roster)
        except FileError as error:
            return {"id": folder.name, "trouble": str(error)}
        if (folder / _CLOSED).exists() or self._claim is not None:  # so its guests cannot change
            self._past[folder.name] = results
        elif is_shown:
            return {"id": folder.name, "trouble": "It is open in another bj web."}
        return _about(results.challenge) | (_results_state(results) if is_shown else {})


def _about(challenge: StoredChallenge) -> Json:
    return terms_of(challenge) | {
        "id": challenge.folder.name,
        "game": challenge.rules.plain_name(),
        "folder": str(challenge.folder),
        "guests": len(challenge.guests),
    }


def _results_state(results: Results) -> Json:
    ranking = results.ranking()
    if ranking is None:
        return {"ranking": None, "notes": []}
    return {
        "ranking": [row_of(each) for each in ranking if each.place or not each.is_agent],
        "notes": [f"{each.name}: {each.note}" for each in ranking if each.note],
        "sheet": mark_sheet(ranking),
    }


def _open_state(running: OpenChallenge) -> Json:
    stored = running.stored
    return (
        _about(stored)
        | _results_state(running.results)
        | {
            "token": stored.token,
            "links": [{"name": each.name, "token": each.token} for each in stored.guests],
            "troubles": running.troubles(),
        }
    )
