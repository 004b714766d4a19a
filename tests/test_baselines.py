# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio.flcss import _kernels
from gnuradio.flcss.errors import InputError


def covariances(channels, signal=0.3, count=20):
    rng = np.random.default_rng(channels)

    def noise(*shape):
        return rng.normal(size=shape) + 1j * rng.normal(size=shape)

    samples = noise(count, channels, 200) + signal * noise(count, channels, 1) * noise(
        count, 1, 200
    )
    return samples @ samples.conj().swapaxes(1, 2) / 200


def textbook(name, r):
    values = np.linalg.eigvalsh(r)
    factor = np.abs(np.linalg.cholesky(r)) ** 2
    return {
        "energy": values.mean(1),
        "mme": values[:, -1] / values[:, 0],
        "dmm": values[:, -1] - values[:, 0],
        "eme": values.mean(1) / values[:, 0],
        "cav": np.abs(r).sum((1, 2)) / values.sum(1),
        "cholesky": factor.sum((1, 2)) / np.trace(factor, axis1=1, axis2=2),
        "glrt": values[:, -1] / values.mean(1),
    }[name]


@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
@pytest.mark.parametrize("channels", [2, 3, 5, 16, 64])
def test_kernels_match_their_formulas_at_any_level(channels, scale):
    r = covariances(channels) * scale
    for name in _kernels.CLASSICAL:
        np.testing.assert_allclose(_kernels.classical(name, r), textbook(name, r), rtol=3e-4)
    x = np.abs(r) / np.abs(r)[:, ~np.eye(channels, dtype=bool)].mean(1)[:, None, None]
    logs = np.log(3 + x) - np.log(3)
    np.testing.assert_allclose(
        _kernels.log_scale(r), logs / logs.max((1, 2), keepdims=True), atol=1e-5
    )


@pytest.mark.parametrize("name", _kernels.CLASSICAL)
@pytest.mark.parametrize("channels", [2, 16, 64])
def test_a_signal_that_hides_the_noise_in_rounding_is_still_busier(name, channels):
    strong = _kernels.classical(name, covariances(channels, signal=1e5))
    assert np.isfinite(strong).all()
    assert np.median(strong) > _kernels.classical(name, covariances(channels, signal=0)).max()


@pytest.mark.parametrize("bad", [np.nan, np.inf, complex(0, -np.inf)])
@pytest.mark.parametrize("place", [(0, 0), (0, 2), (2, 1)])
def test_bad_and_dead_matrices_give_nan_and_spare_the_others(bad, place):
    r = covariances(3, count=3)
    r[0][place], r[1] = bad, 0
    for result in [_kernels.log_scale(r), *(_kernels.classical(n, r) for n in _kernels.CLASSICAL)]:
        assert np.isnan(result[:2]).all()
        assert np.isfinite(result[2]).all()


def test_a_diagonal_matrix_scales_to_itself():
    np.testing.assert_allclose(_kernels.log_scale(np.eye(4)[None] * 7)[0], np.eye(4), atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: _kernels.classical("magic", covariances(2)), "use one of energy, mme"),
        (lambda: _kernels.classical("glrt", covariances(1)), "2 to 64 channels, not 1"),
        (lambda: _kernels.classical("glrt", np.ones((2, 3, 4))), "shaped"),
        (lambda: _kernels.log_scale(covariances(1)), "2 to 64 channels, not 1"),
        (lambda: _kernels.log_scale(covariances(2), factor=0), "factor"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
