# SPDX-License-Identifier: GPL-3.0-or-later
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from gnuradio import blocks, flcss, gr
from gnuradio.flcss.detection import Calibration, Detector, load_model, measure
from gnuradio.flcss.io.recordings import open_recording
from gnuradio.flcss.models.architectures import ARCHITECTURES
from gnuradio.flcss.models.examples import hold_out, recorded, simulated
from gnuradio.flcss.models.training import Examples, logits, train
from gnuradio.flcss.simulation import Scene, Simulator, Transmitter
from sites import WINDOW, record


def table(outcome):
    """AUC, Pd and Pf, before and after."""
    return [[float(cell) for cell in line.split()[1:]] for line in outcome.out.splitlines()[-2:]]


@pytest.mark.parametrize("architecture", ["default", "cnn"])
def test_training_on_a_scene_gives_a_detector(cli, architecture):
    scene = "--channels", 4, "--window", WINDOW, "--snr", -4, "--examples", 1500
    network = "--architecture", architecture, "--from", "scratch"
    _, (auc, pd, pf) = table(cli("train", *scene, *network, "--output", "model.onnx"))
    assert auc > 0.9 and pd > 0.75 and pf < 0.25
    info = load_model("model.onnx").info
    assert (info.channels, info.window) == ((4, WINDOW) if architecture == "cnn" else (None, None))
    assert "--overwrite" in cli("train", "--output", "model.onnx", status=2).err


def test_fine_tuning_on_recordings_starts_from_the_given_weights(cli):
    common = "train", record("two", 2, 1), record("five", 5, 2), "--window", WINDOW
    shipped, tuned = table(cli(*common, "--output", "first.onnx"))
    assert shipped[0] > 0.8 and tuned[0] > 0.8
    assert table(cli(*common, "--from", "first.onnx", "--output", "second.onnx"))[0] == tuned


def test_examples_are_the_labelled_windows_less_those_that_whiten(tmp_path):
    recording = open_recording(record(tmp_path / "r", 2, snr_db=20))
    windows = {
        busy: sum(span.stop - span.start for span in recording.labels() if span.busy == busy) // 100
        for busy in (False, True)
    }
    (examples,) = recorded(ARCHITECTURES["cnn"], [recording], WINDOW)
    assert examples.busy.sum() == windows[True]
    assert (~examples.busy).sum() == windows[False] * 2 // 3


def test_only_recordings_with_one_kind_of_label_are_pooled(tmp_path):
    quiet, signal, first, second = (
        open_recording(record(tmp_path / str(index), 2, index, duty=duty))
        for index, duty in enumerate([0, 1, 0.5, 0.5])
    )
    (pooled,) = recorded(ARCHITECTURES["default"], [quiet, signal], WINDOW)
    assert (pooled.busy.sum(), len(pooled)) == (500, 833)
    assert len(recorded(ARCHITECTURES["default"], [first, second], WINDOW)) == 2


def test_verdicts_are_labels_only_on_request(cli):
    path = record("r", 2, snr_db=0)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"annotations": []}))
    cli("calibrate", record("quiet", 2, duty=0), "--window", WINDOW, "--output", "noise.npz")
    cli("sense", path, "--calibration", "noise.npz", "--annotate", "sensed.sigmf-meta")
    command = "train", "sensed.sigmf-meta", "--window", WINDOW, "--output", "m.onnx"
    assert "--trust-verdicts" in cli(*command, status=2).err
    assert table(cli(*command, "--trust-verdicts"))[1][0] > 0.9


def test_the_held_out_windows_are_the_last_of_each_kind():
    (kept,), (held,) = hold_out([Examples(np.arange(20), np.arange(20) >= 10)])
    assert held.features.tolist() == [8, 9, 18, 19]
    assert len(kept) == 16


def test_recordings_that_cannot_train_are_refused(cli):
    def refusal(*arguments):
        return cli("train", *arguments, "--window", WINDOW, "--output", "m.onnx", status=2).err

    two, four = record("two", 2), record("four", 4)
    assert "and 0 busy" in refusal(record("quiet", 2, duty=0))
    assert "has 4 channels" in refusal(two, four, "--architecture", "cnn")
    assert "--snr describes a simulated scene" in refusal(two, "--snr", 3)
    shipped = ARCHITECTURES["default"].shipped
    assert "coherence features" in refusal(two, "--architecture", "cnn", "--from", shipped)
    assert not Path("m.onnx").exists()


@pytest.mark.parametrize(("name", "channels"), [("cnn", 16), ("default", 16), ("default", 2)])
def test_the_flowgraphs_scores_are_pytorchs(name, channels, tmp_path):
    architecture, path = ARCHITECTURES[name], tmp_path / "model.onnx"
    scene = Scene(channels, 1000, (Transmitter(-17, gain_correlation=0.99),))
    network = architecture.network(channels, start=architecture.shipped)
    train(network, [simulated(architecture, [scene], 400, 0)], epochs=1, learning_rate=5e-4)
    architecture.export(network, channels, scene.window, path)
    bands = architecture.extractor.bands(channels, scene.window)
    calibration = Calibration.fit(Simulator(scene.reference(), 1).windows(300, bands)[0])
    samples = Simulator(scene, 2).draw(60)[0]

    top, node, sink = gr.top_block(), flcss.sensing_node(calibration, path), blocks.vector_sink_f()
    for channel in range(channels):
        top.connect(blocks.vector_source_c(samples[:, channel].ravel()), (node, channel))
    top.connect(node, sink)
    top.run()

    in_torch = replace(load_model(path), network=lambda rows: logits(network, rows)[:, None])
    expected = Detector(calibration, in_torch)(measure(samples, scene.window, bands)).score
    assert expected.std() > 0.5
    np.testing.assert_allclose(sink.data(), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("duty", [0, 1])
def test_a_scene_needs_idle_and_busy_windows(cli, duty):
    scene = "--channels", 2, "--window", 100, "--duty", duty, "--examples", 200
    assert "of each kind" in cli("train", *scene, "--output", "m.onnx", status=2).err
