# SPDX-License-Identifier: GPL-3.0-or-later
"""A centre's end of the links from its nodes."""

import math
import time
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from .._blocks import describe_clock
from .._kernels import StreamClock
from ..errors import InputError
from ..files import PathLike
from ..io.report_receiver import ReportReceiver
from ..io.reports import Report
from .lifetime import KeptAlive
from .runner import guarded
from .score_sink import REASON, score_type

QUEUE = 4096  # reports, for each node
WAIT = 0.01  # s
WORK_CALLED_PRODUCE = -2
UNLISTED = "reports from a node that has no output"
OVERFLOW = "reports that found their node's queue full"


class report_source(KeptAlive, gr.basic_block):
    """One timed score stream for each of the named `nodes`, for trust_fusion or stack_rows."""

    def __init__(
        self,
        address: str,
        nodes: Sequence[str],
        keys: PathLike = "",
        shared_clock: bool = False,
        subbands: int = 1,
    ) -> None:
        if isinstance(nodes, str) or not nodes or len(set(nodes)) < len(nodes):
            raise InputError("Give a list of the nodes' names, each once.")
        super().__init__("report_source", None, [score_type(subbands)] * len(nodes))
        self._settings = keys or None, shared_clock, 0.0, subbands
        self.receiver = ReportReceiver(address, *self._settings)
        if keys and (strangers := set(nodes) - set(self.receiver.names.values())):
            self.receiver.close()
            raise InputError(f"{keys} has no key for {min(strangers)}; add it with `flcss keys`.")
        self._queues: dict[str, deque[Report]] = {name: deque() for name in nodes}
        self._clocks = [StreamClock() for _ in nodes]
        self._unknown = [False] * len(nodes)  # whether each output's last score was
        self._stopped = False

    def start(self) -> bool:
        if self._stopped:  # lock() and unlock() stop and start every block
            self.receiver = ReportReceiver(self.receiver.address, *self._settings)
        self._stopped = False
        return True

    def stop(self) -> bool:
        self.receiver.close()
        self._stopped = True
        return True

    @guarded
    def general_work(self, input_items: Any, output_items: Any) -> int:
        for report in self.receiver.receive(
            0 if any(map(self._due, self._queues.values())) else WAIT
        ):
            queue = self._queues.get(report.node)
            if queue is None or len(queue) == QUEUE:
                self.receiver.dropped[UNLISTED if queue is None else OVERFLOW] += 1
            else:
                queue.append(report)
        for port, queue in enumerate(self._queues.values()):
            self.produce(port, self._fill(port, queue, output_items[port]))
        return WORK_CALLED_PRODUCE

    def _due(self, queue: deque[Report]) -> bool:
        """An early report is held, or its node could make the others' windows late."""
        return bool(queue) and (self.receiver.shared_clock or queue[0].end <= time.time())

    def _fill(self, port: int, queue: deque[Report], out: Any) -> int:
        done = 0
        while done < len(out) and self._due(queue):
            report = queue.popleft()
            part = report.score[: len(out) - done]
            if len(part) < len(report.score):
                start = report.start + round(len(part) * report.duration * 1e9)
                queue.appendleft(report._replace(start=start, score=report.score[len(part) :]))
            self._tag(port, self.nitems_written(port) + done, report)
            unknown = np.isnan(part).reshape(len(part), -1).any(axis=1)
            self._tag_unknown(port, self.nitems_written(port) + done, unknown)
            out[done : done + len(part)] = part
            done += len(part)
        return done

    def _tag(self, port: int, item: int, report: Report) -> None:
        clock, rate = self._clocks[port], 1 / report.duration
        retuned = not math.isnan(report.frequency) and report.frequency != clock.frequency
        window = max(round(report.bandwidth * report.duration), 1)
        moved = (clock.rate, clock.window) != (rate, window)
        if retuned or moved or abs(clock.nanoseconds(item, 1)[0] - report.start) > 2:
            clock.set_rate(item, rate)
            clock.set_window(item, window)
            clock.set_time(item, report.start)
            if retuned:
                clock.set_frequency(report.frequency)
            for tag in describe_clock(clock, item, item):
                self.add_item_tag(port, tag)

    def _tag_unknown(self, port: int, item: int, unknown: Any) -> None:
        for first in np.flatnonzero(unknown > np.append(self._unknown[port], unknown[:-1])):
            self.add_item_tag(port, item + int(first), REASON, pmt.intern("unknown at the node"))
        self._unknown[port] = unknown[-1]
