# SPDX-License-Identifier: GPL-3.0-or-later
"""A receiver's noise, kept so that any model can be calibrated on it."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..errors import InputError
from ..files import PathLike, atomic_path
from ..receiver import Receiver
from .bursts import refuse_bursts
from .model import Model
from .score_map import EXCEEDANCES
from .windows import MOST_BANDS, Windows

FORMAT, VERSION = "flcss-calibration", 1
FEWEST_WINDOWS = 100
MOST_BYTES = 1 << 29  # of covariances and samples
UNITS = {
    "channels": "",
    "rate": " S/s",
    "gain": " dB",
    "bandwidth": " Hz",
    "antenna": "",
    "device": "",
}


@dataclass(frozen=True)
class Calibration:
    noise: Windows
    receiver: Receiver
    wideband: bool = False  # whether the bands are subband_energy's, each to be decided apart
    name: str = "the calibration"

    def __post_init__(self) -> None:
        noise = self.noise
        if len(noise) < FEWEST_WINDOWS:
            raise InputError(
                f"A calibration needs {FEWEST_WINDOWS} windows of noise, and there are "
                f"{len(noise)}; give more samples or a shorter --window."
            )
        if noise.bands > MOST_BANDS and not self.wideband:
            raise InputError(f"A calibration has at most {MOST_BANDS} bands, not {noise.bands}.")
        if not (np.isfinite(noise.covariances).all() and np.isfinite(noise.means).all()):
            raise InputError(
                "The noise holds NaN or infinity; check its --format, or capture anew."
            )
        silent = (noise.powers <= 0).any(axis=0)
        if silent.any():
            raise InputError(
                f"Channel {silent.argmax()} has no noise in some or all windows; raise the gain, "
                "or leave it out with --channels."
            )

    @classmethod
    def fit(
        cls,
        noise: Windows,
        model: Model | None = None,
        receiver: Receiver | None = None,
        wideband: bool = False,
    ) -> "Calibration":
        """Takes windows for a receiver's noise, unless they hold bursts or do not suit `model`."""
        if model:
            model.check(noise.channels, noise.window)
        calibration = cls(noise, receiver or Receiver(noise.channels), wideband)
        refuse_bursts(noise)
        return calibration

    @property
    def channels(self) -> int:
        return self.noise.channels

    @property
    def window(self) -> int:
        return self.noise.window

    @property
    def lowest_pfa(self) -> float:
        return EXCEEDANCES / len(self.noise)

    def check_kind(self, wideband: bool) -> None:
        if wideband != self.wideband:
            made, wanted = ("without", "with") if wideband else ("with", "without")
            raise InputError(
                f"{self.name} was made {made} --subbands; run `flcss calibrate` {wanted} it."
            )

    def check_pfa(self, pfa: float) -> None:
        if pfa < self.lowest_pfa:
            count = math.ceil(EXCEEDANCES / pfa) * self.window * self.receiver.decimation
            raise InputError(
                f"The {len(self.noise)} windows of {self.name} support false-alarm rates down to "
                f"{self.lowest_pfa:.2g}, not {pfa:g}; run `flcss calibrate` with --count {count} "
                "or more."
            )

    def check_receiver(self, receiver: Receiver) -> None:
        """Refuses settings under which the noise would differ. The frequency may: the reference is
        often an empty channel nearby."""
        if self.receiver.width and not receiver.width:
            raise InputError(f"{self.name} was made with --select, which is not possible here.")
        for setting, unit in UNITS.items():
            own, given = getattr(self.receiver, setting), getattr(receiver, setting)
            if self.receiver.differs(setting, given):
                own, given = (v if isinstance(v, str) else f"{v:.10g}" for v in (own, given))
                raise InputError(
                    f"The source has {setting} {given}{unit}, but {self.name} has {own}{unit}; "
                    "match it, or run `flcss calibrate` again."
                )

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Writes a NumPy .npz archive, whatever the name's ending."""
        header = {
            "format": FORMAT,
            "version": VERSION,
            "window": self.window,
            "receiver": asdict(self.receiver),
            "wideband": self.wideband,
        }
        samples: dict[str, Any] = (
            {} if self.noise.samples is None else {"samples": self.noise.samples}
        )
        with atomic_path(path, overwrite) as temporary, temporary.open("wb") as file:
            np.savez(
                file,
                header=json.dumps(header),
                covariances=self.noise.covariances,
                means=self.noise.means,
                **samples,
            )

    @classmethod
    def load(cls, path: "PathLike | Calibration") -> "Calibration":
        if isinstance(path, Calibration):
            return path
        if not Path(path).is_file():
            raise InputError(
                f"The calibration {path} does not exist; make it with "
                f"`flcss calibrate SOURCE --output {path}`."
            )
        with Path(path).open("rb") as file:
            try:
                return cls(*_read(file), name=str(path))
            except InputError:
                raise
            except Exception as error:  # A damaged archive can raise almost anything.
                raise InputError(
                    f"{path} is damaged or not a calibration; make it again with `flcss calibrate`."
                ) from error


def _read(file: BinaryIO) -> tuple[Windows, Receiver, bool]:
    with np.load(file) as stored:
        if sum(member.file_size for member in stored.zip.infolist()) > 4 * MOST_BYTES:
            raise ValueError("too large")
        header = json.loads(str(stored["header"]))
        if header["format"] != FORMAT:
            raise ValueError("another format")
        if header["version"] != VERSION:
            raise InputError(
                f"{file.name} has format {header['version']!r}; upgrade gr-flcss to read it."
            )
        noise = Windows(
            stored["covariances"], stored["means"], header["window"], stored.get("samples")
        )
    receiver, wideband = Receiver(**header["receiver"]), bool(header.get("wideband"))
    count, bands, channels, _ = noise.covariances.shape
    if (
        noise.covariances.shape != (count, bands, receiver.channels, receiver.channels)
        or noise.means.shape != (count, channels)
        or {noise.covariances.dtype, noise.means.dtype} != {np.dtype(np.complex64)}
        or {type(noise.window), type(receiver.channels)} != {int}
        or not 2 * bands <= noise.window < 2**31
        or not all(map(_is_setting, asdict(receiver).items()))
        or (channels if wideband else bands.bit_count()) != 1
        or (
            noise.samples is not None
            and (noise.samples.shape, noise.samples.dtype)
            != ((count, channels, noise.window), np.complex64)
        )
    ):
        raise ValueError("inconsistent")
    return noise, receiver, wideband


def _is_setting(item: tuple[str, Any]) -> bool:
    name, value = item
    if value is None or name in ("device", "antenna"):
        return isinstance(value, str | None)
    return math.isfinite(value) and (value > 0 or name not in ("rate", "width"))
