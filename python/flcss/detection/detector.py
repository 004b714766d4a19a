# SPDX-License-Identifier: GPL-3.0-or-later
"""A model and a calibration together: windows in, scores out."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .calibration import Calibration
from .levels import NOT_FINITE, LevelCheck
from .model import Model, load_model
from .noise import NoiseProfile
from .score_map import LARGEST_SCORE, ScoreMap
from .windows import Windows

FOLDS = 5
BATCH_VALUES = 1 << 18  # of covariances at a time, which bounds the memory that features take
BEYOND_DOUBT = 7  # a loudness that is busy at any false-alarm rate that can be calibrated


class Verdicts(NamedTuple):
    score: NDArray[np.float32]  # standard normal when idle, NaN when unknown
    reason: NDArray[np.object_] | None  # if any window has a fault: for each, None or the fault


class Detector:
    """Scores windows, given in the order of time. The result does not depend on the batches."""

    def __init__(self, calibration: Calibration, model: Model | None = None) -> None:
        calibration.check_kind(wideband=False)
        self.calibration, self.model = calibration, load_model(model)
        self.model.check(calibration.channels, calibration.window)
        if self.model.features.use_samples and calibration.noise.samples is None:
            raise InputError(
                f"{self.model.name} needs samples of the noise, which {calibration.name} lacks; "
                f"run `flcss calibrate` again with --model {self.model.name}."
            )
        noise = calibration.noise if self.model.features.use_bands else calibration.noise.merged()
        self.bands = noise.bands
        profile = NoiseProfile.fit(noise)
        self._features = self.model.features(profile)
        self._levels = LevelCheck(noise, profile)
        self.maps = [ScoreMap(logits) for logits in _held_out_logits(noise, self.model)]

    def __call__(self, windows: Windows) -> Verdicts:
        windows = windows.merged() if self.bands == 1 else windows
        self._check(windows)
        loudness, faults = self._levels(windows)
        # The memory never sees a faulty window.
        sound = slice(None) if faults is None else ~faults.astype(bool)
        score = np.full(len(windows), np.nan, np.float32)
        score[sound] = self._score(windows[sound])
        if faults is None and np.isnan(score).any():
            faults = np.full(len(windows), None, object)
        if faults is not None:
            faults[np.isnan(score) & ~faults.astype(bool)] = NOT_FINITE
        overruled = loudness > np.where(np.isnan(score), BEYOND_DOUBT, np.maximum(score, 0))
        score[overruled] = np.minimum(loudness[overruled], LARGEST_SCORE)
        return Verdicts(score, faults)

    def forget(self) -> None:
        """Empties the channel memory, as after a retune."""
        self._features.forget()

    def _score(self, windows: Windows) -> NDArray[np.float32]:
        score = np.empty(len(windows), np.float32)
        for batch in _batches(windows):
            rows = self._features(windows[batch])
            logits, modes = self.model(rows), self._features.mode_of(rows)
            for mode in range(modes.min(), modes.max() + 1):
                score[batch][modes == mode] = self.maps[mode](logits[modes == mode])
        return score

    def _check(self, windows: Windows) -> None:
        own = self.calibration.channels, self.calibration.window, self.bands
        if (given := (windows.channels, windows.window, windows.bands)) != own:
            raise InputError(
                f"The calibration's channels, window and bands are {own}, not {given}."
            )


def _held_out_logits(noise: Windows, model: Model) -> NDArray[np.float32]:
    """The model's output [modes, n] for each noise window, whitened by the other windows only."""
    logits = np.empty((model.features.modes, len(noise)), np.float32)
    for start, stop in pairwise(np.linspace(0, len(noise), FOLDS + 1, dtype=int)):
        features = model.features(NoiseProfile.fit(noise[np.r_[:start, stop : len(noise)]]))
        held_out, found = noise[start:stop], logits[:, start:stop]
        for batch in _batches(held_out):
            rows = features(held_out[batch])
            for mode in range(features.modes):
                found[mode, batch] = model(features.in_mode(rows, mode))
    median, high = np.quantile(logits, [0.5, 0.9], axis=1)
    if not (np.isfinite(logits).all() and (high > median).all()):
        raise InputError(
            f"{model.name} gives constant or non-finite outputs for this noise, so no threshold "
            "can be set; use another model, or more channels or --bands."
        )
    return logits


def _batches(windows: Windows) -> list[slice]:
    step = max(16, BATCH_VALUES // (windows.bands * windows.channels**2))
    return [slice(first, first + step) for first in range(0, len(windows), step)]
