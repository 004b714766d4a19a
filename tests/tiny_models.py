# SPDX-License-Identifier: GPL-3.0-or-later
"""An ONNX model that needs no training."""

from onnx import TensorProto, helper


def identity_model(metadata):
    """The bytes of a model whose one feature is its output."""
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", 1])] for name in "xy"]
    graph = helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "identity", *ends)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, metadata)
    return model.SerializeToString()
