# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's scene, the size of a run, and its data."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ... import _kernels
from ...detection import measure
from ...models.training import Examples
from ...simulation import Scene, Simulator, Transmitter

SCENE = Scene(16, 1000, (Transmitter(0, "qpsk"),))
NODES = 3
TRAINING_SNRS_DB = (-20, -18, -16, -14, -12, -10)

Batches = Iterator[tuple[np.ndarray, np.ndarray]]  # samples, and whether each window is busy


@dataclass(frozen=True)
class Settings:
    examples: int = 2000  # at each node, split 4:1
    epochs: int = 4
    rounds: int = 4
    full_rounds: int = 2
    repeats: int = 3  # of each comparison of trained networks
    noise_windows: int = 4000
    windows: int = 2000  # of a repeat's test, at each SNR
    stream: int = 20_000  # windows of each cooperative scene
    snrs_db: tuple[int, ...] = (-22, *TRAINING_SNRS_DB)
    weak_db: int = -28


FULL = Settings()
QUICK = Settings(
    examples=500,
    epochs=2,
    rounds=2,
    full_rounds=1,
    repeats=1,
    noise_windows=300,
    windows=200,
    stream=2000,
    snrs_db=(-20, -18, -16),
)


def mixed(
    seed: int,
    count: int,
    snrs_db: Sequence[int] = TRAINING_SNRS_DB,
    traffic_seed: int | None = None,
) -> Batches:
    """About `count` windows, in equal parts at each SNR."""
    for index, snr_db in enumerate(snrs_db):
        traffic = None if traffic_seed is None else traffic_seed + index
        simulator = Simulator(SCENE.at_snr(snr_db), seed + index, traffic_seed=traffic)
        yield from simulator.batches(count // len(snrs_db))


def collect(batches: Batches, features: Callable[[np.ndarray], np.ndarray]) -> Examples:
    rows, busy = zip(*((features(samples), busy) for samples, busy in batches), strict=True)
    return Examples(np.concatenate(rows), np.concatenate(busy))


def split(examples: Examples) -> tuple[Examples, Examples]:
    """The paper's 4:1, for training and validation."""
    held = np.arange(len(examples)) % 5 == 0
    return examples[~held], examples[held]


def covariances(samples: np.ndarray) -> np.ndarray:
    return measure(samples, SCENE.window).covariances[:, 0]


def log_scaled(samples: np.ndarray) -> np.ndarray:
    return _kernels.log_scale(covariances(samples))[:, None]
