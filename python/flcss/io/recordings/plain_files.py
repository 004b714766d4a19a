# SPDX-License-Identifier: GPL-3.0-or-later
"""Raw IQ, WAV and NumPy files."""

import struct
import warnings
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...receiver import Receiver
from . import datatypes
from .dataset import MAX_CHANNELS, Dataset, Stored, whole_samples


def raw(path: Path, datatype: str | None, channels: int) -> Dataset:
    component = datatypes.parse(datatype) if datatype else datatypes.component_of(path.suffix[1:])
    if component is None:
        raise InputError(
            f"The name of {path} does not tell its datatype; give --format {datatypes.USUAL} "
            "(GNU Radio's File Sink writes cf32, and rx_samples_to_file ci16)."
        )
    with path.open("rb") as file:
        if b"\x07rx_rate" in file.read(256):
            raise InputError(
                f"{path} has a File Meta Sink's headers among its samples; "
                "record again with Detached on, or copy it through a File Meta Source."
            )
    stored = Stored.file(path)
    length, defect = whole_samples(stored.size, component, channels)
    return Dataset(stored, "raw IQ", component, Receiver(channels), length, {0: 0}, defect)


def wav(path: Path) -> Dataset:
    from scipy.io import wavfile  # slow to import

    try:
        with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
            rate, samples = wavfile.read(path, mmap=True)
    except (ValueError, ArithmeticError, UnboundLocalError, struct.error) as error:
        raise InputError(
            f"{path} is cut short, or is no WAV file of 8, 16 or 32-bit or floating-point samples "
            f"({error}); repair or convert it, with sox for example."
        ) from error
    if samples.shape[1:] != (2,):
        raise InputError(
            f"{path} has {samples[:1].size} real-valued channel(s); "
            "an IQ WAV file has two, I and Q."
        )
    stored, header = Stored.file(path), getattr(samples, "offset", None) or 0
    # Tags after the samples are small. More than that was left out by a recorder that crashed
    # before it wrote the length, or that went past the format's 4 GB.
    if (extra := stored.size - header - samples.nbytes) > min(1 << 16, samples.nbytes):
        raise InputError(
            f"The header of {path} leaves out {extra} bytes of it; "
            "repair it with `sox --ignore-length`."
        )
    receiver = Receiver(1, float(rate) or None)
    return Dataset(stored, "WAV", samples.dtype, receiver, len(samples), {0: header})


def npy(path: Path, channels: int | None) -> list[Dataset]:
    try:
        mapped = np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError) as error:
        raise InputError(
            f"{path} is cut short, or is no NumPy array of numbers ({error}); "
            "write it again with numpy.save."
        ) from error
    if mapped.dtype.kind != "c" or mapped.itemsize > 16:
        raise InputError(
            f"{path} holds {mapped.dtype} values, not complex ones; "
            "save I + 1j*Q as complex64 or complex128."
        )
    samples = np.atleast_2d(mapped)
    if mapped.ndim != 1 and _channel_axis(path, mapped.shape, channels) == 1:
        samples = samples.T
    count, length = samples.shape
    stored, component, header = Stored.file(path), samples.real.dtype, mapped.offset
    if samples.flags.f_contiguous:
        return [Dataset(stored, "NumPy", component, Receiver(count), length, {0: header})]
    starts = [header + row * samples.strides[0] for row in range(count)]
    return [Dataset(stored, "NumPy", component, Receiver(1), length, {0: at}) for at in starts]


def _channel_axis(path: Path, shape: tuple[int, ...], channels: int | None) -> int:
    axes = [axis for axis, size in enumerate(shape) if size <= MAX_CHANNELS]
    if len(axes) == 2:
        axes = [axis for axis in axes if shape[axis] == (channels or 1)]
    if len(shape) != 2 or len(axes) != 1:
        raise InputError(
            f"Which axis of {path}, of shape {shape}, holds the channels is not clear; save one "
            f"long axis of samples and one of up to {MAX_CHANNELS} channels, or give --channels."
        )
    return axes[0]
