# SPDX-License-Identifier: GPL-3.0-or-later
"""A wideband centre: from the nodes' rows to one calibrated score for each sub-band."""

import math
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..files import PathLike
from .model import SUBBAND_ROWS, ModelInfo
from .network import CPU, Network
from .recent import RecentSum
from .score_map import LARGEST_SCORE, ScoreMap

DEFAULT_MODEL = Path(__file__).with_name("wideband.onnx")
MOST_NODES, MOST_SUBBANDS = 64, 256
IDLE_SLOTS = 10_000  # simulated, to calibrate on
MARGIN = 2.0  # by which a score may trail the plain energy

Values = NDArray[np.float32]


class NodeRanking:
    """Puts the nodes that have heard most first, and missing ones last.

    Only past slots count, so the order tells nothing of this slot's noise and leaves the
    false-alarm rate alone. A row counts by its contrast, which a drifting gain does not raise.
    """

    def __init__(self) -> None:
        self._recent = RecentSum()

    def __call__(self, matrices: Values) -> Values:
        if matrices.shape[1] == 1:
            return matrices
        heard = self._recent(np.nan_to_num(matrices.clip(-4, 6).var(axis=2) - 1))
        heard[~np.isfinite(matrices).all(axis=2)] = -np.inf
        return matrices[np.arange(len(heard))[:, None], np.argsort(-heard, axis=1, kind="stable")]


class SubbandDetector:
    """Turns matrices [n, nodes, subbands] into scores [n, subbands], standard normal in noise.

    They come in the order of time. A row with NaN is a missing node, and with more than half of
    them missing the scores are NaN. The model is calibrated on independent standard normal rows,
    or for a lone node on `noise`, its calibration's rows.
    """

    def __init__(
        self,
        nodes: int,
        subbands: int,
        model: PathLike | None = None,
        noise: Values | None = None,
        provider: str = CPU,
    ) -> None:
        if not (1 <= nodes <= MOST_NODES and 2 <= subbands <= MOST_SUBBANDS):
            raise InputError(
                f"A wideband detector takes 1 to {MOST_NODES} nodes and 2 to {MOST_SUBBANDS} "
                f"sub-bands, not {nodes} and {subbands}."
            )
        if noise is not None and (nodes, subbands) != (1, noise.shape[1]):
            raise InputError(
                f"The calibration is for one node with {noise.shape[1]} sub-bands, not {nodes} "
                f"with {subbands}; leave it out, as each node has its own."
            )
        self.nodes, self.subbands, self._noise = nodes, subbands, noise
        self._name = str(model) if model else "the built-in wideband detector"
        self._network = Network(model or DEFAULT_MODEL, provider)
        self._check_model()
        self._any_nodes = self._network.row_shape[0] is None
        self._ranked = NodeRanking()
        self._stand_ins = np.random.default_rng(1)
        self._maps: Callable[[int], list[ScoreMap]] = lru_cache(None)(self._calibrate)
        self._maps(nodes)

    def __call__(self, matrices: Values) -> Values:
        matrices = self._ranked(matrices) if self._any_nodes else matrices
        present = np.asarray(np.isfinite(matrices).all(axis=2))
        counts = present.sum(axis=1)
        scores = np.full((len(matrices), self.subbands), np.nan, np.float32)
        for count in np.unique(counts[2 * counts >= self.nodes]).tolist():
            slots = counts == count
            rows = matrices[present & slots[:, None]].reshape(-1, count, self.subbands)
            if self._any_nodes:
                logits, maps = self._logits(rows), self._maps(count)
            else:
                # Noise stands in for a missing node, so that the calibration still holds.
                filled = matrices[slots]
                absent = ~present[slots]
                filled[absent] = self._stand_ins.standard_normal((absent.sum(), self.subbands))
                logits, maps = self._logits(filled), self._maps(self.nodes)
            mapped = [each(column) for each, column in zip(maps, logits.T, strict=True)]
            scores[slots] = np.maximum(np.stack(mapped, axis=1), _plain_energy(rows) - MARGIN)
        return scores

    def forget(self) -> None:
        """Forgets which nodes have heard most."""
        self._ranked = NodeRanking()

    def _logits(self, rows: Values) -> Values:
        return self._network(rows)[:, : self.subbands]

    def _check_model(self) -> None:
        info = ModelInfo.from_metadata(self._network.metadata, self._name)
        if info.features != SUBBAND_ROWS or len(self._network.row_shape) != 2:
            raise InputError(
                f"{self._name} does not decide sub-bands; make one with "
                "`flcss train --architecture wideband`."
            )
        given = {"nodes": self.nodes, "sub-bands": self.subbands}
        for own, (unit, size) in zip(self._network.row_shape, given.items(), strict=True):
            if own not in (None, size):
                raise InputError(f"{self._name} is for {own} {unit}, not {size}; train one to fit.")

    def _calibrate(self, count: int) -> list[ScoreMap]:
        if self._noise is None:
            rng, shape = np.random.default_rng(0), (IDLE_SLOTS // 20, count, self.subbands)
            parts = [self._logits(rng.standard_normal(shape, np.float32)) for _ in range(20)]
            logits = np.concatenate(parts)
        else:
            logits = self._logits(self._noise[:, None])
        median, high = np.quantile(logits, [0.5, 0.9], axis=0)
        if logits.shape[1] < self.subbands or not (
            np.isfinite(logits).all() and all(high > median)
        ):
            raise InputError(
                f"{self._name} gives too few, constant or non-finite outputs in noise, so no "
                "threshold can be set; use another model."
            )
        return [ScoreMap(column) for column in logits.T]


def _plain_energy(rows: Values) -> Values:
    """The score of all nodes together or of the loudest. As a floor, it keeps any model from
    calling a strong signal idle, and is passed by noise too seldom to add false alarms."""
    count = rows.shape[1]
    loudest = rows.max(axis=1) - math.sqrt(2 * math.log(count))
    return np.maximum(rows.sum(axis=1) / math.sqrt(count), loudest).clip(max=LARGEST_SCORE)
