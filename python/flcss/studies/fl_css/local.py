# SPDX-License-Identifier: GPL-3.0-or-later
"""One node: the paper's network and its inputs against the baselines (the paper's section 5.1)."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from matplotlib import colormaps
from torch import nn

from ... import _kernels
from ...detection import Calibration, Detector
from ...detection.score_map import ScoreMap
from ...evaluation.trials import BOUND, calibrated_bound
from ...models.architectures import ARCHITECTURES
from ...models.cm_cnn import CmCnn, covariance_parts
from ...models.cnn import PaperCnn
from ...models.ds2ma import Ds2ma, correlations
from ...models.training import Examples, logits, train
from ...simulation import Simulator
from ..curves import by_snr, show_curves
from ..study import Arrays, Study
from .settings import SCENE, Settings, collect, covariances, log_scaled, mixed, split

PICTURE_ZOOM = 2
LAGS = 2  # The signal is white, so more would only give DS2MA more noise.

OfSamples = Callable[[np.ndarray], np.ndarray]


def magnitudes(samples: np.ndarray) -> np.ndarray:
    matrices = np.abs(covariances(samples))[:, None]
    return matrices / matrices.max(axis=(2, 3), keepdims=True)


def picture(samples: np.ndarray) -> np.ndarray:
    """The log-scaled matrix as a plot would show it: enlarged, in 8-bit colour."""
    colours = colormaps["viridis"](log_scaled(samples)[:, 0], bytes=True)[..., :3]
    enlarged = colours.repeat(PICTURE_ZOOM, axis=1).repeat(PICTURE_ZOOM, axis=2)
    return enlarged.transpose(0, 3, 1, 2) / np.float32(255)


def paper_cnn(planes: int = 1, side: int = SCENE.channels) -> nn.Module:
    network = PaperCnn(side)
    network.convolutions[0] = nn.Conv2d(planes, network.convolutions[0].out_channels, 3, padding=1)
    return network


def fit(
    build: Callable[[], nn.Module], examples: Examples, epochs: int, seed: int, centre: bool = True
) -> Callable[[np.ndarray], np.ndarray]:
    """A trained network, as a function from features to logits."""
    mean = examples.features.mean(axis=0, dtype=np.float32) if centre else np.float32(0)
    spread = (examples.features - mean).std() if centre else np.float32(1)
    torch.manual_seed(seed)
    network = build()
    centred = Examples((examples.features - mean) / spread, examples.busy)
    rate = ARCHITECTURES["cnn"].learning_rate
    train(network, [centred], epochs=epochs, learning_rate=rate, seed=seed)
    return lambda features: logits(network, (features - mean) / spread)


# The features, the network, and whether its input is centred and scaled by the training set's.
LEARNERS: dict[str, tuple[OfSamples, Callable[[], nn.Module], bool]] = {
    "CNN, log scaling": (log_scaled, paper_cnn, True),
    "CNN, no log": (magnitudes, paper_cnn, True),
    "CNN, log scaling, not centred": (log_scaled, paper_cnn, False),
    "CNN, no log, not centred": (magnitudes, paper_cnn, False),
    "CNN, picture": (picture, partial(paper_cnn, 3, PICTURE_ZOOM * SCENE.channels), True),
    "CM-CNN": (
        lambda samples: covariance_parts(covariances(samples), SCENE.window),
        partial(CmCnn, SCENE.channels),
        False,
    ),
    "DS2MA": (partial(correlations, lags=LAGS), partial(Ds2ma, SCENE.channels, LAGS), False),
}


def _statistics(study: Study, settings: Settings, repeat: int) -> dict[str, OfSamples]:
    def learnt(features: OfSamples, build: Callable[[], nn.Module], centre: bool) -> OfSamples:
        seed = study.seed_for("local training", repeat)
        examples = split(collect(mixed(seed, settings.examples), features))[0]
        network = fit(build, examples, settings.epochs, seed, centre)
        return lambda samples: network(features(samples))

    def classical(name: str, samples: np.ndarray) -> np.ndarray:
        return _kernels.classical(name, covariances(samples))

    def uncertain_energy(samples: np.ndarray) -> np.ndarray:
        return classical("energy", samples) * 10 ** levels.uniform(-0.1, 0.1, len(samples))

    levels = np.random.default_rng(study.seed_for("levels", repeat))
    return {name: learnt(*learner) for name, learner in LEARNERS.items()} | {
        "energy, noise known": partial(classical, "energy"),
        "energy, noise ±1 dB": uncertain_energy,
        "GLRT": partial(classical, "glrt"),
    }


def _simulator(study: Study, repeat: int, snr_db: int | None) -> Simulator:
    scene = SCENE.reference() if snr_db is None else SCENE.at_snr(snr_db)
    return Simulator(scene, study.seed_for("local test", repeat, snr_db))


def _rivals(study: Study, settings: Settings, repeat: int) -> Arrays:
    """Scores and labels, [SNR, window]."""
    statistics = _statistics(study, settings, repeat)

    def observe(snr_db: int | None, count: int) -> Examples:
        return collect(
            _simulator(study, repeat, snr_db).batches(count),
            lambda samples: np.stack([each(samples) for each in statistics.values()], axis=1),
        )

    idle = observe(None, settings.noise_windows).features
    seen = [observe(snr_db, settings.windows) for snr_db in settings.snrs_db]
    values = np.stack([each.features for each in seen])
    scores = {name: ScoreMap(idle[:, i])(values[..., i]) for i, name in enumerate(statistics)}
    return scores | {"busy": np.stack([each.busy for each in seen])}


def _ours(study: Study, settings: Settings, repeat: int) -> Arrays:
    """The same windows, for the built-in detector and the bound."""
    noise = _simulator(study, repeat, None).windows(settings.noise_windows)[0]
    detector, ours, best = Detector(Calibration.fit(noise)), [], []
    for snr_db in settings.snrs_db:
        windows = _simulator(study, repeat, snr_db).windows(settings.windows)[0]
        detector.forget()
        ours.append(detector(windows).score)
        best.append(calibrated_bound(noise, snr_db)(windows))
    return {"built-in": np.stack(ours), BOUND: np.stack(best)}


def compare_detectors(study: Study, settings: Settings) -> None:
    repeats = [
        study.step(f"local-{repeat}", _rivals, study, settings, repeat)
        | study.step(f"local-built-in-{repeat}", _ours, study, settings, repeat)
        for repeat in range(settings.repeats)
    ]
    show_curves(study, "local", "One node", by_snr(settings.snrs_db, repeats))
