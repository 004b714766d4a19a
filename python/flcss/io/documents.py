# SPDX-License-Identifier: GPL-3.0-or-later
"""Small JSON files that name their format and its version."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import PathLike, atomic_path

VERSION = 1
MOST_BYTES = 1 << 28


def save(path: PathLike, kind: str, overwrite: bool, mode: int = 0o666, **content: Any) -> None:
    document = {"format": f"flcss-{kind}", "version": VERSION, **content}
    with atomic_path(path, overwrite) as temporary:
        temporary.touch(mode)
        temporary.write_text(json.dumps(document, allow_nan=False) + "\n")


@contextmanager
def opened(path: PathLike, kind: str) -> Iterator[dict[str, Any]]:
    """A file's content. A value that the caller finds missing or wrong is blamed on the file."""
    try:
        if Path(path).stat().st_size > MOST_BYTES:
            raise ValueError
        document = json.loads(Path(path).read_bytes())
        if document["format"] != f"flcss-{kind}":
            raise ValueError
        if document["version"] > VERSION:
            raise InputError(f"A newer gr-flcss wrote {path}; update this one.")
        yield document
    except InputError:
        raise
    except (
        ValueError,
        TypeError,
        KeyError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise InputError(
            f"{path} is damaged or is no {kind.replace('-', ' ')} file; name the right one."
        ) from error
