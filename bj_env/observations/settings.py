"""Every setting of every env, declared once. docs/settings.md explains them."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from bj_env import limits
from bj_env.errors import InputError, NoModelError, UnknownSettingError
from bj_env.rules import Rules
from bj_env.rules.fields import PARSERS
from bj_env.text.output import quoted
from bj_env.text.parsing import parse_choice, parse_money, parse_number, parse_switch, parse_whole

ENVS = ("round", "shoe", "bankroll", "classic")
_CASINO = ("round", "shoe", "bankroll")
_BETTING = ("shoe", "bankroll")
OBSERVATIONS = {  # the first is the default
    "round": ("one-hot", "discrete", "text", "markov"),
    "shoe": ("one-hot", "discrete", "text", "cards"),
    "bankroll": ("one-hot", "discrete", "text", "cards", "markov"),
    "classic": ("tuple", "markov"),
}
REWARDS = {  # the first is the default
    "round": ("per-hand", "chips", "luck-free"),
    "shoe": ("per-hand", "chips", "luck-free"),
    "bankroll": ("chips", "log", "goal"),
    "classic": ("chips",),
}
KEY_REWARDS = ("skill", "regret")  # of the text envs


def _setting(
    default: object,
    envs: Iterable[str],
    parse: Callable[[Any, str], object] = parse_switch,
    *,
    is_saved: bool = False,
) -> Any:
    """One that `is_saved` gives observations or actions their meaning, so a model must keep it."""
    return dataclasses.field(
        default=default, metadata={"envs": envs, "parse": parse, "is_saved": is_saved}
    )


def _bets(bets: object, _name: str) -> tuple[int, ...]:
    listed = list(bets) if isinstance(bets, Iterable) and not isinstance(bets, str) else []
    sizes = [parse_whole(bet, "A bet size", 1, limits.BET) for bet in listed]
    if not 1 <= len(sizes) <= limits.BET_SIZES or sizes != sorted(set(sizes)):
        raise InputError(f"bets must be 1 to {limits.BET_SIZES} rising sizes, such as (1, 2, 4).")
    return tuple(sizes)


def _chips(chips: object, name: str) -> float | None:
    return None if chips is None and name == "goal" else parse_money(chips, name, 0, limits.CHIPS)


@dataclass(frozen=True, kw_only=True)
class EnvSettings:
    """Those that the `env` does not take keep their defaults. Make one with `settings_of`."""

    env: str
    observation: str = _setting(None, ENVS, lambda value, _: value, is_saved=True)
    observe_rules: bool = _setting(False, _CASINO, is_saved=True)
    reward: str = _setting(None, _CASINO, lambda value, _: value)
    strict: bool = _setting(False, _CASINO)
    answer_key: bool = _setting(False, ENVS)
    exploring_starts: float = _setting(
        0.0, ("round", "classic"), partial(parse_number, low=0, high=1)
    )
    bets: tuple[int, ...] = _setting((1, 2, 4, 8, 12), _BETTING, _bets, is_saved=True)
    true_count: bool = _setting(False, _BETTING, is_saved=True)
    auto_play: bool = _setting(False, _BETTING, is_saved=True)
    reveal_unseen: bool = _setting(False, _BETTING)
    chips: float = _setting(200, ["bankroll"], _chips, is_saved=True)
    goal: float | None = _setting(None, ["bankroll"], _chips)
    max_rounds: int = _setting(
        1000, ["bankroll"], partial(parse_whole, low=1, high=limits.TRIP_ROUNDS), is_saved=True
    )
    natural: bool = _setting(False, ["classic"])
    sab: bool = _setting(True, ["classic"])

    def __post_init__(self) -> None:
        object.__setattr__(self, "observation", self._checked_observation())
        object.__setattr__(self, "reward", self._checked_reward())
        if self.observation == "markov":
            self._check_that_it_has_a_model()
        if self.observation == "cards" and self.true_count:
            raise InputError("The cards observation leaves counting to you. Drop true_count.")
        if self.observation == "discrete" and self.observe_rules:
            raise InputError("A discrete observation has no room for the rules. Use one-hot.")
        if self.reward == "goal" and self.goal is None:
            raise InputError("The reward 'goal' needs one: set goal to a number of chips.")
        if self.goal is not None and self.goal <= self.chips:
            raise InputError(
                f"The goal ({self.goal:g}) must be above the chips at the start ({self.chips:g})."
            )

    def _checked_reward(self) -> str:
        own = REWARDS[self.env]
        reward = parse_choice(self.reward or own[0], "reward", (*own, *KEY_REWARDS))
        if reward in KEY_REWARDS and self.observation != "text":
            raise InputError(
                f"Only the text envs have the reward '{reward}'. Add observation='text', or use "
                f"one of {own}."
            )
        if (self.env, reward) == ("bankroll", "regret"):
            raise InputError(
                "Regret is never above 0, so in Bankroll it would pay to go broke early. "
                "Use the reward 'skill'."
            )
        return reward

    def _checked_observation(self) -> str:
        own = OBSERVATIONS[self.env]
        kinds = dict.fromkeys(kind for each in OBSERVATIONS.values() for kind in each)
        kind = parse_choice(self.observation or own[0], "observation", kinds)
        if kind not in own:
            envs = " and ".join(env.title() for env in ENVS if kind in OBSERVATIONS[env])
            raise InputError(f"Only {envs} have the observation '{kind}'. Use one of {own}.")
        return kind

    def _check_that_it_has_a_model(self) -> None:
        if self.observe_rules or self.true_count:
            raise InputError(
                "A markov observation is one number. Drop observe_rules and true_count."
            )
        if self.env == "round" and self.reward == "chips":
            raise NoModelError(
                "Under reward='chips' the last step pays for finished hands, which no state holds, "
                "so there is no markov model. Use reward='per-hand'."
            )
        if self.env == "bankroll" and not self.auto_play:
            raise NoModelError(
                "Bankroll's markov states are those of its bets. Add auto_play=True."
            )

    @property
    def takes_bets(self) -> bool:
        return self.env in _BETTING

    @property
    def seen(self) -> dict[str, Any]:
        """Those that give observations and actions their meaning, as JSON values."""
        names = (name for name, each in fields_of(self.env).items() if each.metadata["is_saved"])
        values = {name: getattr(self, name) for name in names}
        if self.goal and self.observation in ("discrete", "markov"):  # it sets their numbers
            values["goal"] = self.goal
        return values | ({"bets": list(self.bets)} if self.takes_bets else {})

    @property
    def classic_rules(self) -> Rules:
        """The game of Gymnasium's Blackjack-v1 with these flags."""
        if self.sab:
            return Rules.preset("sutton-barto")
        payout = 1.5 if self.natural else 1
        return Rules.preset("sutton-barto", blackjack_beats_21="neither", blackjack_payout=payout)


def fields_of(env: str) -> dict[str, dataclasses.Field[Any]]:
    return {f.name: f for f in dataclasses.fields(EnvSettings) if env in f.metadata.get("envs", ())}


def settings_of(env: str, given: Mapping[str, object]) -> EnvSettings:
    env = parse_choice(env, "env", ENVS)
    fields = fields_of(env)
    checked = dict[str, Any]()
    for name, value in given.items():
        if name not in fields:
            raise UnknownSettingError(
                f"The {env.title()} env got an unexpected keyword argument {quoted(name)}. "
                + _remedy(name)
            )
        checked[name] = fields[name].metadata["parse"](value, name)
    return EnvSettings(env=env, **checked)


def _remedy(name: str) -> str:
    if name in PARSERS:
        return f"Rules go inside rules=Rules({name}=...)."
    if name in ("autoreset_mode", "independent_seeds"):
        return "Only our own vector envs take it: use gym.make_vec without vectorization_mode."
    envs = [
        env.title()
        for env in (_CASINO if name == "rules" else ENVS)
        if name in ("rules", *fields_of(env))
    ]
    return f"It is a setting of {' and '.join(envs)}." if envs else "Check its spelling."
