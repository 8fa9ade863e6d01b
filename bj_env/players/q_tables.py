"""Q tables and tables of actions as policies. Where a reading would be a guess, it refuses."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env.errors import InputError
from bj_env.observations.layout import HAND_FEATURES
from bj_env.observations.observers import Masks, Observer, one_by_one
from bj_env.players.policy import Adapter, Interface
from bj_env.players.remedies import Call
from bj_env.rules.actions import BY_WORD, HIT, STAND
from bj_env.rules.cards import ACE, TEN
from bj_env.rules.decisions import with_short_stacks
from bj_env.solver.solution import solve
from bj_env.text.output import quoted

Key = tuple[Any, ...]  # the numbers of an observation, and perhaps an action

_WORDS = {**BY_WORD, "stick": STAND, "stay": STAND, "false": 0, "true": 1}
_HIGH_ACE = 11
_FIRST_TOTAL = 12
_MOST_TOTALS = 32
_STARTS_LATE = (
    "This table is filled in from a total of 12. Below that, a loop may hit, or take the table's "
    "default. Fill in the totals from 4 to 11, or give a function with its env. This one hits "
    "there: `lambda obs: 1 if obs[0] < 12 else player[obs]`."
)


def is_table(player: object) -> bool:
    return isinstance(player, Mapping | list) or (
        hasattr(player, "__array__") and not callable(player)
    )


def observation_of(table: Any) -> str:
    """The kind of observation that a table is indexed by."""
    if not isinstance(table, Mapping):
        return "classic" if as_array(table).ndim > 2 else "discrete"
    size = len(next(_leaves(table), ((), None))[0])
    return "one-hot" if size >= HAND_FEATURES else "classic" if size > 2 else "discrete"


def keys_of(table: Mapping[Any, Any]) -> list[Key]:
    """Whole, however they are nested."""
    return [key for key, _ in _leaves(table)]


class TableAdapter(Adapter):
    """Each observation has an action, or a number for each action. What it lacks is nan."""

    call = Call("player[obs]", note="A table of state values is no player: value_error marks it.")

    def __init__(
        self, table: Any, observer: Observer, interface: Interface, probabilities: bool
    ) -> None:
        super().__init__(None)  # it keeps its own reading of the table
        self._interface = interface
        self._probabilities = probabilities
        space = interface.observations
        self._size = len(space) if isinstance(space, spaces.Tuple) else math.prod(space.shape or ())
        self._array: NDArray[Any] | None = None
        self._entries: dict[Key, Any] = {}
        self._default: Any = None
        if not isinstance(table, Mapping):
            self._read_array(as_array(table))
        else:
            self._read_dict(table)
        if observer.settings.observation == "tuple" and not interface.is_wrapped:
            self._entries = _with_aces_as_1(self._entries)
            self._hit_below_12(isinstance(table, Mapping) and _default_of(table) is None)
        if self._entries and not (interface.is_wrapped or observer.bet_sizes or observer.is_markov):
            self._check_keys(observer)
        self._places = {key: place for place, key in enumerate(self._entries)}
        self._answers = self._all_answers()

    def ask(self, observations: Any, masks: Masks) -> Any:
        if self._array is None:
            places = [self._places.get(key, -1) for key in _keys_in(observations)]
            answers = self._answers.take(places, axis=0)
            return answers.tolist() if answers.dtype == object else answers
        entries = self._array[observations]
        are_values = entries.dtype.kind == "f" and entries.ndim > 1
        return entries if are_values else list(map(self._answer, entries.tolist()))

    def _all_answers(self) -> NDArray[Any]:
        """Each entry's, and last the default's. Rows of values are read fastest as one array."""
        answers = list(map(self._answer, [*self._entries.values(), self._default]))
        row = [float] * self._interface.action_count
        if all(isinstance(each, list) and list(map(type, each)) == row for each in answers):
            return np.array(answers)
        return np.fromiter(answers, object)

    def _hit_below_12(self, has_no_default: bool) -> None:
        """The textbook's table starts at 12. Its loop hits below that, without a look at it."""
        if min(self._entries, default=(0,))[0] != _FIRST_TOTAL:
            return
        if not (has_no_default or self._answer(self._default) == HIT):
            raise InputError(_STARTS_LATE)
        lower = itertools.product(range(_FIRST_TOTAL), range(ACE, TEN + 1), [0])
        self._entries |= dict.fromkeys(lower, HIT)

    def _check_keys(self, observer: Observer) -> None:
        """A default would hide keys that mean something else."""
        decisions = with_short_stacks(solve(observer.rules).every_decision)
        known = set(_keys_in(observer.observe(observer.at_the_start(decisions))))
        are_totals = observer.is_discrete and all(key < (_MOST_TOTALS,) for key in self._entries)
        if are_totals or known.isdisjoint(self._entries):
            raise _no_observations(list(self._entries))

    def _answer(self, entry: Any) -> Any:
        actions = range(self._interface.action_count)
        if isinstance(entry, Mapping):
            blank = 0 if self._probabilities and entry else entry.get(None)
            entry = [entry.get(action, blank) for action in actions]
        if isinstance(entry, list):
            return list(map(_as_value, entry))
        return [math.nan for _ in actions] if _is_blank(entry) else _atom(entry)

    def _read_array(self, table: NDArray[Any]) -> None:
        space: Any = self._interface.observations
        sizes = tuple(int(getattr(part, "n", 0)) for part in getattr(space, "spaces", [space]))
        is_classic = len(sizes) == 3
        actions = self._interface.action_count
        needed = (22, *sizes[1:]) if is_classic else sizes  # busts need no row
        fits = table.ndim >= len(sizes) and table.shape[len(sizes) :] in ((), (actions,))
        if not (all(sizes) and fits and all(np.less_equal(needed, table.shape[: len(sizes)]))):
            raise InputError(
                f"An array must be indexed by a discrete observation, and perhaps the action: "
                f"{(*sizes, actions)}, not {table.shape}."
            )
        spare = table[sizes[0] :]
        if not is_classic and not np.array_equal(
            spare[1:], spare[:-1], equal_nan=spare.dtype.kind == "f"
        ):
            raise InputError(
                f"This array is filled in for {len(table):,} observations, and this env "
                f"has {sizes[0]:,}. Give the env that it was made for, such as one with "
                "observation='markov'."
            )
        if not is_classic:
            self._array = table
            return
        # An array has every key, so those that were meant are told by what was filled in.
        is_filled = (table != table[0, -1, -1]).reshape(*table.shape[:2], -1).any(axis=2)
        ups = np.flatnonzero(is_filled[:22].any(axis=0)).tolist()
        if table.shape[1] == _HIGH_ACE and (not ups or 0 not in ups or TEN in ups):
            ups = list(range(ACE, TEN + 1))
        starts_late = (
            table.ndim > 3 and is_filled[_FIRST_TOTAL].any() > is_filled[:_FIRST_TOTAL].any()
        )
        self._entries = {
            (total, up, ace): table[total, up, ace].tolist()
            for total in range(_FIRST_TOTAL * starts_late, 22)
            for up in ups
            for ace in (0, 1)
        }

    def _read_dict(self, table: Mapping[Any, Any]) -> None:
        default = _default_of(table)
        actions = self._interface.action_count
        is_flat = any(len(_key(key)) > self._size for key in table)
        self._default = {None: default} if is_flat else default
        space = self._interface.observations
        strays = []
        for key, value in _leaves(table):
            observation = key[: self._size]
            rest = key[self._size :]
            is_an_action = rest[1:] == () and set(rest) <= {None, *range(actions)}
            if len(key) < self._size and None in key:
                continue  # the default of a dict on the way to an observation
            if not (is_an_action and (self._interface.is_wrapped or _is_in(observation, space))):
                strays.append(key)
            elif rest:
                self._entries.setdefault(observation, {None: default} if is_flat else {})[
                    rest[0]
                ] = value
            else:
                self._entries[observation] = value
        if strays:
            raise _no_observations(strays)


