# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pmt
import pytest
from flowgraphs import tag
from gnuradio import blocks, flcss, gr
from gnuradio.flcss import _kernels
from gnuradio.flcss.errors import InputError


@pytest.mark.parametrize("name", ["log_scale", *_kernels.CLASSICAL])
def test_blocks_give_the_kernels_result_and_a_reason_for_each_unknown_run(name):
    samples = np.random.default_rng(0).normal(size=(3000, 3, 40)).view(complex)
    r = (samples @ samples.conj().swapaxes(1, 2)).astype(np.complex64)
    r[5], r[10:2000], r[2500] = np.nan, 0, 0
    if name == "log_scale":
        block, expected = flcss.log_scale(3, 2.0), _kernels.log_scale(r, 2.0)
    else:
        block, expected = flcss.classical_detector(3, name), _kernels.classical(name, r)
    source = blocks.vector_source_c(r.ravel(), vlen=9, tags=[tag(5, "reason", "gap")])
    sink = blocks.vector_sink_f(expected[0].size)
    top = gr.top_block()
    top.connect(source, block, sink)
    top.run()
    np.testing.assert_array_equal(sink.data(), expected.ravel())
    reasons = sorted((each.offset, pmt.to_python(each.value)) for each in sink.tags())
    assert reasons == [(5, "gap"), (10, "dead input"), (2500, "dead input")]


@pytest.mark.parametrize("channels", [-1, 0, 1, 65, 2**20])
def test_impossible_channel_counts_are_refused(channels):
    with pytest.raises(InputError, match="2 to 64 channels"):
        flcss.log_scale(channels)
    with pytest.raises(InputError, match="2 to 64 channels"):
        flcss.classical_detector(channels, "mme")
