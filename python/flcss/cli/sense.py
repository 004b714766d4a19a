# SPDX-License-Identifier: GPL-3.0-or-later
"""flcss sense"""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from ..files import refuse_inputs
from . import options, select_options
from .report_options import OpenSender, report_options
from .source_options import OpenSource, source_options

RECORDING_LATENCY = 0.008  # s: nobody waits for single windows of a file


@click.command()
@source_options
@click.option("--calibration", type=Path, metavar="FILE", help="From `flcss calibrate`.")
@options.model
@options.pfa
@click.option("--output", type=Path, metavar="FILE", help="One record a window: .jsonl or .csv.")
@click.option("--annotate", type=Path, metavar="REC", help="Busy intervals, as a SigMF recording.")
@click.option("--plot", type=Path, metavar="FILE", help="The decisions over a spectrogram.")
@click.option("--follow-model", is_flag=True, help="Take up --model again whenever it changes.")
@select_options.select()
@select_options.settling
@report_options
@options.overwrite
def command(
    open_source: OpenSource,
    open_sender: OpenSender,
    calibration: Path | None,
    model: str | None,
    pfa: float,
    output: Path | None,
    annotate: Path | None,
    plot: Path | None,
    follow_model: bool,
    select: str | None,
    settling: float | None,
    overwrite: bool,
) -> None:
    """Decide for each window of SOURCE whether the channel is idle, busy or unknown.

    SOURCE is a recording (or one for each channel), - for standard input, usrp:ARGS or soapy:ARGS.
    A radio takes the calibration's settings where none are given, and runs until Ctrl-C or --count.
    After `calibrate --subbands`, each sub-band is decided, and a table says which are free.
    """
    from gnuradio import gr

    from ..blocks.runner import run
    from ..blocks.score_sink import score_sink
    from ..blocks.sensing_node import LATENCY, sensing_node
    from ..blocks.subband_detector import subband_detector
    from ..blocks.subband_node import subband_node
    from ..channel_calibrations import calibration_for, load_calibrations
    from ..channels import parse_channel
    from ..io.decisions import DecisionWriter
    from ..io.recordings import Recording
    from ..io.selection import band_of
    from ..occupancy import Occupancy
    from ..tally import Tally
    from .terminal import print_table, watched_progress

    if calibration is None:
        raise InputError(
            "Sensing needs a calibration; run `flcss calibrate SOURCE --output FILE` on this "
            "receiver's noise, and pass --calibration FILE."
        )
    if follow_model and not Path(model or "").is_file():
        raise InputError("--follow-model watches a file; name an existing one with --model.")
    calibrations, wanted = load_calibrations(calibration), parse_channel(select) if select else None
    noise = calibration_for(calibrations, wanted)
    noise.check_pfa(pfa)
    source = select_options.open_calibrated(open_source, noise, wanted)
    refuse_inputs([output, plot], [*source.files, calibration, model])
    if wanted:
        noise = calibration_for(calibrations, wanted, band_of(source.receiver)[0])
    window = noise.window * noise.receiver.decimation  # in the source's samples
    if source.length is not None and source.length < window:
        raise InputError(f"{source.length} samples are less than one window of {window}.")
    if settling is None:
        settling = select_options.RADIO_SETTLING if source.live else 0
    changed = _watch(Path(model)) if follow_model and model else lambda: False

    top, subbands = gr.top_block(), noise.noise.bands if noise.wideband else 1
    if noise.wideband:
        node = subband_node(noise, settling=settling)
        decider = subband_detector(1, subbands, model, noise)
        top.connect(node, decider)
    else:
        latency = RECORDING_LATENCY if isinstance(source, Recording) else LATENCY
        node = decider = sensing_node(
            noise, model, settling=settling, select=select or "", latency=latency
        )
    tally = Occupancy(window, pfa, len(noise.noise)) if noise.wideband else Tally(window, pfa)
    ports = source.connect(top)
    for channel, port in enumerate(ports):
        top.connect(port, (node, channel))

    with ExitStack() as stack:
        senders = [stack.enter_context(open_sender())] if open_sender else []
        for sender in senders:
            top.connect(node, score_sink(sender.write, subbands))
        writers: list[Any] = [tally]
        if annotate:
            from ..io.annotations import AnnotationWriter

            annotations = AnnotationWriter(
                annotate, source, window, pfa, overwrite, noise.receiver.width
            )
            writers.append(stack.enter_context(annotations))
        if plot:
            from ..io.plot import Plot
            from ..io.subband_plot import SubbandPlot

            kind = SubbandPlot if noise.wideband else Plot
            writers.append(stack.enter_context(kind(plot, source, window, pfa, overwrite)))
            writers[-1].connect(top, ports[0])
        if output:
            writers.append(stack.enter_context(DecisionWriter(output, pfa, overwrite)))
        sink = score_sink(lambda scores: [each.write(scores) for each in writers], subbands)
        top.connect(decider, sink)

        def status() -> str:
            return "; ".join([tally.status(), *map(str, senders)])

        total = source.length and source.length // window
        with watched_progress("Sensing", total, lambda: tally.windows, status) as refresh:

            def tick() -> None:
                refresh()
                if changed() and decider.try_model(model):
                    click.echo(f"Took up the new {model}.", err=True)

            run(top, tick)
    if isinstance(tally, Occupancy):
        print_table(*tally.table())
    click.echo(tally.summary())
    for sender in senders:
        click.echo(f"Reports: {sender}.")


def _watch(path: Path) -> Callable[[], bool]:
    """A function that tells whether the file has changed since it was last asked."""
    seen = path.stat().st_mtime_ns

    def changed() -> bool:
        nonlocal seen
        before, seen = seen, path.stat().st_mtime_ns if path.exists() else seen
        return seen != before

    return changed
