# SPDX-License-Identifier: GPL-3.0-or-later
"""A transmitter as one receiver hears it: traffic, waveform, carrier and fading."""

import math
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from .signals import Stream, amplitude, gaussian, phasors, streams
from .waveforms import WAVEFORMS

FADINGS = ("rayleigh", "none")


def path_loss_db(distance: float, exponent: float = 3.0) -> float:
    """Log-distance loss, for a distance in units of the reference distance."""
    return 10 * exponent * math.log10(distance)


@dataclass(frozen=True)
class Transmitter:
    snr_db: float  # mean at each antenna, against the noise of the whole band
    waveform: str = "qpsk"
    samples_per_symbol: int = 1  # the signal fills about 1 / this of the band
    offset: float | None = 0.0  # cycles a sample; None draws one for each window
    duty: float = 0.5
    dwell: int = 1  # windows from one toss of on or off to the next
    fading: str = "rayleigh"  # "none" keeps the magnitudes at 1; the phases still move
    gain_correlation: float = 0.0  # of each gain, from one window to the next

    def __post_init__(self) -> None:
        for name, valid, allowed in (
            ("snr_db", abs(self.snr_db) <= 200, "from -200 to 200"),
            ("waveform", self.waveform in WAVEFORMS, f"one of {', '.join(WAVEFORMS)}"),
            ("samples_per_symbol", self.samples_per_symbol in range(1, 4097), "1, 2, ... 4096"),
            ("offset", abs(self.offset or 0) <= 0.5, "from -0.5 to 0.5 cycles a sample"),
            ("duty", 0 <= self.duty <= 1, "from 0 to 1"),
            ("dwell", self.dwell >= 1, "at least 1 window"),
            ("fading", self.fading in FADINGS, " or ".join(FADINGS)),
            ("gain_correlation", 0 <= self.gain_correlation <= 1, "from 0 to 1"),
        ):
            if not valid:
                value = getattr(self, name)
                raise InputError(f"A transmitter's {name} must be {allowed}, not {value}.")


class Link:
    """The running state of one transmitter at one receiver."""

    def __init__(
        self,
        transmitter: Transmitter,
        channels: int,
        window: int,
        seed: tuple[int, ...],
        traffic: np.random.Generator,
    ) -> None:
        self._transmitter, self._channels, self._window = transmitter, channels, window
        symbols, self._fading, self._offsets = streams(3, *seed)
        samples_per_symbol = int(transmitter.samples_per_symbol)
        self._waveform = Stream(WAVEFORMS[transmitter.waveform](symbols, samples_per_symbol))
        self._traffic = traffic
        self._gain = gaussian(self._fading, 1, channels)[0]
        self._on = False
        self._first = 0

    def draw(self, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The next windows' on/off [n], gains [n, P] (zero when off) and waveform [n, N]."""
        indices = np.arange(self._first, self._first + count)
        self._first += count
        on = self._switch(indices)
        return on, self._gains(count) * on[:, None], self._modulate(indices)

    def _switch(self, indices: np.ndarray) -> np.ndarray:
        tosses = np.cumsum(indices % self._transmitter.dwell == 0)
        states = np.append(self._on, self._traffic.random(tosses[-1]) < self._transmitter.duty)
        self._on = states[-1]
        return states[tosses]

    def _gains(self, count: int) -> np.ndarray:
        correlation = float(self._transmitter.gain_correlation)
        gains = gaussian(self._fading, count, self._channels) * math.sqrt(1 - correlation**2)
        gains[0] += correlation * self._gain
        # The recursion g[t] = correlation * g[t - 1] + news, in log2(count) passes.
        lag = 1
        while correlation and lag < count:
            gains[lag:] += correlation**lag * gains[:-lag]
            lag *= 2
        self._gain = gains[-1]
        if self._transmitter.fading == "none":
            gains = phasors(np.angle(gains) / (2 * np.pi))
        return gains * amplitude(self._transmitter.snr_db)

    def _modulate(self, indices: np.ndarray) -> np.ndarray:
        waveform = self._waveform.take(len(indices) * self._window).reshape(-1, self._window)
        offset, time = self._transmitter.offset, np.arange(self._window)
        if offset is None:
            return waveform * phasors(self._offsets.uniform(-0.5, 0.5, (len(indices), 1)) * time)
        if offset:
            starts = phasors(offset * self._window * indices)
            return waveform * starts[:, None] * phasors(offset * time)
        return waveform
