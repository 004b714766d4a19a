# SPDX-License-Identifier: GPL-3.0-or-later
"""What is asked of a radio, and the checks that every driver shares."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..errors import InputError
from ..receiver import Receiver

TOLERANCE = 0.01  # of the sample rate, by which the rate and the frequency may be off


@dataclass(frozen=True)
class Settings:
    """Each field is the option of its name. None leaves the choice to us or to the radio."""

    rate: float
    frequency: float
    channels: tuple[int, ...]
    gain: float | None = None
    antenna: str | None = None  # one name, or one for each channel with commas between
    bandwidth: float | None = None
    # For a USRP only:
    subdevice: str | None = None
    clock_source: str | None = None
    time_source: str | None = None
    lo_offset: float | None = None
    lo_source: str | None = None  # written like antenna
    lo_export: int | None = None

    def __post_init__(self) -> None:
        for name in ("rate", "frequency", "bandwidth"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"--{name} is {value:g}; give a positive number.")
        if not self.channels or len(set(self.channels)) < len(self.channels):
            raise InputError("--channels must name at least one channel, and none twice.")

    def for_each_channel(self, name: str) -> list[str]:
        """The values of a field that holds one for all channels or one for each; none if unset."""
        text = getattr(self, name)
        values = [value.strip() for value in text.split(",")] if text else []
        if len(values) not in (0, 1, len(self.channels)):
            raise InputError(
                f"{option(name)} has {len(values)} values for {len(self.channels)} channels; "
                "give one for all or one for each."
            )
        return values * len(self.channels) if len(values) == 1 else values

    def gain_within(self, low: float, high: float) -> float:
        """The gain asked for, or the middle of the range: radios start at the deaf end of it."""
        gain = (low + high) / 2 if self.gain is None else self.gain
        if not low <= gain <= high:
            raise InputError(f"This radio has no gain of {gain:g} dB; give {low:g} to {high:g}.")
        return gain

    def check_obeyed(self, receiver: Receiver) -> None:
        """Drivers take the nearest value that they can reach, however far away."""
        for name, unit in ("rate", "samples a second"), ("frequency", "Hz"):
            asked, actual = getattr(self, name), getattr(receiver, name)
            if abs(actual - asked) > TOLERANCE * self.rate:
                raise InputError(
                    f"This radio cannot reach --{name} {asked:.10g}; "
                    f"the nearest is {actual:.10g} {unit}."
                )


def option(name: str) -> str:
    return "--" + name.replace("_", "-")


def offered(what: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise InputError(f"This radio has no {what} {value}; choose from {', '.join(choices)}.")
    return value


def joined(names: Iterable[str]) -> str:
    """The channels' names as --antenna takes them."""
    each = list(names)
    return each[0] if len(set(each)) == 1 else ",".join(each)
