# SPDX-License-Identifier: GPL-3.0-or-later
"""Networks to and from ONNX files."""

import io
import warnings
from pathlib import Path

import onnx
import torch
from torch import nn

from ..errors import InputError
from ..files import atomic_path
from .weights import set_weights


def export(
    network: nn.Module, metadata: dict[str, str], path: Path, overwrite: bool = False
) -> None:
    """Write `network`, whose `row_shape` gives one input row; a name there is a free axis."""
    shape = ("batch", *network.row_shape)
    free = {axis: size for axis, size in enumerate(shape) if isinstance(size, str)}
    example = torch.zeros([2 if isinstance(size, str) else size for size in shape])
    buffer = io.BytesIO()
    # The tracing exporter is far quicker than torch.export, and records no source paths.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network.eval(),
            (example,),
            buffer,
            input_names=["features"],
            output_names=["logit"],
            dynamic_axes={"features": free, "logit": {0: "batch"}},
            opset_version=17,
            do_constant_folding=False,  # keeps the parameters' names, for load_weights
            dynamo=False,
        )
    save(onnx.load_from_string(buffer.getvalue()), metadata, path, overwrite)


def save(model: onnx.ModelProto, metadata: dict[str, str], path: Path, overwrite: bool) -> None:
    onnx.helper.set_model_props(model, metadata)
    with atomic_path(path, overwrite) as temporary:
        temporary.write_bytes(model.SerializeToString())


def load_weights(network: nn.Module, path: Path) -> None:
    """Give `network` the weights in a file that `export` wrote."""
    graph = onnx.load_from_string(path.read_bytes()).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:  # equal parameters are stored once
        if node.op_type == "Identity" and node.input[0] in stored:
            stored[node.output[0]] = stored[node.input[0]]
    # A batch norm's count of steps is not stored, and not needed.
    wanted = {name: each for name, each in network.state_dict().items() if each.is_floating_point()}
    for name, tensor in wanted.items():
        if name not in stored or stored[name].shape != tensor.shape:
            raise InputError(
                f"{path} does not hold this network (no {name} of shape {tuple(tensor.shape)}); "
                "start from a model trained with the same architecture and channel count."
            )
    set_weights(network, {name: stored[name] for name in wanted})
