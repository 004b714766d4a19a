# SPDX-License-Identifier: GPL-3.0-or-later
"""What one node receives."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..detection import Windows, measure
from ..errors import InputError
from .faults import Faults, FrontEnd, RollOff
from .signals import streams
from .transmitter import Link, Transmitter

BATCH_SAMPLES = 1 << 18  # stays in the processor's cache
MAX_WINDOW_SAMPLES = 1 << 26  # over all channels: a window is made in one piece


@dataclass(frozen=True)
class Scene:
    channels: int = 16
    window: int = 1000
    transmitters: tuple[Transmitter, ...] = ()
    faults: Faults = field(default_factory=Faults)

    def __post_init__(self) -> None:
        if not 1 <= self.channels <= 64:
            raise InputError(f"A scene has 1 to 64 channels, not {self.channels}.")
        if not 16 <= self.window <= (longest := MAX_WINDOW_SAMPLES // self.channels):
            raise InputError(
                f"A simulated window of {self.channels} channels has 16 to {longest} samples, "
                f"not {self.window}."
            )
        if not set(self.faults.dead) <= set(range(self.channels)):
            raise InputError(f"Dead channels must be numbered from 0 to {self.channels - 1}.")

    def reference(self) -> "Scene":
        """The noise to calibrate on: no transmitter, and no drift yet."""
        return replace(self, transmitters=(), faults=self.faults.at_calibration())

    def at_snr(self, snr_db: float) -> "Scene":
        """The scene with every transmitter at this SNR."""
        return replace(
            self, transmitters=tuple(replace(each, snr_db=snr_db) for each in self.transmitters)
        )


class Simulator:
    """Consecutive windows of a scene, with noise of power 1.

    `receiver_seed` fixes the receiver's gains, DC and spurs. Nodes that share a `traffic_seed`
    see one on/off pattern.
    """

    def __init__(
        self, scene: Scene, seed: int, receiver_seed: int = 0, traffic_seed: int | None = None
    ) -> None:
        self.scene = scene
        shape = scene.channels, scene.window
        self._front_end = FrontEnd(scene.faults, *shape, (1, 0, seed), receiver_seed)
        traffic_key = (2, 0, seed) if traffic_seed is None else (3, 0, traffic_seed)
        traffic = streams(len(scene.transmitters), *traffic_key)
        # A waveform is filtered before it is switched, so no burst rings into an idle window.
        self._links = [
            (Link(each, *shape, (4, i, seed), traffic[i]), RollOff(scene.faults.roll_off_db))
            for i, each in enumerate(scene.transmitters)
        ]

    def batches(self, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """What `draw` gives, a few windows at a time."""
        size = max(1, BATCH_SAMPLES // (self.scene.channels * self.scene.window))
        for start in range(0, count, size):
            yield self._batch(min(size, count - start))

    def draw(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The next windows' samples [n, P, N], and whether any transmitter is on [n]."""
        samples, busy = zip(*self.batches(count), strict=True)
        return np.concatenate(samples), np.concatenate(busy)

    def windows(
        self, count: int, bands: int = 1, keep_samples: bool = False
    ) -> tuple[Windows, np.ndarray]:
        """As `draw`, but keeps only the statistics of each window."""
        parts = [
            (measure(samples, self.scene.window, bands, keep_samples), busy)
            for samples, busy in self.batches(count)
        ]
        return Windows.join([part for part, _ in parts]), np.concatenate([on for _, on in parts])

    def _batch(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        samples, busy = self._front_end.noise(count), np.zeros(count, bool)
        for link, roll_off in self._links:
            on, gains, waveform = link.draw(count)
            samples += gains[:, :, None] * roll_off(waveform)[:, None]
            busy |= on
        self._front_end.distort(samples)
        return samples, busy
