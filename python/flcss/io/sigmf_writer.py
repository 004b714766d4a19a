# SPDX-License-Identifier: GPL-3.0-or-later
"""Writing SigMF that is valid at every moment, whatever ends the recording."""

import errno
import json
import os
import time as host
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sigmf import __specification__

from .. import __version__
from ..errors import InputError
from ..files import PathLike, atomic_path, refuse_existing
from ..receiver import Receiver
from ..scores import UNIX_TIMES_FROM
from .recordings.sigmf_files import DATA, EXTENSION, META, SETTINGS

DATATYPES: dict[str, np.dtype] = {"cf32": np.dtype("<f4"), "ci16": np.dtype("<i2")}
CHECKPOINT = 1.0  # s, at least, between saves of the metadata while recording
SPARE = 1 << 16  # bytes freed on a full disk beyond the metadata's own, for folders and rounding


def meta_path(path: PathLike) -> Path:
    """The metadata file of a recording that is named with either extension, or with none."""
    path = Path(path)
    return (
        path.with_suffix(META) if path.suffix in (META, DATA, ".sigmf") else Path(f"{path}{META}")
    )


def global_fields(receiver: Receiver, datatype: str) -> dict[str, Any]:
    return _known(
        {
            "core:datatype": datatype,
            "core:num_channels": receiver.channels,
            "core:sample_rate": receiver.rate,
            "core:version": __specification__,
            "core:hw": receiver.device,
            "core:extensions": [EXTENSION],
            **{f"flcss:{key}": getattr(receiver, key) for key in SETTINGS},
        }
    )


def save_metadata(path: Path, metadata: dict[str, Any]) -> None:
    """Writes a capture or an annotation a line. They may come from an iterator."""
    with atomic_path(path, overwrite=True) as temporary, temporary.open("w") as file:
        file.write('{\n"global": ' + json.dumps(metadata["global"], indent=2))
        for part in ("captures", "annotations"):
            file.write(f',\n"{part}": [')
            for index, item in enumerate(metadata[part]):
                file.write(f"{',' if index else ''}\n  {json.dumps(item)}")
            file.write("\n]")
        file.write("\n}\n")


class SigmfWriter:
    """Interleaved channels, with captures and labels. No file is touched before the first sample.

    With `label_all`, the whole recording is labelled busy (True) or idle (False).
    """

    def __init__(
        self,
        path: PathLike,
        receiver: Receiver,
        overwrite: bool = False,
        description: str | None = None,
        datatype: str = "cf32",
        label_all: bool | None = None,
    ) -> None:
        self.path = meta_path(path)
        self.data_path = self.path.with_suffix(DATA)
        refuse_existing(self.path, overwrite)
        refuse_existing(self.data_path, overwrite)
        self.length = 0
        self._receiver, self._overwrite, self._label_all = receiver, overwrite, label_all
        self._component = DATATYPES[datatype]
        self._frame = 2 * self._component.itemsize * receiver.channels
        self._fields = global_fields(receiver, f"{datatype}_le") | _known(
            {"core:recorder": f"gr-flcss {__version__}", "core:description": description}
        )
        self._captures: dict[int, dict[str, Any]] = {}
        self._labels: list[tuple[int, int, bool]] = []
        self._frequency = receiver.frequency
        self._file: Any = None
        self._saved_captures, self._saved_at = 0, 0.0
        self.capture()

    @property
    def captures(self) -> int:
        return len(self._captures) - (self.length in self._captures)

    def capture(self, time: int | None = None, frequency: float | None = None) -> None:
        """Starts a capture at the next sample, at `time` in ns, on the same frequency or not."""
        self._frequency = self._frequency if frequency is None else frequency
        capture: dict[str, Any] = {
            "core:sample_start": self.length,
            "core:frequency": self._frequency,
        }
        if time is not None and time >= UNIX_TIMES_FROM:
            seconds, rest = divmod(int(time), 10**9)
            moment = datetime.fromtimestamp(seconds, UTC)
            capture["core:datetime"] = f"{moment:%Y-%m-%dT%H:%M:%S}.{rest:09}Z"
        elif time is not None and self._receiver.rate:
            capture["core:global_index"] = round(time * self._receiver.rate / 1e9)
        self._captures[self.length] = _known(capture)

    def label(self, start: int, count: int, busy: bool) -> None:
        start, stop, busy = int(start), int(start + count), bool(busy)
        if self._labels and self._labels[-1][1:] == (start, busy):
            start = self._labels.pop()[0]
        self._labels.append((start, stop, busy))

    def write(self, samples: NDArray[np.complex64] | list[NDArray[np.complex64]]) -> None:
        """Appends samples, given as [channels, n]."""
        if len(samples) != self._receiver.channels:
            raise InputError(f"{self.path} takes {self._receiver.channels} channels of samples.")
        if not len(samples[0]):
            return
        values = np.stack(list(samples), axis=1, dtype=np.complex64).view(np.float32).ravel()
        if self._component.kind == "i":
            if not np.abs(values).max() <= 1.001:
                raise InputError("These samples exceed the full scale of ci16; record cf32.")
            values = np.rint(values * 32768).clip(-32768, 32767)
        pending = values.astype(self._component, copy=False).data.cast("B")
        try:
            if self._file is None:
                self._create()
            try:
                while pending:
                    pending = pending[self._file.write(pending) :]
            finally:
                self.length = self._file.tell() // self._frame
            fresh = len(self._captures) > self._saved_captures
            if fresh and (
                not self._saved_captures or host.monotonic() > self._saved_at + CHECKPOINT
            ):
                self._save()
        except OSError as error:
            raise InputError(
                f"Cannot write more of {self.data_path} ({error.strerror}); what came before is "
                "kept, so make room or record fewer samples."
            ) from error

    def close(self) -> None:
        if self._file is None or self._file.closed:
            return
        with self._file:
            self._file.truncate(self.length * self._frame)
            try:
                self._save()
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                    raise
                # The last samples make way for the metadata, without which none is of use.
                needed = len(json.dumps(self._metadata(), indent=1)) + SPARE
                self.length = max(self.length - needed // self._frame - 1, 0)
                self._file.truncate(self.length * self._frame)
                os.fsync(self._file.fileno())
                self._save()
                raise InputError(
                    f"The disk is full, so {self.data_path} ends after {self.length} samples; "
                    "make room or record fewer."
                ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _create(self) -> None:
        if self._overwrite:
            # Unlinked, not emptied: the old one may be a link to another recording, or being read.
            self.path.unlink(missing_ok=True)
            self.data_path.unlink(missing_ok=True)
        self._file = self.data_path.open("xb", buffering=0)

    def _save(self) -> None:
        save_metadata(self.path, self._metadata())
        self._saved_captures, self._saved_at = len(self._captures), host.monotonic()

    def _metadata(self) -> dict[str, Any]:
        captures = [each for start, each in self._captures.items() if start < max(self.length, 1)]
        annotations: list[dict[str, Any]] = [
            {
                "core:sample_start": start,
                "core:sample_count": min(stop, self.length) - start,
                "core:label": "busy" if busy else "idle",
            }
            for start, stop, busy in sorted(self._labels)
            if start < self.length
        ]
        if self._label_all is not None:
            # With no count, each lasts to the end of its capture, however far that gets.
            label = "busy" if self._label_all else "idle"
            starts = [each["core:sample_start"] for each in captures]
            annotations += [{"core:sample_start": start, "core:label": label} for start in starts]
            annotations.sort(key=lambda each: each["core:sample_start"])
        return {"global": self._fields, "captures": captures, "annotations": annotations}


def _known(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
