# SPDX-License-Identifier: GPL-3.0-or-later
"""The covariance kernel and block, beside BLAS and NumPy. Only ours also removes the mean."""

from collections.abc import Iterator
from functools import partial

from gnuradio import blocks, flcss
from gnuradio.flcss import _kernels
from harness import flowgraph_rate, noise, seconds, table
from peers import NumpyCovariance, batched_product, blas

SHAPES = [
    (16, 1000),
    *((channels, 1000) for channels in (1, 2, 3, 4, 5, 7, 8, 24, 32, 64)),
    *((16, window) for window in (64, 100, 777, 65_536, 1_000_000)),
    (1, 64),
    (4, 1_000_000),
]
IN_CACHE, IN_MEMORY = 1 << 16, 1 << 24  # samples over all channels: 0.5 MB and 134 MB


def kernel_rates(channels: int, window: int, size: int) -> list[float]:
    """MS/s a channel: ours, BLAS cherk, NumPy, and ours over the faster of those."""
    windows = noise(max(1, size // (channels * window)), channels, window)
    samples = len(windows) * window / 1e6
    methods = (_kernels.covariance, blas, batched_product)
    ours, *peers = (samples / seconds(partial(method, windows), 0.1) for method in methods)
    return [ours, *peers, ours / max(peers)]


def block_rates(channels: int, window: int) -> list[float]:
    item = 8 * channels**2
    ours = flowgraph_rate([flcss.covariance(channels, window), blocks.null_sink(item)], channels)
    batches = {max(1, size // (channels * window)) for size in (1 << 15, 1 << 18)}
    peer = max(
        flowgraph_rate(
            [NumpyCovariance(channels, window, batch), blocks.null_sink(item)],
            channels,
            duration=0.3 if window < 1e5 else 1.5,
            buffer=2 * (batch + 1) * window,
        )
        for batch in batches
    )
    return [ours, peer, ours / peer]


def instruction_sets() -> Iterator[tuple[str, float]]:
    windows = noise(4, 16, 1000)
    for name in reversed(_kernels.instruction_sets()):  # which leaves the best in use
        _kernels.use_instruction_set(name)
        yield name, 4000 / 1e6 / seconds(lambda: _kernels.covariance(windows))


if __name__ == "__main__":
    kernel = ["Ours", "cherk", "NumPy", "Ratio"]
    table(
        "The kernel on one core, in MS/s a channel: on 0.5 MB or one window, then on 134 MB",
        ["P", "N", *kernel, *kernel],
        ((*s, *kernel_rates(*s, IN_CACHE), *kernel_rates(*s, IN_MEMORY)) for s in SHAPES),
    )
    table(
        "The block in a flowgraph, in MS/s a channel",
        ["P", "N", "Ours", "NumPy block", "Ratio"],
        ((*shape, *block_rates(*shape)) for shape in SHAPES),
    )
    table("The kernel at P=16 and N=1000", ["Instruction set", "MS/s"], instruction_sets())
