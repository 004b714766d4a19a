# SPDX-License-Identifier: GPL-3.0-or-later
from dataclasses import replace

import numpy as np
import pytest
from flowgraphs import sense, streams
from gnuradio import flcss
from gnuradio.flcss.detection import (
    FEATURES,
    Calibration,
    Detector,
    NoiseProfile,
    load_model,
    measure,
)
from gnuradio.flcss.models.architectures import ARCHITECTURES
from gnuradio.flcss.models.examples import faint, simulated
from gnuradio.flcss.models.training import logits
from gnuradio.flcss.simulation import FAULTS, Scene, Simulator, Transmitter

XGBOOST = ARCHITECTURES["xgboost"]
SCENE = Scene(5, 200, (Transmitter(-11, "bpsk", fading="none"),))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    trees, path = XGBOOST.network(5), tmp_path_factory.mktemp("trees") / "trees.onnx"
    trees.fit([simulated(XGBOOST, faint(SCENE), 1000, 0)], seed=0)
    XGBOOST.export(trees, 5, SCENE.window, path)
    return trees, path


def calibrated(scene):
    return Calibration.fit(Simulator(scene.reference(), 1).windows(2000)[0])


def test_the_features_are_the_papers_statistics_at_any_noise_level():
    windows, _ = Simulator(SCENE, 0).windows(20)
    r = windows.covariances[:, 0].astype(complex)
    least, *_, greatest = np.linalg.eigvalsh(r).T
    power = np.einsum("nii->n", r).real / 5
    factor = abs(np.linalg.cholesky(r)) ** 2
    expected = [
        greatest / least,
        (greatest - least) / power,
        power / least,
        abs(r).sum((1, 2)) / 5 / power,
        factor.sum((1, 2)) / np.einsum("nii->n", factor),
    ]
    features = FEATURES["five_statistics"](NoiseProfile.white(5, SCENE.window))
    for gain in (1e-6, 1, 1e6):
        rows = features(replace(windows, covariances=windows.covariances * gain))
        np.testing.assert_allclose(rows.T, expected, rtol=1e-4)


def test_the_flowgraphs_scores_are_xgboosts(trained):
    trees, path = trained
    calibration, (samples, _) = calibrated(SCENE), Simulator(SCENE, 2).draw(500)
    native = replace(load_model(path), network=lambda rows: logits(trees, rows)[:, None])
    expected = Detector(calibration, native)(measure(samples, SCENE.window)).score
    assert trees.booster.num_boosted_rounds() > 5 and expected.std() > 0.5
    scores, _ = sense(flcss.sensing_node(calibration, path), streams(samples))
    np.testing.assert_allclose(scores, expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("fault", ["gains", "correlation"])
def test_it_serves_another_receiver_than_it_was_trained_on(trained, fault):
    scene = replace(SCENE, faults=FAULTS[fault]).at_snr(-8)
    windows, busy = Simulator(scene, 2).windows(2000)
    alarms = Detector(calibrated(scene), load_model(trained[1]))(windows).score > 1.2816
    assert alarms[busy].mean() > 0.95 and 0.06 < alarms[~busy].mean() < 0.14


def test_the_output_keeps_rising_beyond_the_trained_snrs(trained):
    model = load_model(trained[1])
    features = model.features(NoiseProfile.white(5, SCENE.window))
    outputs = []
    for snr_db in (0, 20, 40):
        windows, busy = Simulator(SCENE.at_snr(snr_db), 3).windows(40)
        outputs.append(model(features(windows[busy])))
    assert outputs[0].max() < outputs[1].min() and outputs[1].max() < outputs[2].min()


@pytest.mark.parametrize(
    ("option", "message"),
    [("--channels=1", "2 channels or more"), ("--epochs=3", "--epochs"), ("--from=m", "--from")],
)
def test_what_trees_cannot_do_is_refused(cli, option, message):
    small = "--examples", 200, "--window", 32, "--output", "m.onnx"
    assert message in cli("train", "--architecture", "xgboost", *small, option, status=2).err


@pytest.mark.slow
def test_the_study(cli, tmp_path):
    cli("reproduce", "xgboost", "--quick")
    rows = (tmp_path / "xgboost-quick/complex-point.csv").read_text().splitlines()
    auc = {row.split(",")[0]: float(row.split(",")[-4]) for row in rows[1:]}
    assert auc["eme"] + 0.1 < auc["XGBoost"] < auc["glrt"] + 0.01
