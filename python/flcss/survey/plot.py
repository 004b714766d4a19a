# SPDX-License-Identifier: GPL-3.0-or-later
"""A survey's occupancy, by channel and time."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..channels import Channel
from ..evaluation.report import save_figure
from ..scores import UNIX_TIMES_FROM, State
from .finding import Row
from .report import state_of

MOST_COLUMNS = 1024  # past which neighbouring sweeps are merged
MOST_LABELS = 50
UNKNOWN = "0.75"


class OccupancyPlot:
    """A row for each channel and a column for each sweep, in bounded memory."""

    def __init__(self, channels: Sequence[Channel], pfa: float) -> None:
        self._rows, self._pfa = {channel: row for row, channel in enumerate(channels)}, pfa
        # The sum of occupancies, and the counts of busy and of idle dwells.
        self._sums = np.zeros((3, len(channels), MOST_COLUMNS))
        self._visits, self._merged = np.zeros(len(channels), int), 1
        self._times: list[int] = []  # at which each column starts
        self._last = 0

    def write(self, row: Row) -> None:
        index, state = self._rows[row.channel], state_of(row, self._pfa)
        if self._visits[index] == MOST_COLUMNS * self._merged:
            pairs = self._sums[..., ::2] + self._sums[..., 1::2]
            self._sums, self._times = np.dstack([pairs, 0 * pairs]), self._times[::2]
            self._merged *= 2
        column = self._visits[index] // self._merged
        self._visits[index] += 1
        self._last = row.time
        if column == len(self._times):
            self._times.append(row.time)
        if state == State.BUSY:
            self._sums[:2, index, column] += row.finding.occupancy.share().value, 1
        self._sums[2, index, column] += state == State.IDLE

    def save(self, path: Path, dwell: float, overwrite: bool) -> None:
        first, count = self._times[0], len(self._rows)
        edges = (np.array([*self._times, self._last + round(dwell * 1e9)]) - first) / 1e9
        occupancy, busy, idle = self._sums[..., : len(self._times)]
        known = np.maximum(busy + idle, 1)
        shown = np.where(busy > 0, 100 * occupancy / known, np.where(idle > 0, -1, np.nan))
        colours = ListedColormap(colormaps["YlOrRd"](np.linspace(0.25, 1, 128)))

        figure = Figure((9, 2.2 + 0.2 * min(count, MOST_LABELS)), layout="constrained")
        axes = figure.subplots()
        mesh = axes.pcolormesh(
            edges,
            np.arange(count + 1) - 0.5,
            shown,
            cmap=colours.with_extremes(under="white", bad=UNKNOWN),
            vmin=0,
            vmax=100,
        )
        figure.colorbar(mesh, label="Occupancy when busy, %")
        step = -(-count // MOST_LABELS)
        axes.set_yticks(range(0, count, step), list(map(str, self._rows))[::step])
        unix = first >= UNIX_TIMES_FROM
        began = f" from {datetime.fromtimestamp(first / 1e9, UTC):%F %T} UTC" if unix else ""
        axes.set(xlabel=f"Seconds{began}", ylabel="Channel")
        kinds = {"idle": "white", "unknown": UNKNOWN, "busy, but weak or brief": colours(0)}
        axes.legend(
            handles=[Patch(fc=colour, ec="0.4", label=name) for name, colour in kinds.items()],
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=len(kinds),
            frameon=False,
        )
        save_figure(path, figure, overwrite)
