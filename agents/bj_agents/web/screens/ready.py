"""The "Am I ready?" screen: a silent test, and the verdict."""

import dataclasses

from bj_agents.readiness import SHOES, Readiness
from bj_agents.trainer.game import Game, Step
from bj_agents.web import states
from bj_agents.web.activities import Turnstile, answer_game
from bj_agents.web.states import Json
from bj_agents.web.visit import Visit
from bj_env import limits
from bj_env.text.parsing import parse_seed, parse_whole


class ReadyScreen:
    """Its game is not the Table screen's, which would give hints."""

    requests = ("ready",)

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._turns = Turnstile()
        self._game: Game | None = None

    def ready(self, given: Json) -> Json:
        if "do" not in given:
            return self._turns.show(self._state)
        return self._turns.answer(given, self._take, self._state)

    @property
    def _readiness(self) -> Readiness:
        visit = self._visit
        return Readiness(visit.rules, visit.plan, visit.house.progress)

    @property
    def _last_test(self) -> Game | None:
        """Unless it was under another plan, or at another table."""
        game, visit = self._game, self._visit
        if game and (game.setup.rules, game.setup.coach.plan) == (visit.rules, visit.plan):
            return game
        return None

    def _state(self) -> Json:
        if self._game is not None and self._game.step != Step.OVER:
            return states.game_state(self._game)
        readiness, last = self._readiness, self._last_test
        verdict = readiness.verdict(last)
        return {
            "step": "verdict",
            "game": readiness.rules.plain_name(),
            "hasPlan": readiness.plan is not None,
            "shoes": SHOES,
            "about": readiness.about(),
            "verdict": verdict and dataclasses.asdict(verdict),
            "mistakes": last and [states.mistake_state(each) for each in last.mistakes],
        }

    def _take(self, given: Json) -> None:
        if self._game is not None and self._game.step != Step.OVER:
            answer_game(self._game, given)
            return
        shoes = given.get("shoes")
        if shoes is not None:
            shoes = parse_whole(shoes, "The number of shoes", 1, limits.WEB_ROUNDS)
        self._game = Game(self._readiness.setup(parse_seed(self._visit.house.seed), shoes))
