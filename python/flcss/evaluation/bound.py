# SPDX-License-Identifier: GPL-3.0-or-later
"""The best test of one window's covariance when the noise power is unknown.

The scene: white noise, and one white Gaussian signal through independent Rayleigh gains of a known
mean SNR. Let S be the covariance over its trace, u the gains' direction, g their total SNR, and
M = P N. Integrating the noise power out of both hypotheses leaves the likelihood ratio

    E[(1 + g)^-N (1 - c u'Su)^-M],  with c = g / (1 + g).

For a uniform u, the weights that it gives the eigenvalues l of S are uniform on a simplex. The mean
over them is a divided difference, and so, up to a constant, the integral of

    z^-(M - P + 1) / prod(1 - c l - z)

along a line that passes between 0 and the poles. That is taken at its saddle point, and the mean
over g on a grid of its quantiles.
"""

import numpy as np
from scipy.special import gammaincinv, logsumexp

from ..simulation import Faults, Scene

GRID = 16
NEWTON_STEPS = 6
WHITE_AND_CIRCULAR = ("qpsk", "8psk", "16qam", "64qam", "noise")


def applies(scene: Scene) -> bool:
    """Whether this is the bound's scene. Elsewhere a detector may fairly do better."""
    if scene.channels == 1 or len(scene.transmitters) != 1:
        return False
    (transmitter,) = scene.transmitters
    return (
        scene.faults == Faults(level_spread_db=scene.faults.level_spread_db)
        and transmitter.waveform in WHITE_AND_CIRCULAR
        and transmitter.samples_per_symbol == 1
        and transmitter.fading == "rayleigh"
        and transmitter.gain_correlation == 0
    )


def blind_log_ratio(covariances: np.ndarray, window: int, snr_db: float) -> np.ndarray:
    """The log likelihood ratio of each covariance [n, P, P], less a constant."""
    shares = np.linalg.eigvalsh(covariances.astype(complex)).clip(min=0)
    shares /= shares.sum(axis=1, keepdims=True)
    channels = shares.shape[1]
    freedom = window - 1  # the mean takes one
    total_snrs = gammaincinv(channels, (np.arange(GRID) + 0.5) / GRID) * 10 ** (snr_db / 10)
    terms = [
        _log_simplex_mean(1 - g / (1 + g) * shares, channels * freedom) - freedom * np.log1p(g)
        for g in total_snrs
    ]
    return logsumexp(terms, axis=0)


def _log_simplex_mean(poles: np.ndarray, power: int) -> np.ndarray:
    """log E[(w . poles)^-power] for each row, less a constant."""
    order = power - poles.shape[1] + 1
    nearest = poles.min(axis=1)
    gaps = poles.T - nearest
    # The saddle lies this far before the nearest pole. From here Newton's method cannot overshoot.
    distance = nearest / (order + 1)
    for _ in range(NEWTON_STEPS):
        pulls = 1 / (gaps + distance)
        pull = pulls.sum(axis=0)
        excess = 1 / pull - (nearest - distance) / order
        distance -= excess / ((pulls**2).sum(axis=0) / pull**2 + 1 / order)
    saddle, pulls = nearest - distance, 1 / (gaps + distance)
    curvature = order / saddle**2 + (pulls**2).sum(axis=0)
    return np.log(pulls).sum(axis=0) - order * np.log(saddle) - np.log(curvature) / 2
