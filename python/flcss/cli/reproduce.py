# SPDX-License-Identifier: GPL-3.0-or-later
"""flcss reproduce"""

from importlib import import_module
from pathlib import Path

import click

from ..studies import STUDIES
from . import options
from .terminal import print_table, progress


@click.command(epilog="\b\n" + "\n".join(f"{name:15}{text}" for name, text in STUDIES.items()))
@click.argument("name", type=click.Choice(list(STUDIES)), metavar="STUDY")
@click.option("--quick", is_flag=True, help="A small run that shows the method, not the result.")
@options.seed
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder of the results.  [default: STUDY, or STUDY-quick]",
)
@options.overwrite
def command(name: str, quick: bool, seed: int, output: Path | None, overwrite: bool) -> None:
    """Run a study, and write its tables, figures and raw scores.

    The same command goes on where an interrupted run stopped; --overwrite starts again.
    """
    from ..studies.study import Study

    module = import_module(f"..studies.{name.replace('-', '_')}", __package__)
    settings = module.QUICK if quick else module.FULL
    folder = output or Path(f"{name}-quick" if quick else name)
    module.run(Study(name, settings, seed, folder, overwrite, progress, print_table), settings)
    click.echo(f"The tables, figures and raw scores are in {folder}.")
