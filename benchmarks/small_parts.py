# SPDX-License-Identifier: GPL-3.0-or-later
"""The remaining blocks, calls and commands, on shapes that nobody tuned."""

import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from gnuradio import blocks, flcss, gr
from gnuradio.flcss import _kernels
from gnuradio.flcss.simulation import Scene, Simulator, Transmitter
from harness import noise, seconds, table

CHANNELS = (3, 7, 16, 24)
COMMANDS = [
    "info",
    "simulate --output d --channels 5 --window 777",
    "record d/node1.sigmf-meta --output copy",
    "calibrate d/node1-noise.sigmf-meta --window 777 --output a.cal",
    "sense d/node1.sigmf-meta --calibration a.cal --output a.jsonl",
    "sense d/node2.sigmf-meta --calibration a.cal --output b.csv --plot b.png",
    "fuse a.jsonl b.csv --output fused.jsonl",
    "keys roof lab",
    "evaluate d/node2.sigmf-meta --calibration a.cal",
    "train d/node1.sigmf-meta --window 777 --output m.onnx",
    "federate --output federation",
    "demo",
]


def log_scale(covariances: np.ndarray) -> np.ndarray:
    scaled = np.log1p(np.abs(covariances) / 3)
    return scaled / scaled.max(axis=(1, 2), keepdims=True)


def glrt(covariances: np.ndarray) -> np.ndarray:
    values = np.linalg.eigvalsh(covariances)
    return values[:, -1] / values.mean(axis=1)


def cav(covariances: np.ndarray) -> np.ndarray:
    return np.abs(covariances).sum(axis=(1, 2)) / np.einsum("nii->n", covariances).real


def block_seconds(make: Callable[[], Any], covariances: np.ndarray, repeats: int = 20) -> float:
    top, block, size = gr.top_block(), make(), covariances[0].size
    source = blocks.vector_source_c(covariances.ravel().tolist(), repeat=True, vlen=size)
    head = blocks.head(8 * size, repeats * len(covariances))
    top.connect(
        source, head, block, blocks.null_sink(block.output_signature().sizeof_stream_item(0))
    )
    started = time.perf_counter()
    top.run()
    return (time.perf_counter() - started) / repeats


def statistics() -> Iterator[list[object]]:
    for p in CHANNELS:
        covariances = _kernels.covariance(noise(100_000 // p**2, p, 100))[0][:, 0]
        cases = [(log_scale, _kernels.log_scale, partial(flcss.log_scale, p))]
        for peer in (glrt, cav):
            name = peer.__name__
            cases.append(
                (
                    peer,
                    partial(_kernels.classical, name),
                    partial(flcss.classical_detector, p, name),
                )
            )
        for peer, call, block in cases:
            ours, theirs = seconds(partial(call, covariances)), seconds(partial(peer, covariances))
            times = np.array([block_seconds(block, covariances), ours, theirs]) / len(covariances)
            yield [peer.__name__, p, *(1e6 * times), theirs / ours]


def plain_simulation(channels: int, window: int, count: int) -> np.ndarray:
    symbols = np.exp(0.5j * np.pi * np.arange(4)).astype(np.complex64)
    signal = symbols[np.random.default_rng(0).integers(4, size=(count, 1, window))]
    return noise(count, channels, window) + 0.1 * noise(count, channels, 1) * signal


def simulation() -> Iterator[list[object]]:
    for channels, window in ((1, 100), (5, 777), (16, 1000), (3, 65_536)):
        count = (1 << 21) // (channels * window)
        simulator = Simulator(Scene(channels, window, (Transmitter(-20),)), 0)
        ours = seconds(partial(simulator.draw, count))
        theirs = seconds(partial(plain_simulation, channels, window, count))
        yield [channels, window, *(count * window / 1e6 / t for t in (ours, theirs)), theirs / ours]


def commands() -> Iterator[list[object]]:
    with TemporaryDirectory() as folder:
        for command in COMMANDS:
            started = time.perf_counter()
            subprocess.run(
                ["flcss", *command.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL
            )
            yield [f"`flcss {command}`", time.perf_counter() - started]


if __name__ == "__main__":
    table(
        "µs a matrix",
        ["Statistic", "P", "Block", "NumPy call", "Plain NumPy", "Ratio"],
        statistics(),
    )
    table(
        "The simulator, in MS/s a channel", ["P", "N", "Ours", "Plain NumPy", "Ratio"], simulation()
    )
    table("Commands, on 1,000 windows of 5 × 777 samples", ["Command", "Seconds"], commands())
