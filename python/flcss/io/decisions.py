# SPDX-License-Identifier: GPL-3.0-or-later
"""Writing decision files: JSON Lines or CSV, one record a window."""

import csv
import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..files import PathLike
from ..fused import Fused
from ..scores import Scores, decide, threshold
from .line_file import LineFile

VERSION = 1  # stands in a file's first record only
COLUMNS = ["sample", "time", "duration", "frequency", "score", "state", "reason", "version"]
STATES = np.array(["idle", "busy", "unknown"], object)  # indexed by State


def is_csv(path: Path) -> bool:
    """Tells the two formats apart by the file's name."""
    if path.suffix.lower() not in (".jsonl", ".csv"):
        raise InputError(f"{path} is neither a .jsonl nor a .csv file; use one of those endings.")
    return path.suffix.lower() == ".csv"


class DecisionWriter(LineFile):
    def __init__(self, path: PathLike, pfa: float = 0.1, overwrite: bool = False) -> None:
        self._csv = is_csv(Path(path))
        self._null = "" if self._csv else "null"
        self._quote: Callable[[str], str] = _csv_text if self._csv else json.dumps
        threshold(pfa)
        self._pfa = pfa
        self._nodes: Sequence[str] = ()
        self._first = True
        super().__init__(path, overwrite, self._columns() if self._csv else "")

    def write(self, batch: Scores | Fused) -> None:
        """Writes a node's scores, or a centre's decisions with each node's trust."""
        if not len(batch):
            return
        trust: NDArray[np.float32]
        if isinstance(batch, Scores):
            batch = batch.flattened() if batch.score.ndim > 1 else batch
            sample, trust = batch.sample, np.empty((len(batch), 0), np.float32)
            reasons: Sequence[str] = [batch.reason or "not finite"]
            reason: Any = 0
        else:
            sample, trust, reasons, reason = None, batch.trust, batch.REASONS, batch.reason
            self._name_nodes(batch.nodes)
        known = np.isfinite(batch.score)
        columns = [
            *([] if sample is None else [sample]),
            *([] if batch.time is None else _decimal(batch.time)),
            self._numbers(batch.duration),
            self._numbers(batch.frequency),
            batch.score,
            STATES[decide(batch.score, self._pfa)],
            np.array([self._quote(text) for text in reasons], object)[reason],
        ]
        cells = np.empty((len(batch), len(columns) + trust.shape[1]), object)
        for index, column in enumerate(columns):
            cells[:, index] = column
        cells[:, len(columns) :] = trust

        # One formatting of the whole batch keeps the interpreter out of the loop.
        shape = sample is not None, batch.time is not None
        lines = np.array([self._line(*shape, False), self._line(*shape, True)], object)
        lines = lines[known.astype(np.intp)]
        if self._first:
            lines[0] = self._line(*shape, known[0], first=True)
            self._first = False
        self.append("".join(lines.tolist()) % tuple(cells.ravel().tolist()))

    def _line(self, counted: bool, timed: bool, known: bool, first: bool = False) -> str:
        """A record's template. `%.0s` swallows a value that this record does not show."""
        sample = "%d" if counted else self._null
        time = "%d.%0*d" if timed else self._null
        score = "%.7g" if known else self._null + "%.0s"
        if self._csv:
            reason = "%.0s" if known else "%s"
            trust = ",%.4g" * len(self._nodes)
            return f"{sample},{time},%s,%s,{score},%s,{reason},{VERSION if first else ''}{trust}\n"
        shares = ", ".join(json.dumps(name).replace("%", "%%") + ": %.4g" for name in self._nodes)
        return (
            f'{{"sample": {sample}, "time": {time}, "duration": %s, "frequency": %s, '
            f'"score": {score}, "state": "%s"'
            + ("%.0s" if known else ', "reason": %s')
            + (f', "trust": {{{shares}}}' if shares else "")
            + (f', "version": {VERSION}' if first else "")
            + "}\n"
        )

    def _numbers(self, values: Any) -> NDArray[np.object_]:
        """The text of a column that holds few different values."""
        few, which = np.unique(np.array(values, float, ndmin=1), return_inverse=True)
        texts = [repr(value) if np.isfinite(value) else self._null for value in few.tolist()]
        return np.array(texts, object)[which]

    def _columns(self) -> str:
        return ",".join([*COLUMNS, *(_csv_text(f"trust.{name}") for name in self._nodes)]) + "\n"

    def _name_nodes(self, nodes: Sequence[str]) -> None:
        """Nodes only ever join. A CSV file is then copied, to give its earlier rows the columns."""
        joined = len(nodes) - len(self._nodes)
        self._nodes = nodes

        def widen(narrow: BinaryIO, wide: BinaryIO) -> None:
            narrow.readline()
            wide.write(self._columns().encode())
            while rows := narrow.read(1 << 20):
                wide.write(rows.replace(b"\n", b"," * joined + b"\n"))

        if self._csv and joined:
            self.rewrite(widen)


def _decimal(nanoseconds: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """Whole seconds, the count of decimals and the decimals, without trailing zeros."""
    seconds, decimals = np.divmod(nanoseconds, 10**9)
    zeros = (decimals[:, None] % 10 ** np.arange(1, 9) == 0).sum(axis=1)
    return [seconds, 9 - zeros, decimals // 10**zeros]


def _csv_text(text: str) -> str:
    """One cell on one line, which no spreadsheet takes for a formula."""
    text = " ".join(text.splitlines())
    cell = io.StringIO()
    formula = text.lstrip().startswith(("=", "+", "-", "@"))
    csv.writer(cell, lineterminator="").writerow(["'" + text if formula else text])
    return cell.getvalue()
