# SPDX-License-Identifier: GPL-3.0-or-later
"""What one centre takes, how soon it decides, and how fast decision files are.

The centre runs as in `flcss fuse --listen --keys --output`, over loopback TCP with CURVE. Its rate
is by the CPU time of all its threads, so it is that of one core. The nodes are another process.
"""

import multiprocessing
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from gnuradio.flcss.fusion import Centre
from gnuradio.flcss.io.decision_reader import read_scores
from gnuradio.flcss.io.decisions import DecisionWriter
from gnuradio.flcss.io.keys import make_keys
from gnuradio.flcss.io.listener import Listener
from gnuradio.flcss.io.report_receiver import ReportReceiver
from gnuradio.flcss.io.reports import ReportSender
from gnuradio.flcss.scores import Scores

DEADLINE = 0.5  # s, the default
SECONDS = 4


def nodes(address: str, keys: list[Path], window: float, batch: int) -> None:
    """Reports in real time: each batch as its last window ends."""
    rng = np.random.default_rng(0)
    with ExitStack() as stack:
        senders = [stack.enter_context(ReportSender(address, key)) for key in keys]
        time.sleep(0.5)
        start, step = time.time_ns(), round(window * 1e9)
        for first in range(0, round(SECONDS / window), batch):
            times = start + (first + np.arange(batch)) * step
            scores = rng.standard_normal((len(keys), batch), np.float32)
            time.sleep(max(times[-1] + step - time.time_ns(), 0) / 1e9)
            for sender, score in zip(senders, scores, strict=True):
                sender.write(Scores(score, None, times, window, 602e6))


def centre(folder: Path, count: int, window: float, batch: int) -> tuple[float, int, np.ndarray]:
    """Node-windows a second of CPU, those lost, and each decision's delay once under way."""
    keys, names = folder / "keys", [f"node{index}" for index in range(count)]
    make_keys(keys, names, overwrite=True)
    fusion, slots, decided, delays, began = Centre(deadline=DEADLINE), SECONDS / window, 0, [], 0.0
    with (
        ReportReceiver("0", keys) as receiver,
        DecisionWriter(folder / "fused.jsonl", overwrite=True) as writer,
    ):
        listener = Listener(fusion, receiver, DEADLINE)
        arguments = receiver.address, [keys / f"{name}.key" for name in names], window, batch
        process = multiprocessing.get_context("spawn").Process(target=nodes, args=arguments)
        process.start()
        give_up = time.monotonic() + 5 * SECONDS
        while decided < slots and time.monotonic() < give_up:
            began = began if fusion.nodes else time.process_time()
            for fused in listener.step():
                writer.write(fused)
                delays.append((time.time_ns() - fused.time) / 1e9 - fused.duration)
                decided += len(fused)
        spent = time.process_time() - began
        process.join()
    taken = sum(fusion.kernel.counts(node)["taken"] for node in fusion.nodes.values())
    settled = np.concatenate(delays)[round(2 * DEADLINE / window) :]
    return taken / spent, round(count * slots) - taken, settled


def files(path: Path, count: int = 500_000, batch: int = 4000) -> tuple[float, float]:
    """Records a second, written and read."""
    index, score = np.arange(batch), np.random.default_rng(0).standard_normal(batch, np.float32)
    began = time.process_time()
    with DecisionWriter(path) as writer:
        for first in range(0, count, batch):
            times = 18 * 10**17 + 123_456_789 + (first + index) * 10**6
            writer.write(Scores(score, (first + index) * 1000, times, 1e-3, 602e6))
    written = time.process_time()
    read = sum(map(len, read_scores(path)))
    return count / (written - began), read / (time.process_time() - written)


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        print("| Nodes, 5,000 windows a second each, 100 a report | Node-windows a second | Lost |")
        print("|---|---|---|")
        for count in (25, 50, 100, 200):
            rate, lost, _ = centre(folder, count, 2e-4, 100)
            print(f"| {count} | {rate / 1e6:.2f} M | {lost} |")

        median, worst = np.percentile(centre(folder, 3, 1e-3, 1)[2], [50, 99]) * 1e3
        print("\n| Delay from a window's end, three nodes | Median | 99th percentile |")
        print(f"|---|---|---|\n| 1 ms windows | {median:.2f} ms | {worst:.2f} ms |")

        print("\n| Decision file | Records a second, written | Read |\n|---|---|---|")
        for suffix in (".jsonl", ".csv"):
            written, read = files(folder / f"node{suffix}")
            print(f"| {suffix} | {written / 1e6:.2f} M | {read / 1e6:.2f} M |")


if __name__ == "__main__":
    main()
