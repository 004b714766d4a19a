# SPDX-License-Identifier: GPL-3.0-or-later
"""The default detector on real captures, through sensing_node. With -s it prints its figures.

The quiet and signal ranges are model-labelled, from power and spectrum.
"""

import numpy as np
import pytest
from flowgraphs import sense
from gnuradio import flcss
from gnuradio.flcss.detection import Calibration, default_bands, measure
from gnuradio.flcss.evaluation.rates import Rate
from gnuradio.flcss.io.recordings import open_recording
from gnuradio.flcss.scores import threshold

WINDOW, FOLDS = 250, 5
BUSY = threshold(0.1)
QUIET = {
    "nbiot": [(59904, 106496), (138752, 229376), (395776, 456192), (472576, 512000)],
    "wmbus": [(0, 380000), (402000, 720000), (756000, 1048576)],
    "x410-nr": [(0, 13056), (130048, 169472), (286208, 312320)],
}
SIGNAL = {
    "nbiot": [(30208, 59392), (107008, 138240), (229888, 240640), (251392, 303104)],
    "wmbus": [(381952, 394240), (729088, 752640)],
    "x410-nr": [(13312, 129792), (169728, 285952)],
}


def source(recordings, name):
    (path,) = [p for p in (recordings / name).iterdir() if p.suffix in (".sigmf-meta", ".cu8")]
    return path


def whole_windows(recordings, name, ranges):
    (x,) = open_recording(source(recordings, name)).read()
    return np.concatenate([x[start : stop - (stop - start) % WINDOW] for start, stop in ranges])


def as_array(noise, channels):
    """Disjoint stretches as the channels of one receiver."""
    length = len(noise) // WINDOW // channels * WINDOW
    return noise[: channels * length].reshape(channels, length)


def with_burst(noise, burst, snr_db, seed=0):
    """Adds a burst through random gains, at this mean SNR."""
    gains = np.random.default_rng(seed).normal(size=(len(noise), 2)) @ [1, 1j]
    burst = np.resize(burst - burst.mean(), noise.shape[1])
    scale = noise.var(axis=1).mean() * 10 ** (snr_db / 10) / burst.var() / np.mean(abs(gains) ** 2)
    return noise + np.sqrt(scale) * np.outer(gains, burst)


def busy(noise, samples, window=WINDOW):
    calibration = Calibration.fit(measure(noise, window, default_bands(len(noise), window)))
    return sense(flcss.sensing_node(calibration), samples)[0] > BUSY


def test_an_array_of_impulsive_noise_calibrates_on_either_half(recordings):
    noise = as_array(whole_windows(recordings, "wmbus", QUIET["wmbus"]), 4)
    burst = whole_windows(recordings, "wmbus", SIGNAL["wmbus"])
    first, second = np.split(noise, 2, axis=1)
    for reference, other in [(first, second), (second, first)]:
        pf, pd = busy(reference, other).mean(), busy(reference, with_burst(other, burst, -3)).mean()
        print(f"wmbus, 4 channels, one half to the other: Pf {pf:.3f}, Pd at -3 dB {pd:.3f}")
        assert pf == pytest.approx(0.1, abs=0.05)
        assert pd >= 0.9


# Four channels of x410-nr would have too few windows to calibrate on.
@pytest.mark.parametrize(
    ("name", "channels"),
    [("nbiot", 1), ("nbiot", 4), ("wmbus", 1), ("wmbus", 4), ("x410-nr", 1), ("x410-nr", 2)],
)
def test_false_alarms_hold_and_signals_are_found(recordings, name, channels):
    noise = as_array(whole_windows(recordings, name, QUIET[name]), channels)
    signal = whole_windows(recordings, name, SIGNAL[name])
    folds = np.array_split(np.arange(noise.shape[1]).reshape(-1, WINDOW), FOLDS)
    alarms, hits = [], []
    for seed, fold in enumerate(folds):
        reference, held_out = np.delete(noise, fold.ravel(), axis=1), noise[:, fold.ravel()]
        under = held_out.take(np.arange(len(signal)), axis=1, mode="wrap")
        heard = signal[None] if channels == 1 else with_burst(under, signal, 0, seed)
        decided = busy(reference, np.hstack([held_out, heard]))
        alarms.append(decided[: len(fold)])
        hits.append(decided[len(fold) :])
    pf, pd = Rate.of(np.concatenate(alarms)), np.concatenate(hits).mean()
    print(f"{name}, {channels} channels: Pf {pf.value:.3f} (at most {pf.high:.3f}), Pd {pd:.3f}")
    assert pf.value <= 0.15
    assert pd >= 0.95


def test_eight_real_antennas_hear_their_burst(recordings):
    x = open_recording(source(recordings, "renew-8ch")).read()
    quiet = np.hstack(
        [x[:, :67], x[:, 3769:]]
    )  # too short to calibrate on, but it gives the levels
    white = np.random.default_rng(0).normal(size=(2, 8, 1000 * WINDOW, 2)) @ [1, 1j] / 2**0.5
    reference, other = white * quiet.std(axis=1, keepdims=True) + quiet.mean(axis=1, keepdims=True)
    assert busy(reference, x[:, 77:3757]).all()
    assert busy(reference, other).mean() == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize("name", QUIET)
def test_a_whole_recording_needs_quietest(cli, recordings, name):
    arguments = ("calibrate", source(recordings, name), "--window", WINDOW, "--output", "a.cal")
    assert "burst" in cli(*arguments, status=2).err
    cli(*arguments, "--quietest")
    for ranges, low, high in [(QUIET, 0.06, 0.14), (SIGNAL, 0.95, 1)]:
        x = whole_windows(recordings, name, ranges[name])
        assert low <= np.mean(sense(flcss.sensing_node("a.cal"), x[None])[0] > BUSY) <= high
