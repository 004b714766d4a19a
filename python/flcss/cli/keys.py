# SPDX-License-Identifier: GPL-3.0-or-later
"""flcss keys"""

from pathlib import Path

import click

from . import options


@click.command()
@click.argument("nodes", nargs=-1, required=True, metavar="NODE...")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="keys",
    help="The centre's folder of keys.",
)
@options.overwrite
def command(nodes: tuple[str, ...], output: Path, overwrite: bool) -> None:
    """Make the keys with which nodes report to a centre on another host.

    Run it again to add nodes, also while the centre runs; the centre keeps its own key. Delete
    NODE.pub to shut a node out.
    """
    from ..io.keys import make_keys

    make_keys(output, nodes, overwrite)
    click.echo(f"At the centre: flcss fuse --listen 0.0.0.0:5750 --keys {output}")
    for node in nodes:
        click.echo(
            f"Move {output / node}.key to its node, and there: "
            f"flcss sense ... --report-to CENTRE:5750 --key {node}.key"
        )
