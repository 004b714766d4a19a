# SPDX-License-Identifier: GPL-3.0-or-later
"""What `flcss train` and `flcss federate` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..files import refuse_inputs
from .terminal import progress

if TYPE_CHECKING:
    from torch import nn

    from ..models.architectures import Architecture
    from ..models.training import Examples


def architecture_among(*others: str) -> Any:
    """--architecture, with more choices than those that can be federated."""
    return click.option(
        "--architecture",
        type=click.Choice(["default", "cnn", *others]),
        default="default",
        help="default is the built-in detector's network, and cnn the FL-CSS paper's.",
    )


architecture = architecture_among()
start = click.option(
    "--from",
    "start",
    metavar="FILE|scratch",
    help="Weights to start from.  [default: the built-in detector's; scratch for the others]",
)


def starting_network(
    chosen: "Architecture", channels: int, seed: int, start: str | None
) -> "nn.Module":
    path = chosen.shipped if start is None else None if start == "scratch" else Path(start)
    return chosen.network(channels, seed, path)


def read_examples(
    chosen: "Architecture",
    paths: Sequence[Path],
    window: int,
    channels: int | None = None,
    sensed: bool = False,
    output: Path | None = None,
) -> tuple[list["Examples"], int]:
    """The labelled windows of each recording, and the channel count for a network that has one."""
    from ..io.recordings import open_recording, refuse_repeats
    from ..models.examples import recorded

    recordings = [open_recording(path) for path in paths]
    refuse_repeats(dataset for recording in recordings for dataset in recording.datasets)
    refuse_inputs([output], [file for recording in recordings for file in recording.files])
    channels = channels or recordings[0].receiver.channels
    for recording in recordings:
        if chosen.fixed_geometry and recording.receiver.channels != channels:
            raise InputError(
                f"{recording.name} has {recording.receiver.channels} channels and this model takes "
                f"{channels}; make them the same, or use --architecture default."
            )
    with progress("Reading", None):
        return recorded(chosen, recordings, window, sensed), channels
