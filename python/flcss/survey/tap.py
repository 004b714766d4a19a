# SPDX-License-Identifier: GPL-3.0-or-later
"""The windows at one place in the band, kept until their dwell is judged."""

import math
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from gnuradio import gr

from .._blocks import apply_tag, covariance
from .._kernels import StreamClock
from ..blocks.channel_filter import filter_channel
from ..blocks.lifetime import KeptAlive
from ..blocks.runner import guarded
from ..blocks.stretches import stretches
from ..channels import Channel
from ..detection import Calibration, Windows
from ..errors import InputError
from ..io.source import Port
from .finding import TOO_SHORT

SPAN = np.dtype([("start", np.int64), ("stop", np.int64), ("frequency", float)])
JITTER = 4  # ns, from rounding
ENOUGH = 0.9  # of the last dwell, as the filters keep the very end of a recording


class Tap(KeptAlive, gr.sync_block):
    """Connects itself to a source's streams. It holds `lock` to add windows and call `arrived`."""

    def __init__(
        self,
        top: Any,
        ports: list[Port],
        calibration: Calibration,
        lock: threading.Lock,
        arrived: Callable[[], None],
    ) -> None:
        self._none = noise = calibration.noise[:0]
        sizes = noise.bands * noise.channels**2, noise.channels
        super().__init__("survey_tap", [(np.complex64, (size,)) for size in sizes], None)
        self._lock, self._arrived, self._clock = lock, arrived, StreamClock()
        self._parts: list[tuple[Windows, Any]] = []
        self.reach: int | None = None  # ns, at the end of the last window
        statistics = covariance(noise.channels, noise.window, bands=noise.bands)
        for channel, port in enumerate(filter_channel(top, ports, calibration.receiver)):
            top.connect(port, (statistics, channel))
        top.connect(statistics, self)
        top.connect((statistics, 1), (self, 1))

    @guarded
    def work(self, input_items: Any, output_items: Any) -> int:
        (covariances, means), clock = input_items, self._clock
        covariances = covariances.reshape(-1, *self._none.covariances.shape[1:])
        with self._lock:
            for tags, items in stretches(self, len(means)):
                for tag in tags:
                    apply_tag(clock, tag)
                spans = np.empty(items.stop - items.start, SPAN)
                edges = clock.nanoseconds(self.nitems_read(0) + items.start, len(spans) + 1)
                spans["start"], spans["stop"] = edges[:-1], edges[1:]
                spans["frequency"] = math.nan if clock.frequency is None else clock.frequency
                if edges[0] < (self.reach or 0) - 10**7:
                    raise InputError(
                        "The source's time runs backwards; survey its parts (--start, --count)."
                    )
                windows = Windows(covariances[items].copy(), means[items].copy(), self._none.window)
                self._parts.append((windows, spans))
                self.reach = int(edges[-1])
            self._arrived()
        return len(means)

    def resumes(self, time: int) -> int | None:
        """The first moment from `time` on that a window covers, if one has come."""
        for _, spans in self._parts:
            if (later := spans["start"][spans["stop"] > time + JITTER]).size:
                return max(time, int(later[0]))
        return None

    def dwell(self, channel: Channel, start: int, stop: int) -> tuple[Windows, str]:
        """The channel's windows that start in this time, and why they do not cover it."""
        if not self._parts:
            return self._none, TOO_SHORT
        windows = Windows.join([windows for windows, _ in self._parts])
        spans = np.concatenate([spans for _, spans in self._parts])
        within = (spans["start"] >= start - JITTER) & (spans["start"] < stop - JITTER)
        here = within & channel.is_at(spans["frequency"])
        left, resumed = np.append(start, spans["stop"][:-1]), spans["start"]
        holes = (resumed > np.maximum(left, start) + JITTER) & (left < stop - JITTER)
        cut_short = (spans["stop"] - spans["start"])[within] < (
            spans["stop"] - resumed
        ).max() - JITTER
        flaws = {
            "tuned elsewhere": (here != within).any(),
            "gap": holes.any() or cut_short.any(),
            TOO_SHORT: spans["stop"][-1] - start < ENOUGH * (stop - start),
        }
        return windows[here], next((flaw for flaw, found in flaws.items() if found), "")

    def discard(self, time: int) -> None:
        """Forgets what ended before `time`."""
        self._parts = [part for part in self._parts if part[1]["stop"][-1] >= time]
