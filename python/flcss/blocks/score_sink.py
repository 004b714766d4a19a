# SPDX-License-Identifier: GPL-3.0-or-later
"""The end of a score stream: timed batches for Python."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from .._blocks import apply_tag
from .._kernels import StreamClock
from ..scores import Scores
from .lifetime import KeptAlive
from .runner import guarded
from .stretches import REASON, stretches


def score_type(subbands: int) -> Any:
    """The item of a score stream: one score, or a row of them."""
    return np.float32 if subbands == 1 else (np.float32, (subbands,))


class score_sink(KeptAlive, gr.sync_block):
    """Calls `callback` with what has arrived, as Scores, starting a new batch at every tag.

    With `subbands`, an item is a row of that many scores.
    """

    def __init__(self, callback: Callable[[Scores], object], subbands: int = 1) -> None:
        super().__init__("score_sink", [score_type(subbands)], None)
        self._callback = callback
        self._clock = StreamClock()
        self._reason = "not finite"

    @guarded
    def work(self, input_items: Any, output_items: Any) -> int:
        scores, first = input_items[0], self.nitems_read(0)
        for tags, items in stretches(self, len(scores)):
            for tag in tags:
                apply_tag(self._clock, tag)
                if pmt.eq(tag.key, REASON):
                    self._reason = str(tag.value)
            self._deliver(scores[items], first + items.start)
        return len(scores)

    def _deliver(self, scores: Any, first: int) -> None:
        clock, rows = self._clock, scores.ndim > 1
        self._callback(
            Scores(
                score=scores.copy(),
                sample=clock.first_sample_at(first) + clock.window * np.arange(len(scores)),
                time=clock.nanoseconds(first, len(scores)) if clock.rate else None,
                # The rate is itself a quotient; 15 digits undo the rounding of the two divisions.
                duration=float(f"{1 / clock.rate:.15g}") if clock.rate else None,
                frequency=clock.frequency,
                reason=None if np.isfinite(scores).all() else self._reason,
                bandwidth=float(f"{clock.rate * clock.window:.12g}")
                if rows and clock.rate
                else None,
            )
        )
