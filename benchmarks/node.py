# SPDX-License-Identifier: GPL-3.0-or-later
"""A whole node, from samples to decisions, beside a NumPy block with the paper's CNN."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from gnuradio import blocks, flcss
from gnuradio.flcss.detection import Calibration, Detector, default_bands, load_model, measure
from gnuradio.flcss.models.architectures import ARCHITECTURES
from gnuradio.flcss.receiver import Receiver
from harness import flowgraph_rate, noise, seconds, table
from peers import NumpyCovariance, OnnxCnn

SHAPES = [
    (16, 1000),
    *((p, 1000) for p in (1, 2, 3, 4, 5, 7, 8, 24)),
    (4, 100),
    (7, 777),
    (2, 65_536),
]


def calibrate(channels: int, window: int, bands: int) -> Calibration:
    windows = measure(noise(200, channels, window, seed=1), window, bands)
    return Calibration(windows, Receiver(channels, rate=1e6))


def usual_rate(channels: int, window: int, folder: Path) -> float:
    """Its scores go nowhere, and its CNN's weights are random, which costs the same."""
    cnn, model = ARCHITECTURES["cnn"], folder / "cnn.onnx"
    cnn.export(cnn.network(channels), channels, window, model, overwrite=True)
    batch = max(1, (1 << 18) // (channels * window))
    chain = [NumpyCovariance(channels, window, batch), OnnxCnn(model, channels)]
    return flowgraph_rate([*chain, blocks.null_sink(4)], channels, 1, 2 * (batch + 1) * window)


def call_rate(detector: Detector, samples: np.ndarray, window: int) -> float:
    time = seconds(lambda: detector(measure(samples, window, detector.bands)))
    return samples.shape[1] / 1e6 / time


def rates(calibration: Calibration, folder: Path) -> tuple[float, float, float]:
    channels, window = calibration.channels, calibration.window
    node = partial(flcss.sensing_node, calibration)
    sink = flcss.decision_sink(folder / "decisions.jsonl", overwrite=True)
    return (
        call_rate(Detector(calibration), noise(channels, (1 << 22) // channels), window),
        flowgraph_rate([node(), blocks.null_sink(4)], channels, 1),
        flowgraph_rate([node(), sink], channels, 1),
    )


def rows(folder: Path) -> Iterator[tuple[object, ...]]:
    for channels, window in SHAPES:
        usual = usual_rate(channels, window, folder)
        # The usual way has no sub-bands, so one band is the same job.
        for bands in dict.fromkeys([default_bands(channels, window), 1]):
            if channels * bands == 1:  # That leaves nothing to see, for the usual way too.
                continue
            ours = rates(calibrate(channels, window, bands), folder)
            yield channels, window, bands, *ours, usual, ours[-1] / usual


def scoring() -> Iterator[tuple[object, ...]]:
    for model, channels in ("", 16), ("glrt", 16), ("", 5):
        detector = Detector(calibrate(channels, 1000, 1), load_model(model))
        windows = measure(noise(500, channels, 1000), 1000)
        yield model or "built-in", channels, seconds(partial(detector, windows)) / 500 * 1e6


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        table(
            "The default detector, in MS/s a channel",
            [
                "P",
                "N",
                "Bands",
                "NumPy call",
                "sensing_node",
                "With a decision file",
                "Usual way",
                "Ratio",
            ],
            rows(Path(scratch)),
        )
    table("From covariances to scores", ["Detector", "P", "µs a window"], scoring())
