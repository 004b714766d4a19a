# SPDX-License-Identifier: GPL-3.0-or-later
"""Listen before talk."""

import threading
import time
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from ..errors import InputError
from ..gate import Gate
from ..scores import Scores
from .lifetime import KeptAlive, forward_messages
from .own_transmissions import TRANSMISSION, to_message
from .runner import guarded
from .score_sink import score_sink

STATE, FIRST, LAST = map(pmt.intern, ("state", "tx_sob", "tx_eob"))
POLL = 0.002  # s, between looks at the clock and for samples


class transmit_gate(gr.hier_block2):
    """Holds back the samples on input 1 until the scores on input 0 have been idle long enough.

    Each opening lets one burst of at most `burst` seconds through. The port `transmission` tells a
    sensing_node when it may be on the air, which is until `latency` seconds after its end.
    """

    def __init__(
        self,
        frequency: float,
        rate: float,
        idle_time: float = 0.01,
        burst: float = 0.01,
        pfa: float = 0.1,
        stale: float = 0.02,
        latency: float = 0.02,
    ) -> None:
        if not (1 <= burst * rate < 2**62 and 0 < burst < 1e6 and 0 <= latency < 1e6):
            raise InputError("A burst must hold a sample or more, and the latency not be negative.")
        self._valve = _Valve(Gate(frequency, idle_time, pfa, stale), rate, burst, latency)
        self.set_frequency, self.closed = self._valve.set_frequency, self._valve.closed
        super().__init__(
            "transmit_gate",
            gr.io_signature.makev(2, 2, [gr.sizeof_float, gr.sizeof_gr_complex]),
            gr.io_signature(1, 1, gr.sizeof_gr_complex),
        )
        self.connect((self, 0), score_sink(self._valve.hear))
        self.connect((self, 1), self._valve, self)
        forward_messages(self, self._valve, outward=(str(STATE), str(TRANSMISSION)))


class _Valve(KeptAlive, gr.basic_block):
    """Asks for no input, so that it also watches the clock while there is nothing to send."""

    def __init__(self, gate: Gate, rate: float, burst: float, latency: float) -> None:
        super().__init__("transmit_gate", [np.complex64], [np.complex64])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.message_port_register_out(STATE)
        self.message_port_register_out(TRANSMISSION)
        self._gate, self._rate = gate, rate
        self._samples, self._on_air = round(burst * rate), round((burst + latency) * 1e9)
        self._changed = threading.Condition()
        self._told: str | None = None
        self._left = 0  # samples of the present burst
        self._deadline = 0  # ns, by which it must have left the antenna

    def closed(self) -> str:
        """Why no burst may begin now; empty if one may."""
        with self._changed:
            return self._look(time.time_ns())

    def set_frequency(self, frequency: float) -> None:
        with self._changed:
            self._gate.tune(frequency)

    def hear(self, scores: Scores) -> None:
        with self._changed:
            self._gate.hear(scores, now := time.time_ns())
            self._look(now)

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [0]

    @guarded
    def general_work(self, input_items: Any, output_items: Any) -> int:
        samples, out = input_items[0][: len(output_items[0])], output_items[0]
        with self._changed:
            now = time.time_ns()
            if not self._look(now) and len(samples) and not self._left:
                self._begin(now)
            if self._left:
                in_time = int((self._deadline - now) * 1e-9 * self._rate)
                if self._gate.must_stop(now) or in_time < 1:
                    out[0] = 0  # A USRP ends a burst only on a sample.
                    return self._end(1)
                if len(samples):
                    return self._pass(samples[: min(self._left, in_time)], out)
            self._changed.wait(POLL)
        return 0

    def _begin(self, now: int) -> None:
        self._left, self._deadline = self._samples, now + self._on_air
        self._gate.transmit(span := range(now, self._deadline))
        self.message_port_pub(TRANSMISSION, to_message(span))
        self.add_item_tag(0, self.nitems_written(0), FIRST, pmt.PMT_T)
        self._look(now)

    def _pass(self, samples: Any, out: Any) -> int:
        """Copies samples with their tags, up to the end of a packet."""
        first, tags = self.nitems_read(0), self.get_tags_in_window(0, 0, len(samples))
        ends = [tag.offset - first + 1 for tag in tags if pmt.eq(tag.key, LAST)]
        count = min([len(samples), *ends])
        for tag in tags:
            if tag.offset < first + count and not (pmt.eq(tag.key, FIRST) or pmt.eq(tag.key, LAST)):
                self.add_item_tag(
                    0, self.nitems_written(0) + tag.offset - first, tag.key, tag.value
                )
        out[:count] = samples[:count]
        self.consume(0, count)
        self._left -= count
        return self._end(count) if ends or not self._left else count

    def _end(self, count: int) -> int:
        self._left = 0
        self.add_item_tag(0, self.nitems_written(0) + count - 1, LAST, pmt.PMT_T)
        return count

    def _look(self, now: int) -> str:
        """Why the gate is closed. Tells the port `state` when it opens or closes."""
        reason = self._gate.closed(now)
        if (state := "closed" if reason else "open") != self._told:
            self._told = state
            news = {"state": state, "reason": reason, "time": now / 1e9}
            self.message_port_pub(STATE, pmt.to_pmt(news))
            self._changed.notify()
        return reason
