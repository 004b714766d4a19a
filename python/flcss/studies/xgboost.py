# SPDX-License-Identifier: GPL-3.0-or-later
"""The XGBoost paper's comparisons and sweeps, with real samples and with complex ones."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ..detection import (
    Calibration,
    Detector,
    NoiseProfile,
    Windows,
    load_model,
    measure,
)
from ..detection.features import FiveStatistics, Rows
from ..detection.score_map import ScoreMap
from ..detection.windows import MOST_BANDS
from ..evaluation.report import plot_rates
from ..evaluation.trials import Trial
from ..models.architectures import ARCHITECTURES
from ..models.training import Examples, logits
from ..models.trees import BoostedTrees
from ..receiver import Receiver
from ..scores import threshold
from ..simulation import Scene, Simulator, Transmitter
from ..simulation.signals import amplitude, streams
from .curves import PFA, by_snr, show_curves
from .study import Arrays, Study

XGBOOST, KNOWN_LEVEL = "XGBoost", "XGBoost, raw DMM"
PAPERS_SNR = -14
DRIFT_DB = 1
SIGNS = np.array([-1, 1], np.float32)

Scorer = Callable[[Windows], np.ndarray]


@dataclass(frozen=True)
class Settings:
    examples: int  # at each SNR
    windows: int  # of calibration, and at each SNR of the comparisons; the sweeps test a quarter
    snrs_db: tuple[int, ...]
    receivers: tuple[int, ...]
    samples: tuple[int, ...]


FULL = Settings(2000, 8000, tuple(range(-20, 1, 2)), (3, 5, 8), (400, 800, 1600))
QUICK = Settings(200, 600, (-18, -16, -14, -10), (3, 5), (400, 800))


@dataclass(frozen=True)
class Case:
    """BPSK with no fading. Each receiver's gain is a new random phase, or sign, in each window."""

    examples: int
    receivers: int = 5
    samples: int = 800
    real: bool = False

    @property
    def name(self) -> str:
        return (
            f"{'real' if self.real else 'complex'}-{self.receivers}x{self.samples}-{self.examples}"
        )

    def windows(
        self, snr_db: int | None, count: int, seed: int, bands: int = 1
    ) -> tuple[Windows, np.ndarray]:
        """Half of them busy, or with no SNR, none."""
        parts = [(measure(x, self.samples, bands), on) for x, on in self._draw(snr_db, count, seed)]
        return Windows.join([part for part, _ in parts]), np.concatenate([on for _, on in parts])

    def _draw(self, snr_db: int | None, count: int, seed: int) -> Iterator[tuple[Any, Any]]:
        heard = () if snr_db is None or self.real else (Transmitter(snr_db, "bpsk", fading="none"),)
        scene = Scene(self.receivers, self.samples, heard)
        traffic, signs = streams(2, seed)
        for samples, busy in Simulator(scene, seed).batches(count):
            if self.real:
                samples = samples.real * 2**0.5
            if self.real and snr_db is not None:
                busy = traffic.random(len(busy)) < 0.5
                gains = signs.choice(SIGNS, (busy.sum(), self.receivers, 1)) * amplitude(snr_db)
                samples[busy] += gains * signs.choice(SIGNS, (busy.sum(), 1, self.samples))
            yield samples, busy


class Lesson:
    """A case's training windows and noise, from which each detector is made."""

    def __init__(self, study: Study, settings: Settings, case: Case, bands: int) -> None:
        self._case, self._seed = case, study.seed_for("learners")
        parts = [
            case.windows(snr_db, case.examples, study.seed_for("train", snr_db))
            for snr_db in settings.snrs_db
        ]
        order = np.random.default_rng(self._seed).permutation(case.examples * len(parts))
        self._windows = Windows.join([part for part, _ in parts])[order]
        self._busy = np.concatenate([busy for _, busy in parts])[order]
        self._noise, _ = case.windows(None, settings.windows, study.seed_for("noise"), bands)
        self._five = FiveStatistics(NoiseProfile.white(case.receivers, case.samples))

    def detector(self, model: Any, noise: Windows | None = None) -> Scorer:
        calibration = Calibration(noise or self._noise, Receiver(self._case.receivers))
        detector = Detector(calibration, load_model(model))
        return lambda windows: detector(windows).score

    def xgboost(self) -> Scorer:
        """As a user runs it: from an ONNX file."""
        with TemporaryDirectory() as folder:
            path, case = Path(folder, "trees.onnx"), self._case
            trees = self._trees(self._five)
            ARCHITECTURES["xgboost"].export(trees, case.receivers, case.samples, path)
            return self.detector(path)

    def rivals(self) -> dict[str, Callable[[], Scorer]]:
        classical = (*FiveStatistics.NAMES, "glrt")
        return {
            KNOWN_LEVEL: self._with_raw_dmm,
            "SVM": self._svm,
            "random forest": self._forest,
            **{name: partial(self.detector, name) for name in classical},
            f"built-in, {MOST_BANDS} bands": partial(self.detector, None),
            "built-in": partial(self.detector, None, self._noise.merged()),  # as at five antennas
        }

    def _with_raw_dmm(self) -> Scorer:
        """The paper's features, which together give away the window's power."""

        def features(windows: Windows) -> Rows:
            rows = self._five(windows)
            rows[:, self._five.NAMES.index("dmm")] *= windows.powers.mean(axis=1)
            return rows

        trees = self._trees(features)
        return self._calibrated(lambda windows: logits(trees, features(windows)))

    def _svm(self) -> Scorer:
        # Logs, or the spread of the strong signals would set the kernel's width.
        svm = make_pipeline(StandardScaler(), SVC())
        svm.fit(np.log(self._five(self._windows)), self._busy)
        return self._calibrated(lambda windows: svm.decision_function(np.log(self._five(windows))))

    def _forest(self) -> Scorer:
        forest = RandomForestClassifier(min_samples_leaf=50, random_state=self._seed)
        forest.fit(self._five(self._windows), self._busy)
        return self._calibrated(lambda windows: forest.predict_proba(self._five(windows))[:, 1])

    def _trees(self, features: Callable[[Windows], Rows]) -> BoostedTrees:
        trees = BoostedTrees()
        trees.fit([Examples(features(self._windows), self._busy)], self._seed)
        return trees

    def _calibrated(self, output: Scorer) -> Scorer:
        score_map = ScoreMap(output(self._noise))
        return lambda windows: score_map(output(windows))


