# SPDX-License-Identifier: GPL-3.0-or-later
"""The commands of docs/tutorial.md, as one shell script, and what the page says of them."""

import json
import os
import re
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from gnuradio.flcss.io.recordings import open_recording
from recording_files import assert_valid

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
PAGE = Path(__file__).parents[1] / "docs/tutorial.md"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the tutorial has been followed."""
    folder = tmp_path_factory.mktemp("tutorial")
    script = "".join(re.findall(r"^```sh\n(.*?)^```$", PAGE.read_text(), re.M | re.S))
    with socket.create_server(("127.0.0.1", 0)) as free:
        script = script.replace("5750", str(free.getsockname()[1]))
    with (folder / "log").open("w") as log:
        shell = subprocess.Popen(
            ["bash", "-euxc", script],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        assert shell.wait(800) == 0, (folder / "log").read_text()[-1000:]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)  # what it left in the background
    return folder


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def busy(path):
    return np.array([record["state"] == "busy" for record in records(path)])


def test_fusion_finds_more_than_a_node_at_the_same_false_alarm_rate(folder):
    spans = open_recording(folder / "scene/node1").labels()
    truth = np.repeat([s.busy for s in spans], [(s.stop - s.start) // 1000 for s in spans])
    alone, fused = busy(folder / "node1.jsonl"), busy(folder / "fused.jsonl")
    assert [alone[~truth].mean(), fused[~truth].mean()] == pytest.approx([0.1, 0.1], abs=0.04)
    assert fused[truth].mean() > alone[truth].mean() > 0.7


def test_what_is_written_is_valid_sigmf(folder):
    written = list(folder.rglob("*.sigmf-meta"))
    assert {"marked", "off", "test-on", "node3-noise"} <= {path.stem for path in written}
    for path in written:
        assert_valid(path)


@pytest.mark.parametrize("name", ["live.jsonl", "mine.jsonl"])
def test_the_radio_hears_the_transmitter(folder, name):
    decisions = busy(folder / name)
    assert len(decisions) == 2000
    assert decisions.mean() > 0.3


def test_the_centre_hears_all_three_nodes(folder):
    fused = records(folder / "centre.jsonl")
    assert set(fused[-1]["trust"]) == {"node1", "node2", "node3"}
    decided = [record["state"] for record in fused if record["state"] != "unknown"]
    assert decided.count("busy") > 0.9 * len(decided) > 100


def test_verdicts_are_not_taken_for_labels(folder, cli):
    marked = folder / "scene/unlabelled"
    raw = [folder / "capture.dat", "--format", "cf32", "--calibration", folder / "capture.npz"]
    cli("sense", *raw, "--annotate", marked)
    assert "has no labels" in cli("train", marked, "--output", "a.onnx", status=2).err
    cli("train", marked, "--trust-verdicts", "--epochs", 1, "--output", "a.onnx")
