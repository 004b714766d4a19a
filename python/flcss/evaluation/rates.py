# SPDX-License-Identifier: GPL-3.0-or-later
"""Shares of windows, with their uncertainty."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

Z_95 = 1.959964
ROC_POINTS = 60


class Rate(NamedTuple):
    """A share, and its 95% Wilson interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, hits: np.ndarray, groups: np.ndarray | None = None) -> "Rate":
        """Windows of one group, such as a burst or a slow fade, need not be independent."""
        count = len(hits) if groups is None else _effective_count(hits, groups)
        share, slack = float(np.mean(hits)), Z_95**2 / count
        half = (slack * share * (1 - share) + slack**2 / 4) ** 0.5
        low, high = ((share + slack / 2 + sign * half) / (1 + slack) for sign in (-1, 1))
        return cls(share, max(0.0, min(low, share)), min(1.0, max(high, share)))

    def __str__(self) -> str:
        return f"{self.value:.3f} ±{max(self.value - self.low, self.high - self.value):.3f}"


def _effective_count(hits: np.ndarray, groups: np.ndarray) -> float:
    """How many independent windows would give the spread that is seen between the groups."""
    share = np.mean(hits)
    errors = np.bincount(np.unique(groups, return_inverse=True)[1], hits - share)
    if not np.ptp(errors):
        return len(hits)
    variance = np.var(errors, ddof=1) * len(errors) / len(hits) ** 2
    widening = (stdtrit(len(errors) - 1, 0.975) / Z_95) ** 2
    return min(len(hits), float(share * (1 - share) / (variance * widening)))


def roc(
    idle: np.ndarray, busy: np.ndarray, groups: np.ndarray | None = None
) -> tuple[np.ndarray, list[Rate]]:
    """Pd at thresholds that at most a share Pf of `idle` passes. An unknown score passes none."""
    passing = np.unique(np.geomspace(1, len(idle), ROC_POINTS).round().astype(int)) - 1
    thresholds = np.sort(np.nan_to_num(idle, nan=-np.inf))[::-1][passing]
    return passing / len(idle), [Rate.of(busy > each, groups) for each in thresholds]
