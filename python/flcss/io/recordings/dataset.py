# SPDX-License-Identifier: GPL-3.0-or-later
"""One file's samples and what it says of them, whatever the container."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..._kernels import IqReader
from ...errors import InputError
from ...receiver import Receiver
from . import datatypes
from .labels import Annotation

Channels = int | tuple[int, ...] | None  # how many there are, or which to read
MAX_CHANNELS = 64


@dataclass(frozen=True)
class Stored:
    """Where some bytes are: a whole file, or a member of an archive."""

    name: str  # for messages
    path: Path
    size: int
    offset: int = 0

    @classmethod
    def file(cls, path: Path) -> "Stored":
        return cls(str(path), path, path.stat().st_size)

    def sha512(self) -> str:
        digest, step = hashlib.sha512(), 1 << 20
        with self.path.open("rb") as file:
            file.seek(self.offset)
            for done in range(0, self.size, step):
                digest.update(file.read(min(step, self.size - done)))
        return digest.hexdigest()


class Segment(NamedTuple):
    """A capture as its file states it. What it leaves out is None."""

    start: int
    time: int | None = None  # ns
    global_index: int | None = None  # of its first sample, in the stream that the radio made
    frequency: float | None = None


@dataclass(frozen=True)
class Dataset:
    stored: Stored
    container: str
    component: np.dtype  # of I and of Q
    receiver: Receiver
    length: int  # whole samples a channel
    extents: dict[int, int]  # the byte of `stored` at which each run starts, by its first sample
    defect: str | None = None  # why the file seems incomplete
    segments: list[Segment] = field(default_factory=lambda: [Segment(0)])
    annotations: list[Annotation] = field(default_factory=list)
    metadata: dict[str, Any] | None = None  # SigMF's
    metadata_path: Path | None = None

    @property
    def name(self) -> str:
        return self.stored.name

    @property
    def datatype(self) -> str:
        return datatypes.name_of(self.component)

    def check_datatype(self, datatype: str | None) -> None:
        if datatype is not None and datatypes.parse(datatype) != self.component:
            raise InputError(
                f"{self.name} says that it holds {self.datatype}, not {datatype}; "
                "leave out --format."
            )

    def reader(self, picks: list[int]) -> IqReader:
        extents = {first: self.stored.offset + byte for first, byte in self.extents.items()}
        name = self.name.encode(errors="replace")  # A file's name need not be valid text.
        with self.stored.path.open("rb") as file:
            return IqReader(
                name, file.fileno(), self.component.str, self.receiver.channels, picks, extents
            )


def whole_samples(size: int, component: np.dtype, channels: int) -> tuple[int, str | None]:
    """The samples a channel in `size` bytes, and the defect if some bytes are left over."""
    frame = 2 * component.itemsize * channels
    length, rest = divmod(max(size, 0), frame)
    defect = (
        f"ends in the middle of a sample, so it is cut short or is not {channels}-channel "
        f"{datatypes.name_of(component)}"
    )
    return length, defect if rest else None


def pick_channels(channels: Channels, available: int, name: str) -> list[int]:
    """The indices of the channels to read."""
    if isinstance(channels, int) and channels != available:
        raise InputError(
            f"The channels in {name} number {available}, not {channels}; leave out --channels, "
            "or list those to read, as in '0,1' or '0,'."
        )
    chosen = range(available) if channels is None or isinstance(channels, int) else channels
    if not 1 <= len(chosen) <= MAX_CHANNELS:
        raise InputError(
            f"Between 1 and {MAX_CHANNELS} channels can be read, not {len(chosen)}; "
            f"list those to read of {name} with --channels."
        )
    if len(set(chosen)) < len(chosen) or not all(0 <= index < available for index in chosen):
        raise InputError(
            f"The channels of {name} run from 0 to {available - 1}; list only those, each once."
        )
    return list(chosen)
