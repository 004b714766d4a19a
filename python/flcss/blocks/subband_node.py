# SPDX-License-Identifier: GPL-3.0-or-later
"""A wideband node: samples in, a row of calibrated sub-band scores out."""

from typing import Any

import numpy as np
from gnuradio import gr
from numpy.typing import NDArray

from .._blocks import apply_tag, subband_energy
from .._kernels import StreamClock
from ..detection import Calibration, Verdicts
from ..detection.subbands import RowScorer, as_windows
from ..errors import InputError
from ..files import PathLike
from ..receiver import Receiver
from .inference import InferenceBlock


class subband_node(gr.hier_block2):
    """One complex stream in, and for each window a score of each sub-band's energy out.

    A score is standard normal in noise. The whole row is NaN where nothing can be known.
    `subbands` and `rate` are checked against the calibration if given.
    """

    def __init__(
        self,
        calibration: Calibration | PathLike,
        subbands: int | None = None,
        rate: float | None = None,
        settling: float = 0.0,
    ) -> None:
        calibration = Calibration.load(calibration)
        self._scorer = _RowScorer(calibration)
        calibration.check_receiver(Receiver(1, rate or None))
        if subbands not in (None, own := calibration.noise.bands):
            raise InputError(f"{calibration.name} has {own} sub-bands, not {subbands}; match it.")
        energy = subband_energy(
            own, calibration.window, rate or calibration.receiver.rate or 0, settling
        )
        super().__init__(
            "subband_node",
            gr.io_signature(1, 1, gr.sizeof_gr_complex),
            gr.io_signature(1, 1, own * gr.sizeof_float),
        )
        self.connect(self, energy, self._scorer, self)
        self.connect((energy, 1), (self._scorer, 1))


class _RowScorer(InferenceBlock):
    def __init__(self, calibration: Calibration) -> None:
        self._score, self._calibration = RowScorer(calibration), calibration
        subbands = calibration.noise.bands
        super().__init__("subband_node", [(np.float32, (subbands,)), np.complex64], subbands)
        self._clock = StreamClock()

    def on_tags(self, tags: list[Any]) -> None:
        for tag in tags:
            apply_tag(self._clock, tag)

    def infer(self, energies: NDArray[Any], means: NDArray[Any], /) -> Verdicts:
        clock, calibration = self._clock, self._calibration
        if clock.rate and calibration.receiver.differs("rate", clock.rate * clock.window):
            reason = np.full(len(means), "rate differs from calibration", object)
            return Verdicts(np.full_like(energies, np.nan), reason)
        return self._score(as_windows(energies, means, calibration.window))
