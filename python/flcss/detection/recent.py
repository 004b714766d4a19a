# SPDX-License-Identifier: GPL-3.0-or-later
"""A memory of the last windows, which works on batches."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MEMORY = 256  # windows


class RecentSum:
    """Gives for each row the sum of the MEMORY rows before it."""

    def __init__(self) -> None:
        self._past: NDArray[Any] | None = None

    def __call__(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        past = (
            np.zeros((MEMORY + 1, *rows.shape[1:]), rows.dtype)
            if self._past is None
            else self._past
        )
        joined = np.concatenate([past, rows])
        self._past = joined[len(rows) :]
        sums = joined[:-1].cumsum(axis=0, dtype=float)
        return sums[MEMORY:] - sums[: len(rows)]
