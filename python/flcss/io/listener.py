# SPDX-License-Identifier: GPL-3.0-or-later
"""A live centre: reports in, decisions out."""

import math
import time
from collections.abc import Iterator

import numpy as np

from ..fused import Fused
from ..fusion import MAX_NODES, Centre
from .report_receiver import ReportReceiver
from .reports import MAX_WINDOWS, Report

CROWDED = f"reports from beyond the first {MAX_NODES} nodes"
_COUNT = np.arange(MAX_WINDOWS)


class Listener:
    """`deadline` is the centre's."""

    def __init__(self, centre: Centre, receiver: ReportReceiver, deadline: float) -> None:
        self._centre, self._receiver, self._deadline = centre, receiver, deadline
        self._opens = math.inf
        for name in centre.muted:
            centre.kernel.finish(centre.nodes[name])

    def step(self) -> Iterator[Fused]:
        """Takes in what has arrived, waiting a moment if nothing has, and decides what is ready."""
        for report in self._receiver.receive(min(self._deadline / 4, 0.05)):
            self._take(report)
        if (now := time.monotonic()) >= self._opens:
            yield from self._centre.decide(now)

    def finish(self) -> Iterator[Fused]:
        """Decides what still waits."""
        for node in self._centre.nodes.values():
            self._centre.kernel.finish(node)
        return self._centre.decide(time.monotonic())

    def _take(self, report: Report) -> None:
        centre = self._centre
        if report.node not in centre.nodes and len(centre.nodes) == MAX_NODES:
            self._receiver.dropped[CROWDED] += 1
            return
        if report.node in centre.muted:
            return
        arrival = time.monotonic()
        # The first node to connect must not decide alone while the others are still connecting.
        self._opens = min(self._opens, arrival + self._deadline)
        if not self._receiver.shared_clock:
            # Nor may one that is early make the deadline pass before the others' windows end.
            arrival += max(report.end - time.time(), 0)
        since = _COUNT[: len(report.score)] * (report.duration * 1e9) + 0.5
        times = report.start + since.astype(np.int64)
        centre.kernel.push(centre.join(report.node), times, *report[2:5], arrival)
