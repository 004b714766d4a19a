# SPDX-License-Identifier: GPL-3.0-or-later
"""What the flowgraph tests share."""

import pmt
from gnuradio import gr


def tag(offset, key, value):
    result = gr.tag_t()
    result.offset, result.key = offset, pmt.intern(key)
    result.value = value if isinstance(value, pmt.pmt_base) else pmt.to_pmt(value)
    return result


def time_tag(offset, seconds, fraction=0.0):
    return tag(
        offset, "rx_time", pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(fraction))
    )
