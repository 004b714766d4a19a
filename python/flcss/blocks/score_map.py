# SPDX-License-Identifier: GPL-3.0-or-later
"""Calibrating a chain that was built from single blocks."""

from typing import Any

import numpy as np
from gnuradio import gr

from ..detection import Calibration, Detector, Model, load_model
from ..errors import InputError
from ..files import PathLike
from .lifetime import KeptAlive
from .runner import guarded


class score_map(KeptAlive, gr.sync_block):
    """Turns the output of a model or a classical detector into a score that can be fused.

    Unlike sensing_node it never sees the samples' power, so it cannot tell a dead input.
    """

    def __init__(self, calibration: Calibration | PathLike, model: Model | PathLike) -> None:
        detector = Detector(Calibration.load(calibration), load_model(model))
        if len(detector.maps) > 1:
            raise InputError(f"{detector.model.name} has a memory; run it in a sensing_node.")
        if detector.model.features.use_samples:
            raise InputError(
                f"{detector.model.name} takes images that are flattened by the calibration; run it "
                "in a sensing_node."
            )
        self._map = detector.maps[0]
        super().__init__("score_map", [np.float32], [np.float32])

    @guarded
    def work(self, input_items: Any, output_items: Any) -> int:
        output_items[0][:] = self._map(input_items[0])
        return len(output_items[0])
