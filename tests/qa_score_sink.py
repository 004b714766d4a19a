# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pmt
import pytest
from flowgraphs import tag, time_tag
from gnuradio import blocks, flcss, gr
from gnuradio.flcss.blocks.runner import run


def deliver(scores, tags, callback):
    top = gr.top_block()
    sink = flcss.score_sink(callback)
    top.connect(blocks.vector_source_f(scores, tags=tags), sink)
    run(top)


def test_times_follow_the_tags():
    batches = []
    tags = [
        time_tag(0, 1_800_000_000, 0.25),
        tag(0, "rx_rate", 1000.0),
        tag(0, "window", 500),
        tag(2, "reason", "gap"),
        time_tag(3, 1_800_000_001, 0.0),
        tag(3, "rx_freq", 602e6),
        tag(3, "rx_time", pmt.intern("malformed")),
    ]
    deliver([0, 1, np.nan, 3], tags, batches.append)
    times = np.concatenate([batch.time for batch in batches]) - 1_800_000_000 * 10**9
    assert times.tolist() == [250_000_000, 251_000_000, 252_000_000, 10**9]
    assert np.concatenate([batch.sample for batch in batches]).tolist() == [0, 500, 1000, 1500]
    assert [batch.reason for batch in batches] == [None, "gap", None]
    assert [batch.frequency for batch in batches] == [None, None, 602e6]


def test_an_error_in_a_block_ends_the_run():
    with pytest.raises(ZeroDivisionError):
        deliver(np.zeros(100_000), [], lambda scores: 1 / 0)
