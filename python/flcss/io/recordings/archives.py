# SPDX-License-Identifier: GPL-3.0-or-later
"""The files of a folder or of an archive, behind one interface."""

import lzma
import shutil
import tarfile
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Protocol

from ...errors import InputError
from .dataset import Stored


class Store(Protocol):
    def __contains__(self, name: str) -> bool: ...

    def describe(self, name: str) -> str:
        """The file's name in messages."""

    def open(self, name: str) -> IO[bytes]: ...

    def locate(self, name: str) -> Stored: ...


class Folder:
    """Plain files, named by their paths."""

    def __contains__(self, name: str) -> bool:
        return Path(name).is_file()

    def describe(self, name: str) -> str:
        return name

    def open(self, name: str) -> IO[bytes]:
        return Path(name).open("rb")

    def locate(self, name: str) -> Stored:
        return Stored.file(Path(name))


class Archive:
    """A tar file, which is read in place, or a compressed one, whose samples are unpacked first."""

    def __init__(self, path: Path, archive: tarfile.TarFile | zipfile.ZipFile) -> None:
        self._path, self._archive = path, archive
        if isinstance(archive, zipfile.ZipFile):
            names = archive.namelist()
        else:
            names = [member.name for member in archive if member.isfile()]
        # macOS adds a "._" twin of each file.
        self.members = {str(Path(n)): n for n in names if not Path(n).name.startswith("._")}

    def __contains__(self, name: str) -> bool:
        return name in self.members

    def describe(self, name: str) -> str:
        return f"{name} in {self._path}"

    def open(self, name: str) -> IO[bytes]:
        if isinstance(self._archive, zipfile.ZipFile):
            return self._archive.open(self.members[name])
        file = self._archive.extractfile(self.members[name])
        assert file is not None  # as only regular files are listed
        return file

    def locate(self, name: str) -> Stored:
        if isinstance(self._archive, tarfile.TarFile) and self._path.suffix.lower() == ".sigmf":
            member = self._archive.getmember(self.members[name])
            if not member.issparse():
                return Stored(self.describe(name), self._path, member.size, member.offset_data)
        # A file with no name leaves nothing behind, however the process ends.
        unpacked = tempfile.TemporaryFile()  # noqa: SIM115
        with self.open(name) as packed:
            shutil.copyfileobj(packed, unpacked, 1 << 20)
        unpacked.flush()
        stored = Stored(self.describe(name), Path(f"/dev/fd/{unpacked.fileno()}"), unpacked.tell())
        weakref.finalize(stored, unpacked.close)
        return stored


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    packing = path.suffix.lower()
    try:
        with (
            zipfile.ZipFile(path)
            if packing == ".zip"
            else tarfile.open(path, "r:" if packing == ".sigmf" else "r:*")
        ) as archive:
            yield Archive(path, archive)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(
            f"{path} is cut short, or is not the kind of archive that its name says; "
            "copy or pack it again."
        ) from error
