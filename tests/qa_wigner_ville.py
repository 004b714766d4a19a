# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pmt
import pytest
from flowgraphs import feed, tag, time_tag
from gnuradio import blocks, flcss, gr
from gnuradio.flcss import _kernels
from gnuradio.flcss.errors import InputError


def noise(seed, *shape):
    parts = np.random.default_rng(seed).standard_normal((*shape, 2), np.float32)
    return parts.view(np.complex64)[..., 0]


def definition(x, size):
    """The double sum over times and lags, for one channel."""
    lags, times = np.arange(1 - size // 2, size // 2), np.arange(len(x))[:, None]
    padded = np.append(x, np.zeros(size, complex))
    products = padded[times - (-lags // 2)] * padded[times - lags // 2].conj()
    full = products @ np.exp(-2j * np.pi * np.outer(lags, np.arange(size) / size - 0.5))
    return np.array([rows.mean(0) for rows in np.split(full, np.arange(1, size) * len(x) // size)])


def through(block, streams, tags=()):
    """The sinks of the block's two outputs."""
    top, sinks = gr.top_block(), []
    feed(top, streams, block, tags)
    for port in range(2):
        size = block.output_signature().sizeof_stream_item(port)
        real = port == 0 and block.name() == "wigner_ville"
        sinks.append(blocks.vector_sink_f(size // 4) if real else blocks.vector_sink_c(size // 8))
        top.connect((block, port), sinks[-1])
    top.run()
    return sinks


@pytest.fixture(params=_kernels.instruction_sets())
def instruction_set(request):
    _kernels.use_instruction_set(request.param)
    yield
    _kernels.use_instruction_set(_kernels.instruction_sets()[0])


def test_the_kernel_follows_the_definition(instruction_set):
    rng = np.random.default_rng(0)
    for seed in range(12):
        size, remove_mean = int(rng.choice([32, 64, 96])), bool(seed % 2)
        x = noise(seed, 2, rng.integers(1, 4), size + (seed > 1) * rng.integers(300)) + 1 - 2j
        centred = x[1] - remove_mean * x[1].mean(axis=1, keepdims=True)
        expected = np.mean([definition(row, size) for row in centred], axis=0)
        image = _kernels.wigner_ville(x, size, remove_mean)[1]
        np.testing.assert_allclose(image, expected, atol=1e-5 * abs(expected).max())


@pytest.mark.parametrize("frequency", [-0.4375, -0.125, 0.0625, 0.375])
def test_a_tone_is_one_line_of_its_power_with_no_alias(frequency):
    tone = 2 * np.exp(2j * np.pi * frequency * np.arange(1024))
    sink, _ = through(flcss.wigner_ville(1, 1024), [tone])
    image = np.reshape(sink.data(), (32, 32))
    np.testing.assert_allclose(image, definition(tone, 32).real, atol=1e-3)
    column = round((frequency + 0.5) * 32)
    np.testing.assert_allclose(image[1:-1, column], 4 * 31, rtol=1e-5)
    np.testing.assert_allclose(abs(np.delete(image[1:-1], column, axis=1)), 4, rtol=1e-3)
    np.testing.assert_allclose(image.mean(axis=1), 4, rtol=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_chirp_is_a_ridge_on_its_instantaneous_frequency(sign):
    time, slope = np.arange(4096) - 2048, sign * 0.8 / 4096
    chirp = np.exp(1j * np.pi * slope * time**2)
    sink, _ = through(flcss.wigner_ville(1, 4096, 64, remove_mean=False), [chirp])
    image = np.reshape(sink.data(), (64, 64))
    np.testing.assert_allclose(image, definition(chirp, 64).real, atol=1e-3)
    frequencies = slope * time.reshape(64, -1).mean(axis=1)
    np.testing.assert_allclose(image.argmax(axis=1), (frequencies + 0.5) * 64, atol=0.51)


@pytest.mark.parametrize("name", ["wigner_ville", "sample_windows"])
def test_no_window_spans_a_gap(name):
    x = noise(0, 2, 30_050)
    tags = [time_tag(0, 10), tag(0, "rx_rate", 1e3), time_tag(250, 20)]
    sink, means = through(getattr(flcss, name)(2, 100), x, tags)
    windows = np.delete(x, np.s_[200:250], axis=1).reshape(2, -1, 100).swapaxes(0, 1)
    expected = _kernels.wigner_ville(windows) if name == "wigner_ville" else windows
    rows = np.reshape(sink.data(), (301, -1))
    assert np.isnan(rows[2]).all()
    np.testing.assert_array_equal(np.delete(rows, 2, axis=0), expected.reshape(300, -1))
    np.testing.assert_allclose(means.data()[6:], windows[2:].mean(axis=2).ravel(), atol=1e-6)
    reasons = [(t.offset, pmt.to_python(t.value)) for t in sink.tags() if str(t.key) == "reason"]
    assert reasons == [(2, "gap")]


@pytest.mark.parametrize(
    ("channels", "window", "size"),
    [(0, 100, 32), (1, 31, 32), (2, 32769, 32), (1, 2**40, 32), (1, 100, 48), (1, 1000, 512)],
)
def test_impossible_sizes_are_refused(channels, window, size):
    with pytest.raises(InputError, match="Wigner-Ville"):
        flcss.wigner_ville(channels, window, size)


def test_a_window_too_long_to_keep_is_refused():
    with pytest.raises(InputError, match="65536"):
        flcss.sample_windows(16, 5000)
