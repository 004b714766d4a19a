# SPDX-License-Identifier: GPL-3.0-or-later
"""Past a limit, a command refuses in one sentence before it has taken much memory."""

import os
import resource
import subprocess
import time
import zipfile

import pytest
from gnuradio.flcss.detection import Calibration, measure
from recording_files import noise
from software_radio.fixture import radio_address

pytestmark = pytest.mark.slow
CAP = 1 << 29  # bytes
RAW = "noise.cf32 --rate 1e6 --output out"
RADIO = "--rate 1e6 --frequency 602e6 --reference terminated --output out"
REFUSALS = {
    "65 channels": (f"calibrate {RAW} --channels 65", "64"),
    "window of 2^24 + 1": (f"calibrate {RAW} --window 16777217", "16777216"),
    "largest window, short file": (f"calibrate {RAW} --channels 64 --window 16777216", "window"),
    "257 sub-bands": (f"calibrate {RAW} --subbands 257", "256"),
    "wideband window of 2^17": (f"calibrate {RAW} --subbands 4 --window 131072", "65536"),
    "Pf of 1e-12": (f"calibrate {{radio}} {RADIO} --pfa 1e-12", "false-alarm"),
    "scene of 2^30 samples a window": (
        "simulate --output d --channels 64 --window 16777216",
        "1048576",
    ),
    "257 simulated nodes": ("simulate --output d --nodes 257", "256"),
    "scene larger than the disk": ("simulate --output d --windows 1000000000000", "GB"),
    "10^8 evaluated windows": ("evaluate --windows 100000000", "10000000"),
    "1025 nodes": ("fuse {nodes} --shared-clock", "1024"),
    "calibration that unpacks to 4 GB": ("sense noise.cf32 --calibration bomb.npz", "damaged"),
    "4 GB as a calibration": ("sense noise.cf32 --calibration huge.csv", "damaged"),
    "4 GB as a model": ("sense noise.cf32 --calibration noise.npz --model huge.csv", "ONNX"),
    "4 GB as a key": (
        "sense noise.cf32 --calibration noise.npz --report-to 1 --key huge.csv",
        "key",
    ),
    "4 GB as a trust file": ("fuse 0.csv --trust huge.csv", "trust"),
    "4 GB as metadata": ("info huge.sigmf-meta", "huge.sigmf-meta"),
    "CSV line of 4 GB": ("fuse huge.csv", "line"),
    "JSON line of 4 GB": ("fuse huge.jsonl", "line"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    samples = noise(1, 64 * 65 * 10).astype("complex64")
    samples.tofile(folder / "noise.cf32")
    Calibration.fit(measure(samples, 100, bands=4)).save(folder / "noise.npz")
    for name in ("huge.csv", "huge.jsonl", "huge.sigmf-meta", "huge.sigmf-data"):
        with (folder / name).open("wb") as sparse:
            sparse.truncate(2**32)
    with zipfile.ZipFile(folder / "bomb.npz", "w") as bomb:
        bomb.writestr("header.npy", b"")
        bomb.infolist()[0].file_size = 2**32
    for node in range(1025):
        (folder / f"{node}.csv").write_text("time,duration,score\n0,1,0\n")
    return folder


@pytest.mark.parametrize("case", REFUSALS)
def test_refusal(folder, record_property, case):
    command, named = REFUSALS[case]
    nodes = " ".join(f"{node}.csv" for node in range(1025))
    command = command.format(nodes=nodes, radio=radio_address(folder, noise(1, 1000)))
    began = time.monotonic()
    ran = subprocess.run(
        ["flcss", *command.split()],
        cwd=folder,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "UHD_LOG_CONSOLE_LEVEL": "error"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
        capture_output=True,
        text=True,
        timeout=60,
    )
    record_property("seconds", time.monotonic() - began)
    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1), ran.stderr
    assert named in ran.stderr
