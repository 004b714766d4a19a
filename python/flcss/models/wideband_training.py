# SPDX-License-Identifier: GPL-3.0-or-later
"""The simulated examples of the two wideband networks, and their training."""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..detection.subband_detector import NodeRanking, SubbandDetector
from ..detection.subbands import RowMap
from ..scores import threshold
from ..simulation.wideband import WideScene
from .training import Examples, train
from .wideband import PatternCnn, SubbandNetwork

PAPER_SNRS_DB = range(-20, 1)
NODES = 1, 1, 1, 1, 2, 3, 4, 6, 8, 16, 16, 16, 32
SUBBANDS = *[30] * 14, 2, 4, 6, 8, 12, 16, 20  # A model must see close edges to serve them.
# Transmitters, and the range of their widths among 30 sub-bands. None means the paper's patterns.
SIGNALS = [
    *[(1, None)] * 4,
    *[(1, widths) for widths in ((1, 1), (2, 8), (8, 16), (16, 30))],
    *[(count, widths) for count in (2, 4) for widths in ((1, 1), (1, 3), (2, 8))],
    (2, (4, 14)),
]
SCENE_WINDOWS = 100
NETWORK_EFFORT, CNN_EFFORT = (600_000, 4), (21_000, 10)  # examples and epochs
SGD = partial(torch.optim.SGD, momentum=0.9, weight_decay=3e-3)

Advance = Callable[[int], None]


def reference(samples: int, subbands: int) -> np.ndarray:
    """The energies on which every simulated node was calibrated."""
    return WideScene(1, subbands, samples).noise(np.random.default_rng(0), 2000)[:, 0]


@lru_cache
def row_map(samples: int, subbands: int) -> RowMap:
    return RowMap(reference(samples, subbands))


def paper_examples(scene: WideScene, count: int, seed: int) -> Examples:
    """Windows of the scene, at each of the paper's SNRs in turn."""
    snr_db = np.resize(PAPER_SNRS_DB, (count, 1))
    energies, busy = scene.draw(np.random.default_rng(seed), count, snr_db)
    return Examples(row_map(scene.samples, scene.subbands)(energies), busy)


def varied_examples(count: int, seed: int) -> list[Examples]:
    """Windows of many scenes, as one set for each number of nodes and sub-bands."""
    rng = np.random.default_rng(seed)
    parts: dict[tuple[int, int], list[tuple[np.ndarray, np.ndarray]]] = {}
    for nodes in np.resize(NODES, -(-count // SCENE_WINDOWS)).tolist():
        shape = nodes, int(rng.choice(SUBBANDS))
        parts.setdefault(shape, []).append(_varied_scene(rng, *shape))
    return [Examples(*map(np.concatenate, zip(*part, strict=True))) for part in parts.values()]


def _varied_scene(
    rng: np.random.Generator, nodes: int, subbands: int
) -> tuple[np.ndarray, np.ndarray]:
    transmitters, widths = SIGNALS[rng.integers(len(SIGNALS))]
    if widths:
        widths = -(-widths[0] * subbands // 30), -(-widths[1] * subbands // 30)
    scene = WideScene(
        nodes,
        subbands,
        samples=int(rng.choice([8, 20, 30, 120])),
        transmitters=transmitters,
        widths=widths,
        layout=int(rng.integers(2**32)) if rng.random() < 0.8 else None,
        empty=0.1,
        ripple_db=rng.choice([0, 0, 0, 1, 3]),
    )
    shape = SCENE_WINDOWS, transmitters
    limit_db = -5 * np.log10(scene.samples * np.mean(widths or 0.4 * subbands) * nodes**1.8)
    strong = rng.random(shape) < 0.12
    above_db = np.where(strong, rng.uniform(9, 45, shape), rng.uniform(-1, 9, shape))
    energies, busy = scene.draw(rng, SCENE_WINDOWS, limit_db + above_db)
    # A gain can move faster than a node follows it, and that is no signal.
    drift_db = rng.choice([0, 0, 0, 0.2]) * rng.standard_normal((SCENE_WINDOWS, nodes, 1))
    rows = row_map(scene.samples, scene.subbands)(energies * 10 ** (drift_db / 10))
    return NodeRanking()(rows), busy


def train_network(
    examples: list[Examples], epochs: int, seed: int, advance: Advance = lambda _: None
) -> SubbandNetwork:
    torch.manual_seed(seed)
    network = SubbandNetwork()
    train(
        network, examples, epochs=epochs, learning_rate=6e-3, seed=seed, batch=64, advance=advance
    )
    return network


def train_cnn(
    examples: Examples,
    epochs: int,
    seed: int,
    advance: Advance = lambda _: None,
    adam: bool = False,
    **layers: Any,
) -> PatternCnn:
    """By SGD, as in the paper. Its settings are our choice. `layers` are PatternCnn's keywords."""
    torch.manual_seed(seed)
    network = PatternCnn(*examples.features.shape[1:], **layers)
    train(
        network,
        [examples],
        epochs=epochs,
        learning_rate=1e-3 if adam else 0.02,
        seed=seed,
        batch=64,
        advance=advance,
        loss=network.loss,
        make_optimiser=torch.optim.Adam if adam else SGD,
    )
    return network


def measure(model: Path, scene: WideScene, seed: int) -> list[list[str]]:
    """At some SNRs: Pd, and Pf in empty windows and beside a signal, calibrated as when sensing."""
    rng, detector = np.random.default_rng(seed), SubbandDetector(scene.nodes, scene.subbands, model)
    table = []
    for snr_db in PAPER_SNRS_DB[::5]:
        energies, busy = scene.draw(rng, 2000, snr_db)
        said = detector(row_map(scene.samples, scene.subbands)(energies)) > threshold(0.1)
        on = busy.any(axis=1, keepdims=True)
        rates = said[busy], said[~busy & ~on], said[~busy & on]
        table.append([str(snr_db), *(f"{each.mean():.3f}" for each in rates)])
    return table
