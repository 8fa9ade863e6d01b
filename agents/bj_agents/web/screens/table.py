"""The Table screen: a game from its setup to its review."""

from typing import Literal, TypedDict

from bj_agents.trainer.coach import MODES, basic_coach
from bj_agents.trainer.game import COUNTING, Game, Setup, Step, seated_by_plan
from bj_agents.web import answer_key, states
from bj_agents.web.activities import Turnstile, answer_game
from bj_agents.web.answer_key import DrawnChart
from bj_agents.web.states import Json
from bj_agents.web.visit import Choices, Visit
from bj_env import limits
from bj_env.errors import BlackjackError, InputError
from bj_env.rules.decisions import ROW, ROW_NAMES
from bj_env.text.parsing import parse_choice, parse_seed, parse_whole


class SetupAnswer(Choices):
    step: Literal["setup"]
    agents: list[str]


class Here(TypedDict):
    hand: str
    up: int


class TableChart(DrawnChart):
    here: Here
    count: str


class RecordingAnswer(TypedDict):
    text: str


class TableScreen:
    requests = ("table", "table_chart", "recording")

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._turns = Turnstile()

    def table(self, given: Json) -> Json:
        if "do" not in given:
            return self._turns.show(self._state)
        return self._turns.answer(given, self._take, self._state)

    def table_chart(self, _: Json) -> TableChart:
        """A look at it counts as a hint."""
        game = self._visit.game
        if game is None or (turn := game.turn) is None:
            raise InputError("The chart opens when a move is due.")
        turn.take_help()
        view = turn.advice.view
        chart = answer_key.chart_state(
            game.setup.coach.chart_at(view), view.rules, cards=len(view.hand.cards)
        )
        here: Here = {"hand": ROW_NAMES[ROW[view.state_index]], "up": view.up_card.value}
        return {**chart, "here": here, "count": turn.advice.count}

    def recording(self, _: Json) -> RecordingAnswer:
        game = self._visit.game
        return {"text": "".join(each.as_line() for each in game.recorded) if game else ""}

    def _state(self) -> Json:
        game = self._visit.game
        if game is None:
            names = self._visit.house.roster.names
            return dict(SetupAnswer(step="setup", agents=names, **self._visit.choices()))
        state = states.game_state(game)
        return state | {"review": states.review_state(game)} if game.step == Step.OVER else state

    def _take(self, given: Json) -> None:
        game = self._visit.game
        if game is None:
            self._visit.game = Game(self._setup(given))
        elif game.step == Step.OVER:
            self._visit.game = None
        else:
            try:
                answer_game(game, given)
            except BlackjackError:
                if game.reason == "":  # otherwise it has ended the game, and the review says why
                    raise

    def _setup(self, given: Json) -> Setup:
        house = self._visit.house
        rules = self._visit.rules
        mode = parse_choice(given.get("coach", "warn"), "coach", MODES)
        counting = parse_choice(given.get("counting", "off"), "count", COUNTING)
        has_count = (
            self._visit.plan is not None or counting != "off" or given.get("judgesBets") is True
        )
        company = given.get("company", [])
        if not isinstance(company, list) or len(company) >= limits.SEATS:
            raise InputError(f"A table has {limits.SEATS} seats.")
        setup = Setup(
            rules=rules,
            coach=self._visit.coach_with_a_count(given, mode)
            if has_count
            else basic_coach(rules, mode),
            seed=parse_seed(house.seed),
            cards=house.cards,
            chips=max(Setup.chips, 100 * rules.min_bet),
            hands=parse_whole(given.get("hands", 1), "The number of hands", 1, limits.SEATS),
            company=[(str(name), house.roster.player(name, rules)) for name in company],
            rounds=limits.WEB_ROUNDS,
            counting=counting,
            progress=house.progress,
        )
        return seated_by_plan(setup, self._visit.plan) if self._visit.plan else setup
