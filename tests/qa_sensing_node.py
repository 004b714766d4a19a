# SPDX-License-Identifier: GPL-3.0-or-later
import gc
import weakref

import numpy as np
import pytest
from flowgraphs import feed, sense, streams, tag, time_tag
from gnuradio import blocks, flcss, gr
from gnuradio.flcss.detection import Calibration, Detector, load_model, measure
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.receiver import Receiver
from gnuradio.flcss.simulation import FAULTS, Scene, Simulator, Transmitter

WINDOW, BANDS = 256, 16
SCENE = Scene(3, WINDOW, (Transmitter(-10, gain_correlation=0.999),), FAULTS["all"])


@pytest.fixture(scope="module")
def calibration():
    noise, _ = Simulator(SCENE.reference(), 1).windows(500, BANDS)
    return Calibration.fit(noise, receiver=Receiver(3, rate=1e6))


@pytest.fixture(scope="module")
def samples():
    return streams(Simulator(SCENE, 2).draw(300)[0])


def offline(calibration, samples, model=None):
    return Detector(calibration, load_model(model))(measure(samples, WINDOW, BANDS)).score


def reasons(batches):
    return [b.reason for b in batches for score in b.score if np.isnan(score)]


@pytest.mark.parametrize("model", [None, "glrt"])
def test_the_flowgraph_gives_the_offline_scores(calibration, samples, model, tmp_path):
    calibration.save(tmp_path / "noise.cal")
    scores, batches = sense(flcss.sensing_node(tmp_path / "noise.cal", model), samples)
    np.testing.assert_allclose(scores, offline(calibration, samples, model), rtol=1e-3, atol=1e-3)
    assert batches[0].duration == WINDOW / 1e6  # An untagged stream has the calibration's rate.


def test_a_retune_empties_the_memory_and_a_gap_does_not(calibration, samples):
    at = 200 * WINDOW
    retuned = sense(flcss.sensing_node(calibration), samples, [tag(at, "rx_freq", 7e8)])[0]
    paused = sense(flcss.sensing_node(calibration), samples, [time_tag(at, 5)])[0]
    afresh, unbroken = offline(calibration, samples[:, at:]), offline(calibration, samples)[200:]
    assert abs(afresh - unbroken).max() > 0.5
    np.testing.assert_allclose(retuned[200:], afresh, rtol=1e-3, atol=1e-3)
    np.testing.assert_allclose(paused[200:], unbroken, rtol=1e-3, atol=1e-3)


def test_each_unknown_window_has_its_reason(calibration, samples):
    x = samples[:, : 12 * WINDOW].reshape(3, 12, WINDOW).copy()
    x[0, 1, 7], x[1, 2, 9], x[2, 3], x[:, 4] = np.nan, np.inf, 0, 0
    x[:, 5] *= 0.1
    tags = [time_tag(7 * WINDOW + 9, 5), tag(10 * WINDOW + 9, "rx_rate", 2e6)]
    assert reasons(sense(flcss.sensing_node(calibration), x.reshape(3, -1), tags)[1]) == [
        "not finite",
        "not finite",
        "dead input 2",
        "dead inputs",
        "noise below calibration",
        "gap",
        "rate differs from calibration",
    ]


def test_a_mismatch_is_refused_with_both_values(calibration):
    with pytest.raises(InputError, match=r"channels 4.*has 3"):
        flcss.sensing_node(calibration, channels=4)
    with pytest.raises(InputError, match=r"2000000 S/s.*1000000 S/s"):
        flcss.sensing_node(calibration, rate=2e6)


def test_a_swapped_model_comes_with_its_own_score_map(calibration, samples):
    node = flcss.sensing_node(calibration)
    assert node.try_model("mme")
    assert not node.try_model("missing.onnx")
    expected = offline(calibration, samples, "mme")
    np.testing.assert_allclose(sense(node, samples)[0], expected, rtol=1e-3, atol=1e-3)


def test_single_blocks_can_be_calibrated(calibration, samples):
    top, covariance, sink = gr.top_block(), flcss.covariance(3, WINDOW), blocks.vector_sink_f()
    feed(top, samples, covariance)
    detector = flcss.classical_detector(3, "cav")
    top.connect(covariance, detector, flcss.score_map(calibration, "cav"), sink)
    top.run()
    assert np.median(abs(sink.data() - offline(calibration, samples, "cav"))) < 1e-3
    with pytest.raises(InputError, match="sensing_node"):
        flcss.score_map(calibration, None)


def test_finished_flowgraphs_are_freed(calibration, samples):
    detectors = []
    for _ in range(6):
        node = flcss.sensing_node(calibration)
        detectors.append(weakref.ref(node.detector))
        sense(node, samples[:, :WINDOW])
        gc.collect()
    assert [detector() for detector in detectors[:3]] == [None] * 3
