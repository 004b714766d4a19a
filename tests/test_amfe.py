# SPDX-License-Identifier: GPL-3.0-or-later
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from flowgraphs import sense, streams, tag, time_tag
from gnuradio import flcss
from gnuradio.flcss.detection import Calibration, Detector, load_model, measure
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.models.amfe import Amfe
from gnuradio.flcss.models.architectures import ARCHITECTURES
from gnuradio.flcss.models.examples import simulated
from gnuradio.flcss.models.training import logits
from gnuradio.flcss.simulation import FAULTS, Scene, Simulator, Transmitter

WINDOW = 250
SCENE = Scene(2, WINDOW, (Transmitter(-4, samples_per_symbol=8, offset=None, fading="none"),))


def train(name, path, examples):
    architecture = ARCHITECTURES[name]
    network = architecture.network(2)
    architecture.fit(network, [simulated(architecture, [SCENE], examples, 0)], 1, 0, lambda _: None)
    architecture.export(network, 2, WINDOW, path)
    return network, path


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train("amfe", tmp_path_factory.mktemp("amfe") / "amfe.onnx", 2560)


@pytest.fixture(scope="module")
def calibration():
    return Calibration.fit(Simulator(SCENE.reference(), 1).windows(300, keep_samples=True)[0])


def sensed(samples, calibration, path, tags=()):
    return sense(flcss.sensing_node(calibration, path), streams(samples), tags)[0]


def in_torch(network, path, calibration, samples):
    native = replace(load_model(path), network=lambda rows: logits(network, rows)[:, None])
    return Detector(calibration, native)(measure(samples, WINDOW, keep_samples=True)).score


def test_a_module_reaches_six_pixels_and_obeys_its_attention():
    torch.manual_seed(0)
    module, level = Amfe(8, 16).eval(), torch.randn(1, 4, 16, 16, requires_grad=True)
    deeper = torch.randn(1, 4, 8, 8)
    module(level, deeper)[0, :, 8, 8].sum().backward()
    assert (level.grad[0, :, 8].abs().sum(0).nonzero()[:, 0] - 8).tolist() == [-6, *range(-3, 4), 6]
    torch.nn.init.constant_(module.attention[-2].bias, -100)
    assert module(level, deeper).abs().max() < 1e-20


def test_the_flowgraphs_scores_are_pytorchs(trained, calibration):
    samples, busy = Simulator(SCENE, 2).draw(100)
    expected, path = in_torch(*trained, calibration, samples), trained[1]
    assert np.mean(expected[busy] > 1.28) > 0.9 > 0.3 > np.mean(expected[~busy] > 1.28)
    np.testing.assert_allclose(sensed(samples, calibration, path), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("fault", ["roll-off", "spurs"])
def test_a_receivers_spectrum_does_not_hide_a_signal(trained, fault):
    scene = replace(SCENE, faults=FAULTS[fault])
    noise, _ = Simulator(scene.reference(), 1).windows(300, keep_samples=True)
    windows, busy = Simulator(scene, 2).windows(300, keep_samples=True)
    alarms = Detector(Calibration.fit(noise), load_model(trained[1]))(windows).score > 1.28
    assert alarms[busy].mean() > 0.85 and alarms[~busy].mean() < 0.2


@pytest.mark.slow
def test_so_are_those_of_resnet50(tmp_path, calibration):
    trained = train("amfe-resnet50", tmp_path / "resnet.onnx", 640)
    samples, _ = Simulator(SCENE, 2).draw(50)
    expected = in_torch(*trained, calibration, samples)
    assert expected.std() > 0.5
    np.testing.assert_allclose(
        sensed(samples, calibration, trained[1]), expected, rtol=0, atol=1e-4
    )


def test_gaps_and_dead_inputs_are_unknown_and_later_windows_keep_their_samples(
    trained, calibration
):
    samples, _ = Simulator(SCENE, 3).draw(200)
    samples[5] = 0
    whole = sensed(samples, calibration, trained[1])
    longer = np.insert(streams(samples), [2 * WINDOW] * 100, 1, axis=1)
    tags = [time_tag(0, 10), tag(0, "rx_rate", 1e3), time_tag(2 * WINDOW + 100, 20)]
    broken = sensed(longer[None], calibration, trained[1], tags)
    assert np.flatnonzero(np.isnan(broken)).tolist() == [2, 6]
    np.testing.assert_allclose(np.delete(broken, 2), whole, atol=1e-4)


def test_training_can_go_on_from_a_file(trained):
    network, path = trained
    rows = np.random.default_rng(0).random((4, 1, 32, 32), np.float32)
    loaded = ARCHITECTURES["amfe"].network(2, seed=1, start=path)
    np.testing.assert_array_equal(logits(loaded, rows), logits(network, rows))


def test_blocks_without_the_samples_refuse_the_model(trained, calibration):
    with pytest.raises(InputError, match="restart the node"):
        flcss.sensing_node(calibration).set_model(trained[1])
    with pytest.raises(InputError, match="in a sensing_node"):
        flcss.score_map(calibration, trained[1])


def test_the_commands(cli, trained):
    model, window = ("--model", trained[1]), ("--window", WINDOW)
    scene = "--channels", 2, *window, "--samples-per-symbol", 8, "--fading", "none", "--snr", -4
    cli("simulate", "--output", ".", "--nodes", 1, *scene, "--windows", 400, "--noise-windows", 200)
    cli("calibrate", "node1-noise.sigmf-meta", *window, "--output", "plain.npz")
    cli("calibrate", "node1-noise.sigmf-meta", *window, *model, "--output", "kept.npz")
    sense = "sense", "node1.sigmf-meta", *model, "--output", "out.jsonl", "--calibration"
    assert "calibrate` again with --model" in cli(*sense, "plain.npz", status=2).err
    cli(*sense, "kept.npz")
    states = [json.loads(line)["state"] for line in Path("out.jsonl").read_text().splitlines()]
    assert 180 < states.count("busy") < 260 and len(states) == 400

    cli("evaluate", "node1.sigmf-meta", *model, "--calibration", "kept.npz", "--output", "real")
    cli("evaluate", *scene, *model, "--windows", 100, "--noise-windows", 200, "--output", "made")
    for folder in ("real", "made"):
        assert float(Path(folder, "detection.csv").read_text().split("\n")[1].split(",")[2]) > 0.9

    again = "--architecture", "amfe", "--from", trained[1], "--epochs", 1, "--output", "tuned.onnx"
    assert float(cli("train", "node1.sigmf-meta", *window, *again).out.split()[-3]) > 0.9


def test_a_scene_that_teaches_nothing_is_refused(cli):
    refusal = cli("train", "--architecture", "amfe", "--output", "m.onnx", status=2)
    assert "--samples-per-symbol 2 or more" in refusal.err


def test_damaged_samples_are_refused(calibration, tmp_path):
    short = replace(calibration.noise, samples=calibration.noise.samples[:, :, 1:])
    replace(calibration, noise=short).save(tmp_path / "c.npz")
    with pytest.raises(InputError, match="damaged"):
        Calibration.load(tmp_path / "c.npz")


@pytest.mark.slow
def test_the_study(cli):
    cli("reproduce", "amfe", "--quick")
    rows = [row.split(",") for row in Path("amfe-quick/networks.csv").read_text().splitlines()[1:]]
    pd = {row[0]: float(row[1].split()[0]) for row in rows}
    assert len(pd) == 6 and pd["built-in"] > 0.5 and pd["AMFE ResNet-50"] > 0.2
