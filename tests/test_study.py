# SPDX-License-Identifier: GPL-3.0-or-later
import json
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest


@dataclass
class Settings:
    count: int


@pytest.fixture
def toy(monkeypatch):
    """A study of two steps in place of fl-css. It stops at the step named in `fail`."""

    def run(study, settings):
        def compute(name):
            if name == module.fail:
                raise KeyboardInterrupt
            module.computed.append(name)
            return {"x": np.random.default_rng(study.seed_for(name)).random(settings.count)}

        rows = [(name, study.step(name, compute, name)["x"].sum()) for name in "ab"]
        study.table("sums", "Sums", ["step", "sum"], rows)
        with study.figure("sums") as figure:
            figure.subplots().bar(*zip(*rows, strict=True))

    module = SimpleNamespace(FULL=Settings(9), QUICK=Settings(2), run=run, computed=[], fail=None)
    monkeypatch.setitem(sys.modules, "gnuradio.flcss.studies.fl_css", module)
    return module


def test_an_interrupted_study_resumes_to_the_same_result(cli, toy, tmp_path):
    toy.fail = "b"
    cli("reproduce", "fl-css", status=130)
    toy.fail = None
    cli("reproduce", "fl-css")
    assert toy.computed == ["a", "b"]
    cli("reproduce", "fl-css", "--output", "again")
    cli("reproduce", "fl-css", "--output", "other", "--seed", 1)
    first, again, other = (
        (tmp_path / f / "sums.csv").read_text() for f in ("fl-css", "again", "other")
    )
    assert first == again != other
    assert json.loads((tmp_path / "fl-css/settings.json").read_text())["settings"] == {"count": 9}
    with np.load(tmp_path / "fl-css/raw/a.npz") as saved:
        assert json.loads(str(saved["versions"]))["numpy"] == np.__version__
    assert (tmp_path / "fl-css/sums.png").read_bytes().startswith(b"\x89PNG")


def test_a_study_never_mixes_with_other_results(cli, toy, tmp_path):
    cli("reproduce", "fl-css", "--output", "out")
    assert (
        "other settings" in cli("reproduce", "fl-css", "--output", "out", "--quick", status=2).err
    )
    assert "not empty" in cli("reproduce", "fl-css", "--output", ".", status=2).err
    (tmp_path / "out/raw/b.npz").write_bytes(b"PK\3\4 cut short")
    assert "b.npz is damaged" in cli("reproduce", "fl-css", "--output", "out", status=2).err
    cli("reproduce", "fl-css", "--output", "out", "--quick", "--overwrite")
    assert toy.computed == ["a", "b", "a", "b"]
