# SPDX-License-Identifier: GPL-3.0-or-later
"""A wideband node: from the energies of its sub-bands to a row of scores."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _kernels
from .calibration import Calibration
from .detector import Verdicts
from .floor import FloorTracker
from .levels import CARRIER, LevelCheck
from .noise import NoiseProfile
from .score_map import ScoreMap
from .windows import Windows

CHANCE_MEAN = 10  # times the power that noise leaves in a window's mean, on average
MAPPED_VALUES = 1 << 20  # at most, for the map


def as_windows(energies: NDArray[np.float32], means: NDArray[np.complex64], window: int) -> Windows:
    """The outputs of subband_energy, as the one-channel windows that a calibration keeps."""
    return Windows(energies.astype(np.complex64)[:, :, None, None], means.reshape(-1, 1), window)


def measure_subbands(samples: ArrayLike, window: int, subbands: int) -> Windows:
    """The whole windows of one stream."""
    samples = np.ravel(samples)
    whole = samples[: len(samples) // window * window].reshape(-1, window)
    energies, means = _kernels.subband_energy(whole, subbands)
    return as_windows(energies, means, window)


class RowMap:
    """Maps energies [..., subbands] to scores that are standard normal in noise like `noise`.

    Each sub-band has its own level, which takes out roll-off and spurs. They share one shape of
    distribution, and their spread unless it clearly differs, as few windows say little of either.
    """

    def __init__(self, noise: NDArray[np.float32]) -> None:
        roots = np.cbrt(noise)  # close to normal
        low, high = np.quantile(roots, [0.05, 0.95], axis=0)
        level = roots.clip(low, high).mean(axis=0)
        spread = (high - low) / level
        usual = np.median(spread)
        spread[abs(np.log(spread / usual)) < 3 / np.sqrt(len(noise))] = usual
        self._level, self._scale = level**3, 1 / (level**3 * spread)
        self._map = ScoreMap(self._excess(noise[: MAPPED_VALUES // noise.shape[1]]).ravel())

    def __call__(self, energies: NDArray[np.float32]) -> NDArray[np.float32]:
        return self._map(self._excess(energies))

    def _excess(self, energies: NDArray[np.float32]) -> NDArray[np.float32]:
        return (energies - self._level) * self._scale


class RowScorer:
    """Gives windows, in the order of time, a score for each sub-band, or NaN for all on a fault."""

    def __init__(self, calibration: Calibration) -> None:
        calibration.check_kind(wideband=True)
        noise = calibration.noise
        profile = NoiseProfile.fit(noise)
        self._levels = LevelCheck(noise, profile)
        chance = CHANCE_MEAN * profile.power / noise.window
        self._dc_limit = np.exp(CARRIER) * np.maximum(profile.dc_power, chance)
        self._centre = slice((noise.bands - 1) // 2, noise.bands // 2 + 1)
        energies = self._energies(noise)
        self._map, self._steadied = RowMap(energies), FloorTracker(energies)
        self.noise_rows = self._map(energies)

    def __call__(self, windows: Windows) -> Verdicts:
        _, faults = self._levels(windows)
        energies = self._energies(windows)
        if faults is not None:
            energies[faults.astype(bool)] = np.nan
        return Verdicts(self._map(self._steadied(energies)), faults)

    def _energies(self, windows: Windows) -> NDArray[np.float32]:
        """A carrier at the very centre went out with the DC. What exceeds the DC comes back."""
        energies = windows.band_powers[:, :, 0].copy()
        carrier = np.maximum(np.abs(windows.means) ** 2 - self._dc_limit, 0)
        energies[:, self._centre] += windows.bands * carrier
        return energies
