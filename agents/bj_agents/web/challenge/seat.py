"""One guest's game. A round's result is shown only once it is on the disk."""

import math

from bj_agents.benchmark.challenge_files import Guest, StoredChallenge
from bj_agents.trainer.coach import basic_coach
from bj_agents.trainer.game import Game, Setup, Step
from bj_agents.trainer.recording import Recorder
from bj_agents.web import states
from bj_agents.web.activities import Turnstile, answer_game
from bj_agents.web.states import Json
from bj_env import limits
from bj_env.errors import BlackjackError, FileError, InputError

_DAMAGED = "Your game's record is damaged or missing. Tell whoever sent you the link."
_UNSAVED = "Your game cannot be saved just now. Your moves stand. Tell whoever sent you the link."


class Seat:
    def __init__(self, challenge: StoredChallenge, guest: Guest) -> None:
        self.trouble = ""  # for the owner, since it may name a file
        self._challenge = challenge
        self._guest = guest
        self._turns = Turnstile()
        self._game: Game | None = None  # only while it is under way
        self._rounds_kept = 0

    def answer(self, given: Json) -> Json:
        if "do" not in given:
            return self._turns.show(self._state)
        if given["do"] not in ("move", "go-on", "try-again"):
            raise InputError("A challenge has no coach, and is played to its end.")
        return self._turns.answer(given, self._take, self._state)

    def _take(self, given: Json) -> None:
        if self._game is not None and not self.trouble and given["do"] != "try-again":
            answer_game(self._game, given)

    def _state(self) -> Json:
        try:
            game = self._saved_game()
        except BlackjackError as error:
            self.trouble = str(error)
            return {"step": "held", "reason": _DAMAGED if self._game is None else _UNSAVED}
        self.trouble = ""
        return {"step": Step.OVER} if game is None else states.game_state(game)

    def _saved_game(self) -> Game | None:
        """None once it is over."""
        tally = self._guest.tally()
        if self._game is None or tally is None or tally.rounds != self._rounds_kept:
            self._game = None  # also if it cannot be resumed
            self._game = self._resumed()
        if self._game is None:
            return None
        for played in self._game.recorded[self._rounds_kept :]:
            self._guest.add(played)
            self._rounds_kept += 1
        if self._game.step == Step.OVER:
            self._game = None
        return self._game

    def _resumed(self) -> Game | None:
        """After the rounds that the recording holds, or None if those are all."""
        challenge, guest = self._challenge, self._guest
        tally = guest.tally()
        if tally is not None and tally.rounds == challenge.rounds:
            return None
        with Recorder(guest.recording, challenge.rules).held():  # mends a line that a kill cut
            earlier = guest.rounds()
        if guest.tally() is None or len(earlier) < self._rounds_kept:
            raise FileError(f"{guest.recording} has lost rounds.")
        most_lost = challenge.bet * (2 * limits.HANDS_PER_SEAT + 1) * challenge.rounds
        setup = Setup(
            rules=challenge.rules,
            coach=basic_coach(challenge.rules),
            seed=challenge.seed,
            chips=1_000 * math.ceil(most_lost / 1_000),
            bet=challenge.bet,
            people=[guest.name],
            rounds=challenge.rounds,
            seeds_each_round=True,
        )
        game = Game(setup)
        for played in earlier:
            for choice in played.seats[0].choices:
                game.move(choice.played)
            game.go_on()
        self._rounds_kept = len(earlier)
        return game
