# SPDX-License-Identifier: GPL-3.0-or-later
"""The default detector and its calibration. `flcss reproduce detector` measures more finely."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from gnuradio.flcss._kernels import Coherence
from gnuradio.flcss.detection import Calibration, Detector, NoiseProfile, default_bands, measure
from gnuradio.flcss.detection.score_map import ScoreMap
from gnuradio.flcss.scores import threshold
from gnuradio.flcss.simulation import FAULTS, Faults, Scene, Simulator, Transmitter

BUSY = threshold(0.1)


@cache
def calibration(reference, count=2000):
    bands = default_bands(reference.channels, reference.window)
    return Calibration.fit(Simulator(reference, 1).windows(count, bands)[0])


def scores(scene, count, seed=2):
    detector = Detector(calibration(scene.reference()))
    windows, busy = Simulator(scene, seed).windows(count, detector.bands)
    return detector(windows).score, busy


def test_features_match_their_definition(instruction_set):
    scene = Scene(5, 256, (Transmitter(-8, samples_per_symbol=4, duty=1),), FAULTS["all"])
    noise = NoiseProfile.fit(Simulator(scene.reference(), 1).windows(200, 4)[0])
    windows, _ = Simulator(scene, 2).windows(19, 4)
    rows = noise.coherence()(windows.covariances)

    w = noise.whitening.astype(complex)
    white = w @ windows.covariances @ w.conj().swapaxes(1, 2)
    scale = np.einsum("nkii->ni", white).real ** -0.5 * 2
    white *= (scale[:, :, None] * scale[:, None])[:, None]
    for row, bands in [(0, [0, 1, 2, 3]), (4, [3, 0]), (6, [1])]:
        share = len(bands) / 4
        n, freedom = noise.samples * share, 4 * (6 - share)
        values = np.linalg.eigvalsh(white[:, bands].mean(axis=1)) - 1
        power = values.sum(axis=1) * np.sqrt(n / 5 / (1 - share)) if share < 1 else 0
        squares = (n * 5 * values.var(axis=1) - freedom) / np.sqrt(2 * freedom)
        np.testing.assert_allclose(rows[:, row, Coherence.POWER], power, atol=2e-3)
        np.testing.assert_allclose(rows[:, row, Coherence.SQUARES], squares, atol=2e-3)


def test_scores_do_not_depend_on_the_batches():
    scene = Scene(8, 250, (Transmitter(-13, gain_correlation=0.999),))
    windows, _ = Simulator(scene, 2).windows(400)
    whole, pieces = (Detector(calibration(scene.reference())) for _ in range(2))
    parts = [pieces(windows[rows]).score for rows in np.split(np.arange(400), [1, 18, 19, 250])]
    np.testing.assert_allclose(np.concatenate(parts), whole(windows).score, atol=1e-4)


def test_fresh_gains_come_close_to_the_bound():
    score, busy = scores(Scene(16, 1000, (Transmitter(-18),)), 6000)
    assert 0.08 < np.mean(score[~busy] > BUSY) < 0.12
    assert 0.84 < np.mean(score[busy] > BUSY) < 0.91  # The bound is 0.89.


def test_memory_finds_a_steady_transmitter_and_smooths_nothing():
    scene = Scene(16, 1000, (Transmitter(-21, gain_correlation=0.999),))
    runs = [scores(scene, 1000, seed) for seed in range(2, 10)]
    score, busy = (np.concatenate([run[part][500:] for run in runs]) for part in (0, 1))
    assert np.mean(score[busy] > BUSY) > 0.85  # One window alone allows 0.35.
    assert 0.07 < np.mean(score[~busy & np.roll(busy, 1)] > BUSY) < 0.13


def test_memory_does_not_lean_on_a_short_calibrations_error():
    scene, alarms = Scene(16, 250), []
    for seed in range(12):
        simulator = Simulator(scene, seed)
        detector = Detector(Calibration.fit(simulator.windows(100)[0]))
        alarms.append(np.mean(detector(simulator.windows(700)[0]).score[200:] > BUSY))
    assert 0.06 < np.mean(alarms) < 0.13


@pytest.mark.parametrize("channels", [1, 4, 8])
@pytest.mark.parametrize("fault", ["all", "roll-off", "level-up", "level-down", "drift"])
def test_false_alarms_hold_on_a_faulty_receiver(channels, fault):
    signal = Transmitter(-3, samples_per_symbol=4, gain_correlation=0.999)
    score, busy = scores(Scene(channels, 250, (signal,), FAULTS[fault]), 5000)
    assert np.mean(score[~busy] > BUSY) == pytest.approx(0.1, abs=0.028)  # three standard errors
    assert np.mean(score[busy] > BUSY) > 0.6


@pytest.mark.parametrize("channels", [1, 2, 5, 16])
@pytest.mark.parametrize("snr_db", [3, 20, 60])
def test_a_strong_signal_is_never_idle(channels, snr_db):
    noise = Scene(channels, 250, faults=Faults(dc_db=10, clip_db=25))
    detector = Detector(calibration(noise))
    waveforms = [("noise", 1), ("ofdm", 1), ("fm", 16), ("tone", 1)]
    for waveform, samples_per_symbol in waveforms:
        signal = Transmitter(snr_db, waveform, samples_per_symbol, 0.13, duty=1, fading="none")
        windows, _ = Simulator(replace(noise, transmitters=(signal,)), 3).windows(
            50, detector.bands
        )
        assert detector(windows).score.min() > threshold(0.001), waveform
    # Of full rank, so that only its power tells it from noise.
    louder = replace(noise.faults, level_db=10 * np.log10(1 + 10 ** (snr_db / 10)))
    windows, _ = Simulator(replace(noise, faults=louder), 3).windows(50, detector.bands)
    assert detector(windows).score.min() > threshold(0.001)


@pytest.mark.parametrize("model", [None, "glrt"])
def test_what_the_covariance_hides_is_still_busy(model):
    noise = Scene(8, 250, faults=Faults(dc_db=20))
    detector = Detector(calibration(noise), model)
    x, _ = Simulator(noise, 3).draw(30)
    dc = x.mean(axis=(0, 2))[:, None]
    against_dc = x - 10**0.5 * dc  # a carrier at the very centre, at the worst phase
    one_antenna, and_one_dead = x.copy(), x + 3 * Simulator(Scene(1, 250), 4).draw(30)[0]
    one_antenna[:, 5] += 2 * Simulator(Scene(1, 250), 4).draw(30)[0][:, 0]
    and_one_dead[:, 2] = 0
    for samples in (against_dc, one_antenna, and_one_dead):
        assert detector(measure(samples, 250)).score.min() > threshold(0.001)


def test_without_dc_a_carrier_under_the_noise_is_busy():
    noise = Scene(2, 1000)
    detector = Detector(calibration(noise, 200))
    x, _ = Simulator(noise, 3).draw(30)
    assert detector(measure(x + 10 ** (-3 / 20), 1000, detector.bands)).score.min() > BUSY


def test_faulty_windows_are_unknown_and_leave_the_memory_unharmed():
    scene = Scene(8, 250, (Transmitter(-13, gain_correlation=0.999),))
    x, _ = Simulator(scene, 2).draw(400)
    bad = np.repeat(x[:4], 25, axis=0)
    bad[:25, 0, 0], bad[25:50, 3], bad[50:75], bad[75:] = np.nan, 0, 0.01 * x[0], 1e25 * x[0]
    clean, harmed = (Detector(calibration(scene.reference())) for _ in range(2))
    score = harmed(measure(np.concatenate([x[:300], bad, x[300:]]), 250)).score
    assert np.isnan(score[300:400]).all()
    np.testing.assert_allclose(score[400:], clean(measure(x, 250)).score[300:], atol=1e-4)


@pytest.mark.parametrize("law", ["normal", "exponential", "gumbel"])
def test_score_map_is_normal_monotone_and_goes_on_past_its_data(law):
    draw = getattr(np.random.default_rng(0), law)
    score_map = ScoreMap(draw(size=50_000))
    new = score_map(draw(size=500_000))
    for pfa in (0.5, 0.1, 0.01, 0.001):
        assert np.mean(new > threshold(pfa)) == pytest.approx(pfa, rel=0.25)
    far = score_map(np.linspace(-50, 500, 1000))
    assert (np.diff(far) > 0).all() and far[-1] > 20
    assert np.isnan(score_map(np.array([np.nan])))
