# SPDX-License-Identifier: GPL-3.0-or-later
"""How fast, and in how much memory, `flcss sense` gets through 4 GB; and how soon it starts.

The limit is the lower of two rates: reading the file, which is in the page cache, and the chain on
samples that cost nothing. The rate of `sense` includes writing its decisions, and leaves out the
start-up time that the second table gives. TMPDIR needs 4 GB.
"""

import mmap
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from harness import flowgraph_rate, noise, table

SIZE = 4 * 10**9  # bytes
PIECE = 32 * 10**6  # bytes of noise, which the large file repeats
CASES = [("cf32", 16), ("cf32", 2), ("ci16", 8)]
REPEATS = 4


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
    parts = noise(PIECE // (8 if path.suffix == ".cf32" else 4), seed=seed).view(np.float32)
    piece = parts if path.suffix == ".cf32" else (1000 * parts).astype(np.int16)
    with path.open("wb") as file:
        for _ in range(size // PIECE):
            piece.tofile(file)
        os.fsync(file.fileno())  # so that no write-back competes with the timings


def read_seconds(path: Path) -> float:
    # Aligned, as some processors copy to a buffer that is not at a fifth of the speed.
    buffer, started = mmap.mmap(-1, 1 << 18), time.perf_counter()
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
    return time.perf_counter() - started


def chain_rate(calibration: Path, channels: int) -> float:
    from gnuradio import blocks, flcss, gr

    node = flcss.sensing_node(calibration)
    return flowgraph_rate([node, blocks.null_sink(gr.sizeof_float)], channels, duration=1.0)


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """Runs in another process, as this one's peak memory would count as each later command's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def rows(folder: Path, starts: dict[str, float]) -> Iterator[list[object]]:
    for datatype, channels in CASES:
        large, quiet = folder / f"large.{datatype}", folder / f"quiet.{datatype}"
        if not large.exists():
            for old in folder.glob("large.*"):
                old.unlink()
            apart(write_noise, large, SIZE, 0)
            apart(write_noise, quiet, PIECE, 1)
        calibration = folder / "noise.npz"
        options = ["--channels", channels, "--rate", "1e6", "--overwrite"]
        flcss("calibrate", quiet, *options, "--output", calibration)
        options += ["--calibration", calibration, "--output", folder / "decisions.jsonl"]
        start, _ = best(flcss, "sense", large, *options, "--count", 100_000)
        starts[f"`flcss sense`, 100 windows of {channels} channels"] = start
        whole, memory = best(flcss, "sense", large, *options)

        millions = SIZE / channels / (8 if datatype == "cf32" else 4) / 1e6
        reading, sensing = millions / best(read_seconds, large), millions / (whole - start)
        chain = apart(chain_rate, calibration, channels)
        share = f"{sensing / min(reading, chain):.0%}"
        yield [f"{channels} × {datatype}", reading, chain, sensing, share, whole, memory]


def main(folder: Path) -> None:
    starts = {"`flcss --help`": min(best(flcss, "--help") for _ in range(3))[0]}
    header = [
        "Channels",
        "Reading",
        "Chain",
        "`sense`",
        "Of the limit",
        "In all (s)",
        "Memory (MB)",
    ]
    table("A 4 GB recording, in MS/s a channel", header, rows(folder, starts))
    table("Start-up", ["Command", "Seconds"], starts.items())


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
