# SPDX-License-Identifier: GPL-3.0-or-later
"""Channels of the spectrum: how they are named, and how a radio is tuned to hear them."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from .errors import InputError

USABLE = 0.8  # of the sample rate; beyond it a radio's filters roll off and alias
TOLERANCE = 0.002  # of a channel's width, by which a tuner may miss
MOST_CHANNELS = 1000

# The width of each plan's channels, and for each run of them the numbers and the first centre.
PLANS = {
    "tv6": (6e6, [(2, 4, 57e6), (5, 6, 79e6), (7, 13, 177e6), (14, 69, 473e6)]),
    "tv8": (8e6, [(21, 69, 474e6)]),
}
_HERTZ = r"(\d+(?:\.\d+)?(?:e\+?\d\d?)?[kMG]?)"
_RASTER = re.compile(rf"{_HERTZ}(?:-{_HERTZ})?:{_HERTZ}")
_NUMBERS = re.compile(rf"({'|'.join(PLANS)})(?::(\d{{1,3}})(?:-(\d{{1,3}}))?)?")


@dataclass(frozen=True, order=True)
class Channel:
    frequency: float  # Hz, of the centre
    width: float  # Hz
    label: str = field(default="", compare=False)

    def __str__(self) -> str:
        return self.label or f"{self.frequency / 1e6:.10g}M:{self.width / 1e6:.10g}M"

    def is_at(self, frequency: Any) -> Any:
        """Whether a frequency, or each of an array, is its centre."""
        return abs(frequency - self.frequency) <= TOLERANCE * self.width

    def fits(self, tuning: float, rate: float) -> bool:
        """Whether it lies in the usable band of a radio that is tuned so."""
        edge = abs(self.frequency - tuning) + self.width * (0.5 - TOLERANCE)
        return edge <= USABLE * rate / 2


def parse_channels(text: str) -> list[Channel]:
    """The channels of a list such as `602M:6M,863M-865M:200k,tv8:21-30`, from the lowest up."""
    channels = sorted({c for part in text.split(",") for c in _parse(part.replace(" ", ""))})
    if len(channels) > MOST_CHANNELS:
        raise _too_many()
    return channels


def parse_channel(text: str) -> Channel:
    first, *others = parse_channels(text)
    if others:
        raise InputError(f"{text} names several channels; select one, or use `flcss survey`.")
    return first


def tunings(channels: Iterable[Channel], rate: float) -> dict[Channel, float]:
    """Where to tune for each channel, in few steps that all have the same offsets in a raster."""
    found: dict[Channel, float] = {}
    tuning = math.inf
    for channel in sorted(channels):
        if not channel.fits(tuning, rate):
            abreast = max(1, math.floor(USABLE * rate / channel.width + TOLERANCE))
            tuning = channel.frequency + (abreast - 1) * channel.width / 2
        found[channel] = tuning
    return found


def _parse(text: str) -> list[Channel]:
    if numbers := _NUMBERS.fullmatch(text):
        plan, first, last = numbers.groups()
        width, runs = PLANS[plan]
        centres = {
            n: at + (n - low) * width for low, high, at in runs for n in range(low, high + 1)
        }
        wanted = range(int(first), int(last or first) + 1) if first else list(centres)
        if not wanted or set(wanted) - set(centres):
            raise InputError(
                f"{plan} has the channels {min(centres)} to {max(centres)}; "
                f"give a rising range of them, not {text}."
            )
        return [Channel(centres[number], width, f"{plan}:{number}") for number in wanted]
    if not (raster := _RASTER.fullmatch(text)):
        raise InputError(
            f"{text!r} is no channel; write CENTRE:WIDTH (602M:6M), FIRST-LAST:WIDTH "
            "(863M-865M:200k), or a television plan's numbers (tv6:14-36, tv8:21-48)."
        )
    low, high, width = map(_hertz, (raster[1], raster[2] or raster[1], raster[3]))
    if not (width >= 1 and low <= high <= 1e12):
        raise InputError(f"{text} needs a width of 1 Hz or more, and rising centres under 1 THz.")
    count = math.floor((high - low) / width + 1e-6) + 1
    if count > MOST_CHANNELS:
        raise _too_many()
    return [Channel(low + index * width, width) for index in range(count)]


def _hertz(text: str) -> float:
    scale = {"k": 1e3, "M": 1e6, "G": 1e9}.get(text[-1], 1)
    return round(float(text.rstrip("kMG")) * scale, 3)


def _too_many() -> InputError:
    return InputError(f"At most {MOST_CHANNELS} channels can be selected; split the range.")
