# SPDX-License-Identifier: GPL-3.0-or-later
import csv
import json
import shutil

import numpy as np
import pytest
from gnuradio.flcss.detection.model import DEFAULT_MODEL


def read(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_the_papers_scene_gives_the_known_rates_and_nothing_beats_the_bound(cli, tmp_path):
    out = cli("evaluate", "--snr", "-20,-18", "--windows", 3000, "--output", "out").out
    assert "blind bound" in out
    rows = read(tmp_path / "out/detection.csv")
    pd = {(row["detector"], float(row["snr_db"])): float(row["pd"]) for row in rows}
    assert [pd["glrt", -20], pd["glrt", -18]] == pytest.approx([0.52, 0.88], abs=0.05)
    for (name, snr_db), value in pd.items():
        assert name == "energy" or 0.12 < value < pd["blind bound", snr_db] + 0.04, name
    assert [float(row["pf"]) for row in rows] == pytest.approx([0.1] * len(rows), abs=0.03)
    assert all(float(row["pd_low"]) < float(row["pd"]) < float(row["pd_high"]) for row in rows)
    roc = [
        r
        for r in read(tmp_path / "out/roc.csv")
        if (r["detector"], r["snr_db"]) == ("glrt", "-20.0")
    ]
    curve = np.array([[row["pf"], row["pd"]] for row in roc], float).T
    assert np.interp(0.1, *curve) == pytest.approx(pd["glrt", -20], abs=0.06)
    assert (tmp_path / "out/evaluation.png").read_bytes().startswith(b"\x89PNG")
    assert "exists already" in cli("evaluate", "--output", "out", status=2).err


def test_one_channel_has_no_bound_and_a_models_name_stays_text(cli, tmp_path):
    name = "=$\\x$.onnx"
    shutil.copy(DEFAULT_MODEL, tmp_path / name)
    cli(
        "evaluate",
        "--channels",
        1,
        "--snr",
        0,
        "--windows",
        50,
        "--noise-windows",
        200,
        "--model",
        name,
        "--output",
        ".",
    )
    names = [row["detector"] for row in read(tmp_path / "detection.csv")]
    assert names == [f"'{name}", "built-in", "energy"]


def test_a_recording_gets_the_rates_of_sense(cli, tmp_path):
    cli(
        "simulate",
        "--output",
        ".",
        "--nodes",
        1,
        "--snr",
        -15,
        "--windows",
        1500,
        "--window",
        200,
        "--dwell",
        3,
    )
    cli("calibrate", "node1-noise.sigmf-meta", "--window", 200, "--output", "noise.cal")
    arguments = ["node1.sigmf-meta", "--calibration", "noise.cal"]
    cli("sense", *arguments, "--output", "states.csv")
    cli("evaluate", *arguments, "--output", "out")
    labels = json.loads((tmp_path / "node1.sigmf-meta").read_text())["annotations"]
    busy = np.repeat(
        [each["core:label"] == "busy" for each in labels],
        [each["core:sample_count"] // 200 for each in labels],
    )
    said = np.array([row["state"] == "busy" for row in read(tmp_path / "states.csv")])
    row = read(tmp_path / "out/detection.csv")[0]
    assert float(row["pd"]) == pytest.approx(said[busy].mean(), abs=0.002)
    assert float(row["pf"]) == pytest.approx(said[~busy].mean(), abs=0.002)
    assert "--duty does not apply" in cli("evaluate", *arguments, "--duty", 1, status=2).err
    assert (
        'annotation "busy"'
        in cli("evaluate", "node1-noise.sigmf-meta", *arguments[1:], status=2).err
    )


def test_recordings_of_one_label_each_are_pooled(cli):
    cli(
        "simulate",
        "--output",
        ".",
        "--nodes",
        2,
        "--snr",
        0,
        "--duty",
        1,
        "--windows",
        70,
        "--noise-windows",
        200,
    )
    cli("calibrate", "node1-noise", "--output", "noise.cal")
    out = cli("evaluate", "node2-noise", "node1", "node2", "--calibration", "noise.cal").out
    assert "140 busy and 200 idle windows" in out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["some.sigmf-meta"], "together with its --calibration"),
        (["--pfa", 0.001], "--noise-windows 10000"),
        (["--windows", 10**9], "ask for fewer"),
        (["--model", "absent.onnx"], "does not exist"),
        (["--duty", 1, "--windows", 9, "--noise-windows", 100], "idle and busy"),
    ],
)
def test_mistakes_get_a_sentence(cli, options, message):
    assert message in cli("evaluate", *options, status=2).err
