# SPDX-License-Identifier: GPL-3.0-or-later
"""Cutting one channel out of a wider band."""

import math
from typing import Any

import numpy as np
import pmt
from gnuradio import blocks, gr
from gnuradio.filter import fft_filter_ccc
from numpy.typing import NDArray

from .._blocks import apply_tag, describe_clock
from .._kernels import StreamClock
from ..channels import USABLE, Channel
from ..errors import InputError
from ..io.source import Port
from ..receiver import Receiver
from .lifetime import KeptAlive
from .runner import guarded

EDGE = 0.02  # of the width, inside the channel at either end, over which the filter falls
ATTENUATION = 100  # dB outside the channel: a dwell would find what a lesser filter lets through
MOST_DECIMATION = 256
BUFFER = 2**16  # samples, to keep the calls into Python rare
GAP = pmt.intern("gap")


def filter_channel(top: Any, ports: list[Port], receiver: Receiver) -> list[Port]:
    """Filters the streams to the channel that `receiver` selects, if it selects one."""
    rate, offset, width = receiver.rate, receiver.offset, receiver.width
    if rate is None or offset is None or width is None:
        return ports
    if not (width * MOST_DECIMATION >= rate and Channel(offset, width).fits(0, rate)):
        raise InputError(
            f"A channel must be at least 1/{MOST_DECIMATION} of the rate wide, and within "
            f"{USABLE / 2:.0%} of it from the centre; {width:.10g} Hz at {offset:+.10g} Hz is not "
            f"at {rate:.10g} S/s, so choose another --rate."
        )
    # Each window loses its mean. Let that be the radio's DC if it is in the channel, else nothing.
    shift = float(np.clip(0, offset - width / 2, offset + width / 2))
    taps = _band_pass((offset - shift) / rate, width / rate).tolist()
    decimator = _Decimator(len(ports), rate, receiver.decimation, len(taps), offset)
    for index, port in enumerate(ports):
        rotator = [blocks.rotator_cc(-2 * np.pi * shift / rate)] if shift else []
        chain = [*rotator, fft_filter_ccc(1, taps)]
        for block in chain:
            block.set_min_output_buffer(0, max(BUFFER, 8 * len(taps)))
        top.connect(port, *chain, (decimator, index))
    return [(decimator, index) for index in range(len(ports))]


def _band_pass(centre: float, width: float) -> NDArray[np.complex128]:
    """Kaiser's design, in cycles a sample."""
    half = math.ceil((ATTENUATION - 7.95) / (14.36 * EDGE * width) / 2)
    time, cutoff = np.arange(-half, half + 1), width * (1 - EDGE)
    low_pass = cutoff * np.sinc(cutoff * time) * np.kaiser(len(time), 0.1102 * (ATTENUATION - 8.7))
    return low_pass * np.exp(2j * np.pi * centre * time)


class _Decimator(KeptAlive, gr.basic_block):
    """Follows the filters: leaves out what they smear across a break, and retells the tags.

    A decimating filter would round the tags' places and keep their values, and so tell a wrong
    time, rate and frequency.
    """

    def __init__(self, streams: int, rate: float, step: int, taps: int, offset: float) -> None:
        super().__init__("channel_decimator", [np.complex64] * streams, [np.complex64] * streams)
        self.set_tag_propagation_policy(gr.TPP_DONT)
        for port in range(streams):
            self.set_min_output_buffer(port, BUFFER)
        self._step, self._taps, self._offset = step, taps, offset
        self._clock = StreamClock()
        self._clock.set_rate(0, rate)
        self._next = taps - 1  # the next input to keep
        self._broken = True  # whether it needs tags

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [1] * ninputs

    @guarded
    def general_work(self, input_items: Any, output_items: Any) -> int:
        first = self.nitems_read(0)
        end = first + min(*map(len, input_items), len(output_items[0]) * self._step)
        tags = self.get_tags_in_range(0, first, end)
        end = min([end, *(tag.offset for tag in tags if tag.offset > first)])
        if tags := [tag for tag in tags if tag.offset == first]:
            self._follow(tags, first)

        kept = slice(self._next - first, end - first, self._step)
        count = len(input_items[0][kept])
        for samples, out in zip(input_items, output_items, strict=True):
            out[:count] = samples[kept]
        if count and self._broken:
            self._describe()
        self._next += count * self._step
        self.consume_each(end - first)
        return count

    def _follow(self, tags: list[Any], item: int) -> None:
        """Starts anew if the tags tell of a real change: UHD repeats them whenever it sends one."""
        clock = self._clock
        tuned, expected = (clock.rate, clock.frequency), clock.nanoseconds(item, 1)[0]
        for tag in tags:
            apply_tag(clock, tag)
        jump = abs(clock.nanoseconds(item, 1)[0] - expected) * 1e-9 * clock.rate
        gap = jump >= 0.5 or any(pmt.eq(tag.key, GAP) for tag in tags)
        if gap or tuned != (clock.rate, clock.frequency):
            self._next, self._broken = item + self._taps - 1, True

    def _describe(self) -> None:
        heard, clock = self._next - self._taps // 2, self._clock
        told = StreamClock()
        told.set_rate(0, clock.rate / self._step)
        told.set_time(0, clock.nanoseconds(heard, 1)[0])
        told.set_window(0, self._step)
        told.set_first_sample(0, clock.first_sample_at(heard))
        if clock.frequency is not None:
            told.set_frequency(clock.frequency + self._offset)
        for tag in describe_clock(told, 0, self.nitems_written(0)):
            self.add_item_tag(0, tag)
        self._broken = False
