# SPDX-License-Identifier: GPL-3.0-or-later
"""The few building blocks of every simulated signal, all in single precision."""

from collections.abc import Iterator

import numpy as np

from .. import _kernels


def streams(count: int, *seed: int) -> list[np.random.Generator]:
    """Independent generators. With one for each quantity, batch sizes cannot change a result."""
    return [np.random.default_rng(child) for child in np.random.SeedSequence(seed).spawn(count)]


def gaussian(rng: np.random.Generator, rows: int, count: int) -> np.ndarray:
    """Circular complex noise of unit power, [rows, count]."""
    return _kernels.gaussian_noise(rng.integers(2**64, size=rows, dtype=np.uint64), count)


def phasors(cycles: np.ndarray) -> np.ndarray:
    """exp(2 pi j cycles). Whole turns go first, as single precision cannot hold them."""
    angle = (cycles - np.rint(cycles)).astype(np.float32) * np.float32(2 * np.pi)
    result = np.empty(angle.shape, np.complex64)
    result.real, result.imag = np.cos(angle), np.sin(angle)
    return result


def amplitude(db: float) -> float:
    return float(10 ** (db / 20))


class Stream:
    """Cuts endless chunks into pieces of any length."""

    def __init__(self, chunks: Iterator[np.ndarray]) -> None:
        self._chunks = chunks
        self._rest = next(chunks)

    def take(self, count: int) -> np.ndarray:
        parts, held = [self._rest], len(self._rest)
        while held < count:
            parts.append(next(self._chunks))
            held += len(parts[-1])
        joined = np.concatenate(parts) if len(parts) > 1 else self._rest
        self._rest = joined[count:]
        return joined[:count]
