# SPDX-License-Identifier: GPL-3.0-or-later
"""Running an ONNX model on a stream."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..detection.network import CPU, Network
from ..errors import InputError
from ..files import PathLike
from .inference import InferenceBlock


class onnx_inference(InferenceBlock):
    """One float vector in and one out for each row of a model with one batched float input.

    `shape` is that of a row, and is needed only where the model leaves an axis free.
    """

    def __init__(
        self,
        model: PathLike,
        provider: str = CPU,
        threads: int = 1,
        shape: Sequence[int] | None = None,
    ) -> None:
        self._provider, self._threads = provider, threads
        self._network = Network(model, provider, threads)
        self._shape = tuple(shape or (size or 0 for size in self._network.row_shape))
        if min(self._shape, default=1) < 1:
            raise InputError(f"{model} leaves the size of an input axis free; give the shape.")
        self._outputs = self._outputs_of(self._network)
        inputs = [(np.float32, (math.prod(self._shape),))]
        super().__init__("onnx_inference", inputs, self._outputs)

    def set_model(self, model: PathLike) -> None:
        network = Network(model, self._provider, self._threads)
        if (outputs := self._outputs_of(network)) != self._outputs:
            raise InputError(f"{model} gives {outputs} values a row, not {self._outputs}.")
        self._network = network

    def infer(self, rows: NDArray[Any], /) -> tuple[NDArray[np.float32], None]:
        return self._network(rows.reshape(-1, *self._shape)), None

    def _outputs_of(self, network: Network) -> int:
        return network(np.zeros((1, *self._shape), np.float32)).shape[1]
