# SPDX-License-Identifier: GPL-3.0-or-later
"""Tables and figures as files."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from ..files import atomic_path


def write_csv(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], overwrite: bool
) -> None:
    with (
        atomic_path(path, overwrite) as temporary,
        temporary.open("w", newline="", encoding="utf-8") as file,
    ):
        csv.writer(file).writerows([header, *rows])


def save_figure(path: Path, figure: Figure, overwrite: bool) -> None:
    with atomic_path(path, overwrite) as temporary:
        figure.savefig(temporary, dpi=120)
