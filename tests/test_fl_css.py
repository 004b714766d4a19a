# SPDX-License-Identifier: GPL-3.0-or-later
import csv

import numpy as np
import pytest
from gnuradio.flcss.models.ds2ma import correlations


def table(path):
    """Each cell's first figure, by the row's names and the column's."""
    with path.open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    names = 2 if header[0] == "scene" else 1
    return {
        (*row[:names], column): float(cell.split()[0])
        for row in rows
        for column, cell in zip(header[names:], row[names:], strict=True)
    }


@pytest.mark.slow
def test_the_quick_run_shows_the_main_effects_and_resumes(cli, tmp_path):
    out = cli("reproduce", "fl-css", "--quick", "--output", ".").out
    local, fusion, weak, liars, sizes = (
        table(tmp_path / f"{name}.csv") for name in ("local", "fusion", "weak", "liars", "bytes")
    )
    at = "Pd -18 dB"
    assert local["energy, noise ±1 dB", at] < local["CNN, log scaling", at] < local["built-in", at]
    assert fusion["FL-CSS, K=1", at] < fusion["FL-CSS, K=3", at] < fusion["blind bound", at]
    assert fusion["built-in, evidence", "Pd -20 dB"] < fusion["blind bound", "Pd -20 dB"] + 0.08
    assert all(0.03 < pf < 0.17 for key, pf in (local | fusion).items() if key[-1] == "Pf")
    two = "2, the rest at -16 dB"
    assert weak[two, "CNN, FL-CSS", "Pd"] > weak[two, "CNN, equal weights", "Pd"] + 0.1
    assert (
        liars[two, "CNN, equal weights", "Pd"] < 0.1 < 0.9 < liars[two, "built-in, evidence", "Pd"]
    )
    assert sizes["the whole CNN", "bytes"] == pytest.approx(1.26e6, rel=0.02)
    assert sizes["its convolutions", "bytes"] == pytest.approx(0.1e6, rel=0.1)
    assert len(list(tmp_path.glob("*.png"))) == 7
    assert cli("reproduce", "fl-css", "--quick", "--output", ".").out == out


def test_ds2mas_input_holds_every_pairs_correlation_at_every_lag():
    samples = np.random.default_rng(0).normal(size=(1, 2, 400)).view(complex)
    real, imag = correlations(samples, 3)[0]
    expected = (
        np.vdot(samples[0, 1, :-2], samples[0, 0, 2:]) / np.sum(np.abs(samples) ** 2) * 2 * 20
    )
    assert real[1, 2] + 1j * imag[1, 2] == pytest.approx(expected, abs=0.01)


@pytest.mark.slow
def test_ds2ma_learns_and_the_built_in_detector_stays_ahead(cli, tmp_path):
    cli("reproduce", "ds2ma", "--quick", "--output", ".")
    rates = table(tmp_path / "detection.csv")
    assert 0.4 < rates["DS2MA", "Pd -20 dB"] < rates["built-in", "Pd -20 dB"]
