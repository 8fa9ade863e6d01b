"""A counter's plan: a table, a system with its indices and ramp, habits and a bankroll, in one
file.
"""

import dataclasses
import hashlib
import json
import re
import tomllib
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from bj_agents.forecasts import RISK, Earnings, Forecast, usual_pace
from bj_agents.scripted import Habits
from bj_env import limits
from bj_env.counting import CountingSystem
from bj_env.counting.files import SYSTEM_EXAMPLE, is_a_plan, system_as_toml, system_from
from bj_env.counting.files import VERSION as SYSTEM_VERSION
from bj_env.counting.system import parse_count, ramp_as_typed, ramp_in_minimum_bets
from bj_env.errors import FileError, InputError
from bj_env.players.player import ResolvedPlayer, of_strategy
from bj_env.rules import Rules, rules_as_toml
from bj_env.rules.files import VERSION as RULES_VERSION
from bj_env.rules.files import rules_from, shorthand_under_rules
from bj_env.simulation import simulate
from bj_env.solver.indices import landmarks, suited
from bj_env.solver.solution import basic_moves
from bj_env.strategy.arrays import Strategy
from bj_env.text.files import StrPath, write_atomically
from bj_env.text.output import in_money, quoted
from bj_env.text.parsing import name_key, parse_money, parse_number, parse_whole
from bj_env.text.settings import by_known_key, read_settings, without_version

VERSION = 2
_EXAMPLE = """\
ramp = "0:$25, 2:$100"
[rules]
decks = 6
min_bet = 25
[system.tags]
2-6 = 1
7-9 = 0
T-A = -1"""

LEAVE_MINUTES = 6.0
_FORECAST_ROUNDS = 5_000_000  # for a plan that comes without a forecast
_FORECAST_SEED = 0


def rounds_missed(minutes: float, rounds_per_hour: float | None, others: int) -> int:
    """On a walk to a new shoe."""
    return round(minutes * (rounds_per_hour or usual_pace(others + 1)) / 60)


class Call(NamedTuple):
    """What a plan does at a count, before the deal.

    Attributes:
        chips: The bet on each hand.
        hands: How many are played. With none, it sits the round out or leaves.
        leaves: Whether it walks to a new shoe.
    """

    chips: int
    hands: int
    leaves: bool = False

    def bet_on(self, hand: int) -> int:
        """The chips on the first hand, which is 0, or on a later one."""
        return self.chips if hand < self.hands else 0


