# SPDX-License-Identifier: GPL-3.0-or-later
"""A result that grows while a command runs."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Self

from ..errors import InputError
from ..files import PathLike, atomic_path, refuse_existing


class LineFile:
    """Takes whole lines, each batch in one write, so that a reader can follow the file.

    An earlier file is emptied only for the first lines, so a run that fails before them costs
    nothing. Such a run leaves no file of its own.
    """

    def __init__(self, path: PathLike, overwrite: bool, header: str = "") -> None:
        refuse_existing(path, overwrite)
        self.path, self._header = Path(path), header
        self._existed, self._begun = self.path.exists(), False
        self._file = self.path.open("ab" if overwrite else "xb", buffering=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None or self._begun:
            self.close()
            return
        self._file.close()
        if not self._existed:
            self.path.unlink(missing_ok=True)

    def close(self) -> None:
        if not self._file.closed:
            with self._file:
                self.append("")

    def append(self, lines: str) -> None:
        if not self._begun:
            if self.path.is_file():
                self._file.truncate(0)
            lines, self._begun = self._header + lines, True
        data, written = lines.encode(), 0
        try:
            while written < len(data):
                written += self._file.write(data[written:])
        except OSError as error:
            if cut_short := written - (data.rfind(b"\n", 0, written) + 1):
                self._file.truncate(self._file.seek(-cut_short, io.SEEK_CUR))
            raise InputError(
                f"Cannot write more of {self.path} ({error.strerror}); make room, or name a "
                "file on another disk."
            ) from error

    def rewrite(self, copy: Callable[[BinaryIO, BinaryIO], None]) -> None:
        """Replaces the file, atomically, by what `copy(old, new)` makes of it."""
        self.append("")
        with (
            atomic_path(self.path, overwrite=True) as temporary,
            self.path.open("rb") as old,
            temporary.open("wb") as new,
        ):
            copy(old, new)
        self._file.close()
        self._file = self.path.open("ab", buffering=0)
