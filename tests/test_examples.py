# SPDX-License-Identifier: GPL-3.0-or-later
"""Every example is compiled by grcc and run, on the software USRP where it wants a radio."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from gnuradio.flcss.io.recordings import open_recording

EXAMPLES = Path(__file__).parents[1] / "examples"
FLOWGRAPHS = sorted(EXAMPLES.glob("*.grc"))
KEYING = 250  # windows of noise, and then as many with a carrier


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """The folder of the generated scripts. It is also home, where GRC and Qt keep their state."""
    folder = tmp_path_factory.mktemp("compiled")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder))
        for name in [name for name in os.environ if name.startswith("XDG_")]:
            patch.delenv(name)
        subprocess.run(["grcc", "--output", folder, *FLOWGRAPHS], check=True)
        yield folder


@pytest.fixture
def calibrated_usrp(cli, software_radio):
    """Calibrates a two-channel radio into a file, and gives its arguments with a keyed carrier."""

    def make(calibration, seed=0):
        rng, count = np.random.default_rng(seed), 2 * KEYING * 1000
        reference, air = rng.normal(size=(2, 2, count, 2)) @ [1, 1j]
        air[:, count // 2 :] += np.exp(1j * np.arange(count // 2))
        tuning = "--rate", 1e6, "--frequency", 602e6, "--channels", 2, "--gain", 30
        noise = software_radio(reference, serial=seed), "--reference", "terminated"
        cli("calibrate", *noise, *tuning, "--count", count, "--pfa", 0.1, "--output", calibration)
        return software_radio(air, serial=seed).removeprefix("usrp:")

    return make


@contextmanager
def running(*command, log):
    """Runs a command, with its children, until the block ends."""
    with Path(log).open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    try:
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
        print(Path(log).read_text())
        try:
            process.wait(30)
        finally:
            process.kill()


def poll(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)


def decisions():
    lines = "".join(path.read_text() for path in Path().glob("*.jsonl")).split("\n")[:-1]
    return [json.loads(line) for line in lines]


def decide(script, *arguments, until):
    """The first decisions of an endless flowgraph, which must then stop cleanly."""
    with running(sys.executable, script, *arguments, log="flowgraph.log") as process:
        poll(lambda: until(decisions()), process)
    assert process.returncode == 0
    return decisions()


def assert_follows(records, on):
    busy = np.array([record["state"] == "busy" for record in records])
    assert {record["state"] for record in records} == {"idle", "busy"}
    assert busy[on].mean() > 0.8
    assert 0.02 < busy[~on].mean() < 0.25


def longest_run(records, state):
    runs = groupby(record["state"] for record in records)
    return max((len(list(run)) for found, run in runs if found == state), default=0)


def simulate_and_calibrate(cli, name, channels):
    cli("simulate", "--output", name, "--channels", channels, "--nodes", 1, "--snr", 0)
    cli("calibrate", f"{name}/node1-noise.sigmf-meta", "--output", f"{name}.npz")


def test_every_example_has_a_test_and_a_line_in_the_readme():
    readme = (EXAMPLES / "README.md").read_text()
    for example in [*FLOWGRAPHS, *EXAMPLES.glob("*.py")]:
        assert f"`{example.name}`" in readme
        assert f'"{example.stem}.py"' in Path(__file__).read_text()


def test_no_radio(cli, compiled):
    simulate_and_calibrate(cli, "scene", 2)
    subprocess.run([sys.executable, compiled / "no_radio.py"], check=True, timeout=120)
    assert_follows(decisions(), on=np.arange(1000) % 200 >= 100)


def test_recording(cli, compiled):
    simulate_and_calibrate(cli, "scene", 2)
    subprocess.run([sys.executable, compiled / "recording.py"], check=True, timeout=120)
    on = np.zeros(1000, bool)
    for span in open_recording(["scene/node1.sigmf-meta"]).labels():
        on[span.start // 1000 : span.stop // 1000] = span.busy
    assert_follows(decisions(), on)


def test_wideband(cli, compiled):
    carrier = "--snr", 0, "--samples-per-symbol", 5, "--offset", 0.2, "--windows", 300
    cli("simulate", "--output", "wide", "--channels", 1, "--nodes", 2, *carrier)
    for node in (1, 2):
        noise = f"wide/node{node}-noise.sigmf-meta"
        cli("calibrate", noise, "--subbands", 32, "--output", f"wide{node}.npz")
    subprocess.run([sys.executable, compiled / "wideband.py"], check=True, timeout=120)
    on = np.zeros((300, 32), bool)
    for span in open_recording(["wide/node1.sigmf-meta"]).labels():
        on[span.start // 1000 : span.stop // 1000, 20:25] = span.busy
    assert_follows(decisions(), on.ravel())


@pytest.mark.parametrize(
    ("architecture", "channels", "script"),
    [("xgboost", 5, "xgboost_sensing.py"), ("amfe", 1, "amfe_sensing.py")],
)
def test_trained_detectors(cli, compiled, architecture, channels, script):
    folder, model = f"{architecture}-scene", f"{architecture}.onnx"
    scene = "--channels", channels, "--samples-per-symbol", 8, "--fading", "none", "--snr", -3
    epochs = ["--epochs", 2] * (architecture == "amfe")
    cli(
        "train",
        "--architecture",
        architecture,
        *scene,
        *epochs,
        "--examples",
        500,
        "--output",
        model,
    )
    cli("simulate", "--output", folder, "--nodes", 1, *scene, "--windows", 300)
    noise = f"{folder}/node1-noise.sigmf-meta"
    cli("calibrate", noise, "--model", model, "--output", f"{architecture}.npz")
    subprocess.run([sys.executable, compiled / script], check=True, timeout=120)
    on = np.zeros(300, bool)
    for span in open_recording([f"{folder}/node1.sigmf-meta"]).labels():
        on[span.start // 1000 : span.stop // 1000] = span.busy
    assert_follows(decisions(), on)
    if architecture == "amfe":
        images = np.fromfile(*Path().glob("*.f32"), np.float32).reshape(300, 32, 32)
        assert abs(images[on].mean(axis=(0, 1)).argmax() - 16) <= 2


def test_usrp(compiled, calibrated_usrp):
    device, before = calibrated_usrp("usrp.npz"), time.time()
    count = 2 * KEYING
    records = decide(compiled / "usrp.py", "--device", device, until=lambda d: len(d) >= count)
    assert_follows(records[:count], on=np.arange(count) >= KEYING)
    assert before < records[0]["time"] < time.time()
    assert records[0]["frequency"] == 602e6


@pytest.mark.slow
def test_transmit_gate(compiled, calibrated_usrp):
    script, log = compiled / "transmit_gate.py", Path("gate.log")
    options = "--device", calibrated_usrp("usrp.npz"), "--stale", "1"
    with running(sys.executable, script, *options, log=log) as process:
        poll(lambda: log.read_text().count("own transmission") >= 3, process)
    assert process.returncode == 0


@pytest.mark.slow
def test_usrp_fusion(compiled, calibrated_usrp):
    devices = [f"--device{n}={calibrated_usrp(f'usrp{n}.npz', seed=n)}" for n in (1, 2, 3)]
    records = decide(
        compiled / "usrp_fusion.py",
        *devices,
        until=lambda found: longest_run(found, "busy") >= 20 and longest_run(found, "idle") >= 5,
    )
    assert {(record["duration"], record["frequency"]) for record in records} == {(0.01, 602e6)}


@pytest.mark.slow
def test_remote_node_and_centre(compiled, calibrated_usrp):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = "--address", f"127.0.0.1:{free.getsockname()[1]}"
    node = sys.executable, compiled / "remote_node.py", "--device", calibrated_usrp("usrp.npz")

    def keyed(found):
        calm = sum(record["state"] != "busy" and record["frequency"] == 602e6 for record in found)
        return longest_run(found, "busy") >= KEYING and calm >= KEYING

    with running(*node, *address, log="node.log") as process:
        records = decide(compiled / "centre.py", *address, until=keyed)
    assert process.returncode == 0
    assert abs(records[-1]["time"] - time.time()) < 120


@pytest.mark.slow
def test_headless(calibrated_usrp):
    radio = "usrp:" + calibrated_usrp("usrp.npz")
    command = sys.executable, EXAMPLES / "headless.py", radio, "usrp.npz", "602e6"
    with running(*command, log="out") as process:
        poll(lambda: "busy" in Path("out").read_text(), process)
    assert process.returncode == 0
    shares = re.search(r"unknown 0%  idle (\d+)%  busy (\d+)%", Path("out").read_text())
    assert shares and 35 <= int(shares[2]) <= 65


# Runs the display for two simulated seconds, then with node 3 lying for three more.
WATCH_DISPLAY = """
import numpy as np
from gnuradio import blocks
from PyQt5 import Qt
from live_display import live_display

