"""Turns a copy of one of our envs into one that is graded: it forgives, and notes on a tape.

The copy's class gets a layer over three private parts of `reset` and `step`: those that read the
options, seed the tables and play an action. They lie inside whatever a user's subclass overrides,
so the tape holds what the table itself was told.
"""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from gymnasium.vector import VectorEnv

from bj_env.errors import InputError
from bj_env.players.tape import Step, Tape, Track

_Env: Any = object  # a layer's `super()` is an env, whose classes this package may not import


def forgiving_copy(env: Any) -> Any:
    """It is silent and has no exploring starts. Whoever grades it deals with illegal actions."""
    # A copy of a copy shares these, which are slow to copy and are no longer the user's.
    shared = [env._task, env._observer] if "_is_forgiving_copy" in vars(env) else []
    twin = copy.deepcopy(env, {id(each): each for each in shared})
    twin._is_forgiving_copy = True
    twin._task.settings = dataclasses.replace(twin._task.settings, strict=False)
    twin._envs["episode"]["exploring_starts"] = 0
    twin.render_mode = None if env.render_mode == "human" else env.render_mode
    return twin


def record_on(tape: Tape, env: Any) -> None:
    """Give each table of a `forgiving_copy` a track, on which it notes its episodes from now on."""
    if not isinstance(env, _Taped):
        env.__class__ = _taped_class(env.__class__)
    env._lay_tracks(tape)


class _Taped(_Env):  # type: ignore[misc]
    _untaped_class: type

    def _check_not_left_behind(self) -> None:
        """It has its original's serial number, but is the one that plays."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle cannot find its class by name."""
        return _blank_taped_env, (self._untaped_class,), self.__getstate__()


class _TapedTable(_Taped):
    def _lay_tracks(self, tape: Tape) -> None:
        self._track = Track(tape, self._envs["table"], self._envs["raw_obs"])

    def _openings(self, options: Mapping[str, Any] | None) -> Any:
        state = self._track.state
        if not options and state is None:
            return None
        return super()._openings(_options_on_tape(options, state))

    def _seed_or_carry_on(self, seed: int | None) -> None:
        super()._seed_or_carry_on(seed)
        self._track.begin(was_reseeded=seed is not None)

    def _play_checked(self, action: int, is_unusable: bool) -> Any:
        played = super()._play_checked(action, is_unusable)
        _, _, reward, _, ended, illegal = played
        track = self._track
        track.note(Step(action, illegal), reward, ended, track.raw_obs)
        return played


class _TapedTables(_Taped):
    def _lay_tracks(self, tape: Tape) -> None:
        rows = (slice(index, index + 1) for index in range(self.num_envs))
        self._tracks = [Track(tape, self._envs["table"][row], self.raw_obs[row]) for row in rows]
        self._is_plain = False  # that short cut goes round `_play_checked`

    def _own_options(self, given: Mapping[str, Any] | None) -> dict[str, Any]:
        states = [track.state for track in self._tracks]
        return _options_on_tape(given, None if states[0] is None else states)

    def _seed_or_carry_on(self, seeds: Sequence[int | None], indices: list[int]) -> None:
        super()._seed_or_carry_on(seeds, indices)
        for index in indices:
            self._tracks[index].begin(was_reseeded=bool(seeds))

    def _play_checked(self, actions: Any, unusable: Any) -> Any:
        done, last = super()._play_checked(actions, unusable)
        raw_obs = self.raw_obs if last is None else self._final_raw_obs
        steps = map(Step, actions.tolist(), done.illegal.tolist())
        rows = zip(self._tracks, steps, done.rewards.tolist(), done.ended.tolist(), strict=True)
        for index, (track, step, reward, ended) in enumerate(rows):
            if track.episode is not None:
                track.note(step, reward, ended, raw_obs[index : index + 1])
                if done.cut_short[index]:
                    track.cut_short(raw_obs[index : index + 1])
        return done, last


@cache
def _taped_class(untaped: type) -> type:
    """Under the same name and module, which tell a user's subclass from one of ours."""
    layer = _TapedTables if issubclass(untaped, VectorEnv) else _TapedTable
    members = {"__module__": untaped.__module__, "_untaped_class": untaped}
    return type(untaped.__name__, (layer, untaped), members)


def _blank_taped_env(untaped: type) -> Any:
    return object.__new__(_taped_class(untaped))


def _options_on_tape(given: Mapping[str, Any] | None, state: Any) -> dict[str, Any]:
    """A reset's, while it is graded: no exploring start, and the `state` that is wanted."""
    options = {name: value for name, value in (given or {}).items() if value is not None}
    options.pop("exploring_start", None)
    if chosen := options.keys() - {"reset_mask"}:
        raise InputError(
            f"A wrapper resets this env with the option {chosen.pop()!r}, so it does not deal the "
            "game that would be graded. Give the env without that wrapper."
        )
    return options if state is None else options | {"state": state}
