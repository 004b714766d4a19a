# SPDX-License-Identifier: GPL-3.0-or-later
"""How long the transmit gate stays open after a signal has started, on the software USRP.

The time runs from the signal's first sample, by the radio's clock, to the gate's word that it has
closed. It holds the radio's packets of 2000 samples, the window, and the whole chain.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pmt
from gnuradio import blocks, flcss, gr
from gnuradio.flcss.blocks.runner import run
from gnuradio.flcss.detection import Calibration, default_bands, measure
from gnuradio.flcss.io.radios import open_radio
from harness import noise, table
from software_usrp import software_usrp

FREQUENCY, WINDOW, PERIOD, SIGNAL, SECONDS = 602e6, 1000, 0.05, 0.01, 6
ONSETS = 4  # in the radio's loop, each at another place in its window


def delays(folder: Path, channels: int, rate: float) -> list[object]:
    period, length = round(PERIOD * rate), round(SIGNAL * rate)
    onsets = (np.arange(ONSETS) + 1) * period - 2 * length + np.arange(ONSETS) * 2000 // ONSETS
    air = noise(channels, ONSETS * period)
    for onset in onsets:
        air[:, onset : onset + length] += noise(length, seed=1)  # 0 dB
    address = software_usrp(folder / "air", air)
    radio = open_radio(address, rate=rate, frequency=FREQUENCY, channels=channels)
    reference = noise(channels, 2000 * WINDOW, seed=2)
    windows = measure(reference, WINDOW, default_bands(channels, WINDOW))
    node = flcss.sensing_node(Calibration(windows, radio.receiver))
    gate = flcss.transmit_gate(FREQUENCY, rate, idle_time=0.002, pfa=0.001)

    top, states, starts = gr.top_block(), blocks.message_debug(), []
    for channel, port in enumerate(radio.connect(top)):
        top.connect(port, (node, channel))
    top.connect(node, gate, blocks.null_sink(gr.sizeof_gr_complex))
    top.connect(blocks.vector_source_c([]), (gate, 1))  # With nothing to send, it stays open.
    top.connect(node, flcss.score_sink(lambda scores: starts.append(scores.time[0] / 1e9)))
    top.msg_connect(gate, "state", states, "store")
    until = time.monotonic() + SECONDS
    run(top, lambda: time.monotonic() > until)

    news = [pmt.to_python(states.get_message(i)) for i in range(states.num_messages())]
    times = np.array([each["time"] for each in news]) - starts[0]
    loops = np.arange(times[-1] // (ONSETS * PERIOD))[:, None] * ONSETS * PERIOD
    began = (loops + onsets / rate).ravel()
    after = np.searchsorted(times, began)
    was_open = np.array([news[index - 1]["state"] == "open" for index in after], bool) & (after > 0)
    taken = 1e3 * (times[after] - began)[was_open]
    figures = np.quantile(taken, [0.5, 0.95, 1]).tolist() if taken.size else ["never open"] * 3
    return [f"{channels} × {rate / 1e6:g}", 1e3 * WINDOW / rate, taken.size, *figures]


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        table(
            "From the start of a signal at 0 dB to the gate's closing, in ms",
            ["Channels × MS/s", "Window", "Starts", "Median", "95%", "Longest"],
            (delays(Path(name), *case) for case in [(2, 1e6), (2, 8e6), (4, 10e6)]),
        )