class _Sealed(NamedTuple):
    """A forecast, which holds for as long as the digest of it and its plan is this one."""

    forecast: Forecast
    digest: str


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How a counter plays one table. The sheet, the coach, the drills and the simulator go by it.

    Attributes:
        rules: The table.
        system: With just the indices and the ramp that are played.
        two_hands_from: The count from which it plays two hands.
        leave_below: The count below which it walks to a new shoe.
        leave_minutes: The time that this takes.
        others: Basic players at the table. Nobody deals to a lone player who does not bet, so a
            plan that sits out has at least one.
        rounds_per_hour: None for the usual pace. `forecast` has the figure either way.
        bankroll: In chips.
        risk: The risk of ruin that it accepts. `forecast` has the one that it runs.
        currency: A sign or a code to show amounts in.
    """

    rules: Rules
    system: CountingSystem
    two_hands_from: int | None = None
    leave_below: int | None = None
    leave_minutes: float = LEAVE_MINUTES
    others: int = 0
    rounds_per_hour: float | None = None
    bankroll: float | None = None
    risk: float = RISK
    currency: str = ""
    _sealed: _Sealed | None = dataclasses.field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.sits_out and not self.others:
            object.__setattr__(self, "others", 1)

    @cached_property
    def forecast(self) -> Forecast:
        """What it earns and risks. A plan that was changed is simulated anew, with a fixed seed."""
        if self._sealed and self._sealed.digest == _digest(self, self._sealed.forecast):
            return self._sealed.forecast
        result = simulate(
            self.player, rounds=_FORECAST_ROUNDS, seed=_FORECAST_SEED, others=self.others
        )
        if result.interrupted:
            raise KeyboardInterrupt
        return Earnings(
            result=result,
            others=self.others,
            given_pace=self.rounds_per_hour,
            bankroll=self.bankroll,
            accepted_risk=self.risk,
        ).forecast

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write it as TOML, with its forecast.

        Args:
            path: The file.
            overwrite: Replace one that exists.

        Raises:
            FileError: The file exists, or cannot be written.
        """
        figures = dataclasses.asdict(self.forecast) | {"digest": _digest(self, self.forecast)}
        lines = [
            _as_toml(self),
            "[forecast]",
            "# In chips. If you edit this file, it is worked out anew.",
            *_assignments(figures),
            "",
        ]
        write_atomically(path, "\n".join(lines), overwrite=overwrite)

    @cached_property
    def strategy(self) -> Strategy:
        """Its moves, bets and habits, as the simulator plays them."""
        habits = Habits(
            two_hands_from=self.two_hands_from,
            leave_below=self.leave_below,
            leave_rounds=rounds_missed(self.leave_minutes, self.rounds_per_hour, self.others),
        )
        strategy = self.system.strategy(self.rules, basic_moves(self.rules))
        return habits.for_strategy(strategy, self.rules).checked()

    @cached_property
    def player(self) -> ResolvedPlayer:
        """An agent that plays it."""
        player = of_strategy(self.strategy, self.rules)
        return dataclasses.replace(player, has_own_game=True, made_for=self.rules)

    @property
    def count_name(self) -> str:
        """The kind of count that it goes by."""
        return "running count" if self.system.imbalance else "true count"

    @property
    def middle_count(self) -> int:
        """The one to show first: a true count of 0, or else the key count, or else the start."""
        if not self.system.imbalance:
            return 0
        marks = landmarks(self.system, self.rules)
        return int(marks.get("key_count", marks["start_count"]))

    @property
    def sits_out(self) -> bool:
        """Whether its ramp has a bet of 0."""
        return not all(bet for _, bet in self.system.ramp)

    def chips_at(self, count: int) -> int:
        """Its bet on each hand, within the table's limit."""
        chips = round(self.strategy.bet_at(count) * self.rules.min_bet)
        return min(chips, self.rules.max_bet or limits.BET)

    def call_at(self, count: int, *, is_new_shoe: bool = False) -> Call:
        """What to do at this count. Nobody leaves a new shoe, whatever its count starts at."""
        if self.leave_below is not None and count < self.leave_below and not is_new_shoe:
            return Call(0, 0, leaves=True)
        chips = self.chips_at(count)
        plays_two = self.two_hands_from is not None and count >= self.two_hands_from
        return Call(chips, 1 + plays_two if chips else 0)

    def money(self, chips: float) -> str:
        """An amount, in its currency."""
        return in_money(f"{chips:,.0f}", self.currency)


def with_forecast(plan: Plan, forecast: Forecast) -> Plan:
    """The plan, with the forecast from a run of it."""
    return dataclasses.replace(plan, _sealed=_Sealed(forecast, _digest(plan, forecast)))


def plan_of_system(system: CountingSystem, rules: Rules) -> Plan:
    """What it plays in this game, with no habits."""
    return Plan(rules=rules, system=suited(system, rules))


def _parse_currency(written: object) -> str:
    currency = str(written).strip()
    is_a_word = re.fullmatch(r"[^\d\s]{0,8}", currency) and currency.isprintable()
    if not (isinstance(written, str) and is_a_word):
        raise InputError(f"currency is a sign or a code, such as $ or CHF, not {quoted(written)}.")
    return currency


_PARSERS: dict[str, Any] = {
    "bankroll": lambda value: parse_money(value, "bankroll", 1, limits.CHIPS),
    "risk": lambda value: parse_number(value, "risk", 1e-12, 1),
    "others": lambda value: parse_whole(value, "others", 0, limits.SEATS - 1),
    "rounds_per_hour": lambda value: parse_number(value, "rounds_per_hour", 1, 100_000),
    "two_hands_from": parse_count,
    "leave_below": parse_count,
    "leave_minutes": lambda value: parse_number(value, "leave_minutes", 0, 600),
    "currency": _parse_currency,
}


def parse_setting(key: str, value: object) -> Any:
    """One of a plan's own settings, or None if it is not given."""
    return None if value is None else _PARSERS[key](value)


