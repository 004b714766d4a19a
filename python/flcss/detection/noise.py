# SPDX-License-Identifier: GPL-3.0-or-later
"""A receiver's noise, as the detector needs to know it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .._kernels import Coherence
from ..errors import InputError
from .windows import Windows

LOADING = 1e-5  # of each channel's power: keeps whitening within the digits of a float
OUTLIER = 4  # times the usual power; a window above it would outweigh the others


@dataclass(frozen=True)
class NoiseProfile:
    whitening: NDArray[np.complex64]  # [bands, P, P], lower triangular
    power: NDArray[np.float32]  # [P]
    dc_power: NDArray[np.float32]  # [P]
    window: int
    samples: float  # independent ones a window: fewer than `window` where the noise is coloured
    measured_on: float  # windows
    excerpt: NDArray[np.complex64] | None = None  # [n, P, window], if the samples were kept

    @classmethod
    def white(cls, channels: int, window: int, bands: int = 1) -> "NoiseProfile":
        """Ideal noise of power 1, known exactly."""
        identity = np.tile(np.eye(channels, dtype=np.complex64), (bands, 1, 1))
        ones = np.ones(channels, np.float32)
        return cls(identity, ones, 0 * ones, window, window, np.inf)

    @classmethod
    def fit(cls, noise: Windows) -> "NoiseProfile":
        powers = noise.powers
        power = np.median(powers, axis=0)
        usual = (powers / power).mean(axis=1) < OUTLIER
        mean = noise.covariances.mean(axis=0, dtype=complex, where=usual[:, None, None, None])
        try:
            whitening = np.linalg.inv(np.linalg.cholesky(mean + LOADING * np.diag(power)))
        except np.linalg.LinAlgError as error:
            raise InputError(
                "The noise's covariances are damaged; run `flcss calibrate` again."
            ) from error
        dc_power = np.mean(np.abs(noise.means) ** 2, axis=0)
        nominal = cls(
            whitening.astype(np.complex64), power, dc_power, noise.window, noise.window, usual.sum()
        )
        samples = noise.window / nominal._excess_spread(noise[:500])
        return replace(nominal, samples=samples, excerpt=noise[np.flatnonzero(usual)[:500]].samples)

    def coherence(self) -> Coherence:
        """A new kernel of the default features, with an empty memory."""
        return Coherence(self.whitening, self.samples, self.measured_on)

    def _excess_spread(self, noise: Windows) -> float:
        """How much more the covariance scatters than that of white noise: 1 or more."""
        if noise.channels == 1:
            return 1
        freedom = noise.channels * (noise.channels - 1)
        squares = self.coherence()(noise.covariances)[:, 0, Coherence.SQUARES]
        # The median ignores impulses; that of a chi-square lies 2/3 under its mean.
        median = freedom + np.sqrt(2 * freedom) * np.nanmedian(squares)
        return max(1, float(median / (freedom - 2 / 3)))
