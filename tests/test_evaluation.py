# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio.flcss.evaluation import bound
from gnuradio.flcss.evaluation.rates import Rate, roc
from gnuradio.flcss.simulation import FAULTS, Scene, Simulator, Transmitter
from scipy.special import logsumexp
from scipy.stats import binomtest, norm


@pytest.mark.parametrize(("hits", "count"), [(0, 10), (3, 10), (100, 1000), (50, 50)])
def test_intervals_are_wilsons(hits, count):
    expected = binomtest(hits, count).proportion_ci(method="wilson")
    assert Rate.of(np.arange(count) < hits) == pytest.approx((hits / count, *expected), abs=1e-6)


def test_roc_of_a_shifted_normal():
    rng = np.random.default_rng(0)
    pf, pd = roc(rng.normal(size=50_000), rng.normal(1, size=50_000))
    pd = np.array([rate.value for rate in pd])
    np.testing.assert_allclose(pd[pf > 0.01], norm.sf(norm.isf(pf[pf > 0.01]) - 1), atol=0.015)


def test_the_bound_is_the_likelihood_ratio_averaged_over_gains():
    channels, window, snr_db = 3, 60, -10
    samples, _ = Simulator(Scene(channels, window, (Transmitter(snr_db),)), 0).draw(12)
    samples -= samples.mean(axis=2, keepdims=True)
    r = samples @ samples.conj().swapaxes(1, 2)
    gains = np.random.default_rng(0).normal(size=(50_000, 2 * channels)).view(complex)
    gains *= (10 ** (snr_db / 10) / 2) ** 0.5
    model = np.eye(channels) + gains[:, :, None] * gains[:, None].conj()
    fit = np.einsum("gij,nji->gn", np.linalg.inv(model), r).real / np.einsum("nii->n", r).real
    terms = -(window - 1) * (np.linalg.slogdet(model)[1][:, None] + channels * np.log(fit))
    expected = logsumexp(terms, axis=0)
    assert np.ptp(expected) > 3
    assert np.ptp(bound.blind_log_ratio(r, window, snr_db) - expected) < 0.15


def test_the_bound_applies_only_to_its_own_scene():
    assert bound.applies(Scene(transmitters=(Transmitter(0),), faults=FAULTS["uncertain-level"]))
    assert not bound.applies(Scene(transmitters=(Transmitter(0),), faults=FAULTS["spurs"]))
    for fields in ({"waveform": "bpsk"}, {"gain_correlation": 0.9}, {"samples_per_symbol": 2}):
        assert not bound.applies(Scene(transmitters=(Transmitter(0, **fields),)))


def test_intervals_cover_the_truth_when_windows_share_a_fade():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(10), 200)
    rates = [Rate.of(rng.random(2000) < rng.beta(7, 3, 10)[groups], groups) for _ in range(500)]
    assert 0.92 < np.mean([rate.low < 0.7 < rate.high for rate in rates]) < 0.99
