# SPDX-License-Identifier: GPL-3.0-or-later
"""Nodes scattered over a square, which measure the energy in the sub-bands of a wide band."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

SIDE, NEAREST = 6000.0, 100.0  # m
EXPONENT = 4
SHADOWING_DB = 4, 6  # the range of its standard deviation


def paper_patterns(subbands: int) -> NDArray[np.intp]:
    """Each (first, width) that the wideband paper's transmitter takes, scaled from 30 sub-bands."""
    widths = range(math.ceil(8 * subbands / 30), math.ceil(16 * subbands / 30) + 1)
    starts = range(subbands // 2 + 1)
    return np.unique([(at, min(width, subbands - at)) for at in starts for width in widths], axis=0)


def occupancy(patterns: NDArray[np.intp], subbands: int) -> NDArray[np.bool_]:
    """The sub-bands [..., subbands] that each (first, width) takes."""
    offsets = np.arange(subbands) - patterns[..., :1]
    return (offsets >= 0) & (offsets < patterns[..., 1:])


@dataclass(frozen=True)
class WideScene:
    """By default the wideband paper's. Signals and noise are Gaussian, so energies are drawn
    directly, as gamma variables."""

    nodes: int = 16
    subbands: int = 30
    samples: int = 20  # complex, of one sub-band in one window
    transmitters: int = 1
    widths: tuple[int, int] | None = None  # of signals that lie anywhere; None: the paper's
    layout: int | None = None  # the seed of all positions; None: new ones in each window
    empty: float = 0.2  # the share of windows without any transmitter
    ripple_db: float = 0.0  # rms, of a signal's level from one sub-band to the next

    def noise(self, rng: np.random.Generator, count: int) -> NDArray[np.float32]:
        """Energies [count, nodes, subbands] of noise of power 1."""
        shape = count, self.nodes, self.subbands
        return rng.standard_gamma(self.samples, shape, np.float32) / np.float32(self.samples)

    def draw(
        self, rng: np.random.Generator, count: int, snr_db: ArrayLike
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Energies [count, nodes, subbands], and which sub-bands are taken [count, subbands].

        `snr_db`, which may be [count, transmitters], is a transmitter's in each of its sub-bands,
        averaged over the nodes before shadowing.
        """
        snr = 10 ** (np.asarray(snr_db) / 10) * (rng.random((count, 1)) >= self.empty)
        snr = np.broadcast_to(snr, (count, self.transmitters))
        taken = occupancy(self._patterns(rng, count), self.subbands) & (snr > 0)[..., None]
        shadowing = rng.uniform(*SHADOWING_DB, (count, 1, 1))
        shadowing = shadowing * rng.standard_normal((count, self.nodes, self.transmitters))
        gains = self.path_gains(rng, count) * 10 ** (shadowing / 10)
        signal = (gains @ (taken * snr[..., None])).astype(np.float32)
        if self.ripple_db:
            signal *= 10 ** (self.ripple_db / 10 * rng.standard_normal(signal.shape, np.float32))
        return (1 + signal) * self.noise(rng, count), taken.max(axis=1)

    def path_gains(self, rng: np.random.Generator, count: int) -> NDArray[np.float64]:
        """[count or 1, nodes, transmitters], with a mean of 1 over the nodes."""
        if self.layout is not None:
            rng, count = np.random.default_rng(self.layout), 1
        transmitters = rng.uniform(0, SIDE, (count, 1, self.transmitters, 2))
        nodes = rng.uniform(0, SIDE, (count, self.nodes, 1, 2))
        gains = np.maximum(np.linalg.norm(nodes - transmitters, axis=3), NEAREST) ** -EXPONENT
        return gains / gains.mean(axis=1, keepdims=True)

    def _patterns(self, rng: np.random.Generator, count: int) -> NDArray[np.intp]:
        shape = count, self.transmitters
        if self.widths is None:
            return rng.choice(paper_patterns(self.subbands), shape)
        widths = rng.integers(*self.widths, shape, endpoint=True)
        return np.stack([rng.integers(0, self.subbands - widths, endpoint=True), widths], axis=2)
