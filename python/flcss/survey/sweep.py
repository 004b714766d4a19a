# SPDX-License-Identifier: GPL-3.0-or-later
"""Visiting the channels in turn, on one unbroken stream."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from gnuradio import gr

from ..blocks.runner import run
from ..channel_calibrations import calibration_for, tuning_for
from ..channels import Channel, tunings
from ..detection import Calibration
from ..io.selection import band_of, refuse_unheard
from .finding import TOO_SHORT, Finding, Row
from .judge import FEWEST_WINDOWS, Judge, windows_in
from .tap import JITTER, Tap

OUTSIDE = "outside the usable band"
LATE = "tuned too late"


@dataclass(frozen=True)
class Schedule:
    dwell: float  # s
    retune: bool = False
    settling: float = 0.0  # s, after a retune
    # With a slot in seconds, the clock names the channel, and the dwell is the end of the slot.
    slot: float | None = None
    sweeps: int = 0  # 0: as long as the source lasts


class Sweep:
    """Gives `report` a Row for each channel and dwell, in the order of time."""

    def __init__(
        self,
        source: Any,
        channels: Sequence[Channel],
        calibrations: Sequence[Calibration],
        schedule: Schedule,
        pfa: float,
        advance: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._source, self._schedule = source, schedule
        self._tuning, rate = band_of(source.receiver)
        self._dwell, self._slot = round(schedule.dwell * 1e9), round((schedule.slot or 0) * 1e9)
        self._judges: dict[Channel, Judge] = {}
        self._unjudged: dict[Channel, str] = {}
        self._places: dict[tuple[float | None, ...], Calibration] = {}
        fitted: dict[int, Judge] = {}
        stops: dict[object, tuple[float, list[Channel]]] = {}
        plan = tunings(channels, rate)
        for channel in channels:
            tuning = self._tuning
            if schedule.retune or channel.fits(tuning, rate):
                fixed = None if schedule.retune else tuning
                calibration = calibration_for(calibrations, channel, fixed, plan[channel])
                self._places.setdefault(_place(calibration), calibration)
                if windows_in(schedule.dwell, calibration) < FEWEST_WINDOWS:
                    self._unjudged[channel] = TOO_SHORT
                else:
                    if id(calibration) not in fitted:
                        fitted[id(calibration)] = Judge(calibration, schedule.dwell, pfa)
                    self._judges[channel] = fitted[id(calibration)]
                    tuning = tuning_for(calibration, channel) if schedule.retune else tuning
            else:
                self._unjudged[channel] = OUTSIDE
            # In slots, a channel has its own turn, so that it does not depend on the node's rate.
            stops.setdefault(channel if self._slot else tuning, (tuning, []))[1].append(channel)
            advance(1)
        if not self._places:
            refuse_unheard(source.receiver)
        self._stops = list(stops.values())
        self._visits = 0  # that are over
        self._start: int | None = None  # ns, of the present dwell
        self._heard_until = self._tuned_at = 0  # ns
        self._stop = self._stops[0]

    @property
    def done(self) -> bool:
        return 0 < self._schedule.sweeps * len(self._stops) <= self._visits

    def run(self, report: Callable[[Row], object], tick: Callable[[], None] = lambda: None) -> None:
        self._report = report
        top, lock = gr.top_block(), threading.Lock()
        ports = self._source.connect(top)
        self._taps = {
            place: Tap(top, ports, calibration, lock, self._go_on)
            for place, calibration in self._places.items()
        }

        def over() -> bool:
            tick()
            return self.done

        run(top, over)
        with lock:
            if not (self.done or self._source.live) and (
                self._start is not None or not self._visits
            ):
                self._judge(self._start or 0)  # what is left of a recording

    def _go_on(self) -> None:
        while not self.done:
            self._start = self._next_start() if self._start is None else self._start
            for tap in self._taps.values():
                tap.discard(self._heard_until if self._start is None else self._start)
            reach = min(tap.reach or 0 for tap in self._taps.values())
            if self._start is None or reach < self._start + self._dwell - JITTER:
                return
            self._judge(self._start)
            self._heard_until = self._start + self._dwell
            self._start = None

    def _next_start(self) -> int | None:
        """Tunes for the next dwell, and gives its start once the stream has shown the time."""
        if not self._slot:
            self._go_to(self._visits)
            self._heard_until = max(self._heard_until, self._tuned_at)
        times = [tap.resumes(self._heard_until) for tap in self._taps.values()]
        if None in times:
            return None
        now = max(filter(None, times), default=0)
        if not self._slot:
            return now
        turn = now // self._slot if self._visits else -(-now // self._slot)
        self._go_to(turn)
        return (turn + 1) * self._slot - self._dwell

    def _go_to(self, turn: int) -> None:
        self._stop = tuning, _ = self._stops[turn % len(self._stops)]
        if tuning != self._tuning:
            self._tuning = tuning
            self._tuned_at = self._source.tune(tuning).time + round(self._schedule.settling * 1e9)
            for judge in self._judges.values():
                judge.forget()

    def _judge(self, start: int) -> None:
        for channel in self._stop[1]:
            self._report(Row(channel, start, self._finding(channel, start)))
        self._visits += 1

    def _finding(self, channel: Channel, start: int) -> Finding:
        if channel in self._unjudged:
            return Finding(reason=self._unjudged[channel])
        if start < self._tuned_at:
            return Finding(reason=LATE)
        judge = self._judges[channel]
        tap = self._taps[_place(judge.calibration)]
        return judge(*tap.dwell(channel, start, start + self._dwell))


def _place(calibration: Calibration) -> tuple[float | None, ...]:
    return calibration.receiver.offset, calibration.receiver.width
