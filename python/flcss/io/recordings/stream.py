# SPDX-License-Identifier: GPL-3.0-or-later
"""Readers and captures as a GNU Radio block."""

from collections.abc import Iterator
from typing import Any

import pmt
from gnuradio import gr

from ..._blocks import iq_source
from ..._kernels import IqReader
from ...blocks.runner import report
from ...errors import InputError
from .recording import Capture


def source_block(
    readers: list[IqReader],
    rate: float | None,
    captures: list[Capture],
    start: int,
    count: int | None,
) -> Any:
    tags = [_tag(0, "first_sample", pmt.from_uint64(start))] if start else []
    tags += [_tag(c.start, key, value) for c in captures for key, value in _describe(c, rate)]
    return iq_source(readers, start, count, tags, lambda message: report(InputError(message)))


def _describe(capture: Capture, rate: float | None) -> Iterator[tuple[str, Any]]:
    if capture.time is not None:
        seconds, rest = divmod(capture.time, 10**9)
        yield "rx_time", pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(rest / 1e9))
    if rate is not None:
        yield "rx_rate", pmt.from_double(rate)
    if capture.frequency is not None:
        yield "rx_freq", pmt.from_double(capture.frequency)
    if capture.gap:
        yield "gap", pmt.PMT_T


def _tag(offset: int, key: str, value: Any) -> gr.tag_t:
    tag = gr.tag_t()
    tag.offset, tag.key, tag.value = offset, pmt.intern(key), value
    return tag
