# SPDX-License-Identifier: GPL-3.0-or-later
"""Recordings: SigMF, raw IQ, WAV and NumPy files, streamed whatever their size."""

import os
from collections.abc import Sequence
from pathlib import Path

from ...errors import InputError
from ...files import PathLike
from . import plain_files, sigmf_files
from .dataset import Channels, Dataset
from .labels import Span
from .recording import Capture, Recording, refuse_repeats

__all__ = ["Capture", "Recording", "Span", "open_recording", "refuse_repeats"]


def open_recording(
    paths: PathLike | Sequence[PathLike],
    *,
    rate: float | None = None,
    frequency: float | None = None,
    channels: Channels = None,
    datatype: str | None = None,
    start: int = 0,
    count: int | None = None,
    default_rate: float | None = None,
) -> Recording:
    """Opens one file, or several that hold the channels of one recording.

    `rate`, `frequency` and `datatype` fill in what the files do not say, and may not contradict
    them. `channels` is how many there are, or a tuple of those to read. Only the `count` samples
    from `start` are read. `default_rate` holds where nothing else gives a rate.
    """
    names = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not names:
        raise InputError("No recording was named; give at least one file.")
    interleaved = None
    if isinstance(channels, int) and channels > 0 and channels % len(names) == 0:
        interleaved = channels // len(names)
    datasets = [each for name in names for each in _datasets(Path(name), datatype, interleaved)]
    for dataset in datasets:
        dataset.check_datatype(datatype)
    if rate is None and datasets[0].receiver.rate is None:
        rate = default_rate
    return Recording(datasets, rate, frequency, channels, start, count)


def _datasets(path: Path, datatype: str | None, channels: int | None) -> list[Dataset]:
    if (datasets := sigmf_files.load(path, has_datatype=datatype is not None)) is not None:
        return datasets
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a recording in it.")
    if not path.exists():
        raise InputError(f"There is no file {path}; check its name.")
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device; read it as `- < {path}`.")
    match path.suffix.lower():
        case ".wav":
            return [plain_files.wav(path)]
        case ".npy":
            return plain_files.npy(path, channels)
        case _:
            return [plain_files.raw(path, datatype, channels or 1)]
