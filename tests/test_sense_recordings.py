# SPDX-License-Identifier: GPL-3.0-or-later
"""Recordings through `calibrate` and `sense`."""

import json
from pathlib import Path

import numpy as np
import pytest
from gnuradio.flcss.cli import main
from gnuradio.flcss.io.recordings import open_recording
from recording_files import CONTAINERS, assert_valid, noise, raw, sigmf

WINDOW = 200


def on_8_bits(samples):
    return np.round(samples * 128) / 128


SIGNAL = noise(2, 100 * WINDOW, seed=1)
SIGNAL[:, 40 * WINDOW : 60 * WINDOW] += noise(1, 20 * WINDOW, seed=2) * [[1], [1j]]


@pytest.fixture(scope="module")
def calibration(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibration")
    quiet = sigmf(folder / "quiet", noise(2, 200 * WINDOW))
    main(["calibrate", str(quiet), "--window", str(WINDOW), "--output", str(folder / "a.npz")])
    return folder / "a.npz"


@pytest.fixture
def sense(cli, calibration):
    def decisions(*arguments):
        cli("sense", *arguments, "--calibration", calibration, "--output", "a.jsonl", "--overwrite")
        return [json.loads(line) for line in Path("a.jsonl").read_text().splitlines()]

    return decisions


def column(records, key):
    return np.array([record[key] for record in records])


def test_every_container_and_datatype_gives_the_same_decisions(sense, tmp_path):
    expected = sense(sigmf(tmp_path / "exact", on_8_bits(SIGNAL)))
    busy = column(expected, "state") == "busy"
    assert busy[40:60].all()
    assert busy[:40].mean() < 0.3
    for number, (name, write) in enumerate(CONTAINERS.items()):
        found = sense(*write(tmp_path / f"take{number}x", on_8_bits(SIGNAL)), "--channels", 2)
        assert column(found, "state").tolist() == column(expected, "state").tolist(), name
        for key in ("sample", "time", "score"):
            np.testing.assert_allclose(column(found, key), column(expected, key), atol=2e-3)

    unrounded = sense(sigmf(tmp_path / "fine", SIGNAL))
    assert np.mean(column(unrounded, "state") == column(expected, "state")) >= 0.97


def test_no_window_spans_a_capture(sense, tmp_path):
    captures = [
        {"sample_start": 0, "datetime": "2026-03-01T12:00:00Z", "frequency": 6e8},
        {"sample_start": 300, "datetime": "2026-03-01T12:00:01Z", "frequency": 6e8},
        {"sample_start": 600, "frequency": 6e8},
        {"sample_start": 900, "global_index": 900, "frequency": 7e8},
    ]
    records = sense(sigmf(tmp_path / "a", SIGNAL, captures=captures), "--count", 1100)
    assert column(records, "sample").tolist() == [0, 200, 300, 500, 600, 800, 900]
    reasons = [record.get("reason") for record in records]
    assert reasons == [None, "gap", None, "gap", None, "retune", None]
    assert (records[2]["time"], records[-1]["frequency"]) == (1_772_366_401, 7e8)


def test_a_part_keeps_its_place_in_the_file(sense, tmp_path):
    path = raw(tmp_path / "a.cf32", SIGNAL, "cf32")  # Its rate is the calibration's.
    (record,) = sense(path, "--channels", 2, "--start", "10k", "--count", WINDOW)
    assert (record["sample"], record["time"], record["state"]) == (10_000, 0.01, "busy")


def test_annotations_and_plot(sense, tmp_path):
    records = sense(sigmf(tmp_path / "a", SIGNAL), "--annotate", "b", "--plot", "b.png")
    assert_valid("b.sigmf-meta")
    assert Path("b.png").read_bytes().startswith(b"\x89PNG")
    spans = open_recording("b").labels(sensed=True)
    busy = np.repeat([s.busy for s in spans], [(s.stop - s.start) // WINDOW for s in spans])
    np.testing.assert_array_equal(busy, column(records, "state") == "busy")
    assert open_recording("b").labels() == []
