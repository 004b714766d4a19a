# SPDX-License-Identifier: GPL-3.0-or-later
"""Whatever ends a command leaves valid files. benchmarks/endings.py shows how long it takes."""

import csv
import json
import re
import resource
import signal
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from gnuradio.flcss.detection import Calibration, measure
from gnuradio.flcss.io.decisions import DecisionWriter
from gnuradio.flcss.io.recordings import open_recording
from gnuradio.flcss.receiver import Receiver
from gnuradio.flcss.scores import Scores
from recording_files import assert_valid, noise

pytestmark = pytest.mark.slow
RATE, WINDOW, PATIENCE = 200_000, 100, 60
AIR = noise(2, 50_000, seed=1).astype(np.complex64)
SIGNALS = {"Ctrl-C": signal.SIGINT, "SIGTERM": signal.SIGTERM}
FULL, VANISHED = "full disk", "vanished radio"
COMPLAINTS = {FULL: "Cannot write more of", VANISHED: "has sent no samples"}


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Calibration(measure(noise(2, 50_000), WINDOW), Receiver(2, RATE, 602e6)).save("noise.npz")
    with ExitStack() as stack:

        def process(*arguments):
            pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
            # A shell's background jobs inherit a deafness to Ctrl-C.
            command = "env", "--default-signal=INT", "flcss", *arguments
            started = stack.enter_context(subprocess.Popen(command, **pipes))
            stack.callback(started.kill)
            return started

        yield process


@pytest.fixture
def end(record_property):
    """Ends a process once a file has grown, and gives its exit status and standard error."""

    def by(cause, process, pattern):
        give_up = time.monotonic() + PATIENCE
        while not (grown := [path for path in Path().glob(pattern) if path.stat().st_size > 9999]):
            assert process.poll() is None and time.monotonic() < give_up
            time.sleep(0.01)
        began = time.time()
        if cause in SIGNALS:
            process.send_signal(SIGNALS[cause])
        elif (
            cause == FULL
        ):  # A limit on the size of files fails a write halfway, and needs no root.
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, [grown[0].stat().st_size + 7] * 2)
        said = process.communicate(timeout=PATIENCE)[1]
        began = grown[0].stat().st_mtime if cause == VANISHED else began
        record_property("seconds", time.time() - began)
        assert "Traceback" not in said
        assert COMPLAINTS.get(cause, "") in said
        return process.returncode

    return by


def radio(software_radio, cause, kind="usrp"):
    return software_radio(AIR, kind, **({"vanish_at": 100_000} if cause == VANISHED else {}))


def whole_records(path):
    *lines, rest = Path(path).read_text().split("\n")
    assert not rest
    records = list(csv.DictReader(lines) if path.endswith(".csv") else map(json.loads, lines))
    assert {record["state"] for record in records} >= {"idle", "busy"}
    return records


@pytest.mark.parametrize("cause", [*SIGNALS, FULL, VANISHED])
@pytest.mark.parametrize(("kind", "output"), [("usrp", "out.jsonl"), ("soapy", "out.csv")])
def test_sense(start, end, software_radio, kind, output, cause):
    source = radio(software_radio, cause, kind)
    process = start("sense", source, "--calibration", "noise.npz", "--output", output)
    assert end(cause, process, output) == (0 if cause in SIGNALS else 2)
    samples = [int(record["sample"]) for record in whole_records(output)]
    assert samples == list(range(0, 100_000 if cause == VANISHED else samples[-1] + 1, WINDOW))


@pytest.mark.parametrize("cause", [*SIGNALS, FULL, VANISHED])
def test_record(start, end, software_radio, cause):
    tuning = "--rate", str(RATE), "--frequency", "602e6", "--channels", "2"
    process = start("record", radio(software_radio, cause), *tuning, "--output", "out")
    assert end(cause, process, "out.sigmf-data") == (0 if cause in SIGNALS else 2)
    assert_valid("out.sigmf-meta")
    samples = open_recording("out").read()
    assert samples.nbytes > 9999
    np.testing.assert_array_equal(samples, AIR.take(range(samples.shape[1]), axis=1, mode="wrap"))


@pytest.mark.parametrize("cause", [*SIGNALS, FULL])
def test_live_fuse(start, end, software_radio, cause):
    centre = start("fuse", "--listen", "0", "--output", "out.jsonl", "--trust", "trust.json")
    address = re.match(r"Listening on (\S+)", centre.stderr.readline())[1]
    reporting = "--report-to", address, "--name", "roof"
    start("sense", software_radio(AIR), "--calibration", "noise.npz", *reporting)
    assert end(cause, centre, "out.jsonl") == (0 if cause in SIGNALS else 2)
    assert whole_records("out.jsonl")[-1]["trust"] == {"roof": 1}
    assert json.loads(Path("trust.json").read_text())["format"] == "flcss-trust"


@pytest.mark.parametrize("cause", [*SIGNALS, FULL])
def test_fuse_of_files_leaves_no_half_result(start, end, cause):
    count = 400_000
    with DecisionWriter("node.csv") as writer:
        writer.write(Scores(np.ones(count, np.float32), None, np.arange(count) * 10**6, 1e-3))
    process = start("fuse", "node.csv", "--shared-clock", "--output", "out.jsonl")
    assert end(cause, process, ".*/out.jsonl") == (130 if cause in SIGNALS else 2)
    assert {path.name for path in Path().iterdir()} == {"node.csv", "noise.npz"}
