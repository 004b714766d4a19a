# SPDX-License-Identifier: GPL-3.0-or-later
"""Setting up a USRP through gr-uhd."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

from gnuradio import uhd

from ..errors import InputError
from ..receiver import Receiver
from .radio_settings import Settings, joined, offered

LO_OFFSET = 0.6  # of the sample rate: just outside the band
LOCK_TIME = 3.0  # s, for a reference or an oscillator to lock
PPS_TIME = 1.5  # s, within which a pulse must come
COMMAND_LEAD = 0.1  # s, for a timed command to reach every channel


class Usrp:
    def __init__(self, arguments: str, settings: Settings) -> None:
        self._settings = settings
        self._channels = range(len(settings.channels))
        stream = uhd.stream_args(cpu_format="fc32", channels=list(settings.channels))
        # gr-uhd starts several channels with a timed command by itself.
        self.block = block = uhd.usrp_source(arguments, stream)
        self._boards = range(block.get_num_mboards())

        self._set_references()
        if settings.subdevice:
            block.set_subdev_spec(settings.subdevice, uhd.ALL_MBOARDS)
        block.set_samp_rate(settings.rate)
        self._set_front_ends()
        self._set_time()  # after the rate, with which a B210 changes the clock that counts it
        self._tune()

        self.receiver = Receiver(
            channels=len(self._channels),
            rate=block.get_samp_rate(),
            frequency=block.get_center_freq(0),
            device=self._identity(),
            antenna=joined(map(block.get_antenna, self._channels)),
            gain=block.get_gain(0),
            bandwidth=block.get_bandwidth(0),
        )

    def _identity(self) -> str:
        """Names all else that shapes the noise, so that a calibration refuses a change to it."""
        block, offset = self.block, self._settings.lo_offset
        front_ends = " ".join(map(block.get_subdev_spec, self._boards)).split()
        words, last_board = [], None
        for index, channel in enumerate(self._settings.channels):
            info = block.get_usrp_info(index)
            board = f"{info['mboard_id']} {info['mboard_serial']}"
            words += [front_ends[channel]] if board == last_board else [board, front_ends[channel]]
            last_board = board
        return " ".join(words if offset is None else [*words, f"LO {offset:+.10g} Hz"])

    def tune(self, frequency: float) -> tuple[float, int]:
        self._settings = replace(self._settings, frequency=frequency)
        self._tune()
        return self.block.get_center_freq(0), self.block.get_time_now(0).to_ticks(1e9)

    def _set_references(self) -> None:
        block, clock, pps = self.block, self._settings.clock_source, self._settings.time_source
        for board in self._boards:
            if clock:
                sources = block.get_clock_sources(board)
                block.set_clock_source(offered("clock source", clock, sources), board)
            if pps:
                sources = block.get_time_sources(board)
                block.set_time_source(offered("time source", pps, sources), board)
        if block.get_clock_source(0) != "internal":
            _wait_for(
                lambda: self._boards_report("ref_locked"),
                LOCK_TIME,
                "The USRP does not lock to its reference clock; check the 10 MHz cable.",
            )

    def _boards_report(self, sensor: str) -> bool:
        return all(
            self.block.get_mboard_sensor(sensor, board).to_bool()
            for board in self._boards
            if sensor in self.block.get_mboard_sensor_names(board)
        )

    def _set_front_ends(self) -> None:
        """Automatic gain needs no switching off: UHD opens every radio without it."""
        block, settings = self.block, self._settings
        for channel, antenna in enumerate(settings.for_each_channel("antenna")):
            block.set_antenna(offered("antenna", antenna, block.get_antennas(channel)), channel)
        for channel, source in enumerate(settings.for_each_channel("lo_source")):
            block.set_lo_source(source, uhd.ALL_LOS, channel)
        if settings.lo_export is not None:
            block.set_lo_export_enabled(True, uhd.ALL_LOS, self._lo_leader())
        for channel in self._channels:
            if settings.bandwidth:
                block.set_bandwidth(settings.bandwidth, channel)
            gains = block.get_gain_range(channel)
            block.set_gain(settings.gain_within(gains.start(), gains.stop()), channel)

    def _set_time(self) -> None:
        """Sets the device's clock to Unix time, by GPS, by PPS and the host, or by the host."""
        block = self.block
        source = block.get_time_source(0)
        if source in ("internal", "none"):
            if len(self._boards) > 1:
                raise InputError(
                    "Several USRPs make one node only with a common reference; "
                    "add --clock-source external --time-source external."
                )
            block.set_time_now(uhd.time_spec(time.time()), 0)
            return
        if source == "gpsdo" and not self._boards_report("gps_locked"):
            raise InputError("The USRP has no GPS fix; check its GPS antenna, or wait for one.")
        self._wait_for_pps()
        second = round(time.time())
        if source == "gpsdo":
            time.sleep(0.2)  # until the receiver has named the second that just began
            second = block.get_mboard_sensor("gps_time", 0).to_int()
        block.set_time_next_pps(uhd.time_spec(second + 1.0))
        self._wait_for_pps()
        time.sleep(0.2)  # some boards show the new time late
        if any(abs(block.get_time_now(b).get_real_secs() - second - 1.5) > 1 for b in self._boards):
            raise InputError("A USRP missed the pulse that sets its time; check the PPS cables.")

    def _wait_for_pps(self) -> None:
        def last() -> float:
            return float(self.block.get_time_last_pps(0).get_real_secs())

        before = last()
        _wait_for(
            lambda: last() != before, PPS_TIME, "The USRP gets no PPS signal; check the PPS cable."
        )

    def _lo_leader(self) -> int:
        exporter, channels = self._settings.lo_export, self._settings.channels
        if exporter is not None and exporter not in channels:
            raise InputError(f"--lo-export {exporter} is not in use; name one of --channels.")
        return 0 if exporter is None else channels.index(exporter)

    def _lo_offset(self) -> float:
        """Keeps the LO's leak and DC notch out of the band, or as far off centre as fits."""
        block, settings = self.block, self._settings
        rate = block.get_samp_rate()
        room = max(min(block.get_bandwidth(0), block.get_clock_rate(0)) - rate, 0) / 2
        if settings.lo_offset is None:
            from_generator = set(settings.for_each_channel("lo_source")) == {"external"}
            return 0 if from_generator else math.floor(min(LO_OFFSET * rate, room))
        if not abs(settings.lo_offset) <= room:
            raise InputError(
                f"--lo-offset {settings.lo_offset:.10g} pushes the band out of the radio's "
                f"filter; give at most {room:.10g}, or a wider --bandwidth."
            )
        return settings.lo_offset

    def _tune(self) -> None:
        """Gives every channel the leader's LO and shift at one instant, to keep them coherent."""
        block = self.block
        request = uhd.tune_request(self._settings.frequency, self._lo_offset())
        led = block.set_center_freq(request, self._lo_leader())
        if len(self._channels) > 1:
            request.rf_freq = led.actual_rf_freq
            block.set_command_time(
                uhd.time_spec(block.get_time_now(0).get_real_secs() + COMMAND_LEAD), uhd.ALL_MBOARDS
            )
            for channel in self._channels:
                block.set_center_freq(request, channel)
            block.clear_command_time(uhd.ALL_MBOARDS)
            time.sleep(COMMAND_LEAD)
        _wait_for(
            lambda: all(
                block.get_sensor("lo_locked", channel).to_bool()
                for channel in self._channels
                if "lo_locked" in block.get_sensor_names(channel)
            ),
            LOCK_TIME,
            "The USRP's oscillators do not lock; check --lo-source, --lo-export and the LO cables.",
        )


def _wait_for(condition: Callable[[], bool], seconds: float, complaint: str) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise InputError(complaint)
        time.sleep(0.01)
