# SPDX-License-Identifier: GPL-3.0-or-later
"""What the power alone says of a window, whatever the model.

A detector that ignores the noise level cannot see a white signal on one antenna, a carrier that is
removed with the DC, or a dead input. This check keeps all of those from reading idle.
"""

import numpy as np
from numpy.typing import NDArray

from .noise import NoiseProfile
from .windows import Windows

DECIBEL = np.log(10) / 10
DRIFT = 2 * DECIBEL  # of all channels together, that still counts as noise
CHANNEL_DRIFT = 3 * DECIBEL  # of one channel, up or down
CARRIER = 4 * DECIBEL  # of the mean, over the calibrated DC
DEAD = 30 * DECIBEL  # under the calibrated noise

NOT_FINITE = "not finite"
LOW_FLOOR = "noise below calibration"


class LevelCheck:
    def __init__(self, noise: Windows, profile: NoiseProfile) -> None:
        self._scale = 1 / profile.power
        # A DC far under the noise is mostly sampling error, and may wander by many decibels.
        faintest = min(1, max(0.1, 20 / profile.window))
        dc_power = np.maximum(profile.dc_power, faintest * profile.power)
        self._carrier_scale = dc_power**-0.5
        sampling = 2 * (profile.power / dc_power).max() / profile.window
        self._carrier_spread = max(0.05, sampling**0.5)
        levels = noise.powers * self._scale
        self._spread = _spread(levels, profile.window)
        self._mean_spread = _spread(levels.mean(axis=1), profile.window * noise.channels)
        self._floor = np.exp(-CHANNEL_DRIFT - 6 * self._spread)
        self._dead = np.array([f"dead input {index}" for index in range(noise.channels)], object)

    def __call__(self, windows: Windows) -> tuple[NDArray[np.float32], NDArray[np.object_] | None]:
        """By how many standard deviations each window is louder than any noise, and the faults.

        The faults are None, or hold for each window None or the reason why it cannot be idle.
        """
        # With the windows along the last axis, NumPy reduces over the channels much faster.
        levels = np.multiply(windows.powers.T, self._scale[:, None], order="C")
        carriers = np.multiply(np.abs(windows.means.T), self._carrier_scale[:, None], order="C")
        mean, lowest = levels.mean(axis=0), levels.min(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            loudness = np.fmax.reduce(
                [
                    (np.log(mean) - DRIFT) / self._mean_spread,
                    (np.log(levels.max(axis=0)) - CHANNEL_DRIFT) / self._spread,
                    (2 * np.log(carriers.max(axis=0)) - CARRIER) / self._carrier_spread,
                ]
            )
        broken = ~np.isfinite(mean)
        faulty = broken | (lowest < self._floor)
        if not faulty.any():
            return loudness, None
        faults = np.full(len(windows), None, object)
        faults[faulty] = self._dead[levels[:, faulty].argmin(axis=0)]
        faults[levels.max(axis=0) < self._floor] = LOW_FLOOR
        faults[mean < np.exp(-DEAD)] = "dead inputs"
        faults[broken], loudness[broken] = NOT_FINITE, -np.inf
        return loudness, faults


def _spread(levels: NDArray[np.floating], samples: int) -> float:
    """The standard deviation of log levels, without impulses, and no less than white noise's."""
    low, high = np.log(np.quantile(levels, [0.25, 0.75]))
    return max(float(high - low) / 1.35, samples**-0.5)
