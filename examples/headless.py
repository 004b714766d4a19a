#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Senses with a radio in a top block of your own, and prints the occupancy once a second."""

import argparse
from collections import Counter

from gnuradio import flcss, gr
from gnuradio.flcss.blocks.runner import run
from gnuradio.flcss.detection import Calibration
from gnuradio.flcss.io.radios import open_radio
from gnuradio.flcss.scores import Scores, State, decide


class Occupancy(gr.top_block):
    def __init__(self, address: str, calibration: Calibration, frequency: float) -> None:
        super().__init__("occupancy")
        known = calibration.receiver
        radio = open_radio(
            address, rate=known.rate, frequency=frequency, channels=known.channels, gain=known.gain
        )
        calibration.check_receiver(radio.receiver)
        self._states: Counter[int] = Counter()

        node = flcss.sensing_node(calibration)
        for channel, port in enumerate(radio.connect(self)):
            self.connect(port, (node, channel))
        self.connect(node, flcss.score_sink(self._count))

    def _count(self, scores: Scores) -> None:
        self._states.update(decide(scores.score, pfa=0.01).tolist())
        total = self._states.total()
        if total * scores.duration >= 1:
            shares = (f"{state.name.lower()} {self._states[state] / total:.0%}" for state in State)
            print(f"{scores.time[-1] / 1e9:.3f}", *shares, sep="  ", flush=True)
            self._states.clear()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("radio", help="usrp:DEVICE_ARGS or soapy:DEVICE_ARGS")
    parser.add_argument("calibration", help="from flcss calibrate")
    parser.add_argument("frequency", type=float, help="in Hz")
    arguments = parser.parse_args()
    calibration = Calibration.load(arguments.calibration)
    run(Occupancy(arguments.radio, calibration, arguments.frequency))  # until Ctrl-C
