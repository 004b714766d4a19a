# SPDX-License-Identifier: GPL-3.0-or-later
"""An ONNX file, ready to run on batches."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ..errors import InputError
from ..files import PathLike

CPU = "CPUExecutionProvider"
BATCH_VALUES = 1 << 15  # of input a call: a larger batch's activations would leave the CPU's cache


class Network:
    """Any model with one float input whose first axis is the batch. It gives its first output."""

    def __init__(self, path: PathLike, provider: str = CPU, threads: int = 1) -> None:
        self.path = Path(path)
        if not self.path.is_file():
            raise InputError(f"The model {path} does not exist; name an ONNX file.")
        if provider not in (offered := onnxruntime.get_available_providers()):
            raise InputError(f"This ONNX Runtime has no {provider}; it has {', '.join(offered)}.")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # Errors are raised, and need not be printed too.
        # Threads that spin would starve the other blocks.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(
                self.path, options, [provider], enable_fallback=False
            )
            self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise InputError(f"{path} is not a usable ONNX model ({_said(error)}).") from error

        inputs = self._session.get_inputs()
        if [each.type for each in inputs] != ["tensor(float)"] or not inputs[0].shape:
            raise InputError(f"{path} must have one float32 input, with the batch as first axis.")
        self._input, self._output = inputs[0].name, self._session.get_outputs()[0].name
        batch, *row = (size if isinstance(size, int) else None for size in inputs[0].shape)
        self._fixed_batch, self._on_cpu = batch, provider == CPU
        self.row_shape: tuple[int | None, ...] = tuple(row)  # None where an axis is free

    def __call__(self, rows: NDArray[np.float32]) -> NDArray[np.float32]:
        """Outputs [n, m]. A row that is not finite gives NaN, whatever the model would say."""
        finite = np.isfinite(rows)
        if not finite.all():
            outputs = self(np.where(finite, rows, np.float32(0)))
            outputs[~finite.reshape(len(rows), -1).all(axis=1)] = np.nan
            return outputs
        cached = max(1, BATCH_VALUES // rows[0].size) if self._on_cpu else len(rows)
        step = self._fixed_batch or cached
        parts = [self._run(rows[first : first + step]) for first in range(0, len(rows), step)]
        return np.concatenate(parts, dtype=np.float32, casting="unsafe")

    def _run(self, rows: NDArray[np.float32]) -> NDArray[np.float32]:
        batch = (
            rows if not self._fixed_batch else np.resize(rows, (self._fixed_batch, *rows.shape[1:]))
        )
        try:
            (outputs,) = self._session.run([self._output], {self._input: batch})
        except Exception as error:
            raise InputError(
                f"{self.path} fails on rows of shape {rows.shape[1:]} ({_said(error)})."
            ) from error
        if getattr(outputs, "shape", ())[:1] != (len(batch),):
            raise InputError(
                f"The first output of {self.path} must be a tensor with a row an input."
            )
        return outputs.reshape(len(batch), -1)[: len(rows)]


def _said(error: Exception) -> str:
    return " ".join(str(error).rpartition(" : ")[2].split()).rstrip(".")
