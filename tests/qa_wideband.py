# SPDX-License-Identifier: GPL-3.0-or-later
import time

import numpy as np
import pytest
from flowgraphs import tag, time_tag
from gnuradio import blocks, flcss, gr
from gnuradio.flcss import _kernels
from gnuradio.flcss.blocks.runner import run
from gnuradio.flcss.detection.subband_detector import SubbandDetector
from gnuradio.flcss.detection.subbands import RowScorer, measure_subbands
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.io.report_receiver import OTHER_SUBBANDS
from gnuradio.flcss.io.reports import Report
from recording_files import noise
from wide_signals import RATE, SUBBANDS, WINDOW, calibrated, received


def collect(top, block, width, until=lambda batches: False):
    batches, deadline = [], time.monotonic() + 60
    top.connect(block, flcss.score_sink(batches.append, width))
    run(top, lambda: until(batches) or time.monotonic() > deadline)
    return np.concatenate([batch.score for batch in batches]), batches


def rows_from(rows, start=0.0, frequency=6e8, window=1000):
    tags = [time_tag(0, 5, start), tag(0, "rx_rate", 1000.0), tag(0, "rx_freq", frequency)]
    tags.append(tag(0, "window", window))
    return blocks.vector_source_f(np.float32(rows).ravel(), False, rows.shape[1], tags)


def stacked(*sources, subbands=4):
    top, stack = gr.top_block(), flcss.stack_rows(len(sources), subbands)
    for port, source in enumerate(sources):
        top.connect(source, (stack, port))
    matrices, batches = collect(top, stack, len(sources) * subbands)
    return matrices.reshape(-1, len(sources), subbands), batches


@pytest.mark.parametrize("instructions", _kernels.instruction_sets())
@pytest.mark.parametrize(("subbands", "window"), [(2, 16), (7, 257), (30, 600), (32, 1000)])
def test_energy_follows_its_definition(instructions, subbands, window):
    samples = noise(5, window, seed=window) + 3j
    index = np.arange(window)
    ramp = np.minimum(index, window - index) / min(4 * subbands, window / 8)
    taper = np.sin(np.pi / 2 * ramp.clip(max=1)) ** 2
    mean = samples @ taper / taper.sum()
    power = abs(np.fft.fft((samples - mean[:, None]) * taper)) ** 2 / (taper**2).sum()
    bins = np.rint(np.fft.fftfreq(window) * window).astype(int)
    band = (2 * bins + window) * subbands // (2 * window)
    expected = np.stack([power[:, band == each].mean(axis=1) for each in range(subbands)], axis=1)

    _kernels.use_instruction_set(instructions)
    try:
        energies, means = _kernels.subband_energy(samples, subbands)
    finally:
        _kernels.use_instruction_set(_kernels.instruction_sets()[0])
    np.testing.assert_allclose(energies, expected, 1e-3)
    np.testing.assert_allclose(means, mean, 1e-5)


def test_a_tone_stays_in_its_subband():
    tone = np.exp(2j * np.pi * (20.4 / 32 - 0.5) * np.arange(1000))
    (energies,), _ = _kernels.subband_energy(tone[None], 32)
    level = 10 * np.log10(energies / 32)
    assert level[20] == pytest.approx(0, abs=0.2)
    assert np.delete(level, [19, 20, 21]).max() < -50


def test_the_block_is_the_kernel_and_no_window_spans_a_gap():
    samples, top = noise(1, 200_300)[0], gr.top_block()
    tags = [time_tag(0, 1), tag(0, "rx_rate", 1e6), time_tag(2300, 9)]
    energy = flcss.subband_energy(8, 1000)
    top.connect(blocks.vector_source_c(samples, False, 1, tags), energy)
    found, batches = collect(top, energy, 8)
    expected = [measure_subbands(part, 1000, 8) for part in (samples[:2000], samples[2300:])]
    expected = np.concatenate([each.band_powers[:, :, 0] for each in expected])
    np.testing.assert_allclose(np.delete(found, 2, axis=0), expected, 1e-5)
    assert np.isnan(found[2]).all()
    assert [batch.reason for batch in batches if batch.reason] == ["gap"]
    assert {batch.bandwidth for batch in batches} == {1e6}


@pytest.mark.parametrize("arguments", [(1, 1000), (257, 4096), (32, 255), (32, 65537), (4, 64, -1)])
def test_impossible_energy_blocks_are_refused(arguments):
    with pytest.raises(InputError):
        flcss.subband_energy(*arguments)


def test_rows_are_stacked_by_time():
    first, second = np.random.default_rng(0).standard_normal((2, 40_000, 4), np.float32)
    second[7, 2] = np.inf
    matrices, batches = stacked(rows_from(first), rows_from(second[:-10], start=0.003))
    np.testing.assert_allclose(matrices[:, 0], first, 1e-6)
    second[7] = np.nan
    np.testing.assert_allclose(matrices[3:-7, 1], second[:-10], 1e-6)
    assert np.isnan(matrices[:3, 1]).all() and np.isnan(matrices[-7:, 1]).all()
    assert (batches[0].time[0], batches[0].frequency, batches[0].bandwidth) == (5e9, 6e8, 1e6)


