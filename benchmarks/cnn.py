# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's CNN in 8-bit integers (`flcss train --int8`), beside plain float32 ONNX Runtime."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from gnuradio.flcss.cli import main
from gnuradio.flcss.detection import FEATURES, Calibration, Detector, NoiseProfile, load_model
from gnuradio.flcss.models.quantise import quantise
from gnuradio.flcss.scores import threshold
from gnuradio.flcss.simulation import Scene, Simulator, Transmitter
from harness import seconds, table
from peers import plain_session

SNRS = (-20, -18, -16)


def rows(folder: Path) -> Iterator[list[object]]:
    plain, quantised = folder / "float32.onnx", folder / "int8.onnx"
    main(["train", "--architecture", "cnn", "--examples", "2500", "--output", str(plain)])
    scenes = [Scene(16, 1000, (Transmitter(snr),)) for snr in (-13, *SNRS)]
    examples, *tests = (
        Simulator(scene, seed).windows(8000) for seed, scene in enumerate(scenes, 1)
    )
    features = FEATURES["log_scale"](NoiseProfile.white(16, 1000))(examples[0])
    quantise(shutil.copy(plain, quantised), features)
    calibration = Calibration.fit(Simulator(Scene(16, 1000), 9).windows(8000)[0])

    session = plain_session(plain)
    runs = {plain: lambda x: session.run(None, {"features": x}), quantised: load_model(quantised)}
    for path, run in runs.items():
        each = min(seconds(partial(run, features[:batch])) / batch for batch in (8, 32, 128))
        detector = Detector(calibration, load_model(path))
        alarms = [(detector(windows).score > threshold(0.1), busy) for windows, busy in tests]
        pf = np.mean([alarm[~busy].mean() for alarm, busy in alarms])
        yield [path.stem, each * 1e6, *(alarm[busy].mean() for alarm, busy in alarms), pf]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        header = ["Weights", "µs a window", *(f"Pd at {snr} dB" for snr in SNRS), "Pf"]
        table("The paper's CNN at P=16, on one core", header, list(rows(Path(scratch))))
