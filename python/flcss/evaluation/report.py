# SPDX-License-Identifier: GPL-3.0-or-later
"""Tables and figures as files."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from matplotlib import colormaps, cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..files import atomic_path
from .rates import Rate

STYLES = cycler(color=[*colormaps["tab10"].colors, "black", "gold"], marker=list("os^vD<>PXph*"))


def write_csv(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], overwrite: bool
) -> None:
    with (
        atomic_path(path, overwrite) as temporary,
        temporary.open("w", newline="", encoding="utf-8") as file,
    ):
        csv.writer(file).writerows(map(_as_text, row) for row in [header, *rows])


def _as_text(cell: object) -> object:
    """Keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if re.match(r"(?!-?[\d.]+$)[-=+@\t\r]", str(cell)) else cell


def plot_rates(axes: Axes, x: Sequence[float], curves: Mapping[str, Sequence[Rate]]) -> None:
    """A line for each name, in a band that shows its intervals."""
    axes.set_prop_cycle(STYLES)
    lines = []
    for rates in curves.values():
        value, low, high = zip(*rates, strict=True)
        lines += axes.plot(x, value, markersize=4, markevery=max(1, len(x) // 12))
        axes.fill_between(x, low, high, color=lines[-1].get_color(), alpha=0.15, linewidth=0)
    axes.set(ylabel="Pd", ylim=(-0.02, 1.02))
    axes.grid(alpha=0.3)
    for text in axes.legend(lines, curves, fontsize="small").get_texts():
        text.set_parse_math(False)


def save_figure(path: Path, figure: Figure, overwrite: bool) -> None:
    with atomic_path(path, overwrite) as temporary:
        figure.savefig(temporary, dpi=120)
