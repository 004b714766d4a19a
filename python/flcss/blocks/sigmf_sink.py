# SPDX-License-Identifier: GPL-3.0-or-later
"""Tagged streams into a SigMF recording."""

from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from .._blocks import apply_tag
from .._kernels import StreamClock
from ..errors import InputError
from ..io.sigmf_writer import SigmfWriter
from .lifetime import KeptAlive
from .runner import guarded

GAP = pmt.intern("gap")
BATCH = 1 << 16  # samples over all channels, few enough to be interleaved in the cache


class sigmf_sink(KeptAlive, gr.sync_block):
    """Writes its inputs, and starts a capture where the first one's tags tell of a break."""

    def __init__(self, writer: SigmfWriter, channels: int) -> None:
        super().__init__("sigmf_sink", [np.complex64] * channels, None)
        self._writer, self._batch = writer, BATCH // channels
        self._clock = StreamClock()

    @guarded
    def work(self, input_items: Any, output_items: Any) -> int:
        now, count = self.nitems_read(0), len(input_items[0])
        tags = self.get_tags_in_window(0, 0, count)
        self._follow([tag for tag in tags if tag.offset == now], now)
        count = min([count, *(tag.offset - now for tag in tags if tag.offset > now)])
        for start in range(0, count, self._batch):
            stop = min(start + self._batch, count)
            self._writer.write([stream[start:stop] for stream in input_items])
        return count

    def _follow(self, tags: list[gr.tag_t], now: int) -> None:
        if not tags:
            return
        clock = self._clock
        rate, frequency, (expected,) = clock.rate, clock.frequency, clock.nanoseconds(now, 1)
        for tag in tags:
            apply_tag(clock, tag)
        if now and clock.rate != rate:
            raise InputError("The sample rate changed, and SigMF has only one; record again.")
        time = int(clock.nanoseconds(now, 1)[0])
        # UHD repeats its tags without a gap, too.
        jumped = now == 0 or abs(time - expected) * (rate or 0) >= 0.5e9
        if not jumped and any(pmt.eq(tag.key, GAP) for tag in tags):
            self._writer.capture(None, clock.frequency)
        elif jumped or clock.frequency != frequency:
            self._writer.capture(time, clock.frequency)
