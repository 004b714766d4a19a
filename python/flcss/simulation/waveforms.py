# SPDX-License-Identifier: GPL-3.0-or-later
"""Endless waveforms of unit power, about 1 / samples_per_symbol of the sample rate wide."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import repeat

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .signals import Stream, gaussian, phasors

Chunks = Iterator[np.ndarray]

CHUNK = 1 << 14
EXCESS_BANDWIDTH = 0.35
PULSE_SYMBOLS = 12


def _psk(order: int) -> np.ndarray:
    return phasors(np.arange(order) / order)


def _qam(side: int) -> np.ndarray:
    levels = np.arange(side) - (side - 1) / 2
    points = (levels[:, None] + 1j * levels).ravel()
    return (points / points.std()).astype(np.complex64)


def _symbols(points: np.ndarray, rng: np.random.Generator) -> Chunks:
    while True:
        yield points.take(rng.integers(len(points), size=CHUNK, dtype=np.uint8))


def _ofdm(rng: np.random.Generator) -> Chunks:
    """The layout of 802.11a: 52 of 64 carriers, and a prefix of 16 samples."""
    used = np.isin(np.abs(np.fft.fftfreq(64, 1 / 64)), np.arange(1, 27))
    for chunk in _symbols(_qam(4), rng):
        symbols = np.fft.ifft(chunk.reshape(-1, 64) * used) * (64 / 52**0.5)
        yield np.hstack([symbols[:, -16:], symbols]).astype(np.complex64).ravel()


def _noise(rng: np.random.Generator) -> Chunks:
    while True:
        yield gaussian(rng, 1, CHUNK)[0]


def _root_raised_cosine(samples_per_symbol: int) -> np.ndarray:
    """Taps [symbol, phase], designed in frequency, where the formula has no poles."""
    length = PULSE_SYMBOLS * samples_per_symbol
    symbol_rates = np.fft.rfftfreq(length, 1 / samples_per_symbol)
    slope = np.clip((symbol_rates - 0.5) / EXCESS_BANDWIDTH + 0.5, 0, 1)
    pulse = np.fft.fftshift(np.fft.irfft(np.cos(np.pi / 2 * slope), length))
    pulse *= samples_per_symbol**0.5 / np.linalg.norm(pulse)
    return pulse.reshape(PULSE_SYMBOLS, -1)[::-1].astype(np.complex64)


def _shaped(
    source: Callable[[np.random.Generator], Chunks],
    rng: np.random.Generator,
    samples_per_symbol: int,
) -> Chunks:
    if samples_per_symbol == 1:
        yield from source(rng)
    taps = _root_raised_cosine(samples_per_symbol)
    symbols = Stream(source(rng))
    recent = symbols.take(PULSE_SYMBOLS - 1)
    while True:
        fresh = symbols.take(CHUNK // samples_per_symbol + 1)
        recent = np.concatenate([recent[1 - PULSE_SYMBOLS :], fresh])
        yield (sliding_window_view(recent, PULSE_SYMBOLS).copy() @ taps).ravel()


def _fm(rng: np.random.Generator, samples_per_symbol: int) -> Chunks:
    """A noise-like message, with a deviation that keeps 99% of the power inside the width."""
    phase = 0.0
    for message in _shaped(_noise, rng, 8 * samples_per_symbol):
        cycles = phase + np.cumsum(message.real, dtype=np.float64) * (0.25 / samples_per_symbol)
        phase = cycles[-1] % 1
        yield phasors(cycles)


def _tone(_rng: np.random.Generator, _samples_per_symbol: int) -> Chunks:
    return repeat(np.ones(CHUNK, np.complex64))


WAVEFORMS: dict[str, Callable[[np.random.Generator, int], Chunks]] = {
    "bpsk": partial(_shaped, partial(_symbols, _psk(2))),
    "qpsk": partial(_shaped, partial(_symbols, _psk(4))),
    "8psk": partial(_shaped, partial(_symbols, _psk(8))),
    "16qam": partial(_shaped, partial(_symbols, _qam(4))),
    "64qam": partial(_shaped, partial(_symbols, _qam(8))),
    "ofdm": partial(_shaped, _ofdm),
    "noise": partial(_shaped, _noise),
    "fm": _fm,
    "tone": _tone,
}
