"""Which run each logged shoe came from, and which shoes were logged twice."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from bj_env import limits
from bj_env.simulation.logs import RUNS_FILE, RUNS_VERSION
from bj_env.text.files import read_journal
from bj_env.text.settings import check_version

_TELLING_HANDS = 30  # so many in a row are never alike by chance


def setups_of(numbers: pd.Series, log: Path) -> pd.Series:
    """For each shoe's number, its player and game as text. It is empty where they are not known."""
    setups = pd.Series("", numbers.index)
    path = log.with_name(RUNS_FILE)
    if path.is_file():
        for run in read_journal(path, limits.LOG_BYTES):
            first = run.pop("first_shoe", None)
            if type(first) is not int:
                continue
            check_version(run.pop("version", RUNS_VERSION), RUNS_VERSION, path)
            setups[numbers >= first] = json.dumps(run, sort_keys=True)
    return setups


def repeated(rows: pd.DataFrame, shoes: pd.Series, hands_a_shoe: float) -> NDArray[np.bool_]:
    """By row: whether its shoe is in a stretch that came before, as when a seed is used again."""
    places, _ = pd.factorize(shoes)
    prints = np.zeros(places.max() + 1, np.uint64)
    np.add.at(prints, places, pd.util.hash_pandas_object(rows, index=False).to_numpy())
    is_repeat = np.zeros(len(prints), bool)
    size = math.ceil(_TELLING_HANDS / hands_a_shoe)
    if len(prints) > size:
        stretches = sliding_window_view(prints, size)
        is_new_stretch = ~pd.DataFrame(stretches).duplicated().to_numpy()
        is_even = (stretches == stretches[:, :1]).all(axis=1) & (size > 1)  # as in a sorted log
        is_repeat = np.convolve(~is_new_stretch & ~is_even, np.ones(size)) > 0
    return np.asarray(is_repeat[places])
