"""What an env's episodes are, and what it says of each action. Single and vector envs share it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bj_env import limits
from bj_env.drivers import episodes
from bj_env.drivers.env_steps import SingleStep, step_single
from bj_env.envs.action_values import FreshShoeKey, values_by_count
from bj_env.envs.starts import RESET_OPTIONS, Start, start_for, states_by_table
from bj_env.errors import IllegalActionError, InputError, RulesError
from bj_env.game.luck import why_luck_is_unknown
from bj_env.game.table import check_action, checked_bet
from bj_env.game.views import View, view_of
from bj_env.jit.arrays import OwnsItsArrays, read_only
from bj_env.kernel.state import CHIP, Records, set_tables, start_afresh
from bj_env.observations.choosing import observer_with
from bj_env.observations.copying import CopiedWithoutCaches
from bj_env.observations.observers import Masks
from bj_env.observations.settings import KEY_REWARDS, settings_of
from bj_env.players.wrappers import dealt_afresh
from bj_env.prompts.prompt import observation_in_words
from bj_env.prompts.replies import action_in_words
from bj_env.rules import Rules, RulesLike, load_rules
from bj_env.rules.actions import BETTING, MOVES, SPLIT, STAND, Action
from bj_env.rules.decisions import FALLBACK, HAND_SIZES, Moves, with_hand_sizes
from bj_env.solver.baselines import baselines_for
from bj_env.solver.potentials import potentials_for
from bj_env.solver.solution import basic_moves
from bj_env.strategy.baselines import NO_BASELINES
from bj_env.strategy.potentials import NO_POTENTIALS, POTENTIALS
from bj_env.text.output import quoted
from bj_env.text.parsing import parse_whole
from bj_env.text.settings import by_known_key

Games = RulesLike | Sequence[RulesLike]


class Opening(NamedTuple):
    """How one table's next episode begins."""

    table: int
    start: Start
    new_game: int | None = None


