# SPDX-License-Identifier: GPL-3.0-or-later
"""Radios as sources: `usrp:DEVICE_ARGS` and `soapy:DEVICE_ARGS`."""

import time
from typing import Any, NamedTuple, Protocol

import numpy as np
from gnuradio import blocks, gr

from ..blocks.lifetime import KeptAlive
from ..blocks.runner import TICK, WORK_DONE, guarded
from ..errors import InputError
from ..receiver import Receiver
from .radio_settings import Settings
from .source import Port

SCHEMES = ("usrp:", "soapy:")
# After this many seconds without a sample a radio counts as gone. An RTL-SDR at its lowest rate
# sends one buffer in 0.6 s, and a timed start takes longer.
SILENCE, FIRST_SILENCE = 1.0, 5.0
BUFFER = 2**17  # samples a channel, to ride out the host's hiccups


class Driver(Protocol):
    block: Any  # gives the samples, tagged with Unix time, rate and frequency
    receiver: Receiver

    def tune(self, frequency: float) -> tuple[float, int]: ...


class Tuned(NamedTuple):
    frequency: float  # Hz, as reached
    time: int  # ns on the stream's clock; earlier samples are of the old one, whatever their tags


class Radio:
    """A set-up radio. Its stream ends in an error if the radio falls silent."""

    live, files = True, ()

    def __init__(self, address: str, driver: Driver, start: int, count: int | None) -> None:
        self.block, self.receiver, self.length = driver.block, driver.receiver, count
        self._address, self._start, self._driver = address, start, driver
        for port in range(self.receiver.channels):
            self.block.set_min_output_buffer(port, BUFFER)

    def tune(self, frequency: float) -> Tuned:
        """Retunes every channel, also while the radio streams."""
        return Tuned(*self._driver.tune(frequency))

    def connect(self, top: Any) -> list[Port]:
        assert self.receiver.rate
        time.sleep(self._start / self.receiver.rate)  # on the air, to skip is to wait
        ports: list[Port] = [(self.block, port) for port in range(self.receiver.channels)]
        # An endless stream is spared the copy, but for the channel that is watched.
        for port in range(1 if self.length is None else len(ports)):
            head = blocks.head(gr.sizeof_gr_complex, 2**63 if self.length is None else self.length)
            head.set_min_output_buffer(0, BUFFER)
            top.connect(ports[port], head)
            ports[port] = (head, 0)
        top.connect(_Watchdog(self._address, self.block, reader=ports[0][0]), blocks.null_sink(1))
        return ports


class _Watchdog(KeptAlive, gr.sync_block):
    """Raises when a radio gives nothing although its reader waits: drivers just time out."""

    def __init__(self, address: str, radio: Any, reader: Any) -> None:
        super().__init__("radio_watchdog", None, [np.uint8])
        self._address, self._radio, self._reader = address, radio, reader
        self._seen = 0
        self._silent_ticks = 0  # not the time, which also passes while the process is suspended

    @guarded
    def work(self, input_items: Any, output_items: Any) -> int:
        time.sleep(TICK)
        if self._reader.detail().done():
            return WORK_DONE
        written = self._radio.nitems_written(0)
        starved = self._seen == written == self._reader.nitems_read(0)
        self._seen, self._silent_ticks = written, self._silent_ticks + 1 if starved else 0
        limit = SILENCE if written else FIRST_SILENCE
        if self._silent_ticks * TICK >= limit:
            raise InputError(
                f"{self._address} has sent no samples for {limit:g} s; "
                "check its cable and power, and start again."
            )
        return 1  # After a call that gives nothing, the scheduler would rest for 250 ms.


def open_radio(
    address: str,
    *,
    rate: float | None = None,
    frequency: float | None = None,
    channels: int | tuple[int, ...] | None = None,
    start: int = 0,
    count: int | None = None,
    **options: Any,
) -> Radio:
    """Finds a radio and sets it up. `options` are the other fields of Settings.

    `channels` says how many or which; without it, one for each subdevice named, or the first.
    """
    scheme, _, arguments = address.partition(":")
    if not address.startswith(SCHEMES):
        raise InputError(f"{address} is not a radio; write usrp:DEVICE_ARGS or soapy:DEVICE_ARGS.")
    if rate is None or frequency is None:
        raise InputError("A radio needs --rate and --frequency; give both.")
    if channels is None:
        channels = len((options.get("subdevice") or "").split()) or 1
    chosen = tuple(range(channels)) if isinstance(channels, int) else channels
    settings = Settings(rate, frequency, chosen, **options)

    try:
        driver: Driver
        if scheme == "usrp":
            from .usrp import Usrp

            driver = Usrp(arguments, settings)
        else:
            from .soapy import Soapy

            driver = Soapy(arguments, settings)
    except (RuntimeError, IndexError) as error:  # all that the drivers throw arrives as these
        said = " ".join(str(error).split()).rstrip(".")
        raise InputError(
            f"{address} could not be set up ({said}); check its cable, address and options."
        ) from error
    settings.check_obeyed(driver.receiver)
    return Radio(address, driver, start, count)
