"""The first screen: what a person came for, and where they will play."""

from typing import TypedDict

from bj_agents.trainer.places import PLACES, edge_in_words, six_to_five_warning
from bj_agents.web.states import Json
from bj_agents.web.visit import Visit
from bj_env.rules import Rules
from bj_env.text.parsing import parse_choice


class Place(TypedDict):
    preset: str
    words: str
    isChosen: bool


class HomeAnswer(TypedDict):
    places: list[Place]
    ownGame: str  # its name, if it is none of the places
    edge: str
    warning: str
    hasGame: bool


class HomeScreen:
    requests = ("home",)

    def __init__(self, visit: Visit) -> None:
        self._visit = visit

    def home(self, given: Json) -> HomeAnswer:
        visit = self._visit
        if "place" in given:
            visit.choose_rules(Rules.preset(parse_choice(given["place"], "place", tuple(PLACES))))
        rules = visit.rules
        places = [
            Place(preset=preset, words=words, isChosen=Rules.preset(preset) == rules)
            for preset, words in PLACES.items()
        ]
        is_a_place = any(each["isChosen"] for each in places)
        return {
            "places": places,
            "ownGame": "" if is_a_place else rules.plain_name(),
            "edge": edge_in_words(rules),
            "warning": six_to_five_warning(rules),
            "hasGame": visit.game is not None,
        }
