# SPDX-License-Identifier: GPL-3.0-or-later
"""flcss demo"""

from itertools import count
from pathlib import Path

import click

from . import options
from .terminal import print_table, progress

MODEL, FIGURE = "global.onnx", "demo.png"


@click.command()
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="flcss-demo",
    help="Folder of the model and the figure. A second run goes to run-2 inside it.",
)
@options.seed
@options.overwrite
def command(output: Path, seed: int, overwrite: bool) -> None:
    """Federate three simulated nodes, then sense and fuse in a flowgraph while one of them lies."""
    from ..evaluation.report import save_figure
    from ..studies import demo

    folder, runs = output, count(2)
    while not overwrite and any((folder / name).exists() for name in (MODEL, FIGURE)):
        folder = output / f"run-{next(runs)}"
    folder.mkdir(parents=True, exist_ok=True)

    with progress("Federating", demo.SETTINGS.rounds) as advance:
        coordinator = demo.train(seed, advance)
    coordinator.settings.export(coordinator.weights, folder / MODEL)
    verdicts = {node: coordinator.latest_verdicts()[node] for node in demo.DISTANCES}
    print_table(
        "Three nodes trained the paper's CNN together",
        ["node", "SNR (dB)", "AUC", "weight"],
        [
            [node, f"{demo.snr_db(node):.1f}", f"{verdict.auc:.3f}", f"{verdict.weight:.3f}"]
            for node, verdict in verdicts.items()
        ],
    )

    with progress("Sensing", None) as advance:
        weights = [verdict.weight for verdict in verdicts.values()]
        outcome = demo.sense(folder / MODEL, weights, seed, advance)
    stretches = slice(demo.LIE_FROM), slice(demo.LIE_FROM, None)
    print_table(
        f"\nFused at a target Pf of {demo.PFA}; from window {demo.LIE_FROM} of {demo.WINDOWS}, "
        "one node inverts its score",
        ["fusion", "Pd before", "Pf before", "Pd after", "Pf after"],
        [
            [name, *(f"{rate:.3f}" for each in stretches for rate in outcome.rates(rule, each))]
            for rule, name in demo.RULES.items()
        ],
    )
    save_figure(folder / FIGURE, demo.draw(outcome), overwrite)
    click.echo(f"\nThe figure is {folder / FIGURE}, and the model {folder / MODEL}.")
