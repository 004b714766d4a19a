# SPDX-License-Identifier: GPL-3.0-or-later
"""A wideband centre's model, on a stream."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..detection import Calibration, Verdicts
from ..detection.network import CPU
from ..detection.subband_detector import SubbandDetector
from ..detection.subbands import RowScorer
from ..files import PathLike
from .inference import InferenceBlock


class subband_detector(InferenceBlock):
    """A matrix from stack_rows in, and a score for each sub-band out, standard normal in noise.

    A lone node needs no stack_rows. Give its `calibration`, so that the false-alarm rate is set on
    its real noise.
    """

    def __init__(
        self,
        nodes: int,
        subbands: int,
        model: PathLike | None = None,
        calibration: Calibration | PathLike | None = None,
        provider: str = CPU,
    ) -> None:
        noise = RowScorer(Calibration.load(calibration)).noise_rows if calibration else None
        self._make = partial(SubbandDetector, nodes, subbands, noise=noise, provider=provider)
        self.detector, self._shape = self._make(model), (nodes, subbands)
        super().__init__("subband_detector", [(np.float32, (nodes * subbands,))], subbands)

    def set_model(self, model: PathLike | None) -> None:
        self.detector = self._make(model)

    def infer(self, matrices: NDArray[Any], /) -> Verdicts:
        # A lone node has told its own reason.
        reasons = np.full(len(matrices), "too few nodes", object) if self._shape[0] > 1 else None
        return Verdicts(self.detector(matrices.reshape(-1, *self._shape)), reasons)
