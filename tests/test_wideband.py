# SPDX-License-Identifier: GPL-3.0-or-later
import csv
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from gnuradio import blocks, flcss, gr
from gnuradio.flcss.detection import ModelInfo
from gnuradio.flcss.detection.model import SUBBAND_ROWS
from gnuradio.flcss.detection.subband_detector import DEFAULT_MODEL, SubbandDetector
from gnuradio.flcss.detection.subbands import RowScorer, measure_subbands
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.io.report_receiver import ReportReceiver
from gnuradio.flcss.models.onnx_files import export, load_weights
from gnuradio.flcss.models.training import logits
from gnuradio.flcss.models.wideband import PatternCnn, SubbandNetwork
from gnuradio.flcss.models.wideband_training import row_map
from gnuradio.flcss.simulation.wideband import WideScene
from recording_files import assert_valid, sigmf
from wide_signals import SUBBANDS, WINDOW, calibrated, received

BUSY = 1.2816
CALIBRATE = "calibrate", "--subbands", SUBBANDS, "--window", WINDOW, "--output", "wide.npz"


@pytest.fixture(scope="module")
def score():
    """From samples to a lone node's scores and faults."""
    calibration = calibrated()
    detector = SubbandDetector(1, SUBBANDS, noise=RowScorer(calibration).noise_rows)

    def run(samples):
        rows, faults = RowScorer(calibration)(measure_subbands(samples, WINDOW, SUBBANDS))
        return detector(rows[:, None]), faults

    return run


def exported(network, path):
    export(network, ModelInfo(SUBBAND_ROWS).to_metadata(), path)
    return path


def write(name, samples):
    return sigmf(Path(name), samples[None], captures=[{"sample_start": 0, "frequency": 6e8}])


@pytest.mark.parametrize("drift_db", [0, 0.4, -2])
def test_every_subband_holds_its_rate_under_roll_off_dc_and_drift(score, drift_db):
    rates = (score(received(2300, 1) * 10 ** (drift_db / 20))[0][300:] > BUSY).mean(axis=0)
    assert rates.min() > 0.06 and rates.max() < 0.14


@pytest.mark.parametrize("signal", [(0, 16, 3), (0, 16, 80), (7, 9, 6), (0, 1, 8), (12, 13, 60)])
def test_a_strong_or_full_band_signal_is_never_idle(score, signal):
    scores, _ = score(received(400, 2, [signal]))
    assert (scores[:, signal[0] : signal[1]] > BUSY).all()


def test_a_weak_full_band_signal_is_not_taken_for_drift(score):
    scores, _ = score(received(600, 2, [(0, 16, -3)]))
    assert (scores[300:] > BUSY).mean() > 0.95


def test_a_carrier_on_the_dc_spike_is_busy(score):
    scores, _ = score(received(100, 3) + 0.5)
    assert (scores[:, 7:9] > BUSY).all()
    assert (np.delete(scores, [7, 8], axis=1) > BUSY).mean() < 0.2


@pytest.mark.parametrize("gain", [0, 0.3, np.nan])
def test_a_dead_quiet_or_broken_input_is_unknown(score, gain):
    scores, faults = score(received(10, 4) * np.float32(gain))
    assert np.isnan(scores).all() and faults.astype(bool).all()


@pytest.mark.parametrize("architecture", ["ours", "cnn"])
def test_the_rate_holds_whichever_nodes_are_missing(architecture, tmp_path):
    torch.manual_seed(0)
    model = exported(PatternCnn(4, 12), tmp_path / "m.onnx") if architecture == "cnn" else None
    detector, rng = SubbandDetector(4, 12, model), np.random.default_rng(7)
    rows = rng.standard_normal((3, 3000, 4, 12), np.float32)
    rows[1, :, 0] = rows[2, :, 2:] = np.nan
    for part in rows:
        rates = (detector(part) > BUSY).mean(axis=0)
        assert rates.min() > 0.07 and rates.max() < 0.13
    rows[2, :, 0] = np.nan
    assert np.isnan(detector(rows[2])).all()
    # Not even an untrained model can miss this.
    rows[1, :, 2, 11] = 8
    assert (detector(rows[1])[:, 11] > BUSY).all()


def test_the_scores_do_not_depend_on_the_batches():
    energies, _ = WideScene(4, layout=1).draw(np.random.default_rng(0), 300, -8)
    rows, detector = row_map(20, 30)(energies), SubbandDetector(4, 30)
    whole = detector(rows)
    detector.forget()
    parts = [detector(part) for part in np.split(rows, [1, 70])]
    np.testing.assert_allclose(np.concatenate(parts), whole, atol=1e-3)


