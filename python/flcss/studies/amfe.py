# SPDX-License-Identifier: GPL-3.0-or-later
"""AMFE-CNN against its plain backbones and a vision transformer, at one training budget."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import sem, t
from torch import jit, nn

from .._kernels import wigner_ville
from ..detection import Model, NoiseProfile, default_bands, load_model
from ..detection.features import WignerVille
from ..evaluation.report import plot_rates
from ..evaluation.trials import Bench, Trial
from ..models import amfe
from ..models.architectures import ARCHITECTURES
from ..models.examples import simulated
from ..simulation import Scene, Simulator, Transmitter
from .curves import PFA, by_snr, show_curves
from .study import Arrays, Study

SCENE = Scene(1, 1000, (Transmitter(0, samples_per_symbol=8, offset=None),))
ROC_SNR = -8
BUILT_IN = "built-in"
CLASSIFIERS: dict[str, Callable[[], nn.Module]] = {
    "AMFE ResNet-50": lambda: amfe.AmfeCnn(amfe.resnet50),
    "ResNet-50": lambda: amfe.plain(amfe.resnet50),
    "AMFE MobileNet": lambda: amfe.AmfeCnn(amfe.mobilenet),
    "MobileNet": lambda: amfe.plain(amfe.mobilenet),
    "vision transformer": amfe.vision_transformer,
}
PAIRS = [
    ("AMFE ResNet-50", "ResNet-50"),
    ("AMFE ResNet-50", "MobileNet"),
    ("AMFE ResNet-50", "vision transformer"),
    ("AMFE MobileNet", "MobileNet"),
    (BUILT_IN, "AMFE ResNet-50"),
    (BUILT_IN, "AMFE MobileNet"),
]


@dataclass(frozen=True)
class Settings:
    repeats: int  # each with its own weights, examples and test windows
    examples: int  # at each training SNR; every network sees each once
    noise_windows: int
    windows: int  # at each SNR of the test
    snrs_db: tuple[int, ...]
    training_snrs_db: tuple[int, ...] = (-10, -7, -4, -1)


FULL = Settings(3, 2000, 1000, 500, tuple(range(-20, 1, 2)))
QUICK = Settings(2, 64, 100, 50, (-14, -8, 0))


def _test(study: Study, settings: Settings, model: Model, repeat: int) -> Arrays:
    """Scores and labels [SNR, window]. Every model meets the same windows."""
    bands, seed = default_bands(SCENE.channels, SCENE.window), study.seed_for("test", repeat)
    bench = Bench(SCENE, {"": model}, settings.noise_windows, bands, seed)
    trials = [bench.run(snr, settings.windows, 1, 0, lambda _: None) for snr in settings.snrs_db]
    windows, _ = Simulator(SCENE, seed).windows(32, bands, keep_samples=True)
    features = model.features(NoiseProfile.white(SCENE.channels, SCENE.window, bands))
    start = time.process_time()
    model(features(windows))
    return {
        "seconds_a_window": np.array((time.process_time() - start) / len(windows)),
        "score": np.array([trial.scores[""] for trial in trials]),
        "busy": np.array([trial.busy for trial in trials]),
    }


def _train_and_test(study: Study, settings: Settings, name: str, repeat: int) -> Arrays:
    architecture = replace(
        ARCHITECTURES["amfe"], build=lambda _: amfe.ImageDetector(CLASSIFIERS[name]())
    )
    seed = study.seed_for("train", repeat)
    scenes = [SCENE.at_snr(snr_db) for snr_db in settings.training_snrs_db]
    examples = simulated(architecture, scenes, settings.examples, seed)
    network, start = architecture.network(SCENE.channels, seed), time.process_time()
    architecture.fit(network, [examples], 1, seed, lambda _: None)
    cost = {
        "training_seconds": np.array(time.process_time() - start),
        "weights": np.array(sum(each.numel() for each in network.parameters())),
    }
    # The transformer checks its input's size, which is the same in every call.
    with (
        TemporaryDirectory() as folder,
        warnings.catch_warnings(action="ignore", category=jit.TracerWarning),
    ):
        architecture.export(network, SCENE.channels, SCENE.window, path := Path(folder, "m.onnx"))
        return cost | _test(study, settings, load_model(path), repeat)


def _mean_pd(result: Arrays) -> float:
    """Over all SNRs, at a measured Pf of exactly PFA, so that no threshold's luck counts."""
    score, busy = result["score"], result["busy"]
    return float(np.mean(score[busy] > np.quantile(score[~busy], 1 - PFA)))


def _interval(values: np.ndarray) -> str:
    return f"{values.mean():.3f} ±{t.ppf(0.975, len(values) - 1) * sem(values):.3f}"


def _show_images(study: Study) -> None:
    with study.figure("images", 9, 3.2) as figure:
        for axes, snr_db in zip(figure.subplots(1, 3), (None, ROC_SNR, 0), strict=True):
            steady = replace(
                SCENE.transmitters[0],
                snr_db=snr_db or 0,
                duty=snr_db is not None,
                fading="none",
                offset=0.2,
            )
            simulator = Simulator(replace(SCENE, transmitters=(steady,)), study.seed_for("images"))
            image = wigner_ville(simulator.draw(1)[0], WignerVille.SIDE)[0]
            axes.imshow(image, origin="lower", extent=(-0.5, 0.5, 0, SCENE.window), aspect="auto")
            title = "idle" if snr_db is None else f"{snr_db} dB"
            axes.set(title=title, xlabel="cycles a sample", ylabel="sample")


def run(study: Study, settings: Settings) -> None:
    results: dict[str, list[Arrays]] = {name: [] for name in [*CLASSIFIERS, BUILT_IN]}
    for repeat in range(settings.repeats):
        for name in CLASSIFIERS:
            step = f"{name.replace(' ', '-')}-{repeat}"
            results[name].append(study.step(step, _train_and_test, study, settings, name, repeat))
        results[BUILT_IN].append(
            study.step(f"{BUILT_IN}-{repeat}", _test, study, settings, load_model(), repeat)
        )

    trials: dict[int, Trial] = by_snr(
        settings.snrs_db,
        [
            {name: each[repeat]["score"] for name, each in results.items()}
            | {"busy": first["busy"]}
            for repeat, first in enumerate(results[BUILT_IN])
        ],
    )
    show_curves(study, "detection", "One antenna, 8 samples a symbol, Rayleigh fading", trials)
    with study.figure("roc") as figure:
        axes = figure.subplots()
        plot_rates(axes, *trials[ROC_SNR].rocs())
        axes.set(xlabel="measured Pf", title=f"ROC at {ROC_SNR} dB")
    _show_images(study)

    pd = {name: np.array([*map(_mean_pd, each)]) for name, each in results.items()}

    def mean(name: str, key: str, unit: float) -> str:
        values = [each[key] * unit for each in results[name] if key in each]
        return f"{np.mean(values):.0f}" if values else ""

    costs = {"weights": 1e-3, "training_seconds": 1, "seconds_a_window": 1e6}
    study.table(
        "networks",
        f"Mean Pd over all SNRs at a measured Pf of {PFA}, with 95% intervals over the repeats",
        ["detector", "mean Pd", "thousand weights", "s to train", "µs a window"],
        [[name, _interval(pd[name]), *(mean(name, *c) for c in costs.items())] for name in pd],
    )
    study.table(
        "differences",
        "Differences in mean Pd, paired by repeat, with 95% intervals",
        ["detector", "less", "difference"],
        [[first, second, _interval(pd[first] - pd[second])] for first, second in PAIRS],
    )
