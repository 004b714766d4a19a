# SPDX-License-Identifier: GPL-3.0-or-later
"""A simulated scene as a source block."""

from typing import Any

import numpy as np
from gnuradio import gr
from numpy.typing import NDArray

from ..simulation import Simulator
from .lifetime import KeptAlive
from .runner import WORK_DONE, guarded


class SceneSource(KeptAlive, gr.sync_block):
    """One stream for each channel of the simulator's next `count` windows."""

    def __init__(self, simulator: Simulator, count: int) -> None:
        super().__init__("scene_source", None, [np.complex64] * simulator.scene.channels)
        self._batches = simulator.batches(count)
        self._streams = np.empty((simulator.scene.channels, 0), np.complex64)
        self._busy: list[NDArray[np.bool_]] = []

    @property
    def busy(self) -> NDArray[np.bool_]:
        """The truth of every window so far."""
        return np.concatenate(self._busy)

    @guarded
    def work(self, input_items: Any, output_items: Any) -> int:
        if not self._streams.size:
            if (batch := next(self._batches, None)) is None:
                return WORK_DONE
            self._streams = batch[0].swapaxes(0, 1).reshape(len(output_items), -1)
            self._busy.append(batch[1])
        count = min(len(output_items[0]), self._streams.shape[1])
        for output, stream in zip(output_items, self._streams, strict=True):
            output[:count] = stream[:count]
        self._streams = self._streams[:, count:]
        return count
