"""What one browser is doing, and how an answer from its page reaches the trainer."""

import secrets
import threading
from collections.abc import Callable
from typing import Any

from bj_agents.trainer.count_drills import CountDrill, number_in
from bj_agents.trainer.drills import HandDrill
from bj_agents.trainer.game import Game
from bj_agents.web.states import Json
from bj_env.errors import InputError
from bj_env.rules.actions import as_action
from bj_env.text.parsing import currency_in, parse_number

_RUN = secrets.token_hex(4)  # begins each `at`, so that one from before a restart is known


def _new_at() -> str:
    return _RUN + secrets.token_hex(8)


class Turnstile:
    """Lets each answer through once. A state is sent with its `at`, and an answer must quote that.

    So a double tap, a second tab or a request that is sent again makes no move twice. A request
    that is sent again has the same `press`, and gets the state that it had led to.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._at = _new_at()
        self._last_press: object = None

    def show(self, state: Callable[[], Json]) -> Json:
        with self._lock:
            return state() | {"at": self._at}

    def answer(
        self, given: Json, take: Callable[[Json], object], state: Callable[[], Json]
    ) -> Json:
        with self._lock:
            at, press = given.get("at"), given.get("press")
            if at == self._at:
                take(given)
                self._at = _new_at()
                self._last_press = press
            elif press is None or press != self._last_press:
                was_restarted = isinstance(at, str) and not at.startswith(_RUN)
                return state() | {"at": self._at, "wasStale": True, "wasRestarted": was_restarted}
            return state() | {"at": self._at}


def answer_game(game: Game, given: Json) -> None:
    answers: dict[str, Callable[[], None]] = {
        "bet": lambda: game.bet(_without_currency(given.get("value"))),
        "new-shoe": game.leave_the_shoe,
        "move": lambda: game.move(as_action(str(given.get("value")))),
        "hint": game.hint,
        "go-on": game.go_on,
        "count": lambda: game.give_count(number_in(given.get("value"))),
        "another-shoe": lambda: game.another_shoe(is_wanted=given.get("value") is True),
        "leave": game.leave,
    }
    chosen(answers, given)()


def answer_drill(drill: HandDrill | CountDrill, given: Json) -> None:
    if isinstance(drill, HandDrill):
        answers: dict[str, Callable[[], None]] = {
            "move": lambda: drill.choose(as_action(str(given.get("value")))),
            "hint": drill.turn.hint,
            "go-on": drill.go_on,
        }
    else:
        timed = given.get("seconds")
        seconds = None if timed is None else parse_number(timed, "The time", 0, 1e6)
        answers = {"number": lambda: drill.answer(given.get("value"), seconds)}
    chosen(answers, given)()


def chosen(answers: dict[str, Any], given: Json) -> Any:
    if str(given.get("do")) not in answers:
        raise InputError("That is no answer here.")
    return answers[given["do"]]


def _without_currency(value: object) -> str:
    text = str(value).strip()
    return text.lstrip(currency_in(text))
