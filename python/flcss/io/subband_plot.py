# SPDX-License-Identifier: GPL-3.0-or-later
"""A spectrogram over a map of each sub-band's decisions."""

from typing import Any

import numpy as np

from ..scores import Scores, State, decide
from .plot import COLOURS, Columns, Plot


class SubbandPlot(Plot):
    def write(self, scores: Scores) -> None:
        assert scores.sample is not None
        states = decide(scores.score, self._pfa)
        rows = np.c_[scores.sample, states[:, 0] == State.UNKNOWN, states == State.BUSY]
        if not self._windows:
            self._decisions = Columns(rows.shape[1])
        self._add(scores, rows)

    def figure(self) -> Any:
        from matplotlib.colors import to_rgb
        from matplotlib.figure import Figure
        from matplotlib.patches import Patch

        figure = Figure(figsize=(12, 8), layout="constrained")
        panels = figure.subplot_mosaic("a.\nbc", width_ratios=[7, 1])
        picture, decisions, totals = panels.values()
        decisions.sharex(picture)
        totals.sharey(decisions)
        means = self._decisions.means()
        times = self._edges(means[:, 0])
        self._draw_spectra(picture, times[0])
        centre, width, label = self._frequency_axis()
        unknown, busy = means[:, 1:2], means[:, 2:]
        edges = centre + width * np.linspace(-0.5, 0.5, busy.shape[1] + 1)

        shares = np.stack(np.broadcast_arrays(busy, unknown, 1 - busy - unknown), axis=2)
        colours = (shares @ np.array([to_rgb(each) for each in COLOURS.values()])).clip(0, 1)
        decisions.pcolorfast(times, edges, colours.swapaxes(0, 1))
        decisions.set(xlabel="Time, without gaps (s)", ylabel=label, xlim=times[[0, -1]])
        decisions.ticklabel_format(axis="y", useOffset=False)
        keys = [Patch(color=each, label=state.name.lower()) for state, each in COLOURS.items()]
        decisions.legend(
            handles=keys, loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False
        )
        title = f"{self._windows} windows of {self._window} samples, {busy.shape[1]} sub-bands"
        picture.set_title(title, loc="left")

        overall = np.average(busy, axis=0, weights=self._decisions.counts)
        totals.stairs(
            overall, edges, orientation="horizontal", fill=True, color=COLOURS[State.BUSY]
        )
        totals.axvline(self._pfa, color="#343a40", linewidth=1, label="false alarms")
        totals.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderpad=0)
        totals.set(xlabel="Share busy", xlim=(0, 1), ylim=edges[[0, -1]])
        totals.tick_params(labelleft=False)
        return figure