def _try(study: Study, settings: Settings, case: Case, rivals: bool) -> Arrays:
    """Scores [detector, SNR, window], Pf once the noise has risen, and processor times."""
    bands = MOST_BANDS if rivals else 1
    lesson = Lesson(study, settings, case, bands)
    makers = {XGBOOST: lesson.xgboost, **(lesson.rivals() if rivals else {})}
    scorers, training = zip(*map(_timed, makers.values()), strict=True)
    count = settings.windows if rivals else settings.windows // 4
    scores, labels, testing = [], [], np.zeros(len(scorers))
    for snr_db in settings.snrs_db:
        windows, busy = case.windows(snr_db, count, study.seed_for("test", snr_db), bands)
        found, seconds = zip(*(_timed(scorer, windows) for scorer in scorers), strict=True)
        scores.append(found)
        labels.append(busy)
        testing += seconds
    noise, _ = case.windows(None, count, study.seed_for("drift"), bands)
    risen = replace(noise, covariances=noise.covariances * amplitude(DRIFT_DB) ** 2)
    return {
        "names": np.array(list(makers)),
        "scores": np.swapaxes(scores, 0, 1),
        "busy": np.array(labels),
        "risen_pf": np.array([np.mean(scorer(risen) > threshold(PFA)) for scorer in scorers]),
        "training_seconds": np.array(training),
        "seconds_a_window": testing / np.size(labels),
    }


def _timed(function: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def _auc(trial: Trial, name: str) -> float:
    return roc_auc_score(trial.busy, trial.scores[name])


def _compare(study: Study, settings: Settings, real: bool) -> None:
    case, name = Case(settings.examples, real=real), "real" if real else "complex"
    result = study.step(name, _try, study, settings, case, True)
    columns = dict(zip(result["names"].tolist(), result["scores"], strict=True))
    trials = by_snr(settings.snrs_db, [columns | {"busy": result["busy"]}])
    show_curves(study, name, f"5 receivers, 800 {name} samples, no fading", trials)
    point = trials[PAPERS_SNR]
    study.table(
        f"{name}-point",
        f"At {PAPERS_SNR} dB with {name} samples; processor times leave out the covariance",
        ["detector", "Pd", "AUC", f"Pf, noise {DRIFT_DB} dB up", "s to set up", "µs a window"],
        [
            [each, point.rate(each, PFA, True), _auc(point, each), pf, f"{s:.1f}", f"{t * 1e6:.0f}"]
            for each, pf, s, t in zip(
                columns,
                result["risen_pf"],
                result["training_seconds"],
                result["seconds_a_window"],
                strict=True,
            )
        ],
    )
    with study.figure(f"{name}-roc") as figure:
        axes = figure.subplots()
        plot_rates(axes, *point.rocs())
        axes.set(
            xlabel="measured Pf", xscale="log", title=f"ROC at {PAPERS_SNR} dB, {name} samples"
        )


def _sweep(study: Study, settings: Settings, name: str, cases: dict[str, Case]) -> None:
    results = {
        label: study.step(case.name, _try, study, settings, case, False)
        for label, case in cases.items()
    }
    # One seed gives every case the same on/off pattern.
    columns = {label: result["scores"][0] for label, result in results.items()}
    trials = by_snr(settings.snrs_db, [columns | {"busy": next(iter(results.values()))["busy"]}])
    show_curves(study, name, f"XGBoost on real samples, by {name}", trials)
    study.table(
        f"{name}-auc",
        f"AUC by {name}",
        [name, *(f"{snr_db} dB" for snr_db in trials), "s to set up"],
        [
            [label, *(_auc(t, label) for t in trials.values()), f"{r['training_seconds'][0]:.1f}"]
            for label, r in results.items()
        ],
    )


def run(study: Study, settings: Settings) -> None:
    for real in (True, False):
        _compare(study, settings, real)
    paper, snrs = Case(settings.examples, real=True), len(settings.snrs_db)
    sizes = [settings.examples * halves // 2 for halves in (1, 2, 3)]
    sweeps = {
        "examples": {f"{n * snrs} examples": replace(paper, examples=n) for n in sizes},
        "receivers": {f"{n} receivers": replace(paper, receivers=n) for n in settings.receivers},
        "samples": {f"{n} samples": replace(paper, samples=n) for n in settings.samples},
    }
    for name, cases in sweeps.items():
        _sweep(study, settings, name, cases)
