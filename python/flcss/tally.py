# SPDX-License-Identifier: GPL-3.0-or-later
"""Counting a node's decisions, for its status line and its summary."""

import time
from collections import Counter

from .scores import Scores, State, decide


class Tally:
    def __init__(self, window: int, pfa: float) -> None:
        self._window, self._pfa = window, pfa
        self._started = time.monotonic()
        self._next: int | None = None  # ns: when the next window should start
        self.windows = self.busy = self.gaps = 0
        self.lost = 0.0  # s
        self.unknown: Counter[str] = Counter()

    def write(self, scores: Scores) -> None:
        states = decide(scores.score, self._pfa)
        self.windows += len(scores)
        self.busy += int((states == State.BUSY).sum())
        if scores.reason:
            self.unknown[scores.reason] += int((states == State.UNKNOWN).sum())
        if scores.time is not None and scores.duration:
            if self._next is not None and (missed := int(scores.time[0]) - self._next) > 2:
                self.gaps += 1
                self.lost += missed / 1e9
            self._next = int(scores.time[-1]) + round(scores.duration * 1e9)

    def status(self) -> str:
        rate = self.windows * self._window / (time.monotonic() - self._started)
        return f"{rate / 1e6:.3g} MS/s, {self._shares()}, gaps {self.gaps}"

    def summary(self) -> str:
        lines = [
            f"{self.windows} windows: {self._shares()}, at a false-alarm rate of {self._pfa:g}."
        ]
        if self.unknown:
            reasons = ", ".join(f"{reason} ({n})" for reason, n in self.unknown.most_common())
            lines.append(f"Unknown because of: {reasons}.")
        lines.append(f"Samples dropped: {self.lost:.6g} s in {self.gaps} gaps.")
        return "\n".join(lines)

    def _shares(self) -> str:
        unknown, total = sum(list(self.unknown.values())), max(self.windows, 1)
        idle = self.windows - self.busy - unknown
        return (
            f"busy {self.busy / total:.1%}, idle {idle / total:.1%}, unknown {unknown / total:.1%}"
        )
