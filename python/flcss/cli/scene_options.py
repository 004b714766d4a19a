# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of every command that simulates a scene."""

import functools
import math
from collections.abc import Callable
from operator import or_
from typing import Any

import click

from ..simulation import FADINGS, FAULTS, WAVEFORMS, Faults, Scene, Transmitter
from . import options


class Numbers(click.ParamType):
    name = "x,y,..."

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[float, ...]:
        numbers = tuple(click.FLOAT.convert(part, param, ctx) for part in value.split(","))
        if not all(map(math.isfinite, numbers)):
            self.fail(f"{value!r} is not a list of finite numbers.", param, ctx)
        return numbers


class Offset(click.ParamType):
    name = "cycles|random"

    def convert(self, value: Any, param: Any, ctx: Any) -> float | None:
        return None if value == "random" else click.FLOAT.convert(value, param, ctx)


_TRANSMITTER = {
    "samples_per_symbol": (int, "The signal fills about 1 / this of the band."),
    "offset": (Offset(), "Of the carrier, in cycles a sample; 'random' draws one a window."),
    "duty": (float, "Share of the time that a transmitter is on."),
    "dwell": (int, "Windows that a transmitter stays on or off."),
    "fading": (click.Choice(FADINGS), "Law of the gains."),
    "gain_correlation": (float, "From window to window: 0 is fast fading, 0.999 slow."),
}
_OPTIONS = [
    options.window,
    click.option(
        "--waveform",
        type=click.Choice(list(WAVEFORMS)),
        multiple=True,
        default=["qpsk"],
        help="Of the transmitter; repeat it for several.",
    ),
    *(
        click.option(
            f"--{name.replace('_', '-')}", type=kind, default=getattr(Transmitter, name), help=text
        )
        for name, (kind, text) in _TRANSMITTER.items()
    ),
    click.option(
        "--fault",
        type=click.Choice(list(FAULTS)),
        multiple=True,
        metavar="NAME",
        help=f"Of the receiver; repeat it for several: {', '.join(FAULTS)}.",
    ),
]
SCENE_OPTIONS = ("channels", "window", "waveform", *_TRANSMITTER, "fault")


def scene_options(channels: int) -> Callable[[Callable[..., Any]], Any]:
    """Adds the options, and passes the command a `scene`, at 0 dB, in their place."""

    def decorate(command: Callable[..., Any]) -> Any:
        @functools.wraps(command)
        def with_scene(
            channels: int, window: int, waveform: list[str], fault: list[str], **rest: Any
        ) -> Any:
            fields = {name: rest.pop(name) for name in _TRANSMITTER}
            transmitters = tuple(Transmitter(0, name, **fields) for name in waveform)
            faults = functools.reduce(or_, (FAULTS[name] for name in fault), Faults())
            return command(scene=Scene(channels, window, transmitters, faults), **rest)

        for option in reversed(_OPTIONS):
            option(with_scene)
        return click.option("--channels", default=channels, help="Antennas of a node.")(with_scene)

    return decorate
