# SPDX-License-Identifier: GPL-3.0-or-later
"""The times at which a node's own radio is on the air, and the message that tells them."""

from collections import deque
from typing import Any

import numpy as np
import pmt
from gnuradio import gr
from numpy.typing import NDArray

from .._kernels import StreamClock
from ..gate import overlaps

TRANSMISSION = pmt.intern("transmission")
MOST_WAITING = 10_000


def to_message(span: range) -> Any:
    return pmt.to_pmt({"start": span.start / 1e9, "stop": span.stop / 1e9})


class OwnTransmissions:
    def __init__(self) -> None:
        self._spans: deque[range] = deque(maxlen=MOST_WAITING)

    def add(self, message: Any) -> None:
        try:
            times = pmt.to_python(message)
            self._spans.append(range(round(times["start"] * 1e9), round(times["stop"] * 1e9)))
        except (TypeError, KeyError, IndexError, ValueError, OverflowError):
            gr.logger("sensing_node").warn("Ignored a transmission without a start and a stop.")

    def touch(self, clock: StreamClock, first: int, count: int) -> NDArray[np.bool_] | None:
        """Which of the next windows overlap one; None if none does."""
        if not (self._spans and clock.rate):
            return None
        starts, length = clock.nanoseconds(first, count), round(1e9 / clock.rate)
        touched = np.any([overlaps(starts, length, span) for span in self._spans], axis=0)
        while self._spans and self._spans[0].stop <= starts[-1]:
            self._spans.popleft()
        return touched if touched.any() else None
