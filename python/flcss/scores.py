# SPDX-License-Identifier: GPL-3.0-or-later
"""Timed scores, and the decisions that follow from them."""

from dataclasses import dataclass, replace
from enum import IntEnum
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

UNIX_TIMES_FROM = 10**18  # ns; an earlier time counts from the start of its source


class State(IntEnum):
    UNKNOWN = -1
    IDLE = 0
    BUSY = 1


@dataclass(frozen=True)
class Scores:
    """Consecutive windows of one length, on one frequency. What is not known is None."""

    score: NDArray[np.float32]  # standard normal when idle, NaN when unknown
    sample: NDArray[np.int64] | None = None  # samples delivered before each window
    time: NDArray[np.int64] | None = None  # ns, at each window's start
    duration: float | None = None  # s
    frequency: float | None = None  # Hz
    reason: str | None = None  # why this batch's NaN scores are unknown
    bandwidth: float | None = None  # Hz; only where `score` has a row of sub-bands a window

    def __len__(self) -> int:
        return len(self.score)

    def subband_edges(self) -> NDArray[np.float64]:
        """In Hz, lowest first. They count from the centre where that is not known."""
        if self.bandwidth is None:
            raise InputError("Sub-bands need the sample rate; tag the samples with rx_rate.")
        subbands = self.score.shape[1]
        steps = np.arange(subbands + 1) - subbands / 2
        return (self.frequency or 0) + steps * self.bandwidth / subbands

    def flattened(self) -> "Scores":
        """Rows of sub-bands as one score after another, each with its sub-band's centre."""
        edges, subbands = self.subband_edges(), self.score.shape[1]
        return replace(
            self,
            score=self.score.ravel(),
            sample=None if self.sample is None else self.sample.repeat(subbands),
            time=None if self.time is None else self.time.repeat(subbands),
            frequency=np.tile((edges[:-1] + edges[1:]) / 2, len(self)),  # type: ignore[arg-type]
        )


def threshold(pfa: float) -> float:
    """The score that an idle channel exceeds with probability `pfa`."""
    if not 0 < pfa < 1:
        raise InputError(f"A false-alarm rate must lie between 0 and 1, not {pfa:g}.")
    return -NormalDist().inv_cdf(pfa)


def decide(score: NDArray[np.float32], pfa: float) -> NDArray[np.int8]:
    """The State of each score."""
    return np.where(np.isfinite(score), score > threshold(pfa), State.UNKNOWN).astype(np.int8)
