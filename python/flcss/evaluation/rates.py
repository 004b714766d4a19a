# SPDX-License-Identifier: GPL-3.0-or-later
"""Shares of windows, with their uncertainty."""

from typing import NamedTuple

import numpy as np

Z_95 = 1.959964


class Rate(NamedTuple):
    """A share, and its 95% Wilson interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, hits: np.ndarray) -> "Rate":
        share, slack = float(np.mean(hits)), Z_95**2 / len(hits)
        half = (slack * share * (1 - share) + slack**2 / 4) ** 0.5
        low, high = ((share + slack / 2 + sign * half) / (1 + slack) for sign in (-1, 1))
        return cls(share, max(0.0, min(low, share)), min(1.0, max(high, share)))

    def __str__(self) -> str:
        return f"{self.value:.3f} ±{max(self.value - self.low, self.high - self.value):.3f}"


def roc(idle: np.ndarray, busy: np.ndarray, points: int = 200) -> tuple[np.ndarray, np.ndarray]:
    """Pf and Pd as the threshold falls. An unknown score passes no threshold."""
    idle, busy = (np.sort(np.nan_to_num(each, nan=-np.inf)) for each in (idle, busy))
    ranks = np.unique(np.geomspace(1, len(idle), points).round().astype(int))
    pf, pd = (1 - np.searchsorted(each, idle[-ranks], "right") / len(each) for each in (idle, busy))
    return pf, pd
