# SPDX-License-Identifier: GPL-3.0-or-later
from dataclasses import replace

import numpy as np
import pytest
from gnuradio.flcss import _kernels
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.simulation import FAULTS, WAVEFORMS, Faults, Scene, Simulator, Transmitter


def stream(count=100, channels=2, transmitters=(), seed=0, **faults):
    """Samples as [channels, time]."""
    scene = Scene(channels, 1000, transmitters, Faults(**faults))
    return np.hstack(Simulator(scene, seed).draw(count)[0]).astype(complex)


def alone(**fields):
    """A transmitter's waveform, with a fixed gain and next to no noise."""
    transmitter = Transmitter(100, duty=1, fading="none", gain_correlation=1, **fields)
    return stream(200, 1, (transmitter,))[0] / 1e5


def spectrum(samples, bins=256):
    blocks = samples[: len(samples) // bins * bins].reshape(-1, bins) * np.hanning(bins)
    return np.fft.fftfreq(bins), np.mean(np.abs(np.fft.fft(blocks)) ** 2, axis=0)


def power_db(samples):
    return 10 * np.log10(np.mean(np.abs(samples) ** 2, axis=-1))


def test_noise_comes_from_threefry():
    # The published output of Threefry-2x32-20 for a zero key and counter.
    first, second = 0x6B200159 / 2**32, 0x99BA4EFE / 2**32
    expected = np.sqrt(-np.log(first)) * np.exp(2j * np.pi * second)
    assert _kernels.gaussian_noise([0], 1)[0, 0] == pytest.approx(expected, abs=1e-6)


def test_noise_is_white_circular_and_gaussian():
    noise = stream(500, 4)
    np.testing.assert_allclose(np.cov(noise), np.eye(4), atol=0.006)
    assert abs(np.mean(noise**2)) < 0.004
    assert np.abs(np.fft.ifft(np.abs(np.fft.fft(noise[0])) ** 2)[1:]).max() / 500_000 < 0.007
    for level in (0.01, 1, 4, 8):
        assert np.mean(np.abs(noise) ** 2 > level) == pytest.approx(np.exp(-level), rel=0.12)


@pytest.mark.parametrize("waveform", WAVEFORMS)
@pytest.mark.parametrize("samples_per_symbol", [1, 4, 25])
def test_waveforms_have_unit_power_and_stay_in_their_band(waveform, samples_per_symbol):
    samples = alone(waveform=waveform, samples_per_symbol=samples_per_symbol, offset=0.1)
    assert power_db(samples) == pytest.approx(0, abs=0.2)
    frequency, density = spectrum(samples, 1024)
    distance = np.abs(frequency - 0.1) * samples_per_symbol
    assert density[distance < 0.7].sum() > 0.99 * density.sum()
    assert waveform == "tone" or density[distance > 0.15].sum() > 0.2 * density.sum()


def test_the_pulse_leaves_no_interference_after_a_matched_filter():
    samples = alone(samples_per_symbol=8)
    rate = np.abs(np.fft.fftfreq(len(samples), 1 / 8))
    matched = np.sqrt(0.5 + 0.5 * np.cos(np.pi * np.clip((rate - 0.325) / 0.35, 0, 1)))
    symbols = np.abs(np.fft.ifft(np.fft.fft(samples) * matched)).reshape(-1, 8)[20:-20]
    assert symbols.std(axis=0).min() < 0.02


def test_snr_and_traffic():
    scene = Scene(4, 100, (Transmitter(3, duty=0.2, dwell=5),))
    samples, busy = Simulator(scene, 1).draw(10_000)
    assert busy.mean() == pytest.approx(0.2, abs=0.03)
    assert (busy.reshape(-1, 5) == busy[::5, None]).all()
    assert np.mean(np.abs(samples[busy]) ** 2) == pytest.approx(3, rel=0.03)
    assert np.mean(np.abs(samples[~busy]) ** 2) == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_gains_are_rayleigh_with_the_set_correlation(correlation):
    tone = Transmitter(60, "tone", duty=1, gain_correlation=correlation)
    gains = Simulator(Scene(16, 16, (tone,)), 2).draw(5000)[0][:, :, 0] / 1000
    assert np.mean(np.abs(gains) ** 2 > 1) == pytest.approx(np.exp(-1), abs=0.02)
    assert np.mean(gains[1:] * gains[:-1].conj()) == pytest.approx(correlation, abs=0.03)


def test_each_transmitter_adds_a_direction():
    samples, busy = Simulator(Scene(4, 500, (Transmitter(30),) * 2), 3).draw(400)
    ranks = (np.linalg.eigvalsh(samples @ samples.conj().swapaxes(1, 2) / 500) > 2).sum(axis=1)
    np.testing.assert_array_equal(ranks > 0, busy)
    np.testing.assert_allclose(np.bincount(ranks) / 400, [0.25, 0.5, 0.25], atol=0.07)


def test_seeds_decide_everything_and_batch_sizes_nothing():
    transmitters = (
        Transmitter(0, "ofdm", 3, None, dwell=4, gain_correlation=0.9),
        Transmitter(0, "fm", 2, 0.123),
    )
    faults = replace(FAULTS["all"], clip_db=None, level_spread_db=1, drift_db=1)
    scene = Scene(3, 777, transmitters, faults)
    whole, busy = Simulator(scene, 5).draw(200)
    simulator = Simulator(scene, 5)
    parts = np.concatenate([simulator.draw(count)[0] for count in (1, 50, 149)])
    np.testing.assert_allclose(parts, whole, atol=1e-4)
    assert (Simulator(scene, 6).draw(200)[1] != busy).any()
    one, other = (Simulator(scene, seed, traffic_seed=9).draw(200) for seed in (5, 6))
    np.testing.assert_array_equal(one[1], other[1])
    assert not np.allclose(one[0], other[0], atol=1)


def test_the_receiver_stays_the_same_from_run_to_run():
    one, other = (stream(seed=seed, dc_db=20, gain_spread_db=3) for seed in (1, 2))
    np.testing.assert_allclose(np.abs(one.mean(1)), 10, rtol=0.01)
    np.testing.assert_allclose(one.mean(1), other.mean(1), atol=0.03)
    np.testing.assert_allclose(one.var(1), other.var(1), rtol=0.03)
    assert 0.5 < np.ptp(10 * np.log10(one.var(1))) <= 6


def test_correlation_roll_off_and_spurs():
    assert abs(np.cov(stream(noise_correlation=0.3))[0, 1]) == pytest.approx(0.3, abs=0.01)
    filtered = stream(500, 1, roll_off_db=10)[0]
    density = spectrum(filtered)[1]
    assert power_db(filtered) == pytest.approx(0, abs=0.05)
    assert 10 * np.log10(density[0] / density[128]) == pytest.approx(10, abs=0.5)
    lines = spectrum((stream(spur_db=0) - stream())[0], 4096)[1]
    assert np.sum(np.diff((lines > lines.max() / 100).astype(int)) == 1) == 3


def test_a_burst_does_not_ring_into_the_next_window():
    samples, busy = Simulator(Scene(2, 100, (Transmitter(60),), FAULTS["roll-off"]), 0).draw(50)
    assert np.abs(samples[~busy]).max() < 5


def test_eight_bits_clip():
    parts = stream(transmitters=(Transmitter(20),), clip_db=20).ravel().view(float) * 12.8
    np.testing.assert_array_equal(np.unique(parts.round(3)), np.arange(-128, 128))


@pytest.mark.parametrize("common", [True, False])
def test_impulses(common):
    added = np.abs(stream(impulse_rate=0.01, common_impulses=common) - stream())
    assert np.mean(added > 0) == pytest.approx(0.01, rel=0.1)
    np.testing.assert_allclose(added[added > 0], 10, rtol=1e-4)
    assert ((added[0] > 0) == (added[1] > 0)).all() == common


def test_drift_and_dead_antennas():
    clean = stream(channels=8)
    np.testing.assert_allclose(power_db(stream(100, 8, level_db=-1)) - power_db(clean), -1, 1e-4)
    change = (stream(channels=8, drift_db=0.5) / clean)[:, 0]
    np.testing.assert_allclose(np.abs(20 * np.log10(np.abs(change))), 0.5, rtol=1e-4)
    assert np.ptp(np.angle(change)) > 1
    levels = 20 * np.log10(np.abs(stream(channels=8, level_spread_db=1) / clean)[0, ::1000])
    assert 1.8 < np.ptp(levels) <= 2
    assert stream(dead=(1,), dc_db=0).any(axis=1).tolist() == [True, False]
    assert Scene(faults=Faults(dc_db=3, level_db=1)).reference().faults == Faults(dc_db=3)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Transmitter(float("nan")),
        lambda: Transmitter(0, "morse"),
        lambda: Transmitter(0, samples_per_symbol=2.5),
        lambda: Transmitter(0, duty=2),
        lambda: Faults(noise_correlation=1),
        lambda: Scene(channels=65),
        lambda: Scene(window=2**24),
        lambda: Scene(channels=2, faults=Faults(dead=(2,))),
    ],
)
def test_impossible_scenes_are_refused(make):
    with pytest.raises(InputError):
        make()
