# SPDX-License-Identifier: GPL-3.0-or-later
"""flcss simulate"""

import shutil
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np

from ..errors import InputError
from ..io.sigmf_writer import SigmfWriter
from ..receiver import Receiver
from ..simulation import Faults, Scene, Simulator, path_loss_db
from . import options
from .scene_options import Numbers, scene_options
from .terminal import print_table, progress

RATE, FREQUENCY = 1e6, 602e6
START = 1_735_689_600 * 10**9  # 2025-01-01: fixed, so that a seed gives the same files
NOISE_AMPLITUDE = 10 ** (-30 / 20)  # puts the full scale of the 8-bit fault at 1
MAX_NODES = 256


@click.command()
@click.option(
    "--output", type=click.Path(file_okay=False, path_type=Path), required=True, help="A folder."
)
@click.option(
    "--nodes",
    type=click.IntRange(1, MAX_NODES),
    help="[default: as many as --snr or --distance lists, or else 3]",
)
@click.option(
    "--snr", type=Numbers(), default="-10", help="dB at each antenna, for all or by node."
)
@click.option(
    "--distance",
    type=Numbers(),
    default="1",
    help="From the transmitter, for all or by node; --snr holds at a distance of 1.",
)
@click.option("--exponent", type=click.FloatRange(0, 10), default=3.0, help="Of the path loss.")
@click.option("--windows", type=click.IntRange(1), default=1000, help="Of each scene.")
@click.option("--noise-windows", type=click.IntRange(1), default=1000, help="Of each reference.")
@scene_options(channels=4)
@options.seed
@options.overwrite
def command(
    output: Path,
    nodes: int | None,
    snr: tuple[float, ...],
    distance: tuple[float, ...],
    exponent: float,
    windows: int,
    noise_windows: int,
    scene: Scene,
    seed: int,
    overwrite: bool,
) -> None:
    """Write labelled SigMF recordings of nodes that hear the same transmitters.

    Each node gets nodeK, the scene, and nodeK-noise, a reference to calibrate on.
    """
    snrs_db = _snr_by_node(nodes, snr, distance, exponent)
    scenes = [scene.at_snr(snr_db) for snr_db in snrs_db]
    total = len(scenes) * (windows + noise_windows)
    output.mkdir(parents=True, exist_ok=True)
    size, free = total * scene.channels * scene.window * 8, shutil.disk_usage(output).free
    if size > free:
        raise InputError(
            f"These recordings need {size / 1e9:.1f} GB and {output} has {free / 1e9:.1f}; "
            "ask for fewer windows, channels or nodes."
        )
    # All are named first, so that an existing file stops the command before any work.
    jobs: list[tuple[SigmfWriter, Simulator, int]] = []
    for index, heard in enumerate(scenes):
        name = f"node{index + 1}"
        # Without faults all receivers are alike, and one calibration serves them all.
        device = "simulator" if scene.faults == Faults() else f"simulator {name}"
        receiver = Receiver(scene.channels, RATE, FREQUENCY, device)
        parts = {f"{name}-noise": (heard.reference(), noise_windows), name: (heard, windows)}
        for stem, (part, count) in parts.items():
            simulator = Simulator(part, 2 * MAX_NODES * seed + len(jobs), index, seed)
            writer = SigmfWriter(output / stem, receiver, overwrite, f"Simulated: {part}")
            jobs.append((writer, simulator, count))
    with progress("Simulating", total) as advance:
        busy = [_record(*job, advance) for job in jobs]
    rows = [
        (scene_job[0].path, noise_job[0].path, f"{snr_db:.1f}", count)
        for noise_job, scene_job, snr_db, count in zip(
            jobs[::2], jobs[1::2], snrs_db, busy[1::2], strict=True
        )
    ]
    header = ["scene", "noise reference", "SNR (dB)", "busy windows"]
    print_table(f"{windows} windows of {scene.channels} channels", header, rows)


def _snr_by_node(
    nodes: int | None, snr: tuple[float, ...], distance: tuple[float, ...], exponent: float
) -> list[float]:
    listed = max(len(snr), len(distance))
    nodes = nodes or (min(listed, MAX_NODES) if listed > 1 else 3)
    if not {len(snr), len(distance)} <= {1, nodes}:
        raise InputError(
            f"--snr and --distance each take one value, or one for each of {nodes} nodes."
        )
    if min(distance) <= 0:
        raise InputError(f"A --distance must be above 0, not {min(distance):g}.")
    losses = [path_loss_db(each, exponent) for each in distance]
    return np.broadcast_to(np.subtract(snr, losses), nodes).tolist()


def _record(
    writer: SigmfWriter, simulator: Simulator, count: int, advance: Callable[[int], None]
) -> int:
    """Writes `count` windows, and tells how many were busy."""
    window, total = simulator.scene.window, 0
    with writer:
        writer.capture(START)
        for samples, busy in simulator.batches(count):
            starts = np.flatnonzero(np.diff(busy, prepend=~busy[0]))
            for start, length in zip(starts, np.diff(starts, append=len(busy)), strict=True):
                writer.label(writer.length + int(start) * window, length * window, busy[start])
            writer.write(samples.swapaxes(0, 1).reshape(samples.shape[1], -1) * NOISE_AMPLITUDE)
            total += int(busy.sum())
            advance(len(busy))
    return total
