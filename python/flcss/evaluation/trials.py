# SPDX-License-Identifier: GPL-3.0-or-later
"""Several detectors' scores for the same labelled windows, simulated or recorded."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..detection import Calibration, Detector, Model, Windows, measure
from ..detection.calibration import MOST_BYTES
from ..detection.score_map import ScoreMap
from ..errors import InputError
from ..io.recordings import Recording
from ..receiver import Receiver
from ..scores import State, decide
from ..simulation import Scene, Simulator
from . import bound
from .rates import Rate, roc

BOUND = "blind bound"
CHUNK = 1 << 22  # samples at a time, over all channels

Advance = Callable[[int], None]


@dataclass(frozen=True)
class Trial:
    scores: dict[str, np.ndarray]  # by detector
    busy: np.ndarray
    groups: np.ndarray  # Windows with the same number share a burst or a slow fade.

    def __getitem__(self, rows: np.ndarray | slice) -> "Trial":
        scores = {name: score[rows] for name, score in self.scores.items()}
        return Trial(scores, self.busy[rows], self.groups[rows])

    @staticmethod
    def join(parts: Sequence["Trial"]) -> "Trial":
        return Trial(
            {name: np.concatenate([p.scores[name] for p in parts]) for name in parts[0].scores},
            np.concatenate([part.busy for part in parts]),
            np.concatenate([part.groups for part in parts]),
        )

    def rate(self, name: str, pfa: float, busy: bool) -> Rate:
        """Pd, or with `busy` false, Pf: how many of those windows the detector calls busy."""
        rows = self.busy == busy
        return Rate.of(decide(self.scores[name][rows], pfa) == State.BUSY, self.groups[rows])

    def rocs(self) -> tuple[list[float], dict[str, list[Rate]]]:
        """Measured false-alarm rates, and each detector's Pd at them."""
        curves = {}
        for name, score in self.scores.items():
            pf, curves[name] = roc(score[~self.busy], score[self.busy], self.groups[self.busy])
        return pf.tolist(), curves


class Bench:
    """Detectors calibrated on a scene's noise, and the blind bound where the scene is its own."""

    def __init__(
        self, scene: Scene, models: Mapping[str, Model], noise_windows: int, bands: int, seed: int
    ) -> None:
        self._scene, self._bands, self._seed = scene, bands, seed
        self._seeds = np.random.default_rng(seed)
        self._keep = any(model.features.use_samples for model in models.values())
        if self._keep and noise_windows > (
            most := MOST_BYTES // (8 * scene.channels * scene.window)
        ):
            raise InputError(f"At most {most} --noise-windows fit for a model that needs samples.")
        self._noise, _ = self._simulator(scene.reference()).windows(
            noise_windows, bands, self._keep
        )
        calibration = Calibration(self._noise, Receiver(scene.channels))
        self._detectors = {name: Detector(calibration, model) for name, model in models.items()}

    def run(self, snr_db: float, windows: int, runs: int, warm_up: int, advance: Advance) -> Trial:
        """`runs` channel draws, each with empty memories and `windows` that count."""
        scorers = _scorers(self._detectors)
        if bound.applies(self._scene):
            scorers[BOUND] = calibrated_bound(self._noise, snr_db)
        size, kept = _chunk(self._scene.channels, self._scene.window), []
        for _ in range(runs):
            simulator, parts = self._simulator(self._scene.at_snr(snr_db)), []
            run = self._seeds.integers(2**62)
            for detector in self._detectors.values():
                detector.forget()
            for first in range(0, warm_up + windows, size):
                count = min(size, warm_up + windows - first)
                batch, busy = simulator.windows(count, self._bands, self._keep)
                scores = {name: score(batch) for name, score in scorers.items()}
                parts.append(Trial(scores, busy, np.full(len(busy), run if runs > 1 else 0)))
                advance(len(busy))
            kept.append(Trial.join(parts)[warm_up:])
        trial = Trial.join(kept)
        if trial.busy.all() or not trial.busy.any():
            raise InputError("The scene needs idle and busy windows; change --duty or --windows.")
        return trial

    def _simulator(self, scene: Scene) -> Simulator:
        return Simulator(scene, int(self._seeds.integers(2**62)), receiver_seed=self._seed)


def calibrated_bound(noise: Windows, snr_db: float) -> Callable[[Windows], np.ndarray]:
    """The bound's test as a detector. It is told the SNR."""

    def ratio(windows: Windows) -> np.ndarray:
        return bound.blind_log_ratio(windows.merged().covariances[:, 0], windows.window, snr_db)

    score_map = ScoreMap(ratio(noise))
    return lambda windows: score_map(ratio(windows))


def recorded(
    recordings: Sequence[Recording], detectors: Mapping[str, Detector], advance: Advance
) -> Trial:
    """Scores every window as `flcss sense` does, and keeps those that lie inside one label."""
    parts = [
        replace(part, groups=part.groups * len(recordings) + index)
        for index, recording in enumerate(recordings)
        for part in _labelled(recording, detectors, advance)
    ]
    if missing := {False, True} - {busy for part in parts for busy in np.unique(part.busy)}:
        raise InputError(
            f'No whole window lies inside an annotation "{"busy" if max(missing) else "idle"}" '
            "(the verdicts of `flcss sense` do not count); add some, or a recording made with "
            "`flcss record --label`."
        )
    return Trial.join(parts)


def _labelled(
    recording: Recording, detectors: Mapping[str, Detector], advance: Advance
) -> Iterator[Trial]:
    noise = next(iter(detectors.values())).calibration.noise
    window, scorers = noise.window, _scorers(detectors)
    spans = np.array([(0, 0, False), *recording.labels()], np.int64)
    step = _chunk(noise.channels, window) * window
    frequency: float | None = math.nan  # unlike any, so that each recording starts with no memory
    edges = pairwise([*(capture.start for capture in recording.captures), recording.length])
    for capture, (start, stop) in zip(recording.captures, edges, strict=True):
        if capture.frequency != frequency:
            frequency = capture.frequency
            for detector in detectors.values():
                detector.forget()
        for first in range(start, stop - window + 1, step):
            samples = recording.read(first, min(step, stop - first))
            batch = measure(samples, window, noise.bands, noise.samples is not None)
            starts = first + window * np.arange(len(batch))
            span = np.searchsorted(spans[:, 0], starts, "right") - 1
            scores = {name: score(batch) for name, score in scorers.items()}
            trial = Trial(scores, spans[span, 2].astype(bool), span)
            yield trial[starts + window <= spans[span, 1]]
            advance(samples.shape[1])


def _scorers(detectors: Mapping[str, Detector]) -> dict[str, Callable[[Windows], np.ndarray]]:
    def scorer(detector: Detector) -> Callable[[Windows], np.ndarray]:
        return lambda windows: detector(windows).score

    return {name: scorer(detector) for name, detector in detectors.items()}


def _chunk(channels: int, window: int) -> int:
    return max(1, CHUNK // (channels * max(window, 32 * channels)))
