# SPDX-License-Identifier: GPL-3.0-or-later
"""Collecting the statistics of windows, to calibrate on."""

from typing import Any

import numpy as np
from gnuradio import gr

from .._blocks import covariance, sample_windows, subband_energy
from ..detection import Windows
from ..io.source import Port
from .lifetime import KeptAlive
from .runner import guarded


class WindowSink(KeptAlive, gr.sync_block):
    """Connects itself to the streams `ports`, and keeps their first `limit` windows."""

    def __init__(
        self,
        top: Any,
        ports: list[Port],
        window: int,
        bands: int,
        limit: int,
        keep_samples: bool = False,
        wideband: bool = False,
    ) -> None:
        channels = len(ports)
        if wideband:
            statistics, kind = subband_energy(bands, window), "float32"
        else:
            statistics, kind = covariance(channels, window, bands=bands), "complex64"
        inputs: list[Any] = [(kind, (bands * channels**2,)), (np.complex64, (channels,))]
        if keep_samples:
            inputs.append((np.complex64, (channels * window,)))
        super().__init__("window_sink", inputs, None)
        self._kept = Windows(
            np.empty((limit, bands, channels, channels), np.complex64),
            np.empty((limit, channels), np.complex64),
            window,
            np.empty((limit, channels, window), np.complex64) if keep_samples else None,
        )
        self.count = 0
        for channel, port in enumerate(ports):
            top.connect(port, (statistics, channel))
        top.connect(statistics, self)
        top.connect((statistics, 1), (self, 1))
        if keep_samples:
            samples = sample_windows(channels, window)
            for channel, port in enumerate(ports):
                top.connect(port, (samples, channel))
            top.connect(samples, (self, 2))

    @property
    def full(self) -> bool:
        return self.count == len(self._kept)

    @property
    def windows(self) -> Windows:
        return self._kept[: self.count]

    @guarded
    def work(self, input_items: Any, output_items: Any) -> int:
        covariances, means, *samples = input_items
        room = self._kept[self.count : self.count + len(means)]
        room.covariances[:] = covariances[: len(room)].reshape(room.covariances.shape)
        room.means[:] = means[: len(room)]
        if room.samples is not None:
            room.samples[:] = samples[0][: len(room)].reshape(room.samples.shape)
        self.count += len(room)
        return len(means)
