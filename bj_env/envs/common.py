"""What the single and vector envs do alike for Gymnasium: seeds, and a spec that is plain JSON."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium.envs.registration import EnvSpec

from bj_env.arrays import OwnsItsArrays
from bj_env.kernel.episodes import ENV
from bj_env.rules import PRESETS, Rules, load_rules
from bj_env.text.values import name_key


class Reproducible(OwnsItsArrays):
    _layouts: ClassVar = {"_envs": ENV}
    _np_random: np.random.Generator | None
    _np_random_seed: int | None
    _spec: EnvSpec | None = None
    _has_new_generator = False

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """A data set keeps it as JSON, and makes the env again from that."""
        if spec is not None:
            kwargs = {key: _plain(value, key == "rules") for key, value in spec.kwargs.items()}
            spec = dataclasses.replace(spec, kwargs=kwargs)
        self._spec = spec

    @property
    def np_random(self) -> np.random.Generator:
        generator: np.random.Generator = super().np_random  # type: ignore[misc]
        return generator

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        """The next reset without a seed takes its seed from this."""
        self._np_random, self._np_random_seed, self._has_new_generator = generator, -1, True

    def _own_seed(self) -> int:
        """For a reset that was given none. `np_random_seed` replays it, where that is known."""
        generator, self._has_new_generator = self.np_random, False
        known = self._np_random_seed
        return int(generator.integers(2**63)) if known is None or known < 0 else known


def _plain(value: Any, is_rules: bool) -> Any:
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_plain(each, is_rules) for each in value]
    is_preset = isinstance(value, str) and name_key(value) in map(name_key, PRESETS)
    if is_rules and not is_preset and isinstance(value, Rules | Mapping | str | os.PathLike):
        return load_rules(value).as_dict()
    return value.item() if isinstance(value, np.generic) else value
