# SPDX-License-Identifier: GPL-3.0-or-later
"""`flcss calibrate`, the calibration file, and what `flcss sense` refuses."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from flowgraphs import streams
from gnuradio.flcss.detection import Calibration, Detector, ModelInfo
from gnuradio.flcss.detection.model import DEFAULT_MODEL
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.simulation import FAULTS, Scene, Simulator, Transmitter

WINDOW = 256
RAW = ("--rate", "1e6", "--channels", 4)


def record(name, *transmitters, windows=600, fault="none", seed=1):
    samples, busy = Simulator(Scene(4, WINDOW, transmitters, FAULTS[fault]), seed).draw(windows)
    streams(samples).T.tofile(f"{name}.cf32")
    return busy


def busy_in(path):
    return np.array([json.loads(line)["state"] == "busy" for line in Path(path).open()])


@pytest.fixture
def calibrate(cli):
    def run(name, *options, status=0):
        output = ("--output", f"{name}.cal", "--window", WINDOW)
        return cli("calibrate", f"{name}.cf32", *RAW, *output, *options, status=status)

    return run


@pytest.fixture
def sense(cli, calibrate):
    record("noise", windows=100)
    assert "down to 0.1" in calibrate("noise").out

    def run(*options, status=2):
        return cli("sense", "noise.cf32", *RAW, "--output", "out.jsonl", *options, status=status)

    return run


@pytest.mark.parametrize(
    "signal",
    [
        Transmitter(20, duty=0.02, dwell=3),
        Transmitter(10, duty=0.9, dwell=20),
        Transmitter(0, duty=0.1),  # as short as one window
        Transmitter(-10, dwell=10, gain_correlation=1),  # too weak to show in the power
        Transmitter(-10, "fm", 32, 0.2, dwell=10),
    ],
)
def test_bursts_are_not_learnt_as_noise(calibrate, signal):
    record("bursts", signal)
    assert "--quietest" in calibrate("bursts", status=2).err
    assert not Path("bursts.cal").exists()


@pytest.mark.parametrize("fault", ["all", "independent-impulses", "uncertain-level"])
def test_a_faulty_receiver_is_not_taken_for_bursts(calibrate, fault):
    record("noise", fault=fault, windows=3000)
    assert "3000 of 3000 windows" in calibrate("noise").out


def test_quietest_stretches_give_an_unbiased_rate(cli, calibrate):
    record("mixed", Transmitter(10, dwell=50), windows=5000, fault="all")
    calibrate("mixed", "--quietest")
    record("idle", windows=4000, fault="all", seed=2)
    cli("sense", "idle.cf32", *RAW, "--calibration", "mixed.cal", "--output", "out.jsonl")
    assert busy_in("out.jsonl").mean() == pytest.approx(0.1, abs=0.025)


@pytest.mark.parametrize("signals", [(), (Transmitter(10, duty=1, fading="none"),)])
def test_quietest_needs_contrast(calibrate, signals):
    record("steady", *signals)
    assert "no contrast" in calibrate("steady", "--quietest", status=2).err


def test_useless_noise_is_named(calibrate):
    record("short", windows=99)
    record("dead", fault="dead")
    np.full(4 * WINDOW * 200, np.nan, np.complex64).tofile("nan.cf32")
    assert "100 windows" in calibrate("short", status=2).err
    assert "Channel 0" in calibrate("dead", status=2).err
    assert "NaN" in calibrate("nan", status=2).err
    assert "NaN" in calibrate("nan", "--quietest", status=2).err


def test_a_calibration_is_replaced_only_on_request(calibrate):
    record("noise")
    Path("noise.cal").write_text("precious")
    assert "--overwrite" in calibrate("noise", status=2).err
    assert Path("noise.cal").read_text() == "precious"
    calibrate("noise", "--overwrite", "--bands", 4)
    assert Calibration.load("noise.cal").noise.covariances.shape == (600, 4, 4, 4)


def test_sense_refuses_what_would_falsify_it(sense):
    def with_metadata(name, metadata):
        model = onnx.load(DEFAULT_MODEL)
        onnx.helper.set_model_props(model, metadata)
        onnx.save(model, name)
        return ("--calibration", "noise.cal", "--model", name)

    Path("cut.cal").write_bytes(Path("noise.cal").read_bytes()[:5000])
    ours = ModelInfo("coherence").to_metadata()
    for options, cause in [
        ((), "flcss calibrate"),
        (("--calibration", "none.cal"), "flcss calibrate"),
        (("--calibration", "cut.cal"), "damaged"),
        (("--calibration", "noise.cf32"), "not a calibration"),
        (("--calibration", "noise.cal", "--pfa", 0.01), "--count 256000"),
        (("--calibration", "noise.cal", "--rate", "2e6"), "2000000 S/s"),
        (("--calibration", "noise.cal", "--channels", 2), "channels 2"),
        (("--calibration", "noise.cal", "--model", "none.onnx"), "does not exist"),
        (("--calibration", "noise.cal", "--model", "noise.cal"), "not a usable ONNX model"),
        (with_metadata("bare.onnx", {}), "which features"),
        (with_metadata("new.onnx", ours | {"flcss.version": "2"}), "upgrade"),
        (with_metadata("wide.onnx", ours | {"flcss.channels": "16"}), "16 channels, not 4"),
        (with_metadata("odd.onnx", ours | {"flcss.features": "log_scale"}), "fails on rows"),
    ]:
        message = sense(*options).err
        assert cause in message and message.count("\n") == 1
        assert not Path("out.jsonl").exists()


def test_an_error_in_a_running_block_ends_the_command(sense, monkeypatch):
    def fail(*_):
        raise InputError("The accelerator fell off.")

    monkeypatch.setattr(Detector, "__call__", fail)
    assert "fell off" in sense("--calibration", "noise.cal").err


def test_a_damaged_calibration_is_refused_or_whole(sense):
    whole, rng = Path("noise.cal").read_bytes(), np.random.default_rng(0)
    expected = Calibration.load("noise.cal").noise.covariances
    for index in [
        *rng.integers(600, size=100),
        *-rng.integers(1, 300, 100),
        *rng.integers(len(whole), size=20),
    ]:
        damaged = bytearray(whole)
        damaged[index] ^= 1 << rng.integers(8)
        Path("damaged.cal").write_bytes(damaged)
        try:
            np.testing.assert_array_equal(
                Calibration.load("damaged.cal").noise.covariances, expected
            )
        except InputError as error:
            assert "damaged.cal" in str(error)
