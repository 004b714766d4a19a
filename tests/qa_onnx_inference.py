# SPDX-License-Identifier: GPL-3.0-or-later
import gc

import numpy as np
import onnx
import pmt
import pytest
from flowgraphs import tag
from gnuradio import blocks, flcss, gr
from gnuradio.flcss.blocks.runner import run
from gnuradio.flcss.errors import InputError

ROWS = np.arange(600, dtype=np.float32).reshape(100, 2, 3)


@pytest.fixture
def model(tmp_path):
    """Makes a stranger's model, with no metadata of ours: each row's sums times a factor."""

    def make(factor=1, shape="n, 2, 3", kind="float", axis=2):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.onnx"
        text = f"""<ir_version: 8, opset_import: ["": 17]>
            sums ({kind}[{shape}] x) => ({kind}[?, ?] y)
            <int64[1] axis = {{{axis}}}, {kind} k = {{{factor}}}>
            {{ sum = ReduceSum <keepdims = 0> (x, axis) y = Mul(sum, k) }}"""
        onnx.save(onnx.parser.parse_model(text), path)
        return path

    return make


def infer(block, rows=ROWS, tags=()):
    top, sink = gr.top_block(), blocks.vector_sink_f(2)
    top.connect(blocks.vector_source_f(rows.ravel(), vlen=6, tags=list(tags)), block, sink)
    run(top)
    return np.reshape(sink.data(), (-1, 2)), [(t.offset, str(t.value)) for t in sink.tags()]


@pytest.mark.parametrize("shape", ["n, 2, 3", "1, 2, 3", "7, 2, 3"])
def test_any_batched_model_runs(model, shape):
    np.testing.assert_array_equal(infer(flcss.onnx_inference(model(shape=shape)))[0], ROWS.sum(2))


def test_a_free_axis_needs_the_shape(model):
    path = model(shape="n, 2, m")
    with pytest.raises(InputError, match="give the shape"):
        flcss.onnx_inference(path)
    np.testing.assert_array_equal(infer(flcss.onnx_inference(path, shape=(2, 3)))[0], ROWS.sum(2))


def test_a_row_that_is_not_finite_gives_nan_and_a_reason(model):
    rows = ROWS.copy()
    rows[3], rows[4], rows[8, 1, 0] = np.nan, np.nan, np.inf
    tags = [tag(3, "reason", "gap"), tag(5, "note", "kept")]
    outputs, found = infer(flcss.onnx_inference(model()), rows, tags)
    assert np.flatnonzero(np.isnan(outputs).all(axis=1)).tolist() == [3, 4, 8]
    assert found == [(3, "gap"), (5, "kept"), (8, "not finite")]


def test_unusable_models_are_refused_when_the_block_is_made(model, tmp_path):
    (tmp_path / "cut.onnx").write_bytes(model().read_bytes()[:40])
    for path, options, cause in [
        (tmp_path / "missing.onnx", {}, "does not exist"),
        (tmp_path / "cut.onnx", {}, "not a usable ONNX model"),
        (model(kind="int64"), {}, "one float32 input"),
        (model(), {"shape": (5, 5)}, "fails on rows"),
        (model(), {"provider": "AbacusExecutionProvider"}, "CPUExecutionProvider"),
    ]:
        with pytest.raises(InputError, match=cause):
            flcss.onnx_inference(path, **options)


def test_a_swap_loses_no_row_and_a_bad_model_is_refused(model):
    top, block, sink = gr.top_block(), flcss.onnx_inference(model()), blocks.vector_sink_f(2)
    throttle = blocks.throttle(24, 20_000)
    top.connect(blocks.vector_source_f(ROWS.ravel(), repeat=True, vlen=6), throttle, block, sink)
    messages = [model(axis=1), "missing.onnx", model(factor=-1)]

    def tick():
        if sink.data() and messages:
            block.to_basic_block()._post(pmt.intern("model"), pmt.intern(str(messages.pop(0))))
        return bool(sink.data()) and sink.data()[-1] < 0

    run(top, tick)
    outputs = np.reshape(sink.data(), (-1, 2))
    np.testing.assert_array_equal(abs(outputs), np.resize(ROWS.sum(2), outputs.shape))
    assert np.count_nonzero(np.diff(np.sign(outputs[:, 0]))) == 1


def test_a_block_without_a_name_survives(model):
    top, sink = gr.top_block(), blocks.vector_sink_f(2)
    top.connect(blocks.vector_source_f(ROWS.ravel(), vlen=6), flcss.onnx_inference(model()), sink)
    flcss.onnx_inference(model())
    gc.collect()
    top.run()
    assert len(sink.data()) == 200
