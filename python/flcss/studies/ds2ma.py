# SPDX-License-Identifier: GPL-3.0-or-later
"""The default detector against DS2MA, trained here, on an oversampled signal."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from ..detection import Calibration, Detector, measure
from ..detection.score_map import ScoreMap
from ..models.ds2ma import Ds2ma, correlations
from ..models.training import Examples, logits, train
from ..models.weights import get_weights, set_weights
from ..simulation import Scene, Simulator, Transmitter
from .curves import by_snr, show_curves
from .study import Arrays, Study

LAGS = 25
SCENE = Scene(8, 1000, (Transmitter(0, samples_per_symbol=25, offset=None),))


@dataclass(frozen=True)
class Settings:
    examples: int  # at each training SNR; each is seen once
    windows: int  # of calibration, and at each SNR of the test
    training_snrs_db: tuple[int, ...] = (-24, -22, -20, -18, -16)
    snrs_db: tuple[int, ...] = (-26, -24, -22, -20, -18)
    learning_rate: float = 1e-3
    bands: int = 32


Scorer = Callable[[np.ndarray], np.ndarray]  # from samples [n, P, N]

FULL = Settings(examples=10_000, windows=3000)
QUICK = Settings(examples=300, windows=400)


def _examples(simulators: list[Simulator], count: int) -> Examples:
    batches = [
        (correlations(samples, LAGS), busy)
        for simulator in simulators
        for samples, busy in simulator.batches(count)
    ]
    return Examples(*map(np.concatenate, zip(*batches, strict=True)))


def _train(study: Study, settings: Settings) -> Arrays:
    simulators = [
        Simulator(SCENE.at_snr(snr_db), study.seed_for("train", snr_db))
        for snr_db in settings.training_snrs_db
    ]
    torch.manual_seed(study.seed_for("network"))
    network = Ds2ma(SCENE.channels, LAGS)
    examples = _examples(simulators, settings.examples)
    train(network, [examples], epochs=1, learning_rate=settings.learning_rate, seed=study.seed)
    return get_weights(network)


def _ds2ma(study: Study, settings: Settings) -> Scorer:
    network = Ds2ma(SCENE.channels, LAGS)
    set_weights(network, study.step("network", _train, study, settings))

    def logit(samples: np.ndarray) -> np.ndarray:
        return logits(network, correlations(samples, LAGS))

    noise = Simulator(SCENE.reference(), study.seed_for("noise")).batches(settings.windows)
    score_map = ScoreMap(np.concatenate([logit(samples) for samples, _ in noise]))
    return lambda samples: score_map(logit(samples))


def _built_in(study: Study, settings: Settings) -> Scorer:
    simulator = Simulator(SCENE.reference(), study.seed_for("noise"))
    detector = Detector(Calibration.fit(simulator.windows(settings.windows, settings.bands)[0]))
    return lambda samples: detector(measure(samples, SCENE.window, settings.bands)).score


def _test(study: Study, settings: Settings, make: Callable[[Study, Settings], Scorer]) -> Arrays:
    """Scores and labels [SNR, window], and the processor time from samples to scores."""
    scorer, scores, labels, seconds = make(study, settings), [], [], 0.0
    for snr_db in settings.snrs_db:
        simulator = Simulator(SCENE.at_snr(snr_db), study.seed_for("test", snr_db))
        for samples, busy in simulator.batches(settings.windows):
            start = time.process_time()
            scores.append(scorer(samples))
            seconds += time.process_time() - start
            labels.append(busy)
    score, busy = (np.concatenate(each).reshape(-1, settings.windows) for each in (scores, labels))
    return {"score": score, "busy": busy, "seconds_a_window": np.array(seconds / score.size)}


def run(study: Study, settings: Settings) -> None:
    study.step("network", _train, study, settings)
    results = {
        name: study.step(name, _test, study, settings, make)
        for name, make in {"DS2MA": _ds2ma, "built-in": _built_in}.items()
    }
    columns = {name: each["score"] for name, each in results.items()}
    columns["busy"] = results["DS2MA"]["busy"]
    trials = by_snr(settings.snrs_db, [columns])
    show_curves(study, "detection", "8 antennas, 25 samples a symbol, random carrier", trials)
    rows = [(name, f"{each['seconds_a_window'] * 1e6:.0f}") for name, each in results.items()]
    study.table("cost", "Processor time from samples to a score", ["detector", "µs a window"], rows)