def looks_like_a_plan(path: StrPath) -> bool:
    """Or else it is a counting system."""
    return is_a_plan(_settings_in(path, max(VERSION, SYSTEM_VERSION), SYSTEM_EXAMPLE))


def _settings_in(path: StrPath, version: int, example: str) -> dict[str, Any]:
    return read_settings(path, version=version, example=example, switches_in=shorthand_under_rules)


def load_plan(path: StrPath) -> Plan:
    """Read a plan. One that sits out alone gets a companion, with a warning.

    Args:
        path: A file from `Plan.save` or `bj simulate --save-plan`.

    Returns:
        The plan.

    Raises:
        FileError: The file cannot be read, or is no plan.
    """
    if not is_a_plan(_settings_in(path, max(VERSION, SYSTEM_VERSION), _EXAMPLE)):
        raise FileError(
            f"{path} is no plan. Make one with: bj simulate --agent hi-lo --save-plan FILE"
        )
    written = _settings_in(path, VERSION, _EXAMPLE)
    try:
        settings = by_known_key(
            written.items(), "key of a plan", ["ramp", "rules", "system", "forecast", *_PARSERS]
        )
        if not isinstance(settings.get("rules"), dict) or "ramp" not in settings:
            raise InputError("A plan needs a ramp, a [rules] table and a [system] table.")
        if "ramp" in map(name_key, settings["system"]):
            raise InputError("A plan's ramp goes above [rules], and not in [system].")
        rules = rules_from(without_version(settings.pop("rules"), RULES_VERSION, "[rules]"))
        ramp = ramp_in_minimum_bets(settings.pop("ramp"), rules.min_bet)
        counted = without_version(settings.pop("system"), SYSTEM_VERSION, "[system]")
        system = dataclasses.replace(system_from(counted, "your system"), ramp=ramp)
        sealed = _sealed_from(settings.pop("forecast")) if "forecast" in settings else None
        own = {key: _PARSERS[key](value) for key, value in settings.items()}
        plan = Plan(rules=rules, system=system, _sealed=sealed, **own)
    except InputError as error:
        raise FileError(f"{path}: {error}") from None
    if plan.others != own.get("others", 0):
        warnings.warn(
            f"{path} sits out alone, and nobody deals to a lone player who does not bet. It now "
            "has one companion. To keep that, write others = 1 in it.",
            stacklevel=2,
        )
    return plan


def _sealed_from(written: object) -> _Sealed:
    try:
        figures = dict(written)  # type: ignore[call-overload]
        digest = str(figures.pop("digest"))
        numbers: dict[str, Any] = {key: float(value) for key, value in figures.items()}
        return _Sealed(Forecast(**numbers | {"rounds": int(figures["rounds"])}), digest)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InputError(
            "Its [forecast] is damaged. Delete that table, and it is worked out anew."
        ) from None


def _digest(plan: Plan, forecast: Forecast) -> str:
    return fingerprint_of(plan, dataclasses.asdict(forecast))


def fingerprint_of(plan: Plan, *more: object) -> str:
    """Of the values in its file, so that comments and layout have no part in it; and of `more`."""
    values = tomllib.loads(_as_toml(dataclasses.replace(plan, currency="$")))
    del values["version"]
    text = json.dumps([values, *more])
    as_floats = json.loads(text, parse_int=float)  # 20000 is 20000.0
    return hashlib.sha256(json.dumps(as_floats, sort_keys=True).encode()).hexdigest()[:16]


def _assignments(settings: dict[str, Any]) -> list[str]:
    return [
        f"{key} = {json.dumps(value, ensure_ascii=False)}"
        for key, value in settings.items()
        if value not in (None, "")
    ]


def _as_toml(plan: Plan) -> str:
    """All but its forecast."""
    ramp = ramp_as_typed(plan.system.ramp, plan.rules.min_bet, plan.currency)
    settings = {"version": VERSION, "ramp": ramp} | {key: getattr(plan, key) for key in _PARSERS}
    rules = rules_as_toml(plan.rules).splitlines()
    lines = [
        "# A counter's plan. Give it to bj simulate, indices, chart, play, drill or web as --plan.",
        *_assignments(settings),
        "",
        "[rules]",
        *(line for line in rules if not line.startswith("version")),
        "",
        system_as_toml(plan.system, within="system"),
    ]
    return "\n".join(lines)
