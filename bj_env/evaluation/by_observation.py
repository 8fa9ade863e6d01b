"""Figures for decisions, looked up by an env's observation."""

from collections.abc import Iterator, Mapping
from typing import Any

from bj_env.arrays import read_only
from bj_env.decisions import Numbers
from bj_env.errors import InputError
from bj_env.observations.layout import decode_observation
from bj_env.observations.observers import ClassicObserver, Observer
from bj_env.rules import Rules
from bj_env.situations import SITUATIONS
from bj_env.solver.multisets import Floats


class ByObservation(Mapping[Any, Any]):
    """Its keys are Classic's tuples, or else discrete observations. One-hot ones work too."""

    def __init__(self, rules: Rules, is_classic: bool, entries: Numbers, figures: Floats) -> None:
        observer = ClassicObserver(rules) if is_classic else Observer(rules, observation="discrete")
        observer.shows_cards = not is_classic and bool(entries.max() >= SITUATIONS)
        observations = observer.observe(observer.at_the_start(entries))
        keys = list(observer.one_by_one(observations)) if is_classic else observations.tolist()
        if figures.ndim == 1:
            rows = figures.tolist()
        else:
            rows = list(read_only(figures[:, : observer.action_count].copy()))
        self._by_key = dict(zip(keys, rows, strict=True))
        self._key_of = {decode_observation(key): key for key in keys}

    def __getitem__(self, observation: Any) -> Any:
        try:
            return self._by_key[self._key_of[decode_observation(observation)]]
        except (InputError, KeyError, ValueError):
            raise KeyError(observation) from None

    def __iter__(self) -> Iterator[Any]:
        return iter(self._by_key)

    def __len__(self) -> int:
        return len(self._by_key)

    def __repr__(self) -> str:
        return f"<exact figures for {len(self)} observations, such as {next(iter(self))}>"