@pytest.mark.parametrize(
    ("scene", "lead_db"),
    [
        (WideScene(), 3),
        (WideScene(transmitters=2, widths=(3, 8)), 1),
        (WideScene(transmitters=3, widths=(3, 8)), 1),
    ],
)
def test_the_built_in_model_leads_equal_gain_combining(scene, lead_db):
    def pd(scores, busy):
        limits = np.nanquantile(np.where(busy, np.nan, scores), 0.9, axis=0)
        return (scores > limits)[busy].mean()

    energies, busy = scene.draw(np.random.default_rng(1), 1000, -11)
    ours = pd(SubbandDetector(16, 30)(row_map(20, 30)(energies)), busy)
    energies, busy = scene.draw(np.random.default_rng(1), 1000, -11 + lead_db)
    assert ours > max(pd(energies.mean(axis=1), busy), 0.85)


@pytest.mark.parametrize("shape", [(1, 9), (16, 30)])
@pytest.mark.parametrize("architecture", ["ours", "cnn"])
def test_a_flowgraph_gives_the_outputs_of_torch(architecture, shape, tmp_path):
    torch.manual_seed(0)
    if architecture == "ours":
        load_weights(network := SubbandNetwork(), model := DEFAULT_MODEL)
    else:
        model = exported(network := PatternCnn(*shape), tmp_path / "m.onnx")
    rows = np.random.default_rng(0).normal(0.3, 1.2, (40, *shape)).astype(np.float32)
    expected, top = logits(network, rows), gr.top_block()
    source = blocks.vector_source_f(rows.ravel(), False, rows[0].size)
    sink = blocks.vector_sink_f(expected.shape[1])
    top.connect(source, flcss.onnx_inference(model, shape=shape), sink)
    top.run()
    np.testing.assert_allclose(sink.data(), expected.ravel(), rtol=0, atol=1e-4)


def test_a_model_for_other_sizes_is_refused(tmp_path):
    model = exported(PatternCnn(2, 8), tmp_path / "m.onnx")
    with pytest.raises(InputError, match="2 nodes, not 3"):
        SubbandDetector(3, 8, model)
    with pytest.raises(InputError, match="does not decide sub-bands"):
        SubbandDetector(3, 8, DEFAULT_MODEL.with_name("default.onnx"))


def test_sense_says_which_subbands_are_free(cli):
    cli(*CALIBRATE, write("noise", received(500, 5)))
    air = write("air", received(300, 6, [(2, 5, 10), (12, 13, 10)], slice(100, 200)))
    outputs = "--output", "d.csv", "--annotate", "marked", "--plot", "p.png"
    with ReportReceiver("0", shared_clock=True, subbands=SUBBANDS) as centre:
        outputs += "--report-to", centre.address
        out = cli("sense", air, "--calibration", "wide.npz", "--pfa", 0.02, *outputs).out
        report = next(centre.receive(30))
    assert (report.score.shape[1], report.frequency, report.bandwidth) == (SUBBANDS, 6e8, 1e6)

    table = [line for line in out.splitlines() if line.rstrip().endswith(("free", "in use"))]
    assert len(table) == SUBBANDS
    assert [band for band, line in enumerate(table) if "in use" in line] == [2, 3, 4, 12]
    assert table[2].split()[:2] == ["599.62500", "599.68750"]

    with Path("d.csv").open() as file:
        records = list(csv.DictReader(file))
    assert len(records) == 300 * SUBBANDS
    record = records[150 * SUBBANDS + 12]
    assert (record["sample"], record["state"]) == (str(150 * WINDOW), "busy")
    assert float(record["frequency"]) == 6e8 + 4.5 * 62500

    assert_valid("marked.sigmf-meta")
    marks = json.loads(Path("marked.sigmf-meta").read_text())["annotations"]
    long = [each for each in marks if each["core:sample_count"] >= 100 * WINDOW]
    edges = sorted((each["core:freq_lower_edge"], each["core:freq_upper_edge"]) for each in long)
    assert edges == [(599.5e6 + 62500 * n, 599.5e6 + 62500 * (n + 1)) for n in (2, 3, 4, 12)]
    assert Path("p.png").stat().st_size > 20_000


def test_a_dead_receiver_has_no_free_subband(cli):
    cli(*CALIBRATE, write("noise", received(120, 5)))
    out = cli("sense", write("dead", np.zeros(9999)), "--calibration", "wide.npz").out
    assert "free" not in out and "unknown 100.0%" in out


def test_a_signal_is_not_learnt_as_noise(cli):
    bursts = write("bursts", received(400, 7, [(2, 3, 10)], slice(100, 200)))
    assert "burst" in cli(*CALIBRATE, bursts, status=2).err
    steady = write("steady", received(400, 7, [(2, 3, 10)]))
    assert "-0.3438 MHz" in cli(*CALIBRATE, steady, status=2).err
    cli(*CALIBRATE, steady, "--reference", "terminated")
    assert "296 of 400" in cli(*CALIBRATE, bursts, "--quietest", "--overwrite").out


