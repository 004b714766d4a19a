# SPDX-License-Identifier: GPL-3.0-or-later
"""Running an exported network's convolutions on 8-bit integers."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnxruntime import quantization

from ..errors import InputError
from ..files import atomic_path

EXAMPLES = 256  # that set the range of each layer


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, rows: np.ndarray) -> None:
        self._batches = iter(np.array_split(rows[:EXAMPLES], 8))

    def get_next(self) -> dict[str, np.ndarray] | None:
        rows = next(self._batches, None)
        return None if rows is None else {"features": rows}


def quantise(source: Path, rows: np.ndarray, path: Path, overwrite: bool = False) -> None:
    """The last layer stays float32, so that the logit keeps the resolution that a map needs."""
    nodes = onnx.load(source).graph.node
    if not any(node.op_type == "Conv" for node in nodes):
        raise InputError("--int8 speeds up convolutions, and this network has none; leave it out.")
    logging.disable(logging.WARNING)  # The quantiser gives advice through the root logger.
    try:
        with TemporaryDirectory() as folder, atomic_path(path, overwrite) as temporary:
            prepared = Path(folder, "prepared.onnx")
            quantization.quant_pre_process(source, prepared, skip_symbolic_shape=True)
            quantization.quantize_static(
                prepared,
                temporary,
                _Examples(rows),
                op_types_to_quantize=["Conv", "Relu", "Flatten", "Gemm"],
                nodes_to_exclude=[node.name for node in nodes if node.op_type == "Gemm"][-1:],
                per_channel=True,
                reduce_range=True,  # or processors without VNNI would overflow
                activation_type=quantization.QuantType.QUInt8,
            )
    finally:
        logging.disable(logging.NOTSET)