def test_rows_out_of_step_count_by_their_overlap():
    first, second = np.random.default_rng(0).standard_normal((2, 50, 4))
    matrices, _ = stacked(rows_from(first), rows_from(second, start=0.00025))
    expected = (second[:-1] + 3 * second[1:]) / 10**0.5
    np.testing.assert_allclose(matrices[1:50, 1], expected, atol=1e-4)
    assert np.isnan(matrices[0, 1]).all()


@pytest.mark.parametrize("other", [{"frequency": 6.1e8}, {"window": 2000}])
def test_a_node_in_another_band_is_left_out(other):
    rows = np.ones((20, 4))
    matrices, batches = stacked(rows_from(rows, **other), rows_from(rows), rows_from(rows))
    assert np.isnan(matrices[:, 0]).all() and np.allclose(matrices[:, 1:], 1)
    assert (batches[0].frequency, batches[0].bandwidth) == (6e8, 1e6)


@pytest.mark.parametrize(("nodes", "reason"), [(1, "no node's report"), (3, "too few nodes")])
def test_a_slot_without_most_nodes_is_unknown(nodes, reason):
    rows, top = np.zeros((9, 4)), gr.top_block()
    rows[4] = np.nan
    stack, detector = flcss.stack_rows(nodes, 4), flcss.subband_detector(nodes, 4)
    for port, own in enumerate([rows, rows, np.zeros_like(rows)][:nodes]):
        top.connect(rows_from(own), (stack, port))
    top.connect(stack, detector)
    scores, batches = collect(top, detector, 4)
    np.testing.assert_array_equal(np.isnan(scores), np.isnan(rows))
    assert {batch.reason for batch in batches} == {None, reason}


@pytest.mark.parametrize("remote", [False, True])
def test_a_centre_gives_the_scores_of_the_library(remote):
    calibration, count, top = calibrated(windows=200), 700, gr.top_block()
    streams = [received(count, seed, [(3, 9, snr)], slice(300)) for seed, snr in ((1, -30), (2, 0))]
    stack, detector = flcss.stack_rows(2, SUBBANDS), flcss.subband_detector(2, SUBBANDS)
    reports = remote and flcss.report_source("0", ["0", "1"], shared_clock=True, subbands=SUBBANDS)
    for port, samples in enumerate(streams):
        node = flcss.subband_node(calibration)
        top.connect(blocks.vector_source_c(samples, False, 1, [tag(0, "rx_freq", 6e8)]), node)
        if remote:
            top.connect(node, flcss.report_sink(reports.receiver.address, "", str(port), SUBBANDS))
        top.connect((reports, port) if remote else node, (stack, port))
    top.connect(stack, detector)
    scores, batches = collect(top, detector, SUBBANDS, lambda got: sum(map(len, got)) >= count)

    rows = [RowScorer(calibration)(measure_subbands(each, WINDOW, SUBBANDS))[0] for each in streams]
    np.testing.assert_allclose(scores, SubbandDetector(2, SUBBANDS)(np.stack(rows, 1)), 1e-4, 1e-3)
    assert (scores[:300, 3:9] > 1.28).mean() > 0.95
    assert 0.06 < (scores[300:] > 1.28).mean() < 0.14
    assert batches[-1].subband_edges()[[0, -1]].tolist() == [6e8 - RATE / 2, 6e8 + RATE / 2]


@pytest.mark.parametrize(("sent", "taken"), [(4, 1), (1, 4), (4, 8)])
def test_reports_with_other_subbands_are_dropped(sent, taken):
    source = flcss.report_source("0", ["a"], shared_clock=True, subbands=taken)
    top, dropped = gr.top_block(), source.receiver.dropped
    sender = flcss.report_sink(source.receiver.address, "", "a", sent)
    top.connect(rows_from(np.zeros((5, sent))), sender)
    top.connect(source, sink := blocks.vector_sink_f(taken))
    deadline = time.monotonic() + 60
    run(top, lambda: bool(dropped) or time.monotonic() > deadline)
    assert list(dropped) == [OTHER_SUBBANDS] and not sink.data()


def test_a_damaged_row_report_is_refused_or_whole():
    frame = Report("a", 10**18, 1e-3, 6e8, np.ones((3, 4), np.float32), 1e6).pack()
    assert Report.unpack(frame).score.shape == (3, 4)
    assert all(Report.unpack(frame[:size]) is None for size in range(len(frame)))
    rng = np.random.default_rng(0)
    for _ in range(500):
        damaged = bytearray(frame)
        damaged[rng.integers(42)] = rng.integers(256)
        if report := Report.unpack(bytes(damaged)):
            assert report.score.size == 12 and 0 <= report.bandwidth < 1e12


def test_a_node_at_another_rate_is_unknown():
    top, node = gr.top_block(), flcss.subband_node(calibrated(windows=100))
    top.connect(blocks.vector_source_c(received(4, 1), False, 1, [tag(0, "rx_rate", 2e6)]), node)
    rows, batches = collect(top, node, SUBBANDS)
    assert np.isnan(rows).all() and batches[0].reason == "rate differs from calibration"
