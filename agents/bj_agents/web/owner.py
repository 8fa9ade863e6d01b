"""One of the owner's browsers: its rules, its game, its drill, and the agent that it watches."""

import warnings
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from bj_agents.benchmark.replay import mistakes_in
from bj_agents.plans import Plan, plan_of_system
from bj_agents.sheets import sheet_of
from bj_agents.trainer.coach import MODES, Coach, basic_coach, coach_of_plan, coach_of_system
from bj_agents.trainer.count_drills import COUNT_DRILLS, PICTURE_DRILLS, CountDrill
from bj_agents.trainer.drills import HAND_DRILLS, CellDrill, HandDrill, ReviewDrill, comes_back
from bj_agents.trainer.game import COUNTING, Game, Setup, Step, seated_by_plan
from bj_agents.trainer.progress import Progress
from bj_agents.trainer.recording import read_recording
from bj_agents.trainer.review import JudgedBet, Mistake
from bj_agents.trainer.watching import Watching
from bj_agents.web import answer_key, states
from bj_agents.web.activities import Turnstile, answer_drill, answer_game
from bj_agents.web.roster import Roster
from bj_agents.web.rule_form import rules_state
from bj_agents.web.states import Json
from bj_env import limits
from bj_env.counting import SYSTEMS, load_system
from bj_env.counting.system import parse_count
from bj_env.errors import BlackjackError, FileError, InputError
from bj_env.rules import Rules, load_rules, rules_as_toml
from bj_env.rules.decisions import ROW, ROW_NAMES
from bj_env.text.files import exists, write_atomically
from bj_env.text.parsing import parse_choice, parse_seed, parse_whole


