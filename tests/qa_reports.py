# SPDX-License-Identifier: GPL-3.0-or-later
import time

import numpy as np
import pytest
from flowgraphs import tag, time_tag
from gnuradio import blocks, flcss, gr
from gnuradio.flcss.blocks.runner import run
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.fusion import fuse
from gnuradio.flcss.io.keys import make_keys


def timed(offset, seconds, frequency):
    rate = tag(offset, "rx_rate", 3000.0)
    return [time_tag(offset, seconds), rate, tag(offset, "rx_freq", frequency)]


def exchange(source, batches, count, nodes, *chain):
    """Runs the nodes and the centre until it has `count` scores."""
    top, sink = gr.top_block(), flcss.score_sink(batches.append)
    for scores, tags, sender in nodes:
        top.connect(blocks.vector_source_f(np.float32(scores), False, 1, tags), sender)
    for port in range(len(nodes)):
        top.connect((source, port), (chain[0] if chain else sink, port))
    if chain:
        top.connect(*chain, sink)
    deadline = time.monotonic() + 30
    run(top, lambda: sum(map(len, batches)) >= count or time.monotonic() > deadline)
    return np.concatenate([batch.score for batch in batches])


def test_scores_times_and_frequencies_arrive():
    scores, batches = np.arange(30_000.0), []
    scores[7:9] = np.nan
    source = flcss.report_source("0", ["a"], shared_clock=True)
    sender = flcss.report_sink(source.receiver.address, name="a")
    node = scores, timed(0, 5, 602e6) + timed(20_000, 99, 610e6), sender
    np.testing.assert_array_equal(exchange(source, batches, 30_000, [node]), scores)
    expected = np.r_[5 + np.arange(20_000) / 3000, 99 + np.arange(10_000) / 3000]
    np.testing.assert_allclose(np.concatenate([b.time for b in batches]), expected * 1e9, 0, 3)
    assert sum(len(batch) for batch in batches if batch.frequency == 610e6) == 10_000
    assert {batch.reason for batch in batches} == {None, "unknown at the node"}


def test_keyed_nodes_feed_trust_fusion(tmp_path):
    make_keys(tmp_path, ["a", "b"])
    scores = np.float32(np.random.default_rng(0).standard_normal((500, 2)))
    source = flcss.report_source("0", ["a", "b"], str(tmp_path), shared_clock=True)
    nodes = [
        (column, timed(0, 5, 602e6), flcss.report_sink(source.receiver.address, tmp_path / key))
        for column, key in zip(scores.T, ["a.key", "b.key"], strict=True)
    ]
    fused = exchange(source, [], 500, nodes, flcss.trust_fusion(2, deadline=30))
    np.testing.assert_allclose(fused, fuse(scores).score, atol=1e-5)


def test_refusals(tmp_path):
    make_keys(tmp_path, ["a"])
    for arguments in [("0", "ab"), ("0", ["a", "a"]), ("*:0", ["a"]), ("0", ["b"], tmp_path)]:
        with pytest.raises(InputError):
            flcss.report_source(*arguments)
    with pytest.raises(InputError, match="HOST:PORT"):
        flcss.report_sink("nonsense")
