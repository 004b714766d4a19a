# SPDX-License-Identifier: GPL-3.0-or-later
"""Counting a wideband node's decisions, to say which sub-bands are free."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .scores import Scores, State, decide
from .tally import Tally

SIGNIFICANT = 3  # standard errors, by which a free sub-band's busy share may pass the target
BEYOND_NOISE = 8  # A single such score is a signal, however brief.
MOST_UNKNOWN = 0.1  # of a free sub-band's windows


@dataclass
class _Counts:
    """At one centre frequency."""

    edges: NDArray[np.float64]
    busy: NDArray[np.int64]
    peak: NDArray[np.float32]
    windows: int = 0
    unknown: int = 0


class Occupancy(Tally):
    """`calibrated_on` is the number of noise windows that set the thresholds."""

    def __init__(self, window: int, pfa: float, calibrated_on: int) -> None:
        super().__init__(window, pfa)
        self._calibrated_on = calibrated_on
        self._tunings: dict[float | None, _Counts] = {}

    def write(self, scores: Scores) -> None:
        super().write(replace(scores, score=scores.score[:, 0]))
        if scores.frequency not in self._tunings:
            size = scores.score.shape[1]
            self._tunings[scores.frequency] = _Counts(
                scores.subband_edges(), np.zeros(size, np.int64), np.full(size, np.nan, np.float32)
            )
        counts, states = self._tunings[scores.frequency], decide(scores.score, self._pfa)
        counts.windows += len(scores)
        counts.unknown += int(np.count_nonzero(states[:, 0] == State.UNKNOWN))
        counts.busy += np.count_nonzero(states == State.BUSY, axis=0)
        counts.peak = np.fmax(counts.peak, np.fmax.reduce(scores.score))

    def table(self) -> tuple[str, list[str], list[list[str]]]:
        """Its title, header and rows."""
        title = "Sub-bands, from the centre" if None in self._tunings else "Sub-bands"
        rows = [row for counts in self._tunings.values() for row in self._rows(counts)]
        return title, ["From (MHz)", "To (MHz)", "Busy", "Unknown", "Top score", "Verdict"], rows

    def _rows(self, counts: _Counts) -> list[list[str]]:
        known, pfa = max(counts.windows - counts.unknown, 1), self._pfa
        error = math.sqrt(pfa * (1 - pfa) * (1 / known + 1 / self._calibrated_on))
        shares, unknown = counts.busy / known, counts.unknown / counts.windows
        used = (shares > pfa + min(SIGNIFICANT * error, (1 - pfa) / 2)) | (
            counts.peak > BEYOND_NOISE
        )
        verdicts = np.where(used, "in use", "free" if unknown <= MOST_UNKNOWN else "unknown")
        decimals = max(3 - math.floor(math.log10((counts.edges[1] - counts.edges[0]) / 1e6)), 0)
        edges = [f"{edge / 1e6:.{decimals}f}" for edge in counts.edges]
        return [
            [
                *edges[band : band + 2],
                f"{counts.busy[band] / counts.windows:.1%}",
                f"{unknown:.1%}",
                "" if np.isnan(counts.peak[band]) else f"{counts.peak[band]:.1f}",
                str(verdicts[band]),
            ]
            for band in range(len(shares))
        ]

    def _shares(self) -> str:
        tunings, total = list(self._tunings.values()), max(self.windows, 1)
        busy = sum(counts.busy.mean() for counts in tunings) / total
        unknown = sum(counts.unknown for counts in tunings) / total
        return f"sub-bands busy {busy:.1%}, idle {1 - busy - unknown:.1%}, unknown {unknown:.1%}"
