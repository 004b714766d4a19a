# SPDX-License-Identifier: GPL-3.0-or-later
import hashlib
import re

import numpy as np
from gnuradio.flcss import installation
from gnuradio.flcss.detection.model import DEFAULT_MODEL
from gnuradio.flcss.io.recordings import sigmf_files
from recording_files import encode, noise, raw, sigmf


def test_a_recording(cli, tmp_path):
    samples = noise(2, 400_000) * [[1], [0.1]] + [[0], [0.1]]
    captures = [
        {"sample_start": 0, "datetime": "2026-03-01T12:00:00Z", "frequency": 6.025e8},
        {"sample_start": 1000},
    ]
    notes = [{"sample_start": 0, "sample_count": 100_000, "label": "busy"}]
    out = cli(
        "info", sigmf(tmp_path / "a", samples, "ci16_le", captures, notes, description="\x1b[2J")
    ).out
    for fact in ["SigMF, ci16_le", "1 MS/s", "602.5 MHz", "400000 a channel (0.4 s)", "25.0% busy"]:
        assert fact in out
    assert "2026-03-01 12:00:00.000000000 UTC" in out
    assert re.search(r"1000 +after an unknown gap", out)
    assert re.search(r"\n0 +-20\.0 .*\n1 +-40\.0 +-20\.0 ", out)
    assert "\x1b" not in out


def test_a_raw_file_takes_the_source_options(cli, tmp_path):
    path = raw(tmp_path / "a.dat", np.zeros((2, 10), complex), "ci8")
    assert "--format" in cli("info", path, status=2).err
    assert "10 a channel" in cli("info", path, "--format", "ci8", "--channels", 2).out


def test_the_checksum_of_a_large_recording_is_checked(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sigmf_files, "CHECKED_UP_TO", 0)
    samples = noise(1, 100)
    checksum = hashlib.sha512(encode(samples, "cf32").tobytes()).hexdigest()
    assert "matches" in cli("info", sigmf(tmp_path / "a", samples, sha512=checksum)).out
    assert "sha512" in cli("info", sigmf(tmp_path / "a", -samples, sha512=checksum), status=2).err


def test_a_calibration_of_any_name_and_a_model(cli, tmp_path):
    cli("calibrate", sigmf(tmp_path / "a", noise(2, 20_000)), "--window", 100, "--output", "b")
    assert re.search(r"calibration\n.*Window +100 .*windows +200\n", cli("info", "b").out, re.S)
    assert re.search(r"Features +coherence\n +Channels +any", cli("info", DEFAULT_MODEL).out)
    for name in ("c.onnx", "c.npz"):
        (tmp_path / name).write_text("damaged")
        assert re.search("not a usable ONNX|is damaged", cli("info", name, status=2).err)


def test_the_installation(cli):
    out = cli("info").out
    assert re.search(r"Sensing +a test signal is found in 100%", out)
    assert re.search(r"GRC +\d+ blocks in", out)
    assert out.endswith("Ready.\n")


def test_a_broken_installation(cli, monkeypatch):
    def fail():
        raise ImportError("no blocks")

    monkeypatch.setattr(installation, "_sense", fail)
    assert re.search("NOT AVAILABLE: no blocks.*Broken: Sensing", cli("info", status=1).out, re.S)
