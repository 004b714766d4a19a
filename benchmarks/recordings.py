# SPDX-License-Identifier: GPL-3.0-or-later
"""How fast, and in how much memory, `flcss sense` gets through 4 GB; and how soon it starts.

The limit is the lower of two rates: reading the file, which is in the page cache, and the chain on
samples that cost nothing. The rate of `sense` includes writing its decisions, and leaves out the
start-up time that the second table gives. TMPDIR needs 4 GB.
"""

import os
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

SIZE = 4 * 10**9  # bytes
PIECE = 32 * 10**6  # bytes of noise, which the large file repeats
CASES = [("cf32", 16), ("cf32", 2), ("ci16", 8)]
REPEATS = 2


def flcss(*arguments: object) -> tuple[float, float]:
    """The command's seconds, and its peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(["flcss", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"flcss {arguments[0]} failed")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def best(measure: Callable[..., Any], *arguments: object) -> Any:
    return min(measure(*arguments) for _ in range(REPEATS))


def write_noise(path: Path, size: int, seed: int) -> None:
    component = np.dtype(np.float32 if path.suffix == ".cf32" else np.int16)
    noise = np.random.default_rng(seed).standard_normal(PIECE // component.itemsize, np.float32)
    noise *= 0.03 if component.kind == "f" else 1000
    with path.open("wb") as file:
        for _ in range(size // PIECE):
            noise.astype(component, copy=False).tofile(file)
        os.fsync(file.fileno())  # so that no write-back competes with the timings


def read_seconds(path: Path) -> float:
    buffer, started = bytearray(1 << 18), time.perf_counter()
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
    return time.perf_counter() - started


def chain_seconds(calibration: Path, channels: int, length: int) -> float:
    from gnuradio import blocks, flcss, gr

    class FreeNoise(gr.sync_block):
        """Fills its buffers once, and from then on only says that it has."""

        def __init__(self) -> None:
            super().__init__("free_noise", None, [np.complex64] * channels)
            parts = np.random.default_rng(2).standard_normal((channels, (1 << 22) // channels, 2))
            self.noise = (0.03 * parts).astype(np.float32).view(np.complex64)[..., 0]
            self.started = 0.0

        def work(self, input_items: Any, output_items: Any) -> int:
            done, room = self.nitems_written(0), len(output_items[0])
            self.started = self.started or time.perf_counter()
            if done + room <= self.noise.shape[1]:
                for output, row in zip(output_items, self.noise, strict=True):
                    output[:] = row[done : done + room]
            return min(room, length - done) or -1

    top, source, node = gr.top_block(), FreeNoise(), flcss.sensing_node(calibration)
    for channel in range(channels):
        # Large buffers make Python's calls rare, so that they do not slow the chain.
        source.set_min_output_buffer(channel, (1 << 20) // channels)
        top.connect((source, channel), (node, channel))
    top.connect(node, blocks.null_sink(gr.sizeof_float))
    top.run()
    return time.perf_counter() - source.started


def main(folder: Path) -> None:
    print("| 4 GB of | Reading | Chain | `sense` | Of the limit | Whole command | Memory |")
    print("|---|---|---|---|---|---|---|")
    starts = {"`flcss --help`": min(best(flcss, "--help") for _ in range(3))[0]}
    for datatype, channels in CASES:
        large, quiet = folder / f"large.{datatype}", folder / f"quiet.{datatype}"
        if not large.exists():
            for old in folder.glob("large.*"):
                old.unlink()
            write_noise(large, SIZE, seed=0)
            write_noise(quiet, PIECE, seed=1)
        calibration = folder / "noise.npz"
        options = ["--channels", channels, "--rate", "1e6", "--overwrite"]
        flcss("calibrate", quiet, *options, "--output", calibration)
        options += ["--calibration", calibration, "--output", folder / "decisions.jsonl"]
        start, _ = best(flcss, "sense", large, *options, "--count", 100_000)
        starts[f"`flcss sense`, 100 windows of {channels} channels"] = start
        whole, memory = best(flcss, "sense", large, *options)

        length = SIZE // channels // (8 if datatype == "cf32" else 4)
        # In a process of its own, or this one's memory would count as that of the next command.
        with ProcessPoolExecutor(1) as pool:
            chain = pool.submit(best, chain_seconds, calibration, channels, length).result()
        reading, sensing = best(read_seconds, large), whole - start
        rates = " | ".join(f"{length / s / 1e6:.0f} MS/s" for s in (reading, chain, sensing))
        print(
            f"| {channels} × {datatype} | {rates} | {max(reading, chain) / sensing:.0%} "
            f"| {whole:.1f} s | {memory:.0f} MB |",
            flush=True,
        )
    print("\n| Start-up | Seconds |\n|---|---|")
    for name, seconds in starts.items():
        print(f"| {name} | {seconds:.2f} |")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