def _no_observations(keys: list[Key]) -> InputError:
    names = ", ".join(quoted(key[0] if len(key) == 1 else key) for key in keys[:4])
    return InputError(
        f"Some of the table's keys are no observation of this game, such as {names}. A key is "
        "(total, up card, usable ace) or a discrete observation, and may end with an action."
    )


def _with_aces_as_1(entries: dict[Key, Any]) -> dict[Key, Any]:
    ups = {up for _, up, _ in entries}
    if {ACE, _HIGH_ACE} <= ups or (0 in ups and TEN not in ups):
        raise _no_observations([key for key in entries if key[1] in (0, _HIGH_ACE)])
    return {(t, ACE if up == _HIGH_ACE else up, ace): v for (t, up, ace), v in entries.items()}


def _leaves(table: Mapping[Any, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Keys within keys are joined. An inner defaultdict's default has the last part None."""
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, above + _key(key))
        else:
            yield above + _key(key), _plain(value)
    if above and (default := _default_of(table)) is not None:
        yield (*above, None), default


def _default_of(table: Mapping[Any, Any]) -> Any:
    make = getattr(table, "default_factory", None)
    default = make() if make else None
    if isinstance(default, Mapping):
        return {key[0]: value for key, value in _leaves(default)} | {None: _default_of(default)}
    return _plain(default)


def _keys_in(observations: Any) -> Iterator[Key]:
    """Those of a batch. Plain numbers need no reading, since 1.0 finds the key 1."""
    parts = observations if isinstance(observations, tuple) else (observations,)
    if all(isinstance(p, np.ndarray) and p.dtype.kind in "biuf" and p.ndim <= 2 for p in parts):
        return map(tuple, np.column_stack(parts).tolist())
    return map(_key, one_by_one(observations))


def _key(key: Any) -> Key:
    """Tuples within tuples are joined, and text is read as JSON would have had it written."""
    if isinstance(key, bytes):
        key = np.frombuffer(key[: len(key) // 4 * 4], np.float32)
    if isinstance(key, str):
        return tuple(
            map(
                _atom,
                re.findall(r"[\w.-]+", re.sub(r"np\.\w+\(|np\.|_\b|<?Action\.|: \d>", "", key)),
            )
        )
    if isinstance(key := _plain(key), list):
        return tuple(atom for part in key for atom in _key(part))
    return (_atom(key),)


def _atom(value: Any) -> Any:
    if isinstance(value, str):
        is_number = re.fullmatch(r"-?[0-9]{1,9}(\.[0-9]*)?", value)
        value = float(value) if is_number else _WORDS.get(value.strip().lower(), value)
    return int(value) if isinstance(value, int | float) and value % 1 == 0 else value


def _plain(value: Any) -> Any:
    return (
        value.tolist()
        if hasattr(value, "tolist")
        else list(value)
        if isinstance(value, tuple)
        else value
    )


def _as_value(value: Any) -> Any:
    if value is None:
        return math.nan
    return float(value) if isinstance(value, int) else value


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _is_in(observation: Key, space: Any) -> bool:
    """The textbook's keys may also have the dealer's ace as 11, or a blackjack as `P` writes it."""
    if space.shape:
        return bool(len(observation) == space.shape[0])
    sizes = (_MOST_TOTALS, _HIGH_ACE + 1, 3) if hasattr(space, "spaces") else (space.n,)
    parts = zip(observation, sizes, strict=False)
    return len(observation) == len(sizes) and all(type(p) is int and 0 <= p < n for p, n in parts)


def as_array(table: Any) -> NDArray[Any]:
    if hasattr(table, "detach"):  # a tensor, whose type NumPy may lack
        table = table.detach().cpu().tolist()
    try:
        return np.asarray(table)
    except ValueError:
        raise InputError("A table's rows must all be as long as each other.") from None
