# SPDX-License-Identifier: GPL-3.0-or-later
from dataclasses import replace
from pathlib import Path

import pytest
from gnuradio.flcss.detection import load_model
from gnuradio.flcss.studies import demo


@pytest.mark.slow
def test_trust_withstands_the_liar_and_equal_weights_do_not(cli):
    rows = [line.split() for line in cli("demo").out.splitlines()]
    trust, equal = (
        [float(cell) for row in rows if row[:1] == [name] for cell in row[-4:]]
        for name in ("trust", "equal")
    )
    assert min(trust[0], equal[0]) > 0.9
    assert trust[2] > 0.8 > 0.4 > equal[2]
    assert trust[1::2] + equal[1::2] == pytest.approx([0.1] * 4, abs=0.05)
    assert load_model("flcss-demo/global.onnx").info.channels == 16


def test_a_second_run_keeps_the_first_ones_files(cli, monkeypatch):
    small = {"EXAMPLES": 64, "VALIDATION": 64, "CALIBRATION": 200, "WINDOWS": 400, "LIE_FROM": 200}
    for name, value in (small | {"SETTINGS": replace(demo.SETTINGS, rounds=1), "DWELL": 2}).items():
        monkeypatch.setattr(demo, name, value)
    first = Path("flcss-demo/demo.png")
    first.parent.mkdir()
    first.write_text("the first run's")
    assert "run-2" in cli("demo").out
    assert first.read_text() == "the first run's"
    assert Path("flcss-demo/run-2/demo.png").read_bytes().startswith(b"\x89PNG")
