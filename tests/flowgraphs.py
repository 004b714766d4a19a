# SPDX-License-Identifier: GPL-3.0-or-later
"""What the flowgraph tests share."""

import numpy as np
import pmt
from gnuradio import blocks, flcss, gr
from gnuradio.flcss.blocks.runner import run


def tag(offset, key, value):
    result = gr.tag_t()
    result.offset, result.key = offset, pmt.intern(key)
    result.value = value if isinstance(value, pmt.pmt_base) else pmt.to_pmt(value)
    return result


def time_tag(offset, seconds, fraction=0.0):
    return tag(
        offset, "rx_time", pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(fraction))
    )


def streams(windows):
    """Windows [n, P, N] as streams [P, n N]."""
    return windows.swapaxes(0, 1).reshape(windows.shape[1], -1)


def feed(top, samples, block, tags=()):
    """Connects streams [P, T], with the same tags on each, to a block's inputs."""
    for channel, stream in enumerate(samples):
        top.connect(blocks.vector_source_c(stream.tolist(), tags=list(tags)), (block, channel))


def sense(node, samples, tags=()):
    """A node's scores for streams [P, T], and the batches that they came in."""
    top, batches = gr.top_block(), []
    feed(top, samples, node, tags)
    top.connect(node, flcss.score_sink(batches.append))
    run(top)
    return np.concatenate([batch.score for batch in batches]), batches
