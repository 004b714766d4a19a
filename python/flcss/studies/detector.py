# SPDX-License-Identifier: GPL-3.0-or-later
"""The default detector's sensitivity and false alarms, measured through sensing_node."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from gnuradio import gr

from ..blocks.runner import run as run_flowgraph
from ..blocks.scene_source import SceneSource
from ..blocks.score_sink import score_sink
from ..blocks.sensing_node import sensing_node
from ..detection import Calibration, default_bands
from ..evaluation.rates import Rate
from ..evaluation.trials import calibrated_bound
from ..scores import Scores, threshold
from ..simulation import FAULTS, Faults, Scene, Simulator, Transmitter
from .study import Arrays, Study

WINDOW, PFA = 1000, 0.1
CALIBRATION = 2000  # windows, for a false-alarm rate of 0.1
WARM_UP = 500  # windows that the memory gets before any count
PFAS = (0.1, 0.01, 0.001)
RECEIVERS = {
    **{name: FAULTS[name] for name in list(FAULTS)[: list(FAULTS).index("all") + 1]},
    **{name: FAULTS[name] for name in ("independent-impulses", "level-up", "level-down", "drift")},
}


@dataclass(frozen=True)
class Settings:
    runs: int  # each with its own calibration and channel
    windows: int  # of a run
    fault_channels: tuple[int, ...]
    fault_calibration: int
    fault_windows: int


FULL = Settings(20, 1000, (1, 4, 16), 30_000, 60_000)
QUICK = Settings(2, 200, (2,), 2000, 2000)


def run(study: Study, settings: Settings) -> None:
    _fresh_gains(study, settings)
    _memory(study, settings)
    _few_antennas(study, settings)
    _false_alarms(study, settings)


def _fresh_gains(study: Study, settings: Settings) -> None:
    snrs = (-22, -21, -20, -19, -18, -16)
    scenes = [Scene(16, WINDOW, (Transmitter(snr),)) for snr in snrs]
    found = study.step("fresh", _runs, study.seed_for("fresh"), scenes, settings, 0, ("",), True)
    rows = [(snr, *_rates(found, i), *_rates(found, i, "bound")) for i, snr in enumerate(snrs)]
    header = ["SNR (dB)", "Pd", "Pf", "bound's Pd", "bound's Pf"]
    study.table("fresh", "16 antennas, fresh gains in every window", header, rows)


def _memory(study: Study, settings: Settings) -> None:
    cases = [(0.999, 0.5, -21), (0.99, 0.5, -20), (0.999, 0.1, -21), (0.99, 0.1, -20)]
    scenes = [
        Scene(16, WINDOW, (Transmitter(snr, duty=duty, gain_correlation=correlation),))
        for correlation, duty, snr in cases
    ]
    longer = replace(settings, runs=2 * settings.runs)
    found = study.step("memory", _runs, study.seed_for("memory"), scenes, longer, WARM_UP, ("",))
    rows = [(*case, *_rates(found, i)) for i, case in enumerate(cases)]
    header = ["gain correlation", "share on", "SNR (dB)", "Pd", "Pf"]
    study.table("memory", "16 antennas, a slowly changing channel", header, rows)


def _few_antennas(study: Study, settings: Settings) -> None:
    snrs, rows = (-15, -12, -9, -6, -3, 0, 3, 6), []
    fewer = replace(settings, runs=max(2, settings.runs // 4))
    for channels in (1, 2):
        signal = Transmitter(0, samples_per_symbol=6, offset=None)  # with its skirts, 22% wide
        scene = Scene(channels, WINDOW, (signal,), FAULTS["uncertain-level"])
        scenes, seed = [scene.at_snr(snr) for snr in snrs], study.seed_for("few", channels)
        found = study.step(f"few-{channels}", _runs, seed, scenes, fewer, 0, ("", "energy"))
        rows += [
            (channels, snr, *_rates(found, i), *_rates(found, i, "energy"))
            for i, snr in enumerate(snrs)
        ]
    header = ["antennas", "SNR (dB)", "Pd", "Pf", "energy's Pd", "energy's Pf"]
    study.table("few-antennas", "A narrow signal, the noise known to ±1 dB", header, rows)


def _false_alarms(study: Study, settings: Settings) -> None:
    rows = []
    for channels in settings.fault_channels:
        for name, faults in RECEIVERS.items():
            step, seed = f"{name}-{channels}", study.seed_for(name, channels)
            found = study.step(step, _faulty, seed, channels, faults, settings)
            idle, after_busy = ~found["busy"], ~found["busy"] & np.roll(found["busy"], 1)
            cases = [(idle, pfa) for pfa in PFAS] + [(after_busy, PFA)]
            ratios = [np.mean(found["score"][rows] > threshold(pfa)) / pfa for rows, pfa in cases]
            pd = np.mean(found["score"][found["busy"]] > threshold(PFA))
            rows.append((name, channels, *(f"{ratio:.2f}" for ratio in ratios), pd))
    header = ["receiver", "antennas", *map(str, PFAS), "0.1 after busy", "Pd at 0.1"]
    study.table("false-alarms", "Measured false-alarm rate over its target", header, rows)


def _runs(
    seed: int,
    scenes: Sequence[Scene],
    settings: Settings,
    warm_up: int,
    models: Sequence[str],
    with_bound: bool = False,
) -> Arrays:
    """Arrays [run, scene, window]. Each run has new noise to calibrate on."""
    found: dict[str, list[np.ndarray]] = {}
    for run in range(settings.runs):
        calibration = _calibrate(scenes[0], seed + run, CALIBRATION)
        for index, scene in enumerate(scenes):
            scene_seed = seed + (index + 1) * settings.runs + run
            arrays = _sense(calibration, models, scene, scene_seed, warm_up + settings.windows)
            if with_bound:
                same, _ = Simulator(scene, scene_seed).windows(settings.windows)
                snr_db = scene.transmitters[0].snr_db
                arrays["bound"] = calibrated_bound(calibration.noise, snr_db)(same)
            for name, values in arrays.items():
                found.setdefault(name, []).append(values[warm_up:])
    return {
        name: np.reshape(each, (settings.runs, len(scenes), -1)) for name, each in found.items()
    }


def _faulty(seed: int, channels: int, faults: Faults, settings: Settings) -> Arrays:
    """The transmitter is steady and plain enough for the memory to lean on it."""
    signal = Transmitter(-8, samples_per_symbol=6, offset=0.2, gain_correlation=0.999)
    scene = Scene(channels, WINDOW, (signal,), faults)
    calibration = _calibrate(scene, seed, settings.fault_calibration)
    return _sense(calibration, ("",), scene, seed + 1, settings.fault_windows)


def _calibrate(scene: Scene, seed: int, count: int) -> Calibration:
    bands = default_bands(scene.channels, scene.window)
    return Calibration.fit(Simulator(scene.reference(), seed).windows(count, bands)[0])


def _sense(
    calibration: Calibration, models: Sequence[str], scene: Scene, seed: int, count: int
) -> Arrays:
    """The truth, and each model's scores under its name, or "score" for the default."""
    top, source = gr.top_block(), SceneSource(Simulator(scene, seed), count)
    batches: dict[str, list[Scores]] = {model: [] for model in models}
    for model in models:
        node = sensing_node(calibration, model)
        for channel in range(scene.channels):
            top.connect((source, channel), (node, channel))
        top.connect(node, score_sink(batches[model].append))
    run_flowgraph(top)
    scores = {m or "score": np.concatenate([b.score for b in batches[m]]) for m in models}
    if len(source.busy) < count:
        raise KeyboardInterrupt  # The flowgraph took the Ctrl-C.
    return {"busy": source.busy, **scores}


def _rates(found: Arrays, scene: int, name: str = "score") -> tuple[Rate, Rate]:
    """Pd and Pf, with intervals that allow for each run's own calibration and channel."""
    busy, alarm = found["busy"][:, scene], found[name][:, scene] > threshold(PFA)
    runs = np.indices(busy.shape)[0]
    return Rate.of(alarm[busy], runs[busy]), Rate.of(alarm[~busy], runs[~busy])
