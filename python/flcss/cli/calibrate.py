# SPDX-License-Identifier: GPL-3.0-or-later
"""flcss calibrate"""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import InputError
from ..files import refuse_existing, refuse_inputs
from . import options, select_options, wideband
from .source_options import OpenSource, source_options

if TYPE_CHECKING:
    from ..detection import Calibration, Model, Windows
    from ..io.source import Source
    from ..receiver import Receiver

REFERENCES = click.Choice(["terminated", "empty-channel"])
RADIO_WINDOWS = 2000  # unless --count or --pfa asks for more
MOST_WINDOWS = 1_000_000


@click.command()
@source_options
@click.option("--output", type=Path, required=True, metavar="FILE", help="The calibration.")
@options.window
@options.model
@click.option(
    "--bands",
    type=click.Choice([1, 2, 4, 8, 16, 32]),
    help="Sub-bands, which find narrow signals.  [default: up to 32 for four channels or fewer]",
)
@click.option(
    "--subbands",
    type=wideband.SUBBANDS,
    metavar="N",
    help="For a wide band: `sense` then decides each of N equal sub-bands apart.",
)
@click.option("--quietest", is_flag=True, help="Take the stretches between a signal's bursts.")
@click.option("--reference", type=REFERENCES, help="What a radio's inputs are connected to.")
@select_options.select()
@options.pfa
@options.overwrite
def command(
    open_source: OpenSource,
    output: Path,
    window: int,
    model: str | None,
    bands: int | None,
    subbands: int | None,
    quietest: bool,
    reference: str | None,
    select: str | None,
    pfa: float,
    overwrite: bool,
) -> None:
    """Learn a receiver's noise from SOURCE, which must hold no signal.

    Use terminated inputs or a channel known to be empty, a quiet range of a recording (--start,
    --count), or --quietest. The calibration serves false-alarm rates down to --pfa, and any model;
    only an AMFE-CNN must be named here, with --model. With --select, each channel is calibrated.
    """
    import numpy as np

    from ..channel_calibrations import save_calibrations
    from ..channels import parse_channels
    from ..detection import Detector, default_bands, load_model

    refuse_existing(output, overwrite)
    if bands and subbands:
        raise InputError("--bands helps to decide one channel, and --subbands splits it; give one.")
    if select and subbands:
        raise InputError("--select filters channels out, and --subbands splits the band; give one.")
    selected = parse_channels(select) if select else []
    chosen = None if subbands else load_model(model)
    source = open_source(frequency=selected[0].frequency if selected else None)
    refuse_inputs([output], [*source.files, model])
    if asked := source.live and not (reference or quietest):
        _ask_for_reference()
    channels = source.receiver.channels
    if chosen:
        chosen.check(channels, window)
    else:
        wideband.check_source(source.receiver)

    calibrations = []
    for name, part, length, fewest in select_options.parts(source, selected, window, output):
        wanted = (part.length or 0) // length
        if part.length is None:
            wanted = max(RADIO_WINDOWS, fewest, math.ceil(100 / pfa)) if part.live else MOST_WINDOWS
        split = bands or default_bands(channels, length)
        keep_samples = chosen is not None and chosen.features.use_samples
        captured, halves = _capture(part, length, split, subbands, wanted, keep_samples, pfa)
        try:
            calibration = _fit(captured, halves, part.receiver, chosen, bool(subbands), quietest)
        except InputError as error:
            raise InputError(f"{name}: {error}" if selected else error) from error
        noise = calibration.noise
        calibration.check_pfa(pfa)
        if chosen:
            Detector(calibration, chosen)  # finds out now whether the model can be calibrated
        else:
            wideband.check_calibration(calibration, model, vouched=asked or bool(reference))
        calibrations.append(calibration)
        click.echo(
            f"{name}: {len(noise)} of {len(captured)} windows of {channels} × {length} samples, "
            f"with noise at {10 * np.log10(noise.powers.mean()):.1f} dBFS."
        )
    save_calibrations(calibrations, output, overwrite)
    lowest = max(each.lowest_pfa for each in calibrations)
    click.echo(f"It supports false-alarm rates down to {lowest:.2g}.")


def _fit(
    captured: "Windows",
    halves: "Windows",
    receiver: "Receiver",
    model: "Model | None",
    wide: bool,
    quietest: bool,
) -> "Calibration":
    import numpy as np

    from ..detection import Calibration, bursts

    whole = np.isfinite(captured.powers).all(axis=1)
    # A few windows are lost to overflows; many would be another fault, which fit() names.
    noise = captured[whole] if 2 * whole.sum() > len(captured) else captured
    if quietest:
        Calibration(noise, receiver)  # names what is wrong with useless samples
        noise = noise[bursts.quietest(noise)]
    calibration = Calibration.fit(noise, model, receiver, wide)
    if not quietest:
        # A burst as short as a window looks like an impulse, until it fills both halves.
        bursts.refuse_bursts(halves[np.isfinite(halves.powers).all(axis=1)])
    return calibration


def _ask_for_reference() -> None:
    """Nothing in the samples tells a steady signal from noise, so the user must vouch for them."""
    if not sys.stdin.isatty():
        raise InputError(
            "A signal that is on now would be learnt as noise; say what the radio hears, with "
            "--reference terminated or --reference empty-channel."
        )
    click.prompt("A signal that is on now would read idle. The reference is", type=REFERENCES)


def _capture(
    source: "Source",
    window: int,
    bands: int,
    subbands: int | None,
    wanted: int,
    keep_samples: bool,
    pfa: float,
) -> tuple["Windows", "Windows"]:
    """The source's first windows, and the same samples in windows of half the length."""
    from gnuradio import gr

    from ..blocks.runner import run
    from ..blocks.window_sink import WindowSink
    from ..detection.calibration import MOST_BYTES
    from ..detection.score_map import EXCEEDANCES
    from .terminal import watched_progress

    channels = source.receiver.channels
    values = subbands or bands * channels**2 + keep_samples * channels * window
    most = min(MOST_WINDOWS, MOST_BYTES // (8 * values))
    if most * pfa < EXCEEDANCES:
        raise InputError(
            f"A calibration holds at most {most} windows of this size, too few for a false-alarm "
            f"rate of {pfa:g}; raise --pfa."
        )
    count = min(wanted, most)
    top = gr.top_block()
    ports = source.connect(top)
    sink = WindowSink(top, ports, window, subbands or bands, count, keep_samples, bool(subbands))
    halves = WindowSink(top, ports, max(window // 2, 16), max(bands // 2, 1), count * 2)
    with watched_progress("Calibrating", count, lambda: sink.count) as refresh:

        def tick() -> bool:
            refresh()
            return sink.full and halves.full

        run(top, tick)
    return sink.windows, halves.windows
