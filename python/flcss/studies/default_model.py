# SPDX-License-Identifier: GPL-3.0-or-later
"""Trains the built-in detector. Its default.onnx is the file in the detection package."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import torch

from ..detection import FEATURES, ModelInfo, NoiseProfile, default_bands
from ..models.coherence import CoherenceNetwork
from ..models.onnx_files import export
from ..models.training import Examples, detection_rates, train
from ..simulation import FAULTS, WAVEFORMS, Scene, Simulator, Transmitter
from .study import Study

CHANNELS = (1, 2, 2, 3, 4, 4, 5, 6, 8, 8, 12, 16, 16, 16, 16, 24, 32, 64)
WINDOWS = (32, 64, 125, 250, 250, 500, 1000, 1000, 1000, 4000)
LARGEST_WINDOW = 16_000  # samples over all channels; larger ones cost more and look the same
RECEIVERS = ("none",) * 6 + ("correlation", "roll-off", "spurs")


@dataclass(frozen=True)
class Settings:
    scenes: int
    windows: int  # of each
    epochs: int


FULL, QUICK = Settings(2000, 400, 10), Settings(40, 100, 2)


def run(study: Study, settings: Settings) -> None:
    examples = _examples(study.seed_for("train"), settings.scenes, settings.windows)
    torch.manual_seed(study.seed_for("weights"))
    network = CoherenceNetwork()
    train(network, examples, epochs=settings.epochs, learning_rate=8e-3, seed=study.seed, batch=256)
    export(network, ModelInfo("coherence").to_metadata(), study.folder / "default.onnx", True)

    held_out = _examples(study.seed_for("test"), settings.scenes // 10, settings.windows)
    rows = [(part.features.shape[1], *detection_rates(network, [part])) for part in held_out]
    study.table("held-out", "On new scenes near the limit", ["groups", "Pd", "Pf"], sorted(rows))


def _examples(seed: int, scenes: int, count: int) -> list[Examples]:
    """One set for each number of groups."""
    rng = np.random.default_rng(seed)
    parts = defaultdict(list)
    for _ in range(scenes):
        scene, bands = _scene(rng)
        receiver, *seeds = (int(each) for each in rng.integers(2**32, size=3))
        if scene.faults == FAULTS["none"]:
            noise = NoiseProfile.white(scene.channels, scene.window, bands)
        else:
            reference = Simulator(scene.reference(), seeds[0], receiver)
            noise = NoiseProfile.fit(reference.windows(count, bands)[0])
        # Rows for many bands are large, so those scenes are shorter.
        windows, busy = Simulator(scene, seeds[1], receiver).windows(
            count // (1 + (bands > 8)), bands
        )
        parts[bands].append((FEATURES["coherence"](noise)(windows), busy))
    return [Examples(*map(np.concatenate, zip(*part, strict=True))) for part in parts.values()]


def _scene(rng: np.random.Generator) -> tuple[Scene, int]:
    channels = int(rng.choice(CHANNELS))
    window = min(int(rng.choice(WINDOWS)), LARGEST_WINDOW // channels)
    unusual = channels > 1 and rng.random() < 0.25  # Sub-bands are usual with few antennas.
    bands = default_bands(1, window) if (channels <= 5) != unusual else 1

    # One antenna cannot tell a white signal from noise of unknown power.
    narrow = channels == 1 or rng.random() < (0.6 if bands > 1 else 0.1)
    samples_per_symbol = int(rng.choice([2, 3, 4, 8, 16, 25, 40])) if narrow else 1
    # Roughly where it can first be found. Searching the bands for it costs a decibel.
    limit_db = -5 * np.log10(channels * window * min(samples_per_symbol, bands)) + narrow

    def transmitter(duty: float, correlation: float) -> Transmitter:
        above_db = rng.uniform(-3, 2.5) if correlation else rng.uniform(-0.5, 5)
        return Transmitter(
            snr_db=limit_db + (above_db if rng.random() < 0.9 else rng.uniform(5, 40)),
            waveform=str(rng.choice(list(WAVEFORMS))) if narrow else "qpsk",
            samples_per_symbol=samples_per_symbol,
            offset=None,
            duty=duty,
            gain_correlation=correlation,
        )

    if channels == 1 or rng.random() < 0.55:
        transmitters: tuple[Transmitter, ...] = (transmitter(0.5, 0),)
    else:
        # A second one, from anywhere, keeps the network from trusting the memory alone.
        steady = transmitter(rng.choice([0.15, 0.5, 0.5]), rng.choice([0.99, 0.999, 0.999]))
        transmitters = (steady, transmitter(0.015, 0))
    return Scene(channels, window, transmitters, FAULTS[rng.choice(RECEIVERS)]), bands
