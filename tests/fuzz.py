# SPDX-License-Identifier: GPL-3.0-or-later
"""Fuzzes one of our parsers with Atheris (`./run pip install atheris`).

./run python tests/fuzz.py reports --minutes 10
"""

import random
import re
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import atheris
import click

with atheris.instrument_imports(include=["gnuradio.flcss"]):
    from gnuradio.flcss.errors import InputError
    from parsers import TARGETS

VALUE = re.compile(rb'"[^"]*"|[-+.\w]+')
ODD = rb"""null true [] {} [1] "" "x" "1" "\ud800" "%s" NaN Infinity -Infinity -1 0 1 3 0.5 1e9
    1e308 -1e308 1e-320 1e999 1e-9999999999999999999 1_0 65
    4294967296 99999999999999999999""".split()


def mutate(data, most, seed):
    """Half of the time swaps a whole value: random bytes rarely leave JSON or CSV whole."""
    chance = random.Random(seed)
    if chance.random() < 0.5 or not (values := list(VALUE.finditer(data[:512]))):
        return atheris.Mutate(data, most)
    start, stop = chance.choice(values).span()
    return (data[:start] + chance.choice([*ODD, b"9" * 400]) + data[stop:])[:most]


@click.command(help=__doc__)
@click.argument("parser", type=click.Choice(TARGETS))
@click.option("--minutes", type=click.FloatRange(min=0.1), default=10, show_default=True)
@click.option("--output", type=Path, default="build/fuzz", show_default=True, help="For findings.")
def main(parser, minutes, output):
    target, seeds = TARGETS[parser]
    folder = output / parser
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(seeds(folder)):
        (corpus / f"seed{index}").write_bytes(seed)

    def run(data):
        with suppress(InputError), warnings.catch_warnings(action="error"):
            target(data, folder)

    limits = f"-max_total_time={minutes * 60:.0f}", "-timeout=120", "-max_len=8192"
    places = f"-artifact_prefix={folder}/", str(corpus)
    atheris.Setup(
        [sys.argv[0], "-print_final_stats=1", *limits, *places], run, custom_mutator=mutate
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
