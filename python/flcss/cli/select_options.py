# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of the commands that filter channels out of a source's band."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from .source_options import OpenSource

if TYPE_CHECKING:
    from ..channels import Channel
    from ..detection import Calibration
    from ..io.source import Source

RADIO_SETTLING = 0.005  # s: UHD tags a retune before the synthesiser has locked
LISTENING = 5.0  # s, for a channel's calibration: fifty dwells of the usual length
SURVEY_WINDOW = 0.001  # s, which keeps the calibration of many channels small

settling = click.option(
    "--settling",
    type=click.FloatRange(0, 60),
    metavar="SECONDS",
    help=f"Time after a retune that is not used.  [default: {RADIO_SETTLING} for a radio]",
)


def select(required: bool = False) -> Any:
    return click.option(
        "--select",
        required=required,
        metavar="CHANNELS",
        help="CENTRE:WIDTH, FIRST-LAST:WIDTH, tv6:14-36 or tv8:21-48, with commas between.",
    )


def may_retune(source: "Source") -> bool:
    """A radio is tuned as needed, unless the user has said where it stays."""
    return source.live and click.get_current_context().params["frequency"] is None


def parts(
    source: "Source", channels: list["Channel"], window: int, name: object
) -> Iterator[tuple[object, "Source", int, int]]:
    """What to calibrate: a name, a source, its window, and the fewest windows from a radio."""
    if not channels:
        yield name, source, window, 0
        return
    from ..io.selection import selections

    context = click.get_current_context()
    free = context.get_parameter_source("window") == ParameterSource.DEFAULT
    free &= not context.params["model"]
    for part in selections(source, channels, may_retune(source)):
        length = max(window, round(SURVEY_WINDOW * part.rate)) if free and channels[1:] else window
        yield f"{name}, {part.channel}", part, length, round(LISTENING * part.rate / length)


def open_calibrated(
    open_source: OpenSource, calibration: "Calibration", channel: "Channel | None"
) -> "Source":
    """The source, checked. A radio takes the calibration's settings where none are given."""
    from ..channel_calibrations import tuning_for

    own = calibration.receiver
    settings = asdict(own) | ({"frequency": tuning_for(calibration, channel)} if channel else {})
    for name in "device", "bandwidth", "offset", "width":  # These are not the radio's to be told.
        del settings[name]
    source = open_source(**settings)
    calibration.check_receiver(replace(source.receiver, width=own.width))
    return source
