"""A challenge: guests play the same deals, with no coach, and are ranked among the agents.

Its folder holds all of it, so it goes on after a restart: `challenge.json`, and for each guest, a
`.json` with the name and an ordinary recording.
"""

import contextlib
import datetime
import hashlib
import itertools
import json
import math
import secrets
import threading
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from bj_agents.trainer.coach import basic_coach
from bj_agents.trainer.game import Game, Setup, Step, seed_of_round
from bj_agents.trainer.recording import RecordedRound, Recorder, read_recording
from bj_agents.web import states
from bj_agents.web.activities import Turnstile, answer_game
from bj_agents.web.guard import new_token
from bj_agents.web.roster import Roster
from bj_agents.web.states import Json
from bj_env import limits
from bj_env.errors import BlackjackError, FileError, InputError
from bj_env.game.agent import ask_move
from bj_env.game.hand_values import given_up
from bj_env.game.views import format_chips
from bj_env.players.wrappers import dealt_afresh
from bj_env.rules import Rules
from bj_env.table import Table, view_values
from bj_env.text.files import explained, read_text, write_atomically
from bj_env.text.parsing import parse_whole
from bj_env.text.settings import check_version

VERSION = 1
_AGENTS = ("basic", "tabular", "ppo", "dqn", "dealer", "random")
_USUAL_BET = 10


class _Row(NamedTuple):
    regret: float
    name: str
    net: float
    is_agent: bool


class _Guest:
    def __init__(self, name: str, game: Game) -> None:
        self.name = name
        self.game = game
        self.turns = Turnstile()

    @property
    def has_finished(self) -> bool:
        return self.game.rounds == self.game.setup.rounds


def start_challenge(
    folder: Path, rules: Rules, rounds: object, roster: Roster, seed: int | None
) -> "Challenge":
    """With no `seed`, it takes a new one, which is too long for a guest to guess."""
    about = {
        "version": VERSION,
        "rules": dealt_afresh(rules).as_dict(),
        "rounds": parse_whole(rounds, "The number of rounds", 1, limits.CHALLENGE_ROUNDS),
        "seed": secrets.randbits(64) if seed is None else seed,
        "token": new_token(),
    }
    own = folder / f"{datetime.datetime.now(datetime.UTC):%Y-%m-%d-%H%M%S-%f}"
    with explained("write", own):
        own.mkdir(mode=0o700, parents=True)
    write_atomically(own / "challenge.json", json.dumps(about), overwrite=False)
    return Challenge(own, roster)


def last_challenge(folder: Path, roster: Roster) -> "Challenge | None":
    """Unless it was closed."""
    last = max(folder.glob("*/challenge.json"), default=None)
    return (
        None
        if last is None or (last.parent / "closed").exists()
        else Challenge(last.parent, roster)
    )


