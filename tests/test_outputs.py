# SPDX-License-Identifier: GPL-3.0-or-later
"""No command costs the user an input or an earlier result."""

import subprocess
from pathlib import Path

import pytest
from gnuradio.flcss.detection.model import DEFAULT_MODEL


@pytest.fixture
def scene(cli):
    cli("simulate", "--output", ".", "--nodes", 1, "--channels", 2, "--window", 100, "--overwrite")
    cli("calibrate", "node1-noise", "--window", 100, "--output", "noise.csv")
    Path("model.onnx").write_bytes(DEFAULT_MODEL.read_bytes())


def files():
    return {path: path.read_bytes() for path in Path().iterdir()}


def piped(command, source):
    with Path(source).open("rb") as samples:
        return subprocess.run(
            ["flcss", *command.split()], stdin=samples, capture_output=True, text=True
        )


@pytest.mark.parametrize(
    "command",
    [
        "train node1 --window 100 --output node1.sigmf-data",
        "calibrate node1-noise --model model.onnx --output model.onnx",
        "calibrate node1-noise --output node1-noise.sigmf-meta",
        "sense node1 --calibration noise.csv --output noise.csv",
        "record node1 --output node1",
    ],
)
def test_not_even_overwrite_replaces_an_input(cli, scene, command):
    before = files()
    assert "is being read" in cli(*command.split(), "--overwrite", status=2).err
    assert files() == before


@pytest.mark.parametrize("command", ["calibrate", "record"])
def test_nor_the_file_on_standard_input(scene, command):
    before, name = files(), "node1-noise.sigmf-data"
    done = piped(f"{command} - --format cf32 --rate 1M --output {name} --overwrite", name)
    assert "is being read" in done.stderr
    assert files() == before


@pytest.mark.parametrize("output", ["old.csv", "new.csv"])
def test_a_run_that_gets_no_samples_changes_nothing(scene, output):
    Path("old.csv").write_text("earlier decisions\n")
    before = files()
    sense = "sense - --format cf32 --channels 2 --calibration noise.csv --overwrite --output"
    assert piped(f"{sense} {output}", "/dev/null").returncode == 2
    assert files() == before


@pytest.mark.parametrize(
    "options", ["evaluate --calibration noise.csv", "train --window 100 --output new.onnx"]
)
def test_a_recording_does_not_count_twice(cli, scene, options):
    outcome = cli(*options.split(), "node1.sigmf-meta", "node1.sigmf-data", status=2)
    assert "named twice" in outcome.err
