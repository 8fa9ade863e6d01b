"""Looks up a row for each table's situation, in half the time that NumPy takes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bj_env.compiling import env_step, specialised, unsigned
from bj_env.kernel.episodes import VISIBLE
from bj_env.kernel.state import Records

SOME_VISIBLE = np.zeros(4, VISIBLE)[::2]  # as an example of the type, which takes any stride


def rows_by_situation(table: NDArray[Any]) -> Callable[[Records], NDArray[Any]]:
    """`table` has a row for every situation, and for NO_HAND."""
    row = np.dtype([("cells", table.dtype, table.shape[1:])])  # copied by code made for its size
    rows = table.copy().view(row)[:, 0]
    copy = specialised(_copy_rows, rows, SOME_VISIBLE, rows)

    def rows_at(visible: Records) -> NDArray[Any]:
        found = np.empty(len(visible), row)
        copy()(rows, visible, found)
        return found["cells"]

    return rows_at


@env_step
def _copy_rows(rows: Records, visible: Records, found: Records) -> None:
    last = unsigned(len(rows) - 1)
    for i in range(len(visible)):
        found[i] = rows[min(unsigned(visible[i].situation), last)]
