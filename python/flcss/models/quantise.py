# SPDX-License-Identifier: GPL-3.0-or-later
"""Running an exported CNN on 8-bit integers."""

import logging
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

EXAMPLES = 256  # that set the range of each layer


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, rows: np.ndarray) -> None:
        self._batches = iter(np.array_split(rows, 8))

    def get_next(self) -> dict[str, np.ndarray] | None:
        rows = next(self._batches, None)
        return None if rows is None else {"features": rows}


def quantise(path: Path, rows: np.ndarray) -> None:
    """Rewrites an ONNX file. The last layer stays float32, to keep the logit's resolution."""
    dense = [node.name for node in onnx.load(path).graph.node if node.op_type == "Gemm"]
    logging.disable(logging.WARNING)  # The quantiser gives advice through the root logger.
    try:
        quantization.quant_pre_process(path, path, skip_symbolic_shape=True)
        quantization.quantize_static(
            path,
            path,
            _Examples(np.random.default_rng(0).permutation(rows)[:EXAMPLES]),
            op_types_to_quantize=["Conv", "Relu", "Flatten", "Gemm"],
            nodes_to_exclude=dense[-1:],
            per_channel=True,
            reduce_range=True,  # or processors without VNNI would overflow
            activation_type=quantization.QuantType.QUInt8,
        )
    finally:
        logging.disable(logging.NOTSET)