class Challenge:
    def __init__(self, folder: Path, roster: Roster) -> None:
        self.folder = folder
        self._roster = roster
        self._lock = threading.Lock()
        self._guests: dict[str, _Guest] = {}
        try:
            about = json.loads(read_text(folder / "challenge.json", limits.SETTINGS_BYTES))
            check_version(about["version"], VERSION, folder)
            self.rules = Rules(**about["rules"])
            self.rounds = int(about["rounds"])
            self.token = str(about["token"])
            self._seed = int(about["seed"])
            usual = max(_USUAL_BET, self.rules.min_bet)
            self._bet = min(usual, self.rules.max_bet or usual)
            for path in sorted(folder.glob("guest-*.json")):
                known = json.loads(read_text(path, limits.SETTINGS_BYTES))
                self._guests[known["browser"]] = self._seated(known["name"], path)
        except (BlackjackError, LookupError, TypeError, ValueError) as error:
            raise FileError(
                f"The challenge in {folder} is damaged ({error}). Move it away."
            ) from None

    def close(self) -> None:
        write_atomically(self.folder / "closed", "", overwrite=True)

    def for_the_owner(self) -> Json:
        playing = [
            f"{each.name} ({each.game.rounds} of {self.rounds})"
            for each in list(self._guests.values())
            if not each.has_finished
        ]
        return self._about() | {
            "token": self.token,
            "folder": str(self.folder),
            "playing": playing,
            "ranking": self._ranking(),
        }

    def for_a_guest(self, browser: str, given: Json) -> Json:
        """No state that a guest gets holds advice, a value or a mistake."""
        key = hashlib.sha256(browser.encode()).hexdigest()
        if given.get("do") == "join":
            self._join(key, given.get("name"))
            given = {}
        guest = self._guests.get(key)
        if guest is None:
            return self._about() | {"step": "join"}
        if "do" not in given:
            return guest.turns.show(lambda: self._state_of(guest))
        if given["do"] not in ("move", "go-on"):
            raise InputError("A challenge has no coach, and is played to its end.")
        return guest.turns.answer(
            given, lambda answer: answer_game(guest.game, answer), lambda: self._state_of(guest)
        )

    def _about(self) -> Json:
        return {"words": self.rules.describe(), "rounds": self.rounds, "bet": self._bet}

    def _state_of(self, guest: _Guest) -> Json:
        if guest.game.step == Step.OVER:
            return self._about() | {
                "step": Step.OVER,
                "name": guest.name,
                "ranking": self._ranking(),
            }
        return states.game_state(guest.game)

    def _join(self, key: str, typed: object) -> None:
        name = " ".join(str(typed or "").split())
        if not (0 < len(name) <= limits.NAME_LENGTH and name.isprintable()):
            raise InputError(f"Give a name of 1 to {limits.NAME_LENGTH} ordinary characters.")
        with self._lock:
            if key in self._guests:
                return
            taken = [*self._roster.names, *(each.name for each in self._guests.values())]
            if name.casefold() in map(str.casefold, taken):
                raise InputError("That name is taken. Choose another.")
            if len(self._guests) >= limits.BROWSERS:
                raise InputError(f"This challenge is full, with {limits.BROWSERS} guests.")
            path = self.folder / f"guest-{len(self._guests) + 1:03}.json"
            write_atomically(path, json.dumps({"name": name, "browser": key}), overwrite=False)
            self._guests[key] = self._seated(name, path)

    def _seated(self, name: str, path: Path) -> _Guest:
        """After the rounds that its recording already holds."""
        recording = path.with_suffix(".jsonl")
        recorder = Recorder(recording, self.rules)
        with recorder.held():  # which mends a line that a kill has cut short
            earlier = (
                read_recording(recording) if recording.exists() and recording.stat().st_size else []
            )
        numbers = itertools.count(1)

        def keep(played: RecordedRound) -> None:
            if next(numbers) > len(earlier):
                recorder.write(played)

        most_lost = self._bet * (2 * limits.HANDS_PER_SEAT + 1) * self.rounds
        setup = Setup(
            rules=self.rules,
            coach=basic_coach(self.rules),
            seed=self._seed,
            chips=1_000 * math.ceil(most_lost / 1_000),
            bet=self._bet,
            people=[name],
            rounds=self.rounds,
            seeds_each_round=True,
            on_round=keep,
        )
        game = Game(setup)
        for played in earlier:
            for choice in played.seats[0].choices:
                game.move(choice.played)
            game.go_on()
        return _Guest(name, game)

    def _ranking(self) -> list[Json]:
        finished = [each for each in list(self._guests.values()) if each.has_finished]
        rows = [
            _Row(g.game.scores[0].given_up / self.rounds, g.name, g.game.scores[0].net, False)
            for g in finished
        ]
        rows = sorted([*rows, *self._agents])
        return [
            {
                "place": 1 + sum(other.regret < row.regret - 1e-12 for other in rows),
                "name": row.name,
                "isAgent": row.is_agent,
                "regret": f"{row.regret:.2%}",
                "net": format_chips(row.net, signed=True),
            }
            for row in rows
        ]

    @cached_property
    def _agents(self) -> list[_Row]:
        rows = []
        for name in dict.fromkeys([*self._roster.own, *_AGENTS]):
            with contextlib.suppress(BlackjackError):  # one that cannot play this game has no place
                rows.append(self._played_by(name))
        return rows

    def _played_by(self, name: str) -> _Row:
        player = self._roster.player(name, self.rules)
        regret = net = 0.0
        for number in range(self.rounds):
            table = Table(self.rules, seed=seed_of_round(self._seed, number), chips=math.inf)
            table.bet(self._bet)
            while table.legal_actions:
                view = table.view()
                move = ask_move(player, view)
                regret += given_up(view_values(view), move)
                table.act(move)
            net += table.view().seats[0].net or 0
        return _Row(regret / self.rounds, name, net, True)
