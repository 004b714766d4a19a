# SPDX-License-Identifier: GPL-3.0-or-later
"""What is known of the radio behind some samples."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Receiver:
    """A receiver and its settings. What is not known is None."""

    channels: int
    rate: float | None = None  # samples a second
    frequency: float | None = None  # Hz, at the start
    device: str | None = None  # tells one radio from another: its kind and serial number
    antenna: str | None = None
    gain: float | None = None  # dB
    bandwidth: float | None = None  # Hz, of the analogue filter
    # Where one channel is filtered out of the band:
    offset: float | None = None  # Hz, of its centre from `frequency`
    width: float | None = None  # Hz

    @property
    def decimation(self) -> int:
        """The radio's samples for each that the detector gets."""
        return math.floor(self.rate / self.width) if self.rate and self.width else 1

    def differs(self, setting: str, value: float | str | None) -> bool:
        """Whether a setting is known to be another than `value`, beyond a radio's rounding."""
        own = getattr(self, setting)
        if isinstance(own, int | float) and isinstance(value, int | float):
            return not math.isclose(own, value, rel_tol=1e-4)
        return None not in (own, value) and own != value
