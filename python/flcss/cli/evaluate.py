# SPDX-License-Identifier: GPL-3.0-or-later
"""flcss evaluate"""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ..errors import InputError
from ..simulation import Scene
from . import options
from .scene_options import SCENE_OPTIONS, Numbers, scene_options
from .source_options import COUNT
from .terminal import print_table, progress

if TYPE_CHECKING:
    from ..detection import Model
    from ..evaluation.trials import Trial

SIMULATION = ("snr", "windows", "noise_windows", "runs", "warm_up", "bands", "seed")
MAX_WINDOWS = 10**7  # whose scores are kept
SLOW_FADING_RUNS = 20


@click.command()
@click.argument("recording", nargs=-1)
@click.option("--calibration", metavar="FILE", help="Of the RECORDING's receiver.")
@click.option("--start", type=COUNT, default=0, metavar="N", help="Samples of each file to skip.")
@click.option("--count", type=COUNT, metavar="N", help="Samples of each file to read.")
@click.option(
    "--model",
    metavar="FILE|NAME",
    multiple=True,
    help="An ONNX model to add to the built-in and classical detectors; repeat it for several.",
)
@options.pfa
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for two CSV files and a plot.",
)
@options.overwrite
@click.option(
    "--snr", type=Numbers(), help="dB at each antenna.  [default: around the limit of detection]"
)
@click.option("--windows", type=click.IntRange(1), default=2000, help="Of each run, at each SNR.")
@click.option(
    "--runs",
    type=click.IntRange(1),
    help=f"Channel draws.  [default: 1, or {SLOW_FADING_RUNS} with --gain-correlation]",
)
@click.option(
    "--warm-up", type=click.IntRange(0), default=0, help="Uncounted windows before a run."
)
@click.option("--noise-windows", type=click.IntRange(100), default=2000, help="To calibrate on.")
@click.option(
    "--bands", type=click.Choice([1, 2, 4, 8, 16, 32]), help="[default: as for flcss calibrate]"
)
@scene_options(channels=16)
@options.seed
def command(
    recording: tuple[str, ...],
    calibration: str | None,
    start: int,
    count: int | None,
    model: tuple[str, ...],
    pfa: float,
    output: Path | None,
    overwrite: bool,
    scene: Scene,
    **simulation: Any,
) -> None:
    """Measure Pd, Pf and the ROC of detectors, side by side.

    They are tried on a simulated scene, or on RECORDINGs whose annotations say "idle" and "busy".
    """
    from ..evaluation.summary import Summary, prepare

    if bool(recording) != bool(calibration):
        raise InputError("Give a RECORDING together with its --calibration, or neither.")
    if output:
        prepare(output, overwrite)
    if calibration:
        _refuse([*SIMULATION, *SCENE_OPTIONS], "a recording")
        trials = _recorded(recording, start, count, calibration, model, pfa)
    else:
        _refuse(["start", "count"], "a simulation")
        trials = _simulated(scene, model, pfa, **simulation)
    summary = Summary(trials, pfa)
    print_table(*summary.table())
    if output:
        summary.save(output, overwrite)


def _refuse(names: Iterable[str], source: str) -> None:
    for name in names:
        if click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT:
            flag = "--" + name.replace("_", "-")
            raise InputError(f"{flag} does not apply to {source}; leave it out.")


def _models(named: tuple[str, ...], channels: int) -> dict[str, "Model"]:
    from .._kernels import CLASSICAL
    from ..detection import load_model

    names = [*named, "", *(CLASSICAL if channels > 1 else ["energy"])]
    return {name or "built-in": load_model(name) for name in names}


def _recorded(
    paths: tuple[str, ...],
    start: int,
    count: int | None,
    calibration_path: str,
    named: tuple[str, ...],
    pfa: float,
) -> dict[float | None, "Trial"]:
    from ..detection import Calibration, Detector
    from ..evaluation.trials import recorded
    from ..io.recordings import open_recording, refuse_repeats

    calibration = Calibration.load(calibration_path)
    # A file is a recording of its own if it has all the channels, and else some channels of one.
    whole = open_recording(paths[:1], count=1).receiver.channels == calibration.channels
    groups = [(path,) for path in paths] if whole else [paths]
    recordings = [open_recording(group, start=start, count=count) for group in groups]
    refuse_repeats(dataset for recording in recordings for dataset in recording.datasets)
    for recording in recordings:
        calibration.check_receiver(recording.receiver)
    calibration.check_pfa(pfa)
    models = _models(named, calibration.channels)
    detectors = {name: Detector(calibration, model) for name, model in models.items()}
    with progress("Evaluating", sum(each.length for each in recordings)) as advance:
        return {None: recorded(recordings, detectors, advance)}


def _simulated(
    scene: Scene,
    named: tuple[str, ...],
    pfa: float,
    snr: tuple[float, ...] | None,
    windows: int,
    runs: int | None,
    warm_up: int,
    noise_windows: int,
    bands: int | None,
    seed: int,
) -> dict[float | None, "Trial"]:
    from ..detection import default_bands
    from ..detection.calibration import MOST_BYTES
    from ..detection.score_map import EXCEEDANCES
    from ..evaluation.trials import Bench

    limit = round(-5 * math.log10(scene.channels * scene.window))
    snrs = sorted(set(snr or range(limit - 1, limit + 8, 2)))
    runs = runs or (SLOW_FADING_RUNS if scene.transmitters[0].gain_correlation else 1)
    bands = bands or default_bands(scene.channels, scene.window)
    if (total := len(snrs) * runs * (warm_up + windows)) > MAX_WINDOWS:
        raise InputError(f"These are {total} windows, and {MAX_WINDOWS} fit; ask for fewer.")
    if noise_windows > (most := MOST_BYTES // (8 * bands * scene.channels**2)):
        raise InputError(f"At most {most} --noise-windows fit with these channels and bands.")
    if noise_windows < (needed := math.ceil(EXCEEDANCES / pfa)):
        raise InputError(f"A false-alarm rate of {pfa:g} needs --noise-windows {needed} or more.")
    models = _models(named, scene.channels)
    with progress("Evaluating", total) as advance:
        bench = Bench(scene, models, noise_windows, bands, seed)
        return {snr_db: bench.run(snr_db, windows, runs, warm_up, advance) for snr_db in snrs}
