# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pmt
import pytest
from flowgraphs import feed, tag, time_tag
from gnuradio import blocks, flcss, gr
from gnuradio.flcss import _kernels
from gnuradio.flcss.errors import InputError

EPOCH = 1_800_000_000


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal((*shape, 2), np.float32).view("c8")[..., 0]


def exact(windows, remove_mean=True):
    x = windows.astype(complex)
    x = x - remove_mean * x.mean(axis=-1, keepdims=True)
    return x @ x.conj().swapaxes(-1, -2) / x.shape[-1]


def run_block(samples, window, tags=(), cut=None, **options):
    """The matrices [n, P * P], and the tags as {offset: {key: value}}."""
    channels = len(samples)
    top, block = gr.top_block(), flcss.covariance(channels, window, **options)
    sink = blocks.vector_sink_c(channels**2)
    feed(top, samples, block, tags)
    top.connect(block, sink)
    top.run(cut or 10**7)
    found = {}
    for each in sink.tags():
        found.setdefault(each.offset, {})[str(each.key)] = pmt.to_python(each.value)
    return np.array(sink.data(), np.complex64).reshape(-1, channels**2), found


def test_kernel_matches_float64_for_any_shape(instruction_set):
    rng = np.random.default_rng(1)
    shapes = [(1, 16), (64, 17), (16, 1000), (16, 385), (2, 3073), (3, 200_001)]
    for channels, window in [
        *shapes,
        *zip(rng.integers(1, 65, 20), rng.integers(16, 900, 20), strict=True),
    ]:
        x = noise(2, channels, window) + noise(2, 1, window, seed=2) + noise(2, channels, 1, seed=3)
        for remove_mean in (True, False):
            matrices, means = _kernels.covariance(x, remove_mean)
            np.testing.assert_allclose(matrices[:, 0], exact(x, remove_mean), atol=2e-5)
            np.testing.assert_allclose(means, x.mean(axis=2, dtype=complex), atol=1e-5)


@pytest.mark.parametrize("bands", [2, 8, 32, 64])
def test_bands_are_the_bins_of_an_fft(instruction_set, bands):
    x = noise(2, 3, 64 * 40) + 5
    spectra = np.fft.fft((x - x.mean(axis=2, keepdims=True)).reshape(2, 3, -1, bands))
    expected = np.einsum("nibk,njbk->nkij", spectra, spectra.conj()) / x.shape[2]
    np.testing.assert_allclose(_kernels.covariance(x, bands=bands)[0], expected, atol=1e-4)
    ragged = x[..., :2309]  # No sample of a last, partial block is lost.
    merged = _kernels.covariance(ragged, bands=bands)[0].mean(axis=1)
    np.testing.assert_allclose(merged, exact(ragged), atol=1e-5)


@pytest.mark.parametrize(("window", "bands"), [(16, 1), (1000, 1), (1000, 32), (2**24, 1)])
def test_dc_60_db_over_the_noise_costs_no_accuracy(window, bands):
    x = noise(1, 2, window) + np.complex64(1000 + 1000j)
    matrices = _kernels.covariance(x, bands=bands)[0].mean(axis=1)
    np.testing.assert_allclose(matrices, exact(x), atol=1e-5)


@pytest.mark.parametrize(
    ("channels", "window", "cut"), [(1, 16, 3), (5, 777, 61), (16, 20_001, 999)]
)
def test_block_gives_the_kernels_result_however_the_stream_is_cut(channels, window, cut):
    x = noise(channels, 3 * window + 5)
    whole = x[:, :-5].reshape(channels, 3, window).swapaxes(0, 1)
    matrices, tags = run_block(x, window, cut=cut)
    np.testing.assert_array_equal(matrices, _kernels.covariance(whole)[0].reshape(3, -1))
    assert tags == {0: {"first_sample": 0, "window": window}}


@pytest.mark.parametrize("cut", [1, None])
def test_no_window_spans_a_gap_or_a_retune(cut):
    def uhd_tags(offset, fraction, frequency):
        time = time_tag(offset, EPOCH, fraction)
        return [time, tag(offset, "rx_rate", 1e4), tag(offset, "rx_freq", frequency)]

    x = noise(2, 900)
    tags = [
        *uhd_tags(0, 0.0, 6e8),
        *uhd_tags(130, 0.013, 6e8),  # repeated, with nothing lost
        *uhd_tags(250, 0.5, 6e8),  # overflow
        *uhd_tags(470, 0.522, 7e8),  # retune
        *uhd_tags(670, 0.9, 7e8),  # overflow between two windows
    ]
    matrices, found = run_block(x, 100, tags, cut)
    starts = [0, 100, None, 250, 350, None, 470, 570, 670, 770]
    for matrix, start in zip(matrices, starts, strict=True):
        expected = np.full(4, np.nan) if start is None else exact(x[:, start : start + 100]).ravel()
        np.testing.assert_allclose(matrix, expected, atol=1e-5)

    def described(fraction, length, frequency, first, **more):
        time, rate = (EPOCH, pytest.approx(fraction, abs=1e-12)), pytest.approx(1e4 / length)
        keys = ("rx_time", "rx_rate", "rx_freq", "first_sample", "window")
        return dict(zip(keys, (time, rate, frequency, first, length), strict=True)) | more

    assert found == {
        0: described(0.0, 100, 6e8, 0),
        2: described(0.02, 50, 6e8, 200, reason="gap"),
        3: described(0.5, 100, 6e8, 250),
        5: described(0.52, 20, 6e8, 450, reason="retune"),
        6: described(0.522, 100, 7e8, 470),
        8: described(0.9, 100, 7e8, 670),
    }


def test_windows_wait_for_a_retune_to_settle():
    tags = [tag(0, "rx_freq", 6e8), tag(200, "rx_freq", 7e8)]
    matrices, found = run_block(noise(1, 600), 100, tags, rate=1e4, settling=0.015)
    assert np.isnan(matrices[:, 0]).tolist() == [False, False, True, True, False, False]
    assert found[2]["reason"] == "settling"


def test_malformed_tags_change_nothing():
    tags = [tag(50, "rx_time", 1.5), tag(60, "rx_rate", "fast"), tag(70, "rx_rate", -1.0)]
    assert np.isfinite(run_block(noise(1, 200), 100, tags)[0]).tolist() == [[True], [True]]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ((0, 100), "channels"),
        ((65, 100), "channels"),
        ((2, 15), "window"),
        ((2, 2**24 + 1), "window"),
        ((2, 100, True, 3), "power of two"),
    ],
)
def test_limits_are_named(arguments, named):
    with pytest.raises(InputError, match=named):
        flcss.covariance(*arguments)
