# SPDX-License-Identifier: GPL-3.0-or-later
"""The usual way to build a sensing node, written as well as we could."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from gnuradio import gr
from scipy.linalg.blas import cherk


def batched_product(windows: np.ndarray) -> np.ndarray:
    return windows @ windows.conj().swapaxes(1, 2)


def blas(windows: np.ndarray) -> list[np.ndarray]:
    """One triangle of each window's product, unscaled, and with no copy of the samples."""
    return [cherk(1, window.T, trans=2) for window in windows]


class NumpyCovariance(gr.decim_block):
    """Takes `batch` windows at a time or more. It leaves the mean in, which saves it a pass."""

    def __init__(self, channels: int, window: int, batch: int) -> None:
        out = [(np.complex64, (channels, channels))]
        super().__init__("numpy_covariance", [np.complex64] * channels, out, window)
        self.set_output_multiple(batch)
        self._windows = np.empty((batch, channels, window), np.complex64)
        self._conjugates = np.empty_like(self._windows)

    def work(self, input_items: Any, output_items: Any) -> int:
        batch, _, window = self._windows.shape
        for first in range(0, len(output_items[0]), batch):
            for channel, samples in enumerate(input_items):
                part = samples[first * window : (first + batch) * window]
                self._windows[:, channel] = part.reshape(batch, window)
            np.conjugate(self._windows, out=self._conjugates)
            out = output_items[0][first : first + batch]
            np.matmul(self._windows, self._conjugates.swapaxes(1, 2), out=out)
        return len(output_items[0])


def plain_session(model: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options)


class OnnxCnn(gr.sync_block):
    """Log scaling in NumPy, then the paper's CNN in float32."""

    def __init__(self, model: Path, channels: int) -> None:
        super().__init__("onnx_cnn", [(np.complex64, (channels, channels))], [np.float32])
        self._session = plain_session(model)

    def work(self, input_items: Any, output_items: Any) -> int:
        scaled = np.log1p(np.abs(input_items[0]) / 3)
        scaled /= scaled.max(axis=(1, 2), keepdims=True)
        output_items[0][:] = self._session.run(None, {"features": scaled[:, None]})[0]
        return len(scaled)
