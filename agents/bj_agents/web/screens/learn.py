"""The Learn screen: the first hands, one move at a time."""

from functools import cached_property

from bj_agents.trainer.first_hands import CLOSING, HANDS, FirstHands
from bj_agents.web import states
from bj_agents.web.activities import Turnstile, chosen
from bj_agents.web.states import Json
from bj_agents.web.visit import Visit
from bj_env.rules.actions import as_action


class LearnScreen:
    requests = ("learn",)

    def __init__(self, _: Visit) -> None:
        self._turns = Turnstile()

    @cached_property
    def _hands(self) -> FirstHands:
        """Dealt only for those who come here, since their game has to be solved."""
        return FirstHands()

    def learn(self, given: Json) -> Json:
        if "do" not in given:
            return self._turns.show(self._state)
        return self._turns.answer(given, self._take, self._state)

    def _take(self, given: Json) -> None:
        answers = {
            "move": lambda: self._hands.choose(as_action(str(given.get("value")))),
            "go-on": self._hands.go_on,
            "again": self._start_again,
        }
        chosen(answers, given)()

    def _start_again(self) -> None:
        self._hands = FirstHands()

    def _state(self) -> Json:
        hands = self._hands
        if hands.is_over:
            return {"closing": CLOSING}
        turn = hands.turn
        taught = hands.taught
        return {
            "place": hands.place,
            "isLast": hands.number == len(HANDS),
            "title": hands.hand.title,
            "words": hands.words,
            "correction": hands.correction,
            "felt": states.felt_state(hands.view, ["You"], hands.events),
            "turn": None if turn is None else states.turn_state(turn),
            "taught": None if taught is None else taught.word,
        }
