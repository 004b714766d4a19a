# SPDX-License-Identifier: GPL-3.0-or-later
"""A spectrogram with the decisions over it, from a stream of any length."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from gnuradio import gr
from numpy.typing import NDArray

from ..blocks.runner import guarded
from ..errors import InputError
from ..files import PathLike, atomic_path, refuse_existing
from ..scores import Scores, State, decide, threshold
from .source import Port, Source

FORMATS = (".png", ".pdf", ".svg", ".jpg")
COLUMNS = 2048  # at most; a long stream fills between half of them and all
SPECTRA = 16  # transformed for each column, evenly spread; the rest are skipped
LOWEST, HIGHEST = -4, 10  # of the scores drawn; a strong signal would flatten the rest
COLOURS = {State.BUSY: "#e8590c", State.UNKNOWN: "#9c36b5", State.IDLE: "#d3e5d8"}


class Columns:
    """Averages of numbered rows. Neighbouring columns merge whenever the rows outgrow them."""

    def __init__(self, size: int) -> None:
        self.width = 1  # rows a column
        self._sums, self._counts = np.zeros((COLUMNS, size)), np.zeros(COLUMNS)

    def make_room(self, last: int) -> None:
        while last >= self.width * COLUMNS:
            self.width *= 2
            for totals in (self._sums, self._counts):
                totals[: COLUMNS // 2] = totals[::2] + totals[1::2]
                totals[COLUMNS // 2 :] = 0

    def add(self, numbers: NDArray[np.int64], rows: NDArray[Any]) -> None:
        if len(numbers):
            self.make_room(numbers[-1])
            columns, firsts, counts = np.unique(
                numbers // self.width, return_index=True, return_counts=True
            )
            self._sums[columns] += np.add.reduceat(rows, firsts)
            self._counts[columns] += counts

    @property
    def counts(self) -> NDArray[np.float64]:
        return np.trim_zeros(self._counts, "b")

    def means(self) -> NDArray[np.float64]:
        return self._sums[: len(self.counts)] / np.maximum(self.counts, 1)[:, None]


class _Spectra(gr.sync_block):
    def __init__(self, length: int | None) -> None:
        super().__init__("spectra", [np.complex64], None)
        self.size = 256 if length is None or length >= 1 << 16 else 32 if length >= 1 << 8 else 4
        self.set_output_multiple(self.size)
        self.columns = Columns(self.size)
        self.columns.make_room((length or 0) // self.size - 1)
        self._taper = np.hanning(self.size + 1)[:-1]

    @guarded
    def work(self, input_items: Any, output_items: Any) -> int:
        frames, first = input_items[0].reshape(-1, self.size), self.nitems_read(0) // self.size
        step = max(self.columns.width // SPECTRA, 1)
        chosen = np.arange(-first % step, len(frames), step)
        if len(chosen):
            spectra = np.fft.fft(np.nan_to_num(frames[chosen], posinf=0, neginf=0) * self._taper)
            self.columns.add(first + chosen, np.abs(spectra / self._taper.sum()) ** 2)
        return frames.size


class Plot:
    """Gathers one channel's spectra and the scores, and draws them when it is left."""

    def __init__(
        self, path: PathLike, source: Source, window: int, pfa: float, overwrite: bool = False
    ) -> None:
        self.path = Path(path)
        if self.path.suffix.lower() not in FORMATS:
            raise InputError(f"{path} is no picture's name; end it in {', '.join(FORMATS)}.")
        refuse_existing(path, overwrite)
        self._rate, self._window, self._pfa = source.receiver.rate, window, pfa
        self._overwrite, self._spectra = overwrite, _Spectra(source.length)
        self._decisions, self._windows = Columns(4), 0
        self._frequencies: set[float | None] = set()

    def connect(self, top: gr.top_block, channel: Port) -> None:
        top.connect(channel, self._spectra)

    def write(self, scores: Scores) -> None:
        assert scores.sample is not None
        states = decide(scores.score, self._pfa)
        busy, unknown = states == State.BUSY, states == State.UNKNOWN
        score = np.where(unknown, 0, scores.score.clip(LOWEST, HIGHEST))
        self._add(scores, np.stack([scores.sample, busy, unknown, score], axis=1))

    def _add(self, scores: Scores, rows: NDArray[Any]) -> None:
        self._decisions.add(self._windows + np.arange(len(scores)), rows)
        self._windows += len(scores)
        if len(self._frequencies) < 2:
            self._frequencies.add(scores.frequency)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None and self._windows and len(self._spectra.columns.counts):
            with atomic_path(self.path, self._overwrite) as temporary:
                self.figure().savefig(temporary, dpi=130)

    def figure(self) -> Any:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(12, 6.5), layout="constrained")
        strip, picture, trace = figure.subplots(3, sharex=True, height_ratios=[1, 8, 2.5])
        middle, busy, unknown, score = self._decisions.means().T
        edges = self._edges(middle)

        below = np.zeros_like(busy)
        for state, share in zip(COLOURS, (busy, unknown, 1 - busy - unknown), strict=True):
            look = {"color": COLOURS[state], "label": state.name.lower(), "linewidth": 0}
            strip.stairs(below + share, edges, baseline=below, fill=True, **look)
            below = below + share
        strip.set(ylim=(0, 1), yticks=[], ylabel="Windows")
        strip.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)
        strip.set_title(f"{self._windows} windows of {self._window} samples", loc="left")

        for state, share in ((State.BUSY, busy), (State.UNKNOWN, unknown)):
            look = {"color": COLOURS[state], "alpha": 0.22, "linewidth": 0}
            where = picture.get_xaxis_transform()
            picture.stairs(1.0 * (share >= 0.5), edges, fill=True, transform=where, **look)
        self._draw_spectra(picture, edges[0])

        known = np.where(unknown < 1, 1 - unknown, np.nan)
        trace.stairs(score / known, edges, baseline=None, color="#343a40", linewidth=0.7)
        label = f"threshold for a false-alarm rate of {self._pfa:g}"
        trace.axhline(threshold(self._pfa), color=COLOURS[State.BUSY], linewidth=1, label=label)
        trace.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderpad=0)
        trace.set_ylim(LOWEST - 0.5, HIGHEST + 0.5)
        trace.set_yticks([0, HIGHEST / 2, HIGHEST], ["0", f"{HIGHEST / 2:g}", f"≥{HIGHEST}"])
        trace.set_ylabel("Score" if self._decisions.width == 1 else "Mean score")
        trace.set_xlabel("Time, without gaps (s)" if self._rate else "Sample")
        trace.set_xlim(edges[0], edges[-1])
        return figure

    def _edges(self, middle: NDArray[np.float64]) -> NDArray[np.float64]:
        """Of the decisions' columns on the time axis, from their windows' mean first sample."""
        half = (self._decisions.counts - 1) / 2 * self._window
        return np.append(middle - half, middle[-1] + half[-1] + self._window) / (self._rate or 1)

    def _frequency_axis(self) -> tuple[float, float, str]:
        """Its centre, width and label."""
        centre, *retunes = self._frequencies
        if not self._rate:
            return 0, 1, "Frequency (cycles a sample)"
        if centre is None or retunes:
            return 0, self._rate / 1e6, "Frequency from the centre (MHz)"
        return centre / 1e6, self._rate / 1e6, "Frequency (MHz)"

    def _draw_spectra(self, axes: Any, start: float) -> None:
        columns = self._spectra.columns
        level = 10 * np.log10(np.fft.fftshift(columns.means(), axes=1).T + 1e-30)
        stop = start + level.shape[1] * columns.width * self._spectra.size / (self._rate or 1)
        centre, width, label = self._frequency_axis()
        bottom = centre - width / 2 - width / self._spectra.size / 2
        low, high = np.percentile(level, [20, 99.9])
        image = axes.imshow(
            level,
            cmap="Greys",
            vmin=max(low, high - 80),
            vmax=max(high, low + 15),
            origin="lower",
            aspect="auto",
            extent=(start, stop, bottom, bottom + width),
        )
        axes.set(ylabel=label, ylim=(bottom, bottom + width))
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.figure.colorbar(image, ax=axes, pad=0.01, aspect=40, label="First channel (dBFS)")
