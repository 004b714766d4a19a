# SPDX-License-Identifier: GPL-3.0-or-later
"""What a real receiver does to its input."""

import math
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

import numpy as np

from ..errors import InputError
from .signals import amplitude, gaussian, phasors, streams

SPURS = 3
FILTER_REACH = 4  # taps on each side of the roll-off filter's centre


@dataclass(frozen=True)
class Faults:
    """All are off by default. Levels are in dB over the noise."""

    dc_db: float | None = None
    gain_spread_db: float = 0.0  # each channel's gain is fixed within +- this
    noise_correlation: float = 0.0  # between any two channels
    roll_off_db: float = 0.0  # loss at the edges of the band
    spur_db: float | None = None  # each of three fixed tones, heard by every channel
    clip_db: float | None = None  # rounds I and Q to 8 bits, with full scale at this level
    impulse_rate: float = 0.0  # share of the samples
    impulse_db: float = 20.0
    common_impulses: bool = True  # at the same instants on every channel
    level_db: float = 0.0  # drift of every channel together; DC and spurs stay as they were
    level_spread_db: float = 0.0  # the same, drawn for each window within +- this
    drift_db: float = 0.0  # each channel goes up or down by this, and takes a new phase
    dead: tuple[int, ...] = ()  # channels that give only zeros

    def __post_init__(self) -> None:
        for name in ("noise_correlation", "impulse_rate"):
            if not 0 <= (value := getattr(self, name)) < 1:
                raise InputError(f"{name} must be at least 0 and under 1, not {value}.")

    def at_calibration(self) -> "Faults":
        """The same receiver before it drifted or lost an antenna."""
        return replace(self, level_db=0.0, drift_db=0.0, dead=())

    def __or__(self, other: "Faults") -> "Faults":
        """Both sets of faults. Where both set a field, the second wins."""
        changed = {name: x for name, x in vars(other).items() if x != getattr(Faults, name)}
        return replace(self, **changed)


_LASTING = {
    "dc": Faults(dc_db=20.0),
    "gains": Faults(gain_spread_db=3.0),
    "correlation": Faults(noise_correlation=0.3),
    "roll-off": Faults(roll_off_db=10.0),
    "spurs": Faults(spur_db=-10.0),
    "8-bit": Faults(clip_db=30.0),
    "impulses": Faults(impulse_rate=1e-4),
}
FAULTS = {
    "none": Faults(),
    **_LASTING,
    "all": reduce(or_, _LASTING.values()),
    "independent-impulses": Faults(impulse_rate=1e-4, common_impulses=False),
    "uncertain-level": Faults(level_spread_db=1.0),
    "level-up": Faults(level_db=1.0),
    "level-down": Faults(level_db=-1.0),
    "drift": Faults(drift_db=0.5),
    "dead": Faults(dead=(0,)),
}


class RollOff:
    """Filters consecutive windows [n, ..., N] by 1 - depth * sin(pi f)^8."""

    def __init__(self, edge_loss_db: float) -> None:
        taps = (
            np.array([-1, 8, -28, 56, -70, 56, -28, 8, -1]) / 256 * (1 - amplitude(-edge_loss_db))
        )
        taps[FILTER_REACH] += 1
        self._taps = (taps / np.linalg.norm(taps)).tolist() if edge_loss_db else None
        self._tail: np.ndarray | None = None

    def __call__(self, windows: np.ndarray) -> np.ndarray:
        if self._taps is None:
            return windows
        length, overlap = windows.shape[-1], 2 * FILTER_REACH
        tails = windows[..., -overlap:]
        before = np.zeros_like(tails[:1]) if self._tail is None else self._tail
        padded = np.concatenate([np.concatenate([before, tails[:-1]]), windows], axis=-1)
        self._tail = tails[-1:].copy()
        result = windows * self._taps[overlap]
        for shift, tap in enumerate(self._taps[:overlap]):
            result += padded[..., shift : shift + length] * tap
        return result


class FrontEnd:
    """The running state of one faulty receiver."""

    def __init__(
        self, faults: Faults, channels: int, window: int, seed: tuple[int, ...], receiver_seed: int
    ) -> None:
        self._faults, self._channels, self._window = faults, channels, window
        self._noise, self._common, self._impulses, self._levels, restart = streams(5, *seed)
        # Everything is drawn whether used or not, so that one fault never moves another.
        hardware = np.random.default_rng(receiver_seed)
        gain_db = faults.gain_spread_db * hardware.uniform(-1, 1, channels) + faults.level_db
        self._dc, self._coupling, *self._spur_gains = phasors(
            hardware.random((2 + SPURS, channels, 1))
        )
        self._spur_frequencies = hardware.uniform(-0.45, 0.45, SPURS)
        gain_db += faults.drift_db * restart.choice([-1, 1], channels)
        turns = restart.random(channels) * bool(faults.drift_db)
        self._gains = (10 ** (gain_db / 20) * phasors(turns)).astype(np.complex64)[:, None]
        self._roll_off = RollOff(faults.roll_off_db)
        self._first = 0

    def noise(self, count: int) -> np.ndarray:
        noise = gaussian(self._noise, count * self._channels, self._window)
        noise = noise.reshape(count, self._channels, self._window)
        if share := self._faults.noise_correlation:
            common = gaussian(self._common, count, self._window)[:, None]
            noise *= math.sqrt(1 - share)
            noise += math.sqrt(share) * self._coupling * common
        return self._roll_off(noise)

    def distort(self, samples: np.ndarray) -> None:
        """Applies, in place, the faults that follow the antennas."""
        faults, count = self._faults, len(samples)
        if faults.impulse_rate:
            self._add_impulses(samples)
        if (self._gains != 1).any():
            samples *= self._gains
        if spread := faults.level_spread_db:
            level_db = self._levels.uniform(-spread, spread, (count, 1, 1))
            samples *= (10 ** (level_db / 20)).astype(np.float32)
        if faults.spur_db is not None:
            time = (self._first + np.arange(count * self._window)).reshape(count, 1, -1)
            tones = phasors(self._spur_frequencies[:, None] * time)
            samples += amplitude(faults.spur_db) * np.hstack(self._spur_gains) @ tones
        if faults.dc_db is not None:
            samples += amplitude(faults.dc_db) * self._dc
        if faults.clip_db is not None:
            parts, step = samples.view(np.float32), amplitude(faults.clip_db) / 128
            parts /= step
            np.clip(np.rint(parts, out=parts), -128, 127, out=parts)
            parts *= step
        samples[:, list(faults.dead)] = 0
        self._first += count * self._window

    def _add_impulses(self, samples: np.ndarray) -> None:
        faults = self._faults
        rows = 1 if faults.common_impulses else self._channels
        # Noise passes a level with a known probability, and its phase there is uniform.
        trial = gaussian(self._impulses, len(samples) * rows, self._window)
        trial = trial.reshape(len(samples), rows, self._window)
        hit = np.abs(trial) > math.sqrt(-math.log(faults.impulse_rate))
        window, row, time = np.unravel_index(np.flatnonzero(hit), hit.shape)
        angle = np.angle(trial[window, row, time]) / (2 * np.pi)
        if faults.common_impulses:
            # Each comes from its own direction.
            steering = np.outer(angle, np.arange(1, self._channels + 1))
            samples[window, :, time] += amplitude(faults.impulse_db) * phasors(steering)
        else:
            samples[window, row, time] += amplitude(faults.impulse_db) * phasors(angle)
