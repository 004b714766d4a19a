# SPDX-License-Identifier: GPL-3.0-or-later
"""One receiver's whole chain: samples in, calibrated scores out."""

import math
import time
from typing import Any

import numpy as np
from gnuradio import gr
from numpy.typing import NDArray

from .._blocks import apply_tag, covariance, sample_windows
from .._kernels import StreamClock
from ..channel_calibrations import calibration_for, load_calibrations
from ..channel_detector import detector_for
from ..channels import Channel, parse_channel
from ..detection import Calibration, Detector, Model, Verdicts, Windows, load_model
from ..detection.network import CPU
from ..errors import InputError
from ..files import PathLike
from ..gate import OWN
from ..receiver import Receiver
from .channel_filter import filter_channel
from .inference import InferenceBlock
from .lifetime import forward_messages
from .own_transmissions import TRANSMISSION, OwnTransmissions

ModelChoice = Model | PathLike | None

# A batch costs as much as a hundred windows, here and in the sinks, so small ones are left to grow.
LATENCY = 0.002  # s
SMALL_WINDOWS, SMALL_BYTES = 2048, 1 << 20  # a quarter of the input buffer


class sensing_node(gr.hier_block2):
    """A complex stream for each calibrated channel in, and one score a window out.

    A score is standard normal while the channel is idle, and NaN where that cannot be known.
    `channels` and `rate` are checked against the calibration if given. Windows that start within
    `settling` seconds of a retune are unknown. A calibration made with --select filters its
    channel out of the band; `select` names the one that is meant, such as "602M:6M". A window
    waits up to `latency` seconds for others to be scored with, which saves processor time.
    """

    def __init__(
        self,
        calibration: Calibration | PathLike,
        model: ModelChoice = None,
        channels: int | None = None,
        rate: float | None = None,
        settling: float = 0.0,
        provider: str = CPU,
        select: str = "",
        latency: float = LATENCY,
    ) -> None:
        if not 0 <= latency <= 1:
            raise InputError(f"A node's latency must be from 0 to 1 s, not {latency:g}.")
        wanted = parse_channel(select) if select else None
        calibration = calibration_for(load_calibrations(calibration), wanted)
        channels = channels or calibration.channels
        calibration.check_receiver(
            Receiver(channels, rate or None, width=calibration.receiver.width)
        )
        detector = detector_for(calibration, load_model(model, provider))
        self._scorer = _Scorer(detector, provider, wanted, latency)
        self.set_model, self.try_model = self._scorer.set_model, self._scorer.try_model
        super().__init__(
            "sensing_node",
            gr.io_signature(channels, channels, gr.sizeof_gr_complex),
            gr.io_signature(1, 1, gr.sizeof_float),
        )
        timing = {"rate": rate or calibration.receiver.rate or 0, "settling": settling}
        statistics = covariance(channels, calibration.window, bands=self.detector.bands, **timing)
        ports = filter_channel(
            self, [(self, port) for port in range(channels)], calibration.receiver
        )
        for channel, port in enumerate(ports):
            self.connect(port, (statistics, channel))
        self.connect(statistics, self._scorer, self)
        self.connect((statistics, 1), (self._scorer, 1))
        if self.detector.model.features.use_samples:
            samples = sample_windows(channels, calibration.window, **timing)
            for channel, port in enumerate(ports):
                self.connect(port, (samples, channel))
            self.connect(samples, (self._scorer, 2))
        forward_messages(self, self._scorer, inward=("model", str(TRANSMISSION)))

    @property
    def detector(self) -> Detector:
        return self._scorer.detector


class _Scorer(InferenceBlock):
    """Features, model and score map in one block, so that all three change in the same window."""

    def __init__(
        self, detector: Detector, provider: str, wanted: Channel | None, latency: float
    ) -> None:
        self.detector, self._provider, self._wanted = detector, provider, wanted
        channels = detector.calibration.channels
        self._shape = detector.bands, channels, channels
        inputs = [(np.complex64, (math.prod(self._shape),)), (np.complex64, (channels,))]
        self._has_samples = detector.model.features.use_samples
        if self._has_samples:
            inputs.append((np.complex64, (channels * detector.calibration.window,)))
        super().__init__("sensing_node", inputs, 1)
        self._clock = StreamClock()
        self._latency, self._due = latency, 0.0
        self._refusal = ""  # why no window can be scored
        self._own, self._scored = OwnTransmissions(), 0
        self.message_port_register_in(TRANSMISSION)
        self.set_msg_handler(TRANSMISSION, self.on_transmission)
        self._faults_told: set[str] = set()

    def set_model(self, model: ModelChoice) -> None:
        detector = detector_for(self.detector.calibration, load_model(model, self._provider))
        if detector.bands not in (1, self._shape[0]):
            raise InputError(f"{detector.model.name} needs sub-bands; restart the node with it.")
        if detector.model.features.use_samples and not self._has_samples:
            raise InputError(f"{detector.model.name} needs samples; restart the node with it.")
        self.detector = detector

    def work(self, input_items: Any, output_items: Any) -> int:
        size = max(rows.nbytes for rows in input_items)
        small = len(output_items[0]) < SMALL_WINDOWS and size < SMALL_BYTES
        if small and (wait := self._due - time.monotonic()) > 0:
            time.sleep(wait)
            return 0
        self._due = time.monotonic() + self._latency
        return super().work(input_items, output_items)

    def on_transmission(self, message: Any) -> None:
        self._own.add(message)

    def on_tags(self, tags: list[Any]) -> None:
        clock, frequency = self._clock, self._clock.frequency
        for tag in tags:
            apply_tag(clock, tag)
        if clock.frequency != frequency:
            self.detector.forget()
        if tags and clock.rate:
            receiver = self.detector.calibration.receiver
            calibrated = (receiver.frequency or 0) + (receiver.offset or 0)
            self._refusal = ""
            if receiver.differs("rate", clock.rate * clock.window):
                self._refusal = "rate differs from calibration"
            elif self._wanted and clock.frequency and not self._wanted.is_at(clock.frequency):
                self._refusal = "tuned elsewhere"
            elif self._wanted and not clock.frequency and not self._wanted.is_at(calibrated):
                self._refusal = "frequency not known"

    def infer(
        self, covariances: NDArray[Any], means: NDArray[Any], /, *samples: NDArray[Any]
    ) -> Verdicts:
        own = self._own.touch(self._clock, self._scored, len(means))
        self._scored += len(means)
        if own is not None:  # As lost windows, they do not reach the channel memory.
            covariances = np.where(own[:, None], np.complex64(np.nan), covariances)
        if self._refusal:
            reason = np.full(len(means), self._refusal, object)
            return Verdicts(np.full(len(means), np.nan, np.float32), reason)
        detector = self.detector
        window = detector.calibration.window
        kept = samples[0].reshape(len(means), -1, window) if samples else None
        verdicts = detector(Windows(covariances.reshape(-1, *self._shape), means, window, kept))
        if verdicts.reason is not None:
            if own is not None:
                verdicts.reason[own] = OWN
            # A strong signal is busy despite a dead antenna, so no tag would tell of it.
            hidden = set(verdicts.reason[np.isfinite(verdicts.score)].tolist()) - {None}
            for fault in hidden - self._faults_told:
                gr.logger(self.name()).warn(f"{fault}: only a strong signal can be decided.")
            self._faults_told |= hidden
        return verdicts
