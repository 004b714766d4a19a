# SPDX-License-Identifier: GPL-3.0-or-later
"""flcss survey"""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from ..channels import parse_channels
from ..errors import InputError
from ..files import refuse_existing, refuse_inputs
from . import options, select_options
from .report_options import OpenSender, report_options
from .source_options import OpenSource, source_options

SECONDS = click.FloatRange(1e-6, 60)


@click.command()
@source_options
@click.option("--calibration", type=Path, required=True, metavar="FILE", help="Made with --select.")
@select_options.select(required=True)
@click.option("--dwell", type=SECONDS, default=0.1, metavar="SECONDS", help="For each verdict.")
@click.option(
    "--pfa",
    type=click.FloatRange(0.001, 0.5),
    default=0.1,
    help="False-alarm rate: the share of an empty channel's dwells that may read busy.",
)
@click.option(
    "--sweeps",
    type=click.IntRange(min=0),
    metavar="N",
    help="Visits to each channel; 0 is until the end or Ctrl-C.  [default: 1 for a radio, else 0]",
)
@click.option(
    "--slot",
    type=SECONDS,
    metavar="SECONDS",
    help="Follow the clock, one channel a slot, so that several nodes can be fused.",
)
@select_options.settling
@click.option("--dbm-offset", type=click.FloatRange(-300, 300), metavar="DB", help="dBm at 0 dBFS.")
@click.option("--output", type=Path, metavar="FILE", help="A row for each channel and dwell: .csv.")
@click.option("--plot", type=Path, metavar="FILE", help="Occupancy by channel and time.")
@report_options
@options.overwrite
def command(
    open_source: OpenSource,
    open_sender: OpenSender,
    calibration: Path,
    select: str,
    dwell: float,
    pfa: float,
    sweeps: int | None,
    slot: float | None,
    settling: float | None,
    dbm_offset: float | None,
    output: Path | None,
    plot: Path | None,
    overwrite: bool,
) -> None:
    """Give one verdict for each selected channel and dwell.

    SOURCE is a radio, which is tuned as needed unless --frequency is given, or a wide recording.
    Calibrate with `flcss calibrate SOURCE --select CHANNELS`.
    """
    import numpy as np

    from ..channel_calibrations import calibration_for, load_calibrations
    from ..scores import Scores
    from ..survey.finding import Row
    from ..survey.report import Summary, SurveyWriter
    from ..survey.sweep import Schedule, Sweep
    from .terminal import print_table, progress

    channels = parse_channels(select)
    _check(dwell, slot, open_sender is not None, output, plot, overwrite)
    calibrations = load_calibrations(calibration)
    widths = [each.receiver.width for each in calibrations]
    first = next((channel for channel in channels if channel.width in widths), channels[0])
    source = select_options.open_calibrated(
        open_source, calibration_for(calibrations, first), first
    )
    refuse_inputs([output, plot], [*source.files, calibration])
    schedule = Schedule(
        dwell,
        select_options.may_retune(source),
        select_options.RADIO_SETTLING if settling is None else settling,
        slot,
        int(source.live and source.length is None) if sweeps is None else sweeps,
    )
    with progress("Preparing", len(channels)) as advance:
        sweep = Sweep(source, channels, calibrations, schedule, pfa, advance)

    summary = Summary(pfa, dbm_offset)
    writers: list[Any] = [summary]
    if plot:
        from ..survey.plot import OccupancyPlot

        writers.append(picture := OccupancyPlot(channels, pfa))
    with ExitStack() as stack:
        sender = open_sender and stack.enter_context(open_sender())
        if output:
            writer = SurveyWriter(output, dwell, pfa, dbm_offset, overwrite)
            writers.append(stack.enter_context(writer))

        def report(row: Row) -> None:
            for each in writers:
                each.write(row)
            if sender:
                score, time = np.array([row.finding.score], np.float32), np.array([row.time])
                sender.write(Scores(score, None, time, dwell, row.channel.frequency))
            advance(1)

        with progress("Surveying", schedule.sweeps * len(channels) or None) as advance:
            sweep.run(report)
    if not summary.rows:
        raise InputError("The survey ended before its first dwell did; let it run longer.")
    title = f"Dwells of {dwell:g} s, at a false-alarm rate of {pfa:g}"
    print_table(title, summary.header, summary.table())
    if sender:
        click.echo(f"Reports: {sender}.")
    if plot:
        picture.save(plot, dwell, overwrite)


def _check(
    dwell: float,
    slot: float | None,
    reports: bool,
    output: Path | None,
    plot: Path | None,
    overwrite: bool,
) -> None:
    if slot is not None and not slot >= dwell:
        raise InputError(
            "A --slot holds the retune and then the dwell; make it longer than --dwell."
        )
    if reports and slot is None:
        raise InputError("A centre fuses only dwells that coincide; give every node one --slot.")
    for path, endings in (output, (".csv",)), (plot, (".png", ".svg", ".pdf")):
        if path:
            refuse_existing(path, overwrite)
            if path.suffix.lower() not in endings:
                raise InputError(f"{path} has the wrong ending; use {' or '.join(endings)}.")
