# SPDX-License-Identifier: GPL-3.0-or-later
"""Labelled recordings for the tests of training and federation."""

import onnx
from gnuradio.flcss.io.sigmf_writer import SigmfWriter
from gnuradio.flcss.receiver import Receiver
from gnuradio.flcss.simulation import FAULTS, Scene, Simulator, Transmitter

WINDOW = 100


def record(path, channels, seed=0, count=500, duty=0.5, snr_db=-6):
    """A receiver with correlated noise, which whitening must undo."""
    faults = FAULTS["correlation"]
    scene = Scene(channels, WINDOW, (Transmitter(snr_db, duty=duty, dwell=5),), faults)
    samples, busy = Simulator(scene, seed, receiver_seed=seed).draw(count)
    with SigmfWriter(path, Receiver(channels, 1e6, 602e6)) as writer:
        writer.write(samples.swapaxes(0, 1).reshape(channels, -1))
        for index, label in enumerate(busy):
            writer.label(index * WINDOW, WINDOW, bool(label))
    return writer.path


def stored_weights(path):
    tensors = onnx.load(path).graph.initializer
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}


def largest_difference(first, second):
    assert first.keys() == second.keys()
    return max(abs(first[name] - second[name]).max() for name in first)
