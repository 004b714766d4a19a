# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of `usrp:` and `soapy:` sources, named as the fields of radio_settings.Settings."""

from collections.abc import Callable
from typing import Any

import click

# The metavar and the help of each.
RADIO_OPTIONS = {
    "gain": ("DB", "Radio: fixed gain.  [default: the middle of its range]"),
    "antenna": ("NAME,...", "Radio: input, for all channels or for each."),
    "bandwidth": ("HZ", "Radio: width of the analogue filter."),
    "subdevice": ("SPEC", "USRP: front ends, such as 'A:A A:B'."),
    "clock_source": ("NAME", "USRP: 10 MHz reference: internal, external or gpsdo."),
    "time_source": ("NAME", "USRP: internal (host's clock), external (PPS) or gpsdo (GPS time)."),
    "lo_offset": ("HZ", "USRP: LO's distance from the centre.  [default: outside the band]"),
    "lo_source": ("NAME,...", "USRP: internal, companion or external, for all channels or each."),
    "lo_export": ("CHANNEL", "USRP: the channel that gives the others its LO."),
}


def radio_options(number: click.ParamType) -> Callable[[Any], Any]:
    """Adds the options to a command. `number` reads frequencies."""
    types: dict[str, Any] = {"DB": float, "HZ": number, "CHANNEL": click.IntRange(min=0)}

    def decorate(command: Any) -> Any:
        for name, (metavar, text) in reversed(RADIO_OPTIONS.items()):
            flag = "--" + name.replace("_", "-")
            command = click.option(flag, type=types.get(metavar), metavar=metavar, help=text)(
                command
            )
        return command

    return decorate