def test_mistakes_are_named(cli):
    quiet = write("noise", received(200, 5))
    pair = sigmf(Path("pair"), received(200, 5).reshape(2, -1))
    assert "one channel" in cli(*CALIBRATE, pair, status=2).err
    assert "give one" in cli(*CALIBRATE, quiet, "--bands", 4, status=2).err
    assert "128 to 65536" in cli(*CALIBRATE, quiet, "--window", 100, status=2).err
    narrow = "calibrate", quiet, "--output", "narrow.npz"
    assert "--subbands" in cli(*narrow, "--model", DEFAULT_MODEL, status=2).err
    cli(*narrow)
    cli(*CALIBRATE, quiet)
    with pytest.raises(InputError, match="without --subbands"):
        flcss.subband_node("narrow.npz")
    with pytest.raises(InputError, match="with --subbands"):
        flcss.sensing_node("wide.npz")
    with pytest.raises(InputError, match="16 sub-bands, not 32"):
        flcss.subband_node("wide.npz", 32)


@pytest.mark.parametrize("architecture", ["wideband", "wideband-cnn"])
def test_a_trained_model_senses(cli, architecture):
    train = "train", "--architecture", architecture, "--output", "m.onnx", "--epochs", 1
    assert "leave out --snr" in cli(*train, "--snr", 3, status=2).err
    cnn = "--nodes", 1, "--subbands", SUBBANDS, "--window", WINDOW
    out = cli(*train, "--examples", 2000, *(cnn if architecture == "wideband-cnn" else ())).out
    snr, pd, pf, _ = map(float, out.splitlines()[-1].split())
    assert snr == 0 and pd > 0.5 and 0.07 < pf < 0.13
    cli(*CALIBRATE, write("noise", received(200, 5)), "--model", "m.onnx")
    air = write("air", received(100, 6, [(2, 8, 0)]))
    out = cli("sense", air, "--calibration", "wide.npz", "--model", "m.onnx").out
    assert all("in use" in line for line in out.splitlines()[5:11]) and "free" in out


@pytest.mark.slow
def test_the_quick_study(cli):
    cli("reproduce", "wideband", "--quick")
    with Path("wideband-quick/16-nodes.csv").open() as file:
        rows = {row["method"]: row for row in csv.DictReader(file)}
    assert len(rows) == 9 and all(0.06 < float(row["Pf"]) < 0.14 for row in rows.values())
    ours, egc = (
        float(rows[name]["SNR (dB) for Pd 0.9"]) for name in ("ours, built in", "equal gain")
    )
    assert ours < egc - 2


def test_the_real_5g_carrier(cli, recordings):
    (meta,) = (recordings / "x410-nr").glob("*.sigmf-meta")
    reference = "--start", 130048, "--count", 39424
    cli("calibrate", meta, *reference, "--subbands", 32, "--window", 256, "--output", "c.npz")
    cli("sense", meta, "--calibration", "c.npz", "--output", "d.csv")
    with Path("d.csv").open() as file:
        records = list(csv.DictReader(file))
    sample, frequency = (
        np.array([float(r[key]) for r in records]) for key in ("sample", "frequency")
    )
    busy, offset = np.array([r["state"] == "busy" for r in records]), abs(frequency - 1e9)

    def within(*spans):
        return np.any([(sample >= start) & (sample + 256 <= stop) for start, stop in spans], axis=0)

    burst, quiet = within((13312, 129792), (169728, 285952)), within((0, 13056), (286208, 312320))
    found = busy[burst & (offset < 80e6)], busy[burst & (offset > 105e6)], busy[quiet]
    print("carrier, beyond it, between bursts:", *(f"{each.mean():.3f}" for each in found))
    assert found[0].mean() > 0.99
    assert found[1].mean() < 0.2 and 0.05 < found[2].mean() < 0.2


@pytest.mark.parametrize("subbands", [2, 4, 8, 16, 24, 64])
@pytest.mark.parametrize("nodes", [1, 4])
def test_a_signal_over_half_the_band_leaves_the_rest_free(subbands, nodes):
    rows = np.random.default_rng(2).standard_normal((2000, nodes, subbands), np.float32)
    taken = np.roll(np.arange(subbands) < subbands // 2, subbands // 4)
    busy = (SubbandDetector(nodes, subbands)(rows + np.float32(10) * taken) > BUSY).mean(axis=0)
    assert busy[taken].min() == 1
    assert busy[~taken].max() < 0.14
