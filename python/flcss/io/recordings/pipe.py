# SPDX-License-Identifier: GPL-3.0-or-later
"""Interleaved IQ on standard input."""

import os
from pathlib import Path
from typing import Any

from ..._kernels import IqReader
from ...errors import InputError
from ...receiver import Receiver
from ..source import Port
from . import datatypes
from .dataset import Channels, pick_channels
from .recording import Capture, check_settings, nanoseconds
from .stream import source_block

NAME = "standard input"


class Pipe:
    """A source that waits for its sender, and makes its sender wait."""

    live = False

    def __init__(
        self,
        *,
        rate: float | None = None,
        frequency: float | None = None,
        channels: Channels = None,
        datatype: str | None = None,
        start: int = 0,
        count: int | None = None,
        descriptor: int = 0,
    ) -> None:
        check_settings(rate, frequency, start, count)
        if os.isatty(descriptor):
            raise InputError(f"'-' reads samples from {NAME}; pipe a program's output into it.")
        if datatype is None:
            raise InputError(
                f"The datatype on {NAME} is not known; give --format {datatypes.USUAL} "
                "(rtl_sdr writes cu8, and hackrf_transfer ci8)."
            )
        if isinstance(channels, tuple):
            raise InputError(f"For {NAME}, give --channels the number that are interleaved.")
        picks = pick_channels(None, channels or 1, NAME)
        component = datatypes.parse(datatype).str
        self._reader = IqReader(NAME, descriptor, component, len(picks), picks, {})
        self.receiver = Receiver(len(picks), rate, frequency)
        self.start, self.length = start, count
        self.files = [Path(f"/dev/fd/{descriptor}")]

    def connect(self, top: Any) -> list[Port]:
        rate = self.receiver.rate
        capture = Capture(
            0, nanoseconds(self.start, rate) if rate else None, self.receiver.frequency
        )
        block = source_block([self._reader], rate, [capture], self.start, self.length)
        return [(block, port) for port in range(self.receiver.channels)]
