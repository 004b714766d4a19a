# SPDX-License-Identifier: GPL-3.0-or-later
"""What is kept of each window of samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _kernels
from ..errors import InputError

FEW_CHANNELS = 4  # Beyond, sub-bands cost more time, and 0.7 dB on a signal that fills the band.
MOST_BANDS = 32
SAMPLES_A_BAND = 16  # at least, by default


@dataclass(frozen=True)
class Windows:
    """The statistics of consecutive windows, as the covariance block gives them."""

    covariances: NDArray[np.complex64]  # [n, bands, P, P], without each channel's mean
    means: NDArray[np.complex64]  # [n, P]
    window: int  # samples
    samples: NDArray[np.complex64] | None = None  # [n, P, window], only for features that use them

    def __len__(self) -> int:
        return len(self.covariances)

    def __getitem__(self, index: Any) -> "Windows":
        samples = None if self.samples is None else self.samples[index]
        return Windows(self.covariances[index], self.means[index], self.window, samples)

    @property
    def bands(self) -> int:
        return self.covariances.shape[1]

    @property
    def channels(self) -> int:
        return self.covariances.shape[2]

    @property
    def band_powers(self) -> NDArray[np.float32]:
        """[n, bands, P]"""
        return np.diagonal(self.covariances, axis1=2, axis2=3).real

    @property
    def powers(self) -> NDArray[np.float32]:
        """[n, P]"""
        return np.einsum("nkp->np", self.band_powers) / np.float32(self.bands)

    def merged(self) -> "Windows":
        """The same windows with one band."""
        if self.bands == 1:
            return self
        return replace(self, covariances=self.covariances.mean(axis=1, keepdims=True))

    @staticmethod
    def join(parts: Sequence["Windows"]) -> "Windows":
        samples = [part.samples for part in parts if part.samples is not None]
        return Windows(
            np.concatenate([part.covariances for part in parts]),
            np.concatenate([part.means for part in parts]),
            parts[0].window,
            np.concatenate(samples) if len(samples) == len(parts) else None,
        )


def measure(samples: ArrayLike, window: int, bands: int = 1, keep_samples: bool = False) -> Windows:
    """The whole windows of streams [P, T], or of windows [n, P, window]."""
    samples = np.asarray(samples)
    if samples.ndim == 2 and window > 0:
        count = samples.shape[1] // window
        samples = samples[:, : count * window].reshape(len(samples), count, window).swapaxes(0, 1)
    if samples.ndim != 3 or samples.shape[2] != window:
        raise InputError(f"Samples must be shaped [P, T] or [n, P, {window}], not {samples.shape}.")
    covariances, means = _kernels.covariance(samples, bands=bands)
    kept = samples.astype(np.complex64, copy=False) if keep_samples else None
    return Windows(covariances, means, window, kept)


def default_bands(channels: int, window: int) -> int:
    """How many sub-bands pay for themselves."""
    if channels > FEW_CHANNELS:
        return 1
    return min(MOST_BANDS, 1 << (window // SAMPLES_A_BAND).bit_length() - 1)