class Task(OwnsItsArrays, CopiedWithoutCaches):
    """An env's settings, its games, and what the kernel needs to play them."""

    def __init__(self, env: str, rules: Games | None, given: Mapping[str, object]) -> None:
        if env == "classic":  # its flags are its rules, so others are an unknown setting
            self.settings = settings_of(env, {**given, "rules": rules} if rules else given)
            first_games = [self.settings.classic_rules]
        else:
            self.settings = settings_of(env, given)
            first_games = _listed("six-deck" if rules is None else rules)
        settings = self.settings
        has_charlie = any(each.charlie for each in first_games)
        self.observer = observer_with(first_games[0], settings, has_charlie)
        self.bet_sizes = self.observer.bet_sizes
        self.takes_bets = bool(self.bet_sizes)
        self.is_luck_free = settings.reward == "luck-free"
        self.episode = self.observer.new_episode()
        self.has_extras = settings.answer_key or settings.reveal_unseen or self.observer.is_text
        self.pays_by_key = settings.reward in KEY_REWARDS
        self.needs_key = settings.answer_key or self.pays_by_key
        self.games: list[Rules] = []
        self._games_as_dealt: list[Rules] = []
        self._numbers: dict[Rules, int] = {}
        self._baseline_places: list[tuple[int, int]] = []  # by game: the first, and how many
        # By game: what the kernel plays by, takes luck out by, and pays split hands by.
        self.basic: Moves = FALLBACK[None]
        self.baselines = NO_BASELINES if self.is_luck_free else None
        self.potentials = NO_POTENTIALS
        self.unvalued: set[int] = set()  # games whose potentials wait for a first split
        self._first_games = self._numbers_of(first_games)
        self._key = FreshShoeKey()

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
        return view_of(envs["table"], self.rules_at(envs), bet_sizes=self.bet_sizes, is_lone=True)

    def prompt(self, envs: Records) -> str:
        rounds_played = int(envs["episode"]["rounds"][0])
        return observation_in_words(self.view(envs), self.settings, rounds_played)

    def checked_reset(
        self, options: Mapping[str, Any], envs: Records, chosen: Sequence[int]
    ) -> list[Opening]:
        """What a reset's options ask of the `chosen` tables. A refusal changes none of them."""
        given = by_known_key(options.items(), "reset option", RESET_OPTIONS[self.settings.env])
        rules = given.pop("rules", None)
        games = envs["episode"]["game"].tolist()
        if rules is not None:
            games = np.resize(self._numbers_of(_listed(rules)), len(envs)).tolist()
        states = states_by_table(given.get("state"), self.observer, len(envs))
        starts: dict[int, Start] = {}  # by game
        openings = []
        for index in chosen:
            game = games[index]
            if states is not None or game not in starts:
                own = given if states is None else given | {"state": states[index]}
                starts[game] = start_for(own, self._games_as_dealt[game], self.observer)
            openings.append(Opening(index, starts[game], None if rules is None else game))
        return openings

    def prepare(self, opening: Opening, all_envs: Records) -> int:
        """Make a seeded table ready, and give the command that the kernel must then run on it."""
        envs = all_envs[opening.table : opening.table + 1]
        if opening.new_game is not None:
            self._set_game(envs, opening.new_game)
            start_afresh(envs["table"], 0)

        def step(action: int) -> None:
            if action == SPLIT:
                self.value_splits(envs["episode"]["game"].tolist())
            self.step(envs, action)

        return opening.start.prepare(envs, step)

    @cached_property
    def compiled_step(self) -> Callable[..., SingleStep]:
        return step_single(self.takes_bets, self.is_luck_free)

    def step(self, envs: Records, action: int) -> SingleStep:
        """Give the kernel an action or a command."""
        return self.compiled_step(envs, self.basic, self.baselines, self.potentials, action)

    def value_splits(self, games: Iterable[int]) -> None:
        """Before a step in which these games may split."""
        for game in self.unvalued.intersection(games):
            self.potentials[game] = potentials_for(self.games[game])
            self.unvalued.discard(game)

    def _set_game(self, envs: Records, game: int) -> None:
        set_tables(envs["table"], self._games_as_dealt[game])
        episode = envs["episode"]
        shoe = envs["table"]["shoe"]
        episode["game"] = game
        if self.is_luck_free:
            episode["first_baseline"], episode["baseline_count"] = self._baseline_places[game]
        shoe["counts_on_demand"] = not self.takes_bets and not self.is_luck_free
        shoe["keeps_secrets"] = True

    def _as_dealt(self, rules: Rules) -> Rules:
        """A lone round is dealt from a fresh shoe, which is the game that the answer key values."""
        return rules if self.bet_sizes else dealt_afresh(rules)

    def _numbers_of(self, games: list[Rules]) -> list[int]:
        try:
            return list(map(self._number_of, games))
        finally:  # one of them may be refused, but the kernel needs a row for each that was not
            known = len(self.potentials)
            if self.settings.reward in ("per-hand", "luck-free") and known < len(self.games):
                grown = np.zeros(len(self.games), POTENTIALS)
                grown[:known] = self.potentials
                self.potentials = grown
                self.unvalued.update(range(known, len(grown)))

    def _number_of(self, rules: Rules) -> int:
        if rules in self._numbers:
            return self._numbers[rules]
        parse_whole(len(self.games) + 1, "The number of games in an env", 1, limits.GAMES)
        self._check_game(rules)
        if self.games:
            self.observer.add_game(rules)
        if self.settings.auto_play:
            may_be_charlie = self.observer.shows_cards or self.observer.is_text
            own = with_hand_sizes(basic_moves(rules), HAND_SIZES if may_be_charlie else 1)
            self.basic = read_only(np.vstack([*self.basic[: len(self.games)], own]))
        if self.baselines is not None:
            self.baselines = self._with_baselines_for(rules, self.baselines)
        self._numbers[rules] = len(self.games)
        self.games.append(rules)
        self._games_as_dealt.append(self._as_dealt(rules))
        return self._numbers[rules]

    def _with_baselines_for(self, rules: Rules, known: Records) -> Records:
        own = baselines_for(self._as_dealt(rules))
        self._baseline_places.append((len(known), len(own)))
        return read_only(np.concatenate([known, own], dtype=own.dtype)) if len(known) else own

    def _check_game(self, rules: Rules) -> None:
        why_not = self.bet_sizes and why_luck_is_unknown(rules)
        if why_not and self.is_luck_free:
            raise RulesError(f"There is no luck-free reward: {why_not}. Set shuffle=random.")
        if self.settings.env == "shoe" and not rules.has_cut_card:
            raise RulesError(
                "The Shoe env needs a cut card, but these rules shuffle before every round. "
                "Set a finite number of decks and a penetration, or use Blackjack/Round-v0."
            )

    def action_meant(self, action: Any, envs: Records, mask: Masks) -> tuple[Any, bool]:
        """Where observations are text, an action may be too. Also says if it was unusable.

        An unusable one becomes the worst legal action, so that gibberish never pays.
        """
        if not (self.observer.is_text and isinstance(action, str)):
            return action, False
        if envs["episode"]["over"][0]:
            return STAND, False  # a vector env ignores it
        if not self.takes_bets and envs["table"]["phase"][0] == BETTING:
            return STAND, False  # the round needed no decision, so any reply passes
        meant = action_in_words(action, np.flatnonzero(mask), self.bet_sizes)
        if meant is not None:
            return meant, False
        if self.settings.strict:
            raise IllegalActionError(f"{quoted(action)} does not name one move or bet on offer.")
        return int(np.where(mask, self.action_values(envs, mask[None])[0], np.inf).argmin()), True

    def refuse(self, envs: Records, action: int) -> None:
        """Raise the error that says why `action` is illegal."""
        tables = envs["table"]
        rules = self.rules_at(envs)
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
        if self.bet_sizes:
            return values_by_count(envs, masks, self.games, self.bet_sizes, self.settings.auto_play)
        return self._key.values(envs, self.games, self.view, self.observer.action_count)


def _listed(rules: Any) -> list[Rules]:
    listed = rules if isinstance(rules, list | tuple) else [rules]
    parse_whole(len(listed), "The number of games", 1, limits.GAMES)
    return list(map(load_rules, listed))
