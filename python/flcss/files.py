# SPDX-License-Identifier: GPL-3.0-or-later
"""Writing results without losing any."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .errors import InputError

PathLike = str | os.PathLike[str]


def refuse_existing(path: PathLike, overwrite: bool) -> None:
    """Checks, before any work is done, that a file can be written at `path`."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists already; choose another name or pass --overwrite.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist; create it first.")


def refuse_inputs(outputs: Iterable[Path | None], inputs: Iterable[PathLike | None]) -> None:
    """Guards the files that a command reads, which not even --overwrite may replace."""
    read = {form for path in filter(None, inputs) for form in (Path(path).resolve(), _entry(path))}
    for output in filter(None, outputs):
        if _entry(output) in read:
            raise InputError(f"{output} is being read; give the output another name.")


def _entry(path: PathLike) -> Path:
    """A link itself, as replacing it leaves its target alone."""
    return Path(path).parent.resolve() / Path(path).name


@contextmanager
def atomic_path(path: PathLike, overwrite: bool) -> Iterator[Path]:
    """A temporary file of the same name, which becomes `path` only once it is whole."""
    path = Path(path)
    refuse_existing(path, overwrite)
    with TemporaryDirectory(dir=path.parent, prefix=".flcss-") as folder:
        temporary = Path(folder, path.name)
        yield temporary
        with temporary.open("rb") as written:
            os.fsync(written.fileno())
        refuse_existing(path, overwrite)
        temporary.replace(path)
