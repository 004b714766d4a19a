# SPDX-License-Identifier: GPL-3.0-or-later
"""The arguments of every command that reads a radio or a recording."""

import functools
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import click

from ..errors import InputError
from ..io.source import Source
from .radio_options import RADIO_OPTIONS, radio_options

OpenSource = Callable[..., Source]


class Number(click.ParamType):
    """2400000, 2.4e6 or 2.4M."""

    name = "number"

    def __init__(self, whole: bool) -> None:
        self._whole = whole

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        found = re.fullmatch(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)([kKMG]?)", str(value))
        if not found:
            self.fail(f"{value!r} is not a number such as 2400000, 2.4e6 or 2.4M.", param, ctx)
        number = Decimal(found[1]) * 1000 ** ["", "K", "M", "G"].index(found[2].upper())
        if self._whole and not (number == int(number) and 0 <= number < 2**62):
            self.fail(f"{value!r} is not a whole number of samples.", param, ctx)
        return int(number) if self._whole else float(number)


class ChannelChoice(click.ParamType):
    """How many channels there are, or with a comma, which to read."""

    name = "channels"

    def convert(self, value: Any, param: Any, ctx: Any) -> int | tuple[int, ...]:
        text = str(value).replace(" ", "")
        if re.fullmatch(r"[1-9]\d{0,3}", text):
            return int(text)
        if not re.fullmatch(r"(\d{1,4},)+\d{0,4}", text):
            self.fail(
                f"{value!r} is not a count such as 2, or a list such as 0,2 or 0,", param, ctx
            )
        return tuple(int(index) for index in text.split(",") if index)


NUMBER, COUNT = Number(whole=False), Number(whole=True)

_SETTINGS = {
    "rate": click.option("--rate", type=NUMBER, metavar="HZ", help="Samples a second."),
    "frequency": click.option("--frequency", type=NUMBER, metavar="HZ", help="Centre frequency."),
    "channels": click.option(
        "--channels",
        type=ChannelChoice(),
        metavar="N|I,J,...",
        help="How many channels there are, or a list of those to read.",
    ),
    "start": click.option("--start", type=COUNT, default=0, metavar="N", help="Samples to skip."),
    "count": click.option("--count", type=COUNT, metavar="N", help="Samples to read."),
    "datatype": click.option(
        "--format", "datatype", metavar="TYPE", help="Of raw samples: cf32, ci16, ci8, cu8, ..."
    ),
}


def recording_options(command: Any) -> Any:
    """Adds the options that are open_recording's keywords."""
    for option in reversed(_SETTINGS.values()):
        command = option(command)
    return command


def source_options(command: Callable[..., Any]) -> Any:
    """Adds SOURCE... and its options, and passes the command `open_source` in their place.

    The keywords of `open_source` are a radio's settings where the user gave none. Of them, a
    recording takes only the rate, and only if it has none.
    """

    @functools.wraps(command)
    def with_source(source: tuple[str, ...], **options: Any) -> Any:
        settings = {name: options.pop(name) for name in [*_SETTINGS, *RADIO_OPTIONS]}
        given = {name: value for name, value in settings.items() if value is not None}
        return command(open_source=functools.partial(_open, source, given), **options)

    argument = click.argument("source", nargs=-1, required=True)
    return argument(recording_options(radio_options(NUMBER)(with_source)))


def _open(names: tuple[str, ...], given: dict[str, Any], **defaults: Any) -> Source:
    radio = any(name.startswith(("usrp:", "soapy:")) for name in names)
    if (radio or "-" in names) and len(names) > 1:
        raise InputError("A radio or '-' must be the only source; give its channels in --channels.")
    if radio:
        from ..io.radios import open_radio

        if "datatype" in given:
            raise InputError("--format is for raw samples, not for a radio; leave it out.")
        known = {name: value for name, value in defaults.items() if value is not None}
        return open_radio(names[0], **(known | given))
    if misplaced := [name for name in given if name in RADIO_OPTIONS]:
        flag = "--" + misplaced[0].replace("_", "-")
        raise InputError(f"{flag} sets a radio, and {names[0]} is not one; leave it out.")
    if names == ("-",):
        from ..io.recordings.pipe import Pipe

        settings: dict[str, Any] = {"rate": defaults.get("rate"), **given}
        return Pipe(**settings)
    from ..io.recordings import open_recording

    return open_recording(names, default_rate=defaults.get("rate"), **given)
