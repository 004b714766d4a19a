# SPDX-License-Identifier: GPL-3.0-or-later
"""What a model is shown of each window. A model's metadata names its features."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from ..errors import InputError
from .noise import NoiseProfile
from .windows import Windows, default_bands

Rows = NDArray[np.float32]


class Features(ABC):
    """Turns windows, given in the order of time, into one row each.

    Features with a memory may be in several modes. A model's output in noise can differ from one
    to the next, so each mode is calibrated apart.
    """

    modes: ClassVar[int] = 1
    use_bands: ClassVar[bool] = False
    use_samples: ClassVar[bool] = False

    def __init__(self, noise: NoiseProfile) -> None:
        self.noise = noise

    @abstractmethod
    def __call__(self, windows: Windows) -> Rows: ...

    @classmethod
    def bands(cls, channels: int, window: int) -> int:
        """The number of sub-bands to use where the user chose none."""
        return default_bands(channels, window) if cls.use_bands else 1

    def mode_of(self, rows: Rows) -> NDArray[np.intp]:
        return np.zeros(len(rows), np.intp)

    def in_mode(self, rows: Rows, mode: int) -> Rows:
        """The rows as they would be in another mode."""
        return rows

    def forget(self) -> None:  # noqa: B027
        """Empties the memory, if there is one."""


class Coherence(Features):
    """The default: rows [groups, columns], as kernel/coherence.h describes them."""

    modes = _kernels.Coherence.LEANS
    use_bands = True

    def __init__(self, noise: NoiseProfile) -> None:
        super().__init__(noise)
        self._kernel = noise.coherence()

    def __call__(self, windows: Windows) -> Rows:
        return self._kernel(windows.covariances)

    def mode_of(self, rows: Rows) -> NDArray[np.intp]:
        return rows[:, 0, self._kernel.LEAN].astype(np.intp)

    def in_mode(self, rows: Rows, mode: int) -> Rows:
        rows = rows.copy()
        rows[:, :, self._kernel.LEAN] = mode
        return rows

    def forget(self) -> None:
        self._kernel.forget()


class LogScale(Features):
    """The FL-CSS paper's picture of the covariance: rows [1, P, P]."""

    def __call__(self, windows: Windows) -> Rows:
        return _kernels.log_scale(windows.merged().covariances[:, 0])[:, None]


class FiveStatistics(Features):
    """The XGBoost paper's: rows [5]. They are taken of the whitened covariance over its own power,
    which standardises them with no knowledge of the SNR or of the noise level."""

    NAMES = ("mme", "dmm", "eme", "cav", "cholesky")

    def __call__(self, windows: Windows) -> Rows:
        if windows.channels < 2:
            raise InputError("XGBoost compares antennas; give it 2 channels or more.")
        whitening = self.noise.whitening[0]
        white = whitening @ windows.merged().covariances[:, 0] @ whitening.conj().T
        rows = np.stack([_kernels.classical(name, white) for name in self.NAMES], axis=1)
        rows[:, self.NAMES.index("dmm")] /= _kernels.classical("energy", white)
        return rows


class WignerVille(Features):
    """The AMFE paper's image of time and frequency, over its own mean: rows [1, SIDE, SIDE].

    Each column is shifted and scaled so that the receiver's noise looks white. Otherwise its
    roll-off and spurs would look like signals, and hide the real ones.
    """

    SIDE = 32
    use_samples = True

    def __init__(self, noise: NoiseProfile) -> None:
        super().__init__(noise)
        self._floor, self._scale = np.ones((2, self.SIDE), np.float32)
        if noise.excerpt is not None:
            images, samples = self._images(noise.excerpt), noise.excerpt[0].size
            white_spread = self.SIDE / samples**0.5
            self._floor = images.mean(axis=(0, 1))
            self._scale = white_spread / images.std(axis=(0, 1))

    def __call__(self, windows: Windows) -> Rows:
        if windows.samples is None:
            raise InputError("Wigner-Ville images need samples; measure with keep_samples=True.")
        flat = (self._images(windows.samples) - self._floor) * self._scale
        return (flat + (1 - flat.mean(axis=(1, 2), keepdims=True)))[:, None]

    def _images(self, samples: NDArray[np.complex64]) -> Rows:
        images = _kernels.wigner_ville(samples, self.SIDE)
        with np.errstate(invalid="ignore"):  # Silence gives NaN.
            return images / images.mean(axis=(1, 2), keepdims=True)


def _classical(name: str) -> type[Features]:
    class Classical(Features):
        def __call__(self, windows: Windows) -> Rows:
            return _kernels.classical(name, windows.merged().covariances[:, 0])[:, None]

    return Classical


FEATURES: dict[str, type[Features]] = {
    "coherence": Coherence,
    "log_scale": LogScale,
    "five_statistics": FiveStatistics,
    "wigner_ville": WignerVille,
    **{name: _classical(name) for name in _kernels.CLASSICAL},
}
