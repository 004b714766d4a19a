# SPDX-License-Identifier: GPL-3.0-or-later
"""Options that several commands share."""

import click

window = click.option(
    "--window", type=click.IntRange(16, 2**24), default=1000, help="Samples a window."
)
pfa = click.option(
    "--pfa",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.1,
    help="False-alarm rate: the share of idle windows that may read busy.",
)
model = click.option(
    "--model",
    metavar="FILE|NAME",
    help="An ONNX model, or a classical detector such as glrt.  [default: the built-in detector]",
)
seed = click.option("--seed", type=click.IntRange(min=0), default=0, help="Seed of all chance.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace existing output.")
