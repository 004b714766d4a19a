# SPDX-License-Identifier: GPL-3.0-or-later
"""flcss fuse"""

from contextlib import ExitStack
from pathlib import Path

import click

from .._kernels import Fusion
from ..errors import InputError
from ..files import atomic_path, refuse_existing, refuse_inputs
from . import options

FILE = click.Path(dir_okay=False, path_type=Path)
SECONDS = click.FloatRange(0, 3600)
LIVE_ONLY = ("keys", "expected", "deadline", "duration")


@click.command()
@click.argument("files", nargs=-1, type=FILE, metavar="[FILE]...")
@click.option("--listen", metavar="[HOST:]PORT", help="Take reports from `sense --report-to`.")
@click.option("--output", type=FILE, help="Decisions, as .jsonl or .csv.")
@click.option("--rule", type=click.Choice(Fusion.RULES), default=Fusion.RULES[0])
@click.option("--k", type=click.IntRange(min=1), help="For k-of-n.  [default: a majority]")
@options.pfa
@click.option("--shared-clock", is_flag=True, help="The nodes count time from one start.")
@click.option(
    "--clock-error",
    type=SECONDS,
    default=0.0,
    metavar="SECONDS",
    help="How far the nodes' clocks differ: 0 with GPS, about 0.002 with NTP on a LAN. "
    "Slots last at least ten times as long.",
)
@click.option("--mute", multiple=True, metavar="NODE", help="Give this node no say.")
@click.option("--labels", type=FILE, help="The truth about some windows: time, duration and state.")
@click.option(
    "--trust",
    type=FILE,
    help="Starting weights and saved trust. A live centre keeps it up to date.  "
    "[default: trust.json among the --keys]",
)
@click.option("--save-trust", type=FILE, help="Write the trust that was learnt here.")
@click.option(
    "--keys",
    type=click.Path(file_okay=False, path_type=Path),
    help="Live: the folder from `flcss keys`.",
)
@click.option(
    "--node",
    "expected",
    multiple=True,
    metavar="NODE",
    help="Live: count on this node before it has reported.",
)
@click.option(
    "--deadline",
    type=click.FloatRange(0, 3600, min_open=True),
    default=0.5,
    metavar="SECONDS",
    help="Live: how long a slot waits for a node.",
)
@click.option(
    "--duration", type=click.FloatRange(min=0), metavar="SECONDS", help="Live: stop after this."
)
@options.overwrite
@click.pass_context
def command(
    context: click.Context,
    files: tuple[Path, ...],
    listen: str | None,
    output: Path | None,
    rule: str,
    k: int | None,
    pfa: float,
    shared_clock: bool,
    clock_error: float,
    mute: tuple[str, ...],
    labels: Path | None,
    trust: Path | None,
    save_trust: Path | None,
    keys: Path | None,
    expected: tuple[str, ...],
    deadline: float,
    duration: float | None,
    overwrite: bool,
) -> None:
    """Weigh several nodes' scores by trust, and decide.

    Each FILE is one node's output of `flcss sense`, and gives the node its name.
    """
    from ..fusion import Centre
    from ..io import trust as trust_files
    from ..io.decision_reader import read_labels
    from ..io.decisions import DecisionWriter
    from . import fuse_runs
    from .fuse_tally import Tally

    if bool(files) == (listen is not None):
        raise InputError("Give either the nodes' files or --listen ADDRESS.")
    default = click.core.ParameterSource.DEFAULT
    if files and any(context.get_parameter_source(name) != default for name in LIVE_ONLY):
        raise InputError("--keys, --node, --deadline and --duration need --listen; leave them out.")
    if files and (k or 0) > len(files):
        raise InputError(f"--k {k} is more than the {len(files)} nodes; lower it.")
    for path in filter(None, (output, save_trust)):
        refuse_existing(path, overwrite)
    # A live centre writes through a link.
    refuse_inputs([output and output.resolve()], [*files, labels, trust, save_trust])
    refuse_inputs([save_trust and save_trust.resolve()], [*files, labels])

    centre = Centre(rule, pfa, k or 0, 10 * clock_error, None if files else deadline)
    tally = Tally(centre)
    if labels:
        centre.label(read_labels(labels))
    with ExitStack() as stack:
        if listen is None:
            decisions = fuse_runs.recorded(centre, files, trust, mute, shared_clock)
            # A file that turns out to be damaged leaves no half of a result.
            output = output and stack.enter_context(atomic_path(output, overwrite))
        else:
            from ..io.report_receiver import ReportReceiver

            receiver = stack.enter_context(ReportReceiver(listen, keys, shared_clock, clock_error))
            tally.dropped = receiver.dropped
            trust = trust or (keys and keys / "trust.json")
            decisions = fuse_runs.live(
                centre, receiver, trust, save_trust or trust, mute, expected, deadline, duration
            )
        writer = output and stack.enter_context(DecisionWriter(output, pfa, overwrite))
        tally.follow(decisions, writer.write if writer else lambda _: None)
    if save_trust and files:
        trust_files.save_trust(save_trust, centre, overwrite)
    tally.print()