application, display = Qt.QApplication([]), live_display()
states, trust = blocks.vector_sink_b(), blocks.vector_sink_f(3)
display.connect((display.fusion, 1), states)
display.connect((display.fusion, 2), trust)
display.start()
display.show()
for windows, honesty in (2000, 1), (5000, -1):
    display.set_honesty(honesty)
    while trust.nitems_read(0) < windows:
        application.processEvents()
        Qt.QThread.msleep(10)
display.stop()
display.wait()
np.savez("shown", states=states.data(), trust=np.reshape(trust.data(), (-1, 3)))
"""


@pytest.mark.slow
def test_live_display(cli, compiled):
    simulate_and_calibrate(cli, "single", 1)
    Path("live_display.py").symlink_to(compiled / "live_display.py")
    command = "xvfb-run", "--auto-servernum", sys.executable, "-c", WATCH_DISPLAY
    subprocess.run(command, check=True, timeout=200)
    with np.load("shown.npz") as shown:
        assert (shown["states"][:2000] == (np.arange(2000) % 500 >= 250)).mean() > 0.97
        assert (shown["states"][4000:4900] == (np.arange(900) % 500 >= 250)).mean() > 0.97
        assert shown["trust"][1999].min() > 0.25
        assert shown["trust"][4999, 2] < 0.05


@pytest.mark.slow
def test_all_open_in_the_companion(compiled, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    log = tmp_path / "companion.log"
    companion = sys.executable, shutil.which("gnuradio-companion")  # Debian's names its own Python
    with running("xvfb-run", "--auto-servernum", *companion, *FLOWGRAPHS, log=log) as grc:
        poll(lambda: len(re.findall(">>> (Done|Failure)", log.read_text())) == len(FLOWGRAPHS), grc)
    assert not re.search("Failure|Error|Traceback", log.read_text())
