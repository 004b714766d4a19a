# SPDX-License-Identifier: GPL-3.0-or-later
"""The verdict on a dwell, from two tests that share its false-alarm rate.

One looks for a burst, in the highest score of any window. The other looks for a steady signal, in
the whole dwell as one long window. Adding up the windows' scores instead would lose the signal's
phase between the antennas, and would add up the calibration's bias as well.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtri_exp

from ..channel_detector import ChannelDetector, shapes
from ..detection import Calibration, Detector, Windows
from ..errors import InputError
from ..scores import threshold
from .finding import TOO_SHORT, Finding, Occupancy

FEWEST_WINDOWS = 10  # in a dwell; the sum of fewer is not yet normal
FEWEST_DWELLS = (
    10  # in a calibration; the error of a shorter one would raise the same alarms always
)
FEWEST_NOISE = 1000  # windows in a calibration; fewer say too little of the highest scores
BURST_SHARE = 0.05  # of the false-alarm rate: small, as it lies beyond the calibrated tail
TAIL_DOUBT = 6  # how many times more slowly noise may thin out there than the score supposes
OCCUPANCY_PFA = 0.01  # of a window
DRAWS = 4000, 20_000  # of dwells of noise, at least and at most
MOST_ROWS = 4096  # that the calibration is summed into, to draw from
WANDER = 1.15  # the step by which the draws are widened
FOUND = 0.9  # the Pd at which a signal counts as found


def windows_in(dwell: float, calibration: Calibration) -> int:
    receiver = calibration.receiver
    return round(dwell * (receiver.rate or 0) / receiver.decimation / calibration.window)


class Judge:
    """Judges dwells of `dwell` seconds on the channels that one calibration serves."""

    def __init__(self, calibration: Calibration, dwell: float, pfa: float) -> None:
        self.calibration, self._pfa, noise = calibration, pfa, calibration.noise
        self._count = windows_in(dwell, calibration)
        if len(noise) < FEWEST_NOISE:
            raise InputError(
                f"A survey needs {FEWEST_NOISE} windows of noise, and {calibration.name} has "
                f"{len(noise)}; calibrate on more samples, or with a shorter --window."
            )
        if len(noise) < FEWEST_DWELLS * self._count:
            longest = dwell * len(noise) / self._count / FEWEST_DWELLS
            raise InputError(
                f"{calibration.name} supports dwells of up to {longest:.3g} s, not {dwell:g}; "
                f"shorten --dwell, or calibrate on {FEWEST_DWELLS * dwell:g} s of noise or more."
            )
        self._bursts = ChannelDetector(calibration)
        self._rng = np.random.default_rng(0)  # so that a recording always gets the same verdicts
        alike = shapes(noise)
        self._shape, self._levels = alike.mean(axis=0, dtype=complex), noise.powers.mean(axis=0)
        self._errors = self._error_root(alike)
        self._steady = self._fit_steady_test(noise)
        self.weakest_snr = self._find_weakest_snr()

    def forget(self) -> None:
        """Empties the channel memory, as after a retune."""
        self._bursts.forget()

    def __call__(self, windows: Windows, flaw: str = "") -> Finding:
        """`flaw` says why the windows are not the whole dwell, which then cannot be idle."""
        if not len(windows):
            return Finding(reason=flaw or TOO_SHORT)
        scores, faults = self._bursts(windows)
        known = np.isfinite(scores)
        if faults is not None and not flaw:
            flaw = next(filter(None, faults[~known]), "")
        if not known.any():
            return Finding(reason=flaw)
        sound = windows[known if faults is None else ~faults.astype(bool)]
        steady = -math.inf
        if len(sound) >= FEWEST_WINDOWS:
            steady = float(_alone(self._steady, self._as_one(sound))[0])
        else:
            flaw = flaw or TOO_SHORT
        heard = windows[known]
        score = _either(steady, self._doubted(float(scores[known].max())), len(heard))
        power = 10 * math.log10((heard.powers + np.abs(heard.means) ** 2).mean())
        pfa = max(OCCUPANCY_PFA, self.calibration.lowest_pfa)
        occupancy = Occupancy(int((scores > threshold(pfa)).sum()), len(heard), pfa)
        if not flaw:
            return Finding(score, "", occupancy, power, self.weakest_snr)
        if score > threshold(self._pfa):
            return Finding(score, "", occupancy, power)
        return Finding(reason=flaw, power=power)

    def _doubted(self, score: float) -> float:
        edge = threshold(self.calibration.lowest_pfa)
        return math.sqrt(edge**2 + (score**2 - edge**2) / TAIL_DOUBT) if score > edge else score

    def _as_one(self, windows: Windows) -> Windows:
        """The windows as one, that scatters as a whole dwell does even if they are fewer."""
        departure = shapes(windows).mean(axis=0, dtype=complex) - self._shape
        shape = self._shape + departure * math.sqrt(len(windows) / self._count)
        return self._dwells(shape[None], windows.powers.mean(axis=0))

    def _dwells(self, alike: NDArray[np.complex128], levels: NDArray[np.float32]) -> Windows:
        covariances = (alike * np.sqrt(np.outer(levels, levels))).astype(np.complex64)
        means = np.zeros((len(alike), len(levels)), np.complex64)
        return Windows(covariances, means, self._count * self.calibration.window)

    def _error_root(self, alike: NDArray[np.complex64]) -> NDArray[np.float32]:
        """Rows whose sum, with standard normal weights, is how far a dwell of noise lies from the
        calibration: by its own scatter, and by the calibration's."""
        run = math.ceil(len(alike) / MOST_ROWS)
        used = len(alike) // run * run
        errors = (alike[:used] - self._shape.astype(np.complex64)).view(np.float32)
        rows = errors.reshape(used // run, run, -1).sum(axis=1)
        root = np.asarray(np.linalg.qr(rows, mode="r"))
        return root * math.sqrt((1 / self._count + 1 / len(alike)) / used)

    def _draw(self, count: int) -> NDArray[np.complex128]:
        weights = self._rng.standard_normal((count, len(self._errors)), np.float32)
        errors = (weights @ self._errors).view(np.complex64)
        return self._shape + errors.reshape(count, *self._shape.shape)

    def _fit_steady_test(self, noise: Windows) -> Detector:
        """Calibrates on drawn dwells, as no capture holds enough real ones.

        Noise whose shape wanders scatters more over a dwell than its windows foretell. So the draws
        are widened until the calibration's own dwells pass for noise.
        """
        starts = range(0, len(noise) - self._count + 1, self._count)
        own = Windows.join([self._as_one(noise[at : at + self._count]) for at in starts[:200]])
        while True:
            draws = self._draw(int(np.clip(100 / self._pfa, *DRAWS)))
            drawn = Calibration(self._dwells(draws, self._levels), self.calibration.receiver)
            steady = ChannelDetector(drawn)
            excess = np.minimum(_alone(steady, own), 4).mean() * math.sqrt(len(own))
            if not excess > 2.5:
                return steady
            self._errors *= WANDER

    def _find_weakest_snr(self) -> float:
        """Of the hardest steady signal: one shaped like the noise, and alike at each antenna."""
        noise = self._draw(200)
        phases = np.exp(2j * np.pi * self._rng.random((len(noise), 1, len(self._levels))))
        gains = phases * np.sqrt(np.diagonal(self._shape, axis1=1, axis2=2).real)
        signal = gains[..., :, None] * gains[..., None, :].conj()
        limit = threshold(self._pfa * (1 - BURST_SHARE))
        low, high = -50.0, 14.0
        while high - low > 0.2:
            middle = (low + high) / 2
            dwells = self._dwells(noise + 10 ** (middle / 10) * signal, self._levels)
            found = np.mean(_alone(self._steady, dwells) > limit) >= FOUND
            low, high = (low, middle) if found else (middle, high)
        return high


def _alone(detector: Detector, dwells: Windows) -> NDArray[np.float32]:
    """Without a memory of earlier dwells, which would learn the calibration's error."""
    detector.forget()
    return detector(dwells).score


def _either(steady: float, peak: float, windows: int) -> float:
    """One standard normal score from the two tests' (Šidák's rule, with unequal shares)."""
    calm = max(log_ndtr(steady) / (1 - BURST_SHARE), log_ndtr(peak) * windows / BURST_SHARE)
    return float(ndtri_exp(calm)) if calm < 0 else max(steady, peak)
