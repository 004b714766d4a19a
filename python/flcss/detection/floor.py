# SPDX-License-Identifier: GPL-3.0-or-later
"""Following a wideband receiver's gain, whose drift would look like a signal in every sub-band."""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from .recent import MEMORY, RecentSum

# A rise could also be a signal that fills the band, so little of one is taken for drift.
LOWEST, HIGHEST = 10 ** (np.array([-3, 0.5]) / 30) - 1  # as changes of an energy's cube root


class FloorTracker:
    """Scales energies [n, ..., subbands], in the order of time, back to the level of `noise`.

    The floor is that of the quietest quarter of the sub-bands over the windows before.
    """

    def __init__(self, noise: NDArray[np.float32]) -> None:
        self._calibrated_on, subbands = noise.shape
        roots = np.cbrt(noise)
        self._level = np.median(roots, axis=0)
        self._spread = float(np.median(np.abs(roots / self._level - 1))) / 0.6745
        self._usual = self._changes(noise).mean(axis=0)
        self._quarter = (subbands - 1) // 4
        # By how many standard errors the quarter's edge lies under the mean, by chance alone.
        self._chance = -NormalDist().inv_cdf((self._quarter + 0.625) / (subbands + 0.25))
        self._recent, self._seen = RecentSum(), 0

    def __call__(self, energies: NDArray[np.float32]) -> NDArray[np.float32]:
        changes = self._changes(energies) - self._usual
        # A window that is unknown, or loud all over, says nothing of the floor.
        changes[~(self._quietest(changes) < HIGHEST + self._spread)] = 0
        seen = np.minimum(self._seen + np.arange(len(energies)), MEMORY)
        self._seen += len(energies)
        error = self._spread * np.sqrt(seen + seen**2 / self._calibrated_on)
        floor = (self._quietest(self._recent(changes)).T + self._chance * error).T / MEMORY
        return energies / (1 + floor.clip(LOWEST, HIGHEST).astype(np.float32)[..., None]) ** 3

    def _changes(self, energies: NDArray[np.float32]) -> NDArray[np.float32]:
        limits = float(LOWEST) - 3 * self._spread, float(HIGHEST) + 3 * self._spread
        return (np.cbrt(energies) / self._level - 1).clip(*limits)

    def _quietest(self, changes: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.sort(changes, axis=-1)[..., self._quarter]
