# SPDX-License-Identifier: GPL-3.0-or-later
"""RTL-SDR, HackRF, Pluto and the like, through SoapySDR.

gr-soapy's source only prints an overflow and streams on as if nothing were lost, so this
reads the device itself.
"""

import threading
import time
import weakref
from typing import Any

import numpy as np
import pmt
import SoapySDR
from gnuradio import gr
from SoapySDR import SOAPY_SDR_RX as RX

from ..blocks.lifetime import KeptAlive
from ..blocks.runner import guarded
from ..errors import InputError
from ..receiver import Receiver
from .radio_settings import Settings, joined, offered, option

USRP_ONLY = ("subdevice", "clock_source", "time_source", "lo_offset", "lo_source", "lo_export")
SECOND = 10**9
MAX_LAG = SECOND  # behind the host's clock, past which samples count as lost though unreported


class Soapy:
    def __init__(self, arguments: str, settings: Settings) -> None:
        for name in USRP_ONLY:
            if getattr(settings, name) is not None:
                raise InputError(f"{option(name)} is for usrp: sources; leave it out.")
        device = SoapySDR.Device(arguments)
        channels, available = settings.channels, device.getNumChannels(RX)
        if max(channels) >= available:
            raise InputError(
                f"This radio has no channel {max(channels)}; give --channels {available} or fewer."
            )

        for channel, antenna in zip(channels, settings.for_each_channel("antenna"), strict=False):
            antennas = device.listAntennas(RX, channel)
            device.setAntenna(RX, channel, offered("antenna", antenna, antennas))
        for channel in channels:
            # Some drivers report whatever they were told, so ask only for what they can do.
            rate = _nearest(settings.rate, device.getSampleRateRange(RX, channel))
            device.setSampleRate(RX, channel, rate)
            frequency = _nearest(settings.frequency, device.getFrequencyRange(RX, channel))
            device.setFrequency(RX, channel, frequency)
            if settings.bandwidth:
                device.setBandwidth(RX, channel, settings.bandwidth)
            if device.hasGainMode(RX, channel):
                device.setGainMode(RX, channel, False)
            gains = device.getGainRange(RX, channel)
            device.setGain(RX, channel, settings.gain_within(gains.minimum(), gains.maximum()))

        first = channels[0]
        serial = dict(device.getHardwareInfo()).get("serial", "")
        inputs = ",".join(map(str, channels))  # each has its own noise
        self.receiver = Receiver(
            channels=len(channels),
            rate=device.getSampleRate(RX, first),
            frequency=device.getFrequency(RX, first),
            device=" ".join(filter(None, [device.getHardwareKey(), serial, f"RX {inputs}"])),
            antenna=joined(device.getAntenna(RX, channel) for channel in channels) or None,
            gain=device.getGain(RX, first),
            bandwidth=device.getBandwidth(RX, first) or None,
        )
        self.block = _Reader(device, channels)
        self.tune = self.block.tune


def _nearest(value: float, ranges: Any) -> float:
    reachable = (min(max(value, span.minimum()), span.maximum()) for span in ranges)
    return min(reachable, key=lambda candidate: abs(candidate - value), default=value)


class Timeline:
    """Finds the breaks in a driver's stream, and the Unix time after each. Times are in ns."""

    def __init__(self, rate: float) -> None:
        self.lost = True  # set on a reported overflow
        self._period = SECOND / rate
        self._anchor = 0  # the time at the last break
        self._since = 0  # samples
        self._epoch: int | None = None  # the time at which the driver's stamps read zero

    def place(self, count: int, stamp: int | None, asked: int, answered: int) -> int | None:
        """The time of a buffer if it follows a break, given its stamp and when it was read."""
        expected = self._anchor + round(self._since * self._period)
        span = round(count * self._period)
        heard = answered - span
        # A read that had to wait shows that the lag is no backlog in the driver.
        fell_behind = answered - asked > span / 2 and heard - expected > MAX_LAG
        stamped = expected if stamp is None or self._epoch is None else self._epoch + stamp

        if stamped - expected > self._period:
            start = stamped
        elif self.lost or fell_behind or expected - stamped > self._period:
            start = max(heard, expected + round(2 * self._period))
            self._epoch = None if stamp is None else start - stamp
        else:
            self._since += count
            return None
        self.lost, self._anchor, self._since = False, start, count
        return start


class _Reader(KeptAlive, gr.sync_block):
    def __init__(self, device: Any, channels: tuple[int, ...]) -> None:
        super().__init__("soapy_reader", None, [np.complex64] * len(channels))
        self._device, self._channels = device, channels
        self._stream = device.setupStream(RX, SoapySDR.SOAPY_SDR_CF32, list(channels))
        self._rate = device.getSampleRate(RX, channels[0])
        self._timeline = Timeline(self._rate)
        # The usual rest of 250 ms after a read that gave nothing would cause the next overflow.
        self.set_blkd_input_timer_value(1)
        # At the latest on exit, while the SoapySDR module can still do it.
        weakref.finalize(self, _close, device, self._stream)
        self._lock, self._active = threading.Lock(), False

    def start(self) -> bool:
        self._timeline.lost = self._active = True
        self._device.activateStream(self._stream)
        return True

    def stop(self) -> bool:
        self._active = False
        self._device.deactivateStream(self._stream)
        return True

    def tune(self, frequency: float) -> tuple[float, int]:
        """Restarts the stream, or what the driver has buffered would pass for the new frequency."""
        with self._lock:
            if active := self._active:
                self.stop()
            for channel in self._channels:
                reachable = _nearest(frequency, self._device.getFrequencyRange(RX, channel))
                self._device.setFrequency(RX, channel, reachable)
            if active:
                self.start()
            return self._device.getFrequency(RX, self._channels[0]), time.time_ns()

    @guarded
    def work(self, input_items: Any, output_items: Any) -> int:
        with self._lock:
            return self._read(output_items)

    def _read(self, output_items: Any) -> int:
        asked = time.time_ns()
        result = self._device.readStream(self._stream, output_items, len(output_items[0]))
        count: int = result.ret
        if count in (SoapySDR.SOAPY_SDR_OVERFLOW, SoapySDR.SOAPY_SDR_CORRUPTION):
            self._timeline.lost = True
        elif count < 0 and count != SoapySDR.SOAPY_SDR_TIMEOUT:
            raise InputError(
                f"The radio's stream failed with {SoapySDR.errToStr(count)}; "
                "check its cable and power, and start again."
            )
        if count <= 0:
            return 0

        stamp = result.timeNs if result.flags & SoapySDR.SOAPY_SDR_HAS_TIME else None
        start = self._timeline.place(count, stamp, asked, time.time_ns())
        if start is not None:
            self._tag(start)
        self._timeline.lost = bool(result.flags & SoapySDR.SOAPY_SDR_END_ABRUPT)
        return count

    def _tag(self, start: int) -> None:
        seconds, rest = divmod(start, SECOND)
        for port, channel in enumerate(self._channels):
            tags = {
                "rx_time": pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(rest / SECOND)),
                "rx_rate": pmt.from_double(self._rate),
                "rx_freq": pmt.from_double(self._device.getFrequency(RX, channel)),
            }
            for key, value in tags.items():
                self.add_item_tag(port, self.nitems_written(port), pmt.intern(key), value)


def _close(device: Any, stream: Any) -> None:
    device.closeStream(stream)
    device.close()
