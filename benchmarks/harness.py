# SPDX-License-Identifier: GPL-3.0-or-later
"""What the benchmarks share: timing calls and flowgraphs, and printing Markdown."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from gnuradio import gr

FILL = 1 << 23  # samples over all channels, more than any usual buffer holds


def noise(*shape: int, seed: int = 0) -> np.ndarray:
    parts = np.random.default_rng(seed).standard_normal((*shape, 2), np.float32)
    return parts.view(np.complex64)[..., 0]


def seconds(call: Callable[[], object], budget: float = 0.15) -> float:
    """The shortest of as many calls as fit in `budget` seconds, and of two at least."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < budget:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints each row as it comes. Floats get three digits."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{float(f'{c:.3g}'):g}" if isinstance(c, float) else str(c) for c in row)
        print(f"| {' | '.join(cells)} |", flush=True)


class FreeNoise(gr.sync_block):
    """Fills its buffers with noise, and then for `duration` seconds only says that it has."""

    def __init__(self, channels: int, duration: float, buffer: int) -> None:
        super().__init__("free_noise", None, [np.complex64] * channels)
        self._noise, self._duration = noise(channels, 1 << 16), duration
        self._fill = max(FILL // channels, 2 * buffer)
        self._start: tuple[float, int] | None = None
        self.rate = 0.0
        for channel in range(channels):
            self.set_min_output_buffer(channel, buffer)

    def work(self, input_items: Any, output_items: Any) -> int:
        written, room, now = self.nitems_written(0), len(output_items[0]), time.perf_counter()
        if written < self._fill:
            room = min(room, self._noise.shape[1])
            for output, row in zip(output_items, self._noise, strict=True):
                output[:room] = row[:room]
        elif not self._start:
            self._start = now, written
        elif now - self._start[0] > self._duration:
            self.rate = (written - self._start[1]) / (now - self._start[0])
            return -1
        return room


def flowgraph_rate(
    chain: Sequence[Any], channels: int, duration: float = 0.4, buffer: int = 0
) -> float:
    """The MS/s a channel that `chain` takes from a source that costs next to nothing."""
    # Large buffers make the source's calls rare.
    top, source = gr.top_block(), FreeNoise(channels, duration, max(buffer, (1 << 20) // channels))
    for channel in range(channels):
        top.connect((source, channel), (chain[0], channel))
    if len(chain) > 1:
        top.connect(*chain)
    top.run()
    return source.rate / 1e6
