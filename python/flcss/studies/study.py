# SPDX-License-Identifier: GPL-3.0-or-later
"""What every study shares: its seeds, its saved steps, its tables and its figures."""

import json
import platform
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from matplotlib.figure import Figure

from .. import __version__
from ..errors import InputError
from ..evaluation.report import save_figure, write_csv
from ..files import atomic_path

FORMAT = 1
LIBRARIES = ("numpy", "scipy", "torch", "sklearn", "xgboost", "onnxruntime", "matplotlib")

Arrays = dict[str, np.ndarray]
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]
ShowTable = Callable[[str, Sequence[str], Iterable[Sequence[object]]], None]


class Study:
    """One run of a study, kept in `folder`. A second run there goes on where the first stopped."""

    def __init__(
        self,
        name: str,
        settings: Any,
        seed: int,
        folder: Path,
        overwrite: bool,
        progress: Progress,
        show_table: ShowTable,
    ) -> None:
        self.seed, self.folder = seed, folder
        self._progress, self._show_table = progress, show_table
        self._raw = folder / "raw"
        identity = {"format": FORMAT, "study": name, "seed": seed, "settings": asdict(settings)}
        text = json.dumps(identity, indent=2) + "\n"
        record = folder / "settings.json"
        if overwrite:
            for path in self._raw.glob("*.npz"):
                path.unlink()
        elif record.exists():
            if record.read_bytes() != text.encode():
                raise InputError(
                    f"{folder} holds a run with other settings or another seed; "
                    "choose another --output or pass --overwrite."
                )
        elif folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty; choose another --output or pass --overwrite.")
        self._raw.mkdir(parents=True, exist_ok=True)
        with atomic_path(record, overwrite=True) as temporary:
            temporary.write_text(text)

    def seed_for(self, *purpose: object) -> int:
        """A seed for each purpose, so that no step depends on which others ran."""
        words = "/".join(map(str, (self.seed, *purpose)))
        return int.from_bytes(sha256(words.encode()).digest()[:4])

    def step(self, name: str, compute: Callable[..., Arrays], *arguments: object) -> Arrays:
        """The arrays of `compute(*arguments)`, from raw/NAME.npz if an earlier run got this far."""
        path = self._raw / f"{name}.npz"
        if not path.exists():
            with self._progress(name, None):
                arrays: dict[str, Any] = compute(*arguments)
            with atomic_path(path, overwrite=False) as temporary:
                np.savez(temporary, versions=_versions(), **arrays)
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
                return {key: saved[key] for key in saved.files if key != "versions"}
        except (BadZipFile, EOFError, ValueError) as error:
            raise InputError(f"{path} is damaged; delete it to compute it again.") from error

    def table(
        self, name: str, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]
    ) -> None:
        """Shows a table and writes NAME.csv. Floats get three decimals."""
        cells = [
            [f"{cell:.3f}" if isinstance(cell, float | np.floating) else cell for cell in row]
            for row in rows
        ]
        write_csv(self.folder / f"{name}.csv", header, cells, overwrite=True)
        self._show_table(title, header, cells)

    @contextmanager
    def figure(self, name: str, width: float = 7, height: float = 4.5) -> Iterator[Figure]:
        """A figure of this size in inches, which becomes NAME.png."""
        figure = Figure((width, height), layout="constrained")
        yield figure
        save_figure(self.folder / f"{name}.png", figure, overwrite=True)


def _versions() -> str:
    """Saved with each step, as a resumed run may have other versions than it began with."""
    loaded = {name: sys.modules[name].__version__ for name in LIBRARIES if name in sys.modules}
    return json.dumps({"flcss": __version__, "python": platform.python_version(), **loaded})
