# SPDX-License-Identifier: GPL-3.0-or-later
"""What a receiver hears in the television bands. The signals loop without a seam."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import fft

from .signals import Stream, amplitude, gaussian, phasors
from .waveforms import WAVEFORMS

# As shares of the channel's width.
OFDM_RATE = 8 / 7
VSB_RATE, VSB_PILOT = 10.762 / 6, 0.31 / 6
MICROPHONE = 0.2 / 6


class Station(NamedTuple):
    kind: str  # ofdm, vsb or fm
    snr_db: float  # at each antenna, against the noise in `width`
    offset: float  # of its channel, in cycles a sample
    width: float  # of its channel, likewise
    place: float = 0.0  # of a microphone in the channel, from -0.5 to 0.5


def signal(rng: np.random.Generator, station: Station, antennas: int, count: int) -> np.ndarray:
    """[antennas, count], with a random phase at each antenna, for noise of power 1."""
    bins = round(station.width * count)
    inside = np.arange(bins) - bins // 2
    places = inside + round((station.offset + station.place * station.width) * count)
    values = SPECTRA[station.kind](rng, inside)
    scale = amplitude(station.snr_db) * station.width**0.5 / float(np.linalg.norm(values))
    heard = np.abs(places) < count / 2  # The rest is outside the receiver's band.
    spectrum = np.zeros(count, np.complex64)
    spectrum[places[heard]] = scale * values[heard]
    return phasors(rng.random((antennas, 1))) * fft.ifft(spectrum, norm="forward")


def air(
    rng: np.random.Generator, stations: Iterable[Station], antennas: int, count: int
) -> np.ndarray:
    noise = gaussian(rng, antennas, count)
    return sum((signal(rng, station, antennas, count) for station in stations), noise)


def _ofdm(rng: np.random.Generator, bins: np.ndarray) -> np.ndarray:
    """The layout of DVB-T's 2k mode: 1705 of 2048 carriers, and a prefix of an eighth."""
    length = fft.next_fast_len(round(OFDM_RATE * len(bins)))
    used = np.abs(np.fft.fftfreq(2048, 1 / 2048)) <= 852
    points = Stream(WAVEFORMS["64qam"](rng, 1)).take((length // 2304 + 1) * 2048)
    symbols = fft.ifft(points.reshape(-1, 2048) * used)
    return fft.fft(np.hstack([symbols[:, -256:], symbols]).ravel()[:length])[bins]


def _vsb(rng: np.random.Generator, bins: np.ndarray) -> np.ndarray:
    """The layout of ATSC: the upper sideband of eight levels, with a pilot at its lower edge."""
    length = fft.next_fast_len(round(VSB_RATE * len(bins)))
    levels = rng.integers(8, size=length).astype(np.float32) * 2 - 7 + 1.25
    skirt = round(VSB_PILOT * len(bins))
    from_edge = np.minimum(bins - bins[0], bins[-1] - bins)
    slopes = np.sin(np.pi / 2 * np.minimum(from_edge / (2 * skirt), 1))
    return fft.fft(levels)[bins - bins[0] - skirt] * slopes


def _fm(rng: np.random.Generator, bins: np.ndarray) -> np.ndarray:
    length = 4 * round(MICROPHONE * len(bins))
    spectrum = fft.fft(Stream(WAVEFORMS["fm"](rng, 4)).take(length))
    return spectrum[bins % length] * (np.abs(bins) <= length // 8)


SPECTRA = {"ofdm": _ofdm, "vsb": _vsb, "fm": _fm}
