# SPDX-License-Identifier: GPL-3.0-or-later
"""The map from a detector's output to a score that is standard normal in noise."""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

EXCEEDANCES = 10  # Noise windows beyond a threshold; fewer say too little of its rate.
KNOT_SPACING = 0.25
LARGEST_SCORE = 1000


class ScoreMap:
    """Follows the quantiles of noise as far as they are known, and exponential tails beyond."""

    def __init__(self, noise_logits: NDArray[np.float32]) -> None:
        logits, normal = np.sort(noise_logits).astype(float), NormalDist()
        edge = -normal.inv_cdf(EXCEEDANCES / len(logits))
        scores = np.linspace(-edge, edge, 2 * round(edge / KNOT_SPACING) + 1)
        # With this method, new noise exceeds each knot at the right rate on average.
        knots = np.quantile(logits, [normal.cdf(score) for score in scores], method="weibull")

        beyond = np.geomspace(edge, LARGEST_SCORE, 200)
        tail = max(2 * EXCEEDANCES, len(logits) // 100)
        # The tail's scale is itself measured, on `tail` windows, and allowing for that fattens it.
        rarity = tail * np.expm1(np.minimum((_rarity(beyond[1:]) - _rarity(edge)) / tail, 100))
        low = np.mean(logits[tail] - logits[:tail])
        high = np.mean(logits[-tail:] - logits[-tail - 1])
        self._logits = np.r_[knots[0] - low * rarity[::-1], knots, knots[-1] + high * rarity]
        self._scores = np.r_[-beyond[:0:-1], scores, beyond[1:]]

    def __call__(self, logits: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.interp(logits, self._logits, self._scores).astype(np.float32)


def _rarity(score: NDArray[np.float64] | float) -> NDArray[np.float64]:
    """Nearly minus the log of the normal tail above a positive score, less a constant."""
    return np.square(score) / 2 + np.log(score + np.sqrt(np.square(score) + 8 / np.pi))
