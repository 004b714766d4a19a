# SPDX-License-Identifier: GPL-3.0-or-later
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from gnuradio.flcss.io.recordings import open_recording
from recording_files import assert_valid, encode, exact_samples, sigmf

SAMPLES = exact_samples(2, 50_000)
TUNING = ["--rate", "1M", "--frequency", "602e6", "--channels", "2"]
RECORD = [sys.executable, "-c", "from gnuradio.flcss.cli import main; main()", "record"]


def test_an_overflow_and_a_retune_start_captures(cli, software_radio):
    usrp = software_radio(SAMPLES, overflow_at=10_000, lost=2500, retune_at=20_000, retune_to=6e8)
    out = cli("record", usrp, *TUNING, "--count", "30k", "--label", "idle", "--output", "a").out
    assert "2 × 30000 samples (0.03 s), breaks: 2" in out
    assert_valid("a.sigmf-meta")
    recording = open_recording("a")
    first, second, third = recording.captures
    assert abs(first.time / 1e9 - time.time()) < 300
    assert (second.start, second.time - first.time) == (10_000, pytest.approx(12_500_000, abs=2))
    assert (second.frequency, third.start, third.frequency) == (602e6, 20_000, 6e8)
    assert recording.receiver.gain == 30
    assert recording.labels() == [(start, start + 10_000, False) for start in (0, 10_000, 20_000)]
    skipped = np.flatnonzero((SAMPLES[:, :, None] == recording.read(0, 1)[:, None]).all(axis=0))
    played = np.roll(SAMPLES, -skipped[0], axis=1)
    np.testing.assert_array_equal(recording.read(0, 10_000), played[:, :10_000])
    np.testing.assert_array_equal(recording.read(10_000, 10_000), played[:, 12_500:22_500])


def test_a_recording_is_trimmed_with_its_captures_and_labels(cli, tmp_path):
    captures = [
        {"sample_start": 0, "datetime": "2026-03-01T12:00:00Z", "frequency": 6e8},
        {"sample_start": 20_000, "datetime": "2026-03-01T12:00:01Z", "frequency": 6e8},
        {"sample_start": 30_000, "frequency": 7e8},
    ]
    notes = [{"sample_start": 5000, "sample_count": 10_000, "label": "busy"}]
    meta = sigmf(tmp_path / "a", SAMPLES, "ci8", captures, notes)
    cli("record", meta, "--start", "1e4", "--channels", "1,", "--datatype", "ci16", "--output", "b")
    original, copy = open_recording(meta, start=10_000), open_recording("b")
    np.testing.assert_array_equal(copy.read(), SAMPLES[1:, 10_000:])
    assert (copy.captures, copy.labels()) == (original.captures, [(0, 5000, True)])
    assert "being read" in cli("record", meta, "--output", "a", "--overwrite", status=2).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--count", "1.5"], "whole number"),
        (["--rate", "2,4M"], "such as 2400000"),
        (["--channels", "0"], "such as 2"),
        (["--gain", "3"], "--gain sets a radio"),
        (["-"], "only source"),
    ],
)
def test_mistakes_in_the_source_options(cli, tmp_path, arguments, message):
    meta = sigmf(tmp_path / "a", SAMPLES)
    assert message in cli("record", meta, *arguments, "--output", "b", status=2).err


def test_ctrl_c_leaves_a_valid_recording_of_standard_input(tmp_path):
    command = [*RECORD, "-", "--format", "cu8", *TUNING, "--output", tmp_path / "a"]
    data = tmp_path / "a.sigmf-data"
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(encode(SAMPLES, "cu8").tobytes())
        process.stdin.flush()
        while process.poll() is None and not (
            data.exists() and data.stat().st_size == SAMPLES.nbytes
        ):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert_valid(tmp_path / "a.sigmf-meta")
    np.testing.assert_array_equal(open_recording(data).read(), SAMPLES)


def test_a_write_that_fails_leaves_a_valid_recording(tmp_path):
    samples, limit = np.tile(SAMPLES, 20), 10_000_003
    ran = subprocess.run(
        [*RECORD, sigmf(tmp_path / "a", samples, "ci8"), "--output", tmp_path / "b"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1)
    assert "what came before is kept" in ran.stderr
    assert_valid(tmp_path / "b.sigmf-meta")
    np.testing.assert_array_equal(open_recording(tmp_path / "b").read(), samples[:, : limit // 16])
