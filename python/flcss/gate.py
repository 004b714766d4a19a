# SPDX-License-Identifier: GPL-3.0-or-later
"""Listen before talk: when a radio may transmit. Times are Unix times in nanoseconds."""

import math

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .scores import UNIX_TIMES_FROM, Scores, State, decide, threshold

TOLERANCE = 1e3  # Hz; tuners round differently
SLIVER = 0.05  # of a window, by which the next may start late

# Why the gate is closed.
NO_DECISIONS = "no decisions"
UNTIMED = "no Unix time"
STALE = "stale"
AHEAD = "clock ahead"
LISTENING = "listening"
OWN = "own transmission"


class Gate:
    """Open after `idle_time` seconds of unbroken idle that end at most `stale` seconds ago."""

    def __init__(self, frequency: float, idle_time: float, pfa: float, stale: float) -> None:
        if not (0 < idle_time < 1e6 and 0 < stale < 1e6):
            raise InputError(
                "The idle time and the time to go stale must be above 0 s, and finite."
            )
        threshold(pfa)
        self._idle_time, self._stale, self._pfa = round(idle_time * 1e9), round(stale * 1e9), pfa
        self._own = range(0)
        self.tune(frequency)

    def tune(self, frequency: float) -> None:
        if not math.isfinite(frequency):
            raise InputError("The gate's frequency must be a number of hertz.")
        self._frequency = frequency
        self._last = self._objection = (
            NO_DECISIONS  # of the last window; since the last burst began
        )
        self._idle_since = self._heard_until = self._heard_at = 0

    def hear(self, scores: Scores, now: int) -> None:
        if scores.frequency is None or abs(scores.frequency - self._frequency) > TOLERANCE:
            return
        if scores.time is None or not scores.duration or scores.time[0] < UNIX_TIMES_FROM:
            self._last = self._objection = UNTIMED
            self._heard_until = 0
            return
        length = round(scores.duration * 1e9)
        starts, ends = scores.time, scores.time + length
        if abs(int(starts[0]) - self._heard_until) > SLIVER * length + 2:
            self._idle_since = int(starts[0])
        self._heard_until, self._heard_at, self._last = int(ends[-1]), now, ""

        # What a radio hears while it talks is neither idle nor someone else.
        states = decide(scores.score, self._pfa)
        others = ~overlaps(starts, length, self._own)
        if (breaks := np.flatnonzero((states != State.IDLE) & others)).size:
            self._idle_since = int(ends[breaks[-1]])
            self._objection = State(states[breaks[-1]]).name.lower()
            self._last = self._objection if breaks[-1] == len(scores) - 1 else ""

    def closed(self, now: int) -> str:
        """Why no burst may begin; empty if one may."""
        if outdated := self._outdated(now):
            return outdated
        if self._heard_until <= self._own.stop:
            return self._last or OWN
        idle = self._heard_until - max(self._idle_since, self._own.stop)
        return self._last or (LISTENING if idle + 2 < self._idle_time else "")

    def transmit(self, span: range) -> None:
        """Notes a burst that may be on the air during `span`."""
        self._own, self._objection = span, ""

    def must_stop(self, now: int) -> bool:
        """Whether the burst that has begun is to be cut off."""
        return bool(self._objection or self._outdated(now))

    def _outdated(self, now: int) -> str:
        if not self._heard_until:
            return self._last
        if max(self._heard_until, self._heard_at) > now + self._stale:
            return AHEAD
        return STALE if min(self._heard_until, self._heard_at) < now - self._stale else ""


def overlaps(starts: NDArray[np.int64], length: int, span: range) -> NDArray[np.bool_]:
    """Which windows touch a span of time."""
    return (starts + length > span.start) & (starts < span.stop)
