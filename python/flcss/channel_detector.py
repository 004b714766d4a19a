# SPDX-License-Identifier: GPL-3.0-or-later
"""The detector for a channel that is filtered out of a wider band."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .detection import Calibration, Detector, Model, Verdicts, Windows


class ChannelDetector(Detector):
    """Silences the sub-bands in the filter's stop band.

    They hold only what leaks from the others, all the same few samples. Whitened like the rest,
    they would cost 2 dB and more.
    """

    def __init__(self, calibration: Calibration, model: Model | None = None) -> None:
        noise = calibration.noise
        shape = shapes(noise).mean(axis=0, dtype=complex)
        power = np.einsum("kpp->k", shape).real
        # The channel fills more than half of the sub-bands. Those within 3 dB of it count fully.
        heard = np.minimum(2 * power / np.quantile(power, 0.7), 1)[:, None, None]
        self._heard = heard.astype(np.float32)
        self._rest = ((1 - heard) * shape).astype(np.complex64)
        super().__init__(replace(calibration, noise=self._silenced(noise)), model)
        self.calibration = calibration

    def __call__(self, windows: Windows) -> Verdicts:
        return super().__call__(self._silenced(windows))

    def _silenced(self, windows: Windows) -> Windows:
        level = np.sqrt(windows.powers[:, None])
        rest = self._rest * (level[..., :, None] * level[..., None, :])
        return replace(windows, covariances=self._heard * windows.covariances + rest)


def detector_for(calibration: Calibration, model: Model) -> Detector:
    filtered = calibration.receiver.width and model.features.use_bands
    return (ChannelDetector if filtered else Detector)(calibration, model)


def shapes(windows: Windows) -> NDArray[np.complex64]:
    """Each window at unit power, so that neither drift nor an impulse weighs on a sum."""
    scale = windows.powers[:, None] ** -0.5
    return windows.covariances * (scale[..., :, None] * scale[..., None, :])
