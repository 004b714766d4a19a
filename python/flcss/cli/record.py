# SPDX-License-Identifier: GPL-3.0-or-later
"""flcss record"""

from pathlib import Path

import click

from . import options
from .source_options import OpenSource, source_options

BUFFER = 1 << 22  # samples over all channels, which wait here while the disk stalls


@click.command()
@source_options
@click.option("--output", type=Path, required=True, metavar="REC", help="Name of the recording.")
@click.option("--label", type=click.Choice(["idle", "busy"]), help="Of all of it, for training.")
@click.option(
    "--datatype",
    "written_as",
    type=click.Choice(["cf32", "ci16"]),
    default="cf32",
    help="To write. ci16 is half the size, and all that a USRP sends.",
)
@click.option("--description", help="A note to keep with the samples.")
@options.overwrite
def command(
    open_source: OpenSource,
    output: Path,
    label: str | None,
    written_as: str,
    description: str | None,
    overwrite: bool,
) -> None:
    """Record SOURCE as REC.sigmf-meta and REC.sigmf-data, until --count or Ctrl-C.

    Each overflow or retune starts a new capture. SOURCE is usrp:ARGS, soapy:ARGS, - for standard
    input, or a recording to convert or trim.
    """
    from gnuradio import gr

    from ..blocks.runner import run
    from ..blocks.sigmf_sink import sigmf_sink
    from ..errors import InputError
    from ..files import refuse_inputs
    from ..io.recordings import Recording
    from ..io.sigmf_writer import SigmfWriter
    from .terminal import watched_progress

    source = open_source()
    receiver, busy = source.receiver, None if label is None else label == "busy"
    writer = SigmfWriter(output, receiver, overwrite, description, written_as, busy)
    refuse_inputs([writer.path, writer.data_path], source.files)
    if isinstance(source, Recording):
        for span in source.labels() if label is None else []:
            writer.label(span.start, span.stop - span.start, span.busy)

    top, sink = gr.top_block(), sigmf_sink(writer, receiver.channels)
    for index, (block, port) in enumerate(source.connect(top)):
        if source.live:
            block.set_min_output_buffer(port, BUFFER // receiver.channels)
        top.connect((block, port), (sink, index))

    def status() -> str:
        seconds = f" ({writer.length / receiver.rate:.3g} s)" if receiver.rate else ""
        breaks = max(writer.captures - 1, 0)
        return f"{receiver.channels} × {writer.length} samples{seconds}, breaks: {breaks}"

    with (
        writer,
        watched_progress("Recording", source.length, lambda: writer.length, status) as refresh,
    ):
        run(top, refresh)
    if not writer.length:
        raise InputError("No samples came, so nothing was written; let it run longer.")
    click.echo(f"{writer.path}: {status()}")
