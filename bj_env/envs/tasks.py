"""What an env's episodes are, and what it says of each action. Single and vector envs share it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.actions import BETTING, MOVES, Action
from bj_env.arrays import OwnsItsArrays, read_only
from bj_env.decisions import LAYERS, with_layers
from bj_env.envs.answer_keys import FreshShoeKey, values_by_count
from bj_env.envs.starts import start_for
from bj_env.errors import IllegalActionError, InputError, RulesError, UnknownSettingError
from bj_env.guesses import NO_GUESSES
from bj_env.kernel import episodes
from bj_env.kernel.state import (
    BOTTOMLESS,
    CHIP,
    Records,
    in_hundredths,
    set_tables,
    start_afresh,
)
from bj_env.observations.betting import BankrollObserver, ShoeObserver
from bj_env.observations.observers import Masks, Observer
from bj_env.rules import Rules, load_rules
from bj_env.rules.fields import PARSERS
from bj_env.situations import FALLBACK, Moves
from bj_env.solver.guessing import guesses_for
from bj_env.solver.solution import basic_moves
from bj_env.table.agent import Agent, action_without_a_hand, ask_move
from bj_env.table.looking import view_of
from bj_env.table.luck import why_luck_is_unknown
from bj_env.table.refusals import check_action, checked_bet
from bj_env.table.views import View
from bj_env.table.words import action_in_words
from bj_env.text.safe import quoted
from bj_env.text.settings import by_known_key
from bj_env.text.values import parse_choice, parse_number, parse_switch, parse_whole


class Task(OwnsItsArrays):
    """What all tasks share."""

    reset_options: tuple[str, ...] = ("cards", "unseen", "rules")
    bet_sizes: tuple[int, ...] = ()  # in chips
    has_illegal_actions = True

    def __init__(
        self,
        observer: Observer,
        strict: bool,
        answer_key: bool,
        reveal_unseen: bool = False,
        reward: str = "chips",
    ) -> None:
        self.observer = observer
        self.strict = parse_switch(strict, "strict")
        self.answer_key = parse_switch(answer_key, "answer_key")
        self.reveal_unseen = parse_switch(reveal_unseen, "reveal_unseen")
        self.has_extras = self.answer_key or self.reveal_unseen or observer.is_text
        self.is_luck_free = parse_choice(reward, "reward", ("chips", "luck-free")) == "luck-free"
        if self.is_luck_free:
            observer.settings["reward"] = "luck-free"
        self.episode = observer.new_episode()
        if isinstance(observer, ShoeObserver):
            self.bet_sizes = tuple(observer.bets.tolist())
        self.games: list[Rules] = []
        self._numbers: dict[Rules, int] = {}
        self._guess_places: list[tuple[int, int]] = []  # by game: the first, and how many
        # What the kernel plays each game by, and takes luck out by.
        self.tables: tuple[Moves, Records] = FALLBACK[None], NO_GUESSES
        self._first_games = [self._number_of(rules) for rules in observer.first_games]

    def new_envs(self, count: int) -> Records:
        envs = np.zeros(count, episodes.ENV)
        envs["episode"] = self.episode
        for place, game in enumerate(self._first_games):
            self._set_game(envs[place :: len(self._first_games)], game)
        return envs

    def rules_at(self, envs: Records) -> Rules:
        """Here and below, `envs` holds one."""
        return self.games[envs["episode"]["game"][0] if len(self.games) > 1 else 0]

    def view(self, envs: Records) -> View:
        return view_of(envs["table"], self.rules_at(envs), bet_sizes=self.bet_sizes)

    def apply(
        self, options: Mapping[str, Any], envs: Records, chosen: Sequence[int]
    ) -> Callable[[], int]:
        """Check a reset's options for the `chosen` tables. What it returns then applies them, and
        gives the kernel's command. So a refusal changes nothing.
        """
        given = by_known_key(options.items(), "reset option", self.reset_options)
        rules, games = given.pop("rules", None), envs["episode"]["game"].tolist()
        if rules is not None:
            listed = rules if isinstance(rules, list | tuple) else [rules]
            parse_whole(len(listed), "The number of games", 1, limits.GAMES)
            games = np.resize(
                [self._number_of(load_rules(each)) for each in listed], len(envs)
            ).tolist()
        starts = {game: start_for(given, self.games[game]) for game in {games[i] for i in chosen}}

        def applied() -> int:
            for index in chosen:
                if rules is not None:
                    self._set_game(envs[index : index + 1], games[index])
                    start_afresh(envs["table"], index)
                starts[games[index]].prepare(envs, index)
            return next((start.command for start in starts.values()), episodes.RESET)

        return applied

    def _set_game(self, envs: Records, game: int) -> None:
        set_tables(envs["table"], self.games[game])
        episode = envs["episode"]
        episode["game"] = game
        episode["first_guess"], episode["guess_count"] = self._guess_places[game]

    def _number_of(self, rules: Rules) -> int:
        if rules in self._numbers:
            return self._numbers[rules]
        parse_whole(len(self.games) + 1, "The number of games in an env", 1, limits.GAMES)
        self._check_game(rules)
        if self.games:
            self.observer.add_game(rules)
        moves, guesses = self.tables
        if self.observer.auto_play:
            may_be_charlie = self.observer.shows_cards or self.observer.is_text
            own = with_layers(basic_moves(rules), LAYERS if may_be_charlie else 1)
            moves = read_only(np.vstack([*moves[: len(self.games)], own]))
        own_guesses = guesses_for(rules) if self.is_luck_free else NO_GUESSES
        self._guess_places.append((len(guesses), len(own_guesses)))
        if len(guesses):
            own_guesses = read_only(np.concatenate([guesses, own_guesses], dtype=guesses.dtype))
        self.tables = moves, own_guesses
        self._numbers[rules] = len(self.games)
        self.games.append(rules)
        return self._numbers[rules]

    def _check_game(self, rules: Rules) -> None:
        if self.is_luck_free and (why_not := why_luck_is_unknown(rules)):
            raise RulesError(f"There is no luck-free reward: {why_not}. Set shuffle=random.")

    def action_meant(self, action: Any, mask: Masks) -> Any:
        """Where observations are text, an action may be too. An unclear one is an illegal one."""
        if not (self.observer.is_text and isinstance(action, str)):
            return action
        meant = action_in_words(action, self.bet_sizes if mask[MOVES:].any() else ())
        if meant is None and self.strict:
            raise IllegalActionError(f"{quoted(action)} does not name one move or bet.")
        return int(mask.argmin()) if meant is None else meant

    def refuse(self, envs: Records, action: int) -> None:
        """Raise the error that says why `action` is illegal."""
        tables, rules = envs["table"], self.rules_at(envs)
        if tables["phase"][0] != BETTING:
            if action < MOVES:
                check_action(tables, rules, Action(action))
            raise IllegalActionError("Cannot bet: the round is not over.")
        if action < MOVES:
            no_decision = "this round needs no decision, so only stand is legal"
            reason = "place a bet first" if self.bet_sizes else no_decision
            raise IllegalActionError(f"Cannot {Action(action).word}: {reason}.")
        try:
            checked_bet(self.bet_sizes[action - MOVES], rules, tables["chips"][0, 0] / CHIP)
        except InputError as error:
            raise IllegalActionError(str(error)) from None

    def action_values(self, envs: Records, masks: Masks) -> NDArray[np.float64]:
        """[table, action], for any number of tables."""
        return values_by_count(envs, masks, self.games, self.bet_sizes)


class RoundTask(Task):
    reset_options: tuple[str, ...] = ("cards", "unseen", "rules", "exploring_start")

    def __init__(
        self,
        observer: Observer,
        strict: bool,
        answer_key: bool,
        exploring_starts: float,
        reward: str,
    ) -> None:
        super().__init__(observer, strict, answer_key, reward=reward)
        self.episode["exploring_starts"] = parse_number(exploring_starts, "exploring_starts", 0, 1)
        self._key = FreshShoeKey()

    def _set_game(self, envs: Records, game: int) -> None:
        super()._set_game(envs, game)
        is_for_views_alone = self.games[game].reveal_hole_card and not self.is_luck_free
        envs["table"]["shoe"]["counts_on_demand"] = is_for_views_alone

    def action_values(self, envs: Records, masks: Masks) -> NDArray[np.float64]:
        return self._key.values(envs, self.games, self.view, self.observer.action_count)


class ClassicTask(RoundTask):
    reset_options = ("cards", "exploring_start", "state")
    has_illegal_actions = False

    def __init__(self, observer: Observer, answer_key: bool, exploring_starts: float) -> None:
        super().__init__(observer, False, answer_key, exploring_starts, "chips")
        self.episode["starts_in_states"] = True


class ShoeTask(Task):
    def __init__(
        self,
        observer: ShoeObserver,
        strict: bool,
        answer_key: bool,
        reveal_unseen: bool,
        reward: str,
    ) -> None:
        super().__init__(observer, strict, answer_key, reveal_unseen, reward)

    def _check_game(self, rules: Rules) -> None:
        super()._check_game(rules)
        if not rules.has_cut_card:
            raise RulesError(
                "The Shoe env needs a cut card, but these rules shuffle before every round. "
                "Set a finite number of decks and a penetration, or use Blackjack/Round-v0."
            )


class BankrollTask(Task):
    def __init__(
        self,
        observer: BankrollObserver,
        strict: bool,
        answer_key: bool,
        reveal_unseen: bool,
        goal: float | None,
        reward: str,
    ) -> None:
        super().__init__(observer, strict, answer_key, reveal_unseen)
        self.episode["start_chips"] = observer.start_chips
        self.episode["round_limit"] = observer.max_rounds
        self.episode["log_reward"] = parse_choice(reward, "reward", ("chips", "log")) == "log"
        self.episode["goal"] = BOTTOMLESS if goal is None else in_hundredths(goal)
        if self.episode["goal"][0] <= observer.start_chips:
            raise InputError(
                f"The goal ({goal}) must be above the chips at the start "
                f"({observer.start_chips / CHIP:g})."
            )


def refuse_unknown(settings: Mapping[str, object]) -> None:
    for name, value in settings.items():
        if name != "exploring_starts":
            is_rule = name in PARSERS
            hint = f"Rules go inside rules=Rules({name}=...)." if is_rule else "Check its spelling."
            raise UnknownSettingError(
                f"This env got an unexpected keyword argument {quoted(name)}. {hint}"
            )
        if value:
            raise InputError("Only Blackjack/Round-v0 has exploring starts.")


def action_of(agent: Agent, view: View) -> int:
    return ask_move(agent, view) if view.legal_actions else action_without_a_hand(agent, view)
