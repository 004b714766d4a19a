# SPDX-License-Identifier: GPL-3.0-or-later
"""What a dwell says of a channel."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..channels import Channel
from ..evaluation.rates import Rate

TOO_SHORT = "dwell too short"


class Occupancy(NamedTuple):
    busy: int  # windows
    windows: int
    pfa: float  # of a window

    def share(self) -> Rate:
        """Of the time that a signal was there, without the false alarms."""
        if not self.windows:
            return Rate(math.nan, math.nan, math.nan)
        seen = Rate.of(np.arange(self.windows) < self.busy)
        return Rate(*(max(0.0, (share - self.pfa) / (1 - self.pfa)) for share in seen))


@dataclass(frozen=True, slots=True)
class Finding:
    """What is not known is NaN."""

    score: float = math.nan  # standard normal when idle
    reason: str = ""  # why the score is not known
    occupancy: Occupancy = Occupancy(0, 0, 0)  # noqa: RUF009
    power: float = math.nan  # dBFS
    weakest_snr: float = math.nan  # dB


class Row(NamedTuple):
    channel: Channel
    time: int  # ns, at the dwell's start
    finding: Finding