@dataclass(frozen=True, kw_only=True)
class House:
    """What `bj web` was started with."""

    rules: Rules | None
    plan: Plan | None
    roster: Roster
    progress: Progress | None
    folder: Path  # for what is kept
    seed: int | None
    cards: str | None

    def first_rules(self) -> Rules:
        if self.plan is not None or self.rules is not None:
            return self.plan.rules if self.plan else self.rules or Rules()
        return load_rules(self._remembered) if exists(self._remembered) else Rules()

    def remember(self, rules: Rules) -> None:
        """A folder that cannot be written never stops a game."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._remembered, rules_as_toml(rules), overwrite=True)
        except (OSError, FileError) as error:
            warnings.warn(f"Cannot keep {self._remembered}: {error}", stacklevel=1)

    @property
    def _remembered(self) -> Path:
        return self.folder / "web-rules.toml"


@lru_cache(maxsize=32)
def _plan_of(system: str, rules: Rules) -> Plan:
    return plan_of_system(load_system(system), rules)


class Owner:
    """Each public method answers the page's request of that name."""

    def __init__(self, house: House) -> None:
        self._house = house
        self.rules = house.first_rules()
        self._plan = house.plan
        self._game: Game | None = None
        self._drill: HandDrill | CountDrill | None = None
        self._watching: Watching | None = None
        self._table_turns = Turnstile()
        self._drill_turns = Turnstile()
        self._watch_turns = Turnstile()

    def game_rules(self, given: Json) -> Json:
        if "preset" in given:
            self._set_rules(Rules.preset(str(given["preset"])))
        elif "rule" in given:
            self._set_rules(self.rules.replace(**{str(given["rule"]): given.get("value")}))
        elif given.get("plan") and self._house.plan is not None:
            self._plan = self._house.plan
            self.rules = self._plan.rules
        plan = self._house.plan and {"isChosen": self._plan is not None}
        return rules_state(self.rules) | {
            "plan": plan,
            "sheet": self._plan and sheet_of(self._plan),
        }

    def table(self, given: Json) -> Json:
        if "do" not in given:
            return self._table_turns.show(self._table_state)
        return self._table_turns.answer(given, self._answer_table, self._table_state)

    def table_chart(self, _: Json) -> Json:
        """A look at it counts as a hint."""
        game = self._game
        if game is None or (turn := game.turn) is None:
            raise InputError("The chart opens when a move is due.")
        turn.take_help()
        view = turn.advice.view
        chart = answer_key.chart_state(
            game.setup.coach.chart_at(view), view.rules, cards=len(view.hand.cards)
        )
        here = {"hand": ROW_NAMES[ROW[view.state_index]], "up": view.up_card.value}
        return chart | {"here": here, "count": turn.advice.count}

    def recording(self, _: Json) -> Json:
        return {
            "text": "".join(each.as_line() for each in (self._game.recorded if self._game else ()))
        }

    def drill(self, given: Json) -> Json:
        if "do" not in given:
            return self._drill_turns.show(self._drill_state)
        return self._drill_turns.answer(given, self._answer_drill, self._drill_state)

    def chart(self, given: Json) -> Json:
        coach, count = self._key_for(given)
        about = {"name": str(self.rules), "mayCount": not self.rules.is_infinite, **self._choices()}
        return answer_key.chart_at(coach, count) | about

    def cell(self, given: Json) -> Json:
        coach, count = self._key_for(given)
        return answer_key.cell_state(
            coach, str(given.get("hand")), parse_whole(given.get("up"), "up", 1, 10), count
        )

    def look_up(self, given: Json) -> Json:
        return answer_key.looked_up(
            self.rules, *(str(given.get(key, "")) for key in ("hand", "up", "seen"))
        )

    def watch(self, given: Json) -> Json:
        if "do" not in given:
            return self._watch_turns.show(self._watch_state)
        return self._watch_turns.answer(given, self._answer_watch, self._watch_state)

    def agent_chart(self, given: Json) -> Json:
        return self._house.roster.chart_of(given.get("name"), self.rules)

    def leaderboard(self, _: Json) -> Json:
        return self._house.roster.leaderboard(self.rules)

    def _set_rules(self, rules: Rules) -> None:
        self.rules = rules
        self._plan = None
        self._house.remember(rules)

    def _choices(self) -> Json:
        plan = self._plan
        # With a plan, its own system is in use whichever the browser has chosen.
        in_use = {name: plan.system if plan else load_system(name) for name in SYSTEMS}
        return {
            "game": str(self.rules),
            "systems": SYSTEMS,
            "withTrueCount": [name for name, system in in_use.items() if not system.imbalance],
            "hasPlan": plan is not None,
        }

    def _coach_with_a_count(self, given: Json, mode: str = "off") -> Coach:
        if self._plan is not None:
            return coach_of_plan(self._plan, mode)
        system = parse_choice(given.get("system", "hi-lo"), "system", SYSTEMS)
        return coach_of_system(
            _plan_of(system, self.rules), mode, judges_bets=given.get("judgesBets") is True
        )

    def _key_for(self, given: Json) -> tuple[Coach, int | None]:
        count = given.get("count")
        if count is None or self.rules.is_infinite:
            return basic_coach(self.rules), None
        coach = self._coach_with_a_count(given)
        assert coach.plan is not None
        return coach, coach.plan.middle_count if count == "middle" else parse_count(count)

    def _table_state(self) -> Json:
        game = self._game
        if game is None:
            return {"step": "setup", "agents": self._house.roster.names, **self._choices()}
        state = states.game_state(game)
        return state | {"review": states.review_state(game)} if game.step == Step.OVER else state

    def _answer_table(self, given: Json) -> None:
        game = self._game
        if game is None:
            self._game = Game(self._setup(given))
        elif game.step == Step.OVER:
            self._game = None
        else:
            try:
                answer_game(game, given)
            except BlackjackError:
                if game.reason == "":  # otherwise it has ended the game, and the review says why
                    raise

    def _setup(self, given: Json) -> Setup:
        house = self._house
        rules = self.rules
        mode = parse_choice(given.get("coach", "warn"), "coach", MODES)
        counting = parse_choice(given.get("counting", "off"), "count", COUNTING)
        has_count = self._plan is not None or counting != "off" or given.get("judgesBets") is True
        company = given.get("company", [])
        if not isinstance(company, list) or len(company) >= limits.SEATS:
            raise InputError(f"A table has {limits.SEATS} seats.")
        setup = Setup(
            rules=rules,
            coach=self._coach_with_a_count(given, mode) if has_count else basic_coach(rules, mode),
            seed=parse_seed(house.seed),
            cards=house.cards,
            chips=max(Setup.chips, 100 * rules.min_bet),
            hands=parse_whole(given.get("hands", 1), "The number of hands", 1, limits.SEATS),
            company=[(str(name), house.roster.player(name, rules)) for name in company],
            rounds=limits.WEB_ROUNDS,
            counting=counting,
            progress=house.progress,
        )
        return seated_by_plan(setup, self._plan) if self._plan else setup

    def _drill_state(self) -> Json:
        if self._drill is not None:
            return states.drill_state(self._drill)
        progress = self._house.progress
        days = [
            [*key, str(score.asked), f"{score.right / score.asked:.0%}"]
            for key, score in (progress.by_day() if progress else {}).items()
        ]
        coach = coach_of_plan(self._plan, "off") if self._plan else basic_coach(self.rules)
        missed = progress.missed(partial(comes_back, coach=coach)) if progress else {}
        return {
            "kind": "menu",
            "days": days[-10:],
            "missed": list(dict.fromkeys(cell for cells in missed.values() for cell in cells)),
            "hasInsurance": self.rules.insurance,
            "isKept": progress is not None and progress.is_on,
            **self._choices(),
        }

    def _answer_drill(self, given: Json) -> None:
        if given["do"] == "stop":
            self._drill = None
        elif given["do"] == "start":
            self._drill = self._new_drill(given)
        elif self._drill is not None:
            answer_drill(self._drill, given)

    def _new_drill(self, given: Json) -> HandDrill | CountDrill:
        of_counts = COUNT_DRILLS | PICTURE_DRILLS
        kind = parse_choice(given.get("kind"), "drill", (*HAND_DRILLS, *of_counts, "review"))
        progress = self._house.progress
        seed = parse_seed(self._house.seed)
        if kind == "review":
            return ReviewDrill(self._last_mistakes(), progress)
        has_count = self._plan is not None or kind in (*of_counts, "deviations")
        coach = self._coach_with_a_count(given) if has_count else basic_coach(self.rules)
        if coach.plan is not None and kind in of_counts:
            return of_counts[kind](coach.plan, seed, progress)
        return CellDrill(kind, coach, seed, progress)

    def _last_mistakes(self) -> list[Mistake | JudgedBet]:
        progress = self._house.progress
        mistakes = self._game.mistakes if self._game else []
        if self._game is None and progress is not None and exists(progress.last_game):
            mistakes = mistakes_in("Your last game", read_recording(progress.last_game))
        if not mistakes:
            raise InputError("Your last game has no mistakes to drill.")
        return mistakes

    def _watch_state(self) -> Json:
        watching = self._watching and states.watching_state(self._watching)
        roster = self._house.roster
        first = roster.own[0] if roster.own else "ppo"
        return {
            "agents": roster.names,
            "first": first,
            "game": str(self.rules),
            "watching": watching,
        }

    def _answer_watch(self, given: Json) -> None:
        if given["do"] == "start":
            player = self._house.roster.player(given.get("name"), self.rules)
            self._watching = Watching(
                str(given["name"]), player, parse_seed(self._house.seed), self._house.cards
            )
        elif self._watching is not None:
            self._watching.go_on()
