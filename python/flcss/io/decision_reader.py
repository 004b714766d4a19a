# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading decision files, a batch at a time."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from decimal import Decimal, InvalidOperation
from itertools import chain, compress, islice, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..files import PathLike
from ..fusion import Column
from ..scores import State
from .decisions import VERSION, is_csv

LINES = 2048  # in a batch
LONGEST = 1 << 20  # characters, of a line
LABELS = {state.name.lower(): state for state in State}
BLANKS = {"": None, "null": None}

Field = Callable[[str], list[Any]]  # a batch's values of one field, None where there is none


def read_scores(path: PathLike) -> Iterator[Column]:
    """One node's windows, from the `time`, `duration`, `score` and `frequency` of its records."""
    end = np.zeros(1, np.int64)
    for column, lines in _read(Path(path), "score"):
        length = np.rint(column.duration * 1e9).astype(np.int64)
        end = np.append(end[-1], column.time + length)
        early = column.time + 1 + length // 20 < end[:-1]  # as much as the aligner allows
        if early.any():
            raise InputError(
                f"{path}, line {lines[early][0]}: this window starts before the last one has "
                "ended; give one node's records in order, with exact times in seconds."
            )
        yield column


def read_labels(path: PathLike) -> Iterator[Column]:
    """The truth, from the `time`, `duration`, `state` and `frequency` of a file's records."""
    start = np.zeros(1, np.int64)
    for column, lines in _read(Path(path), "state"):
        start = np.append(start[-1], column.time)
        if (early := np.diff(start) < 0).any():
            raise InputError(f"{path}, line {lines[early][0]}: sort the labels by time.")
        yield column


def _read(path: Path, key: str) -> Iterator[tuple[Column, NDArray[np.int64]]]:
    """Batches, and the line of each of their records."""
    layout = _csv_rows if is_csv(path) else _json_rows
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            text = chain.from_iterable(_pieces(path, file))
            rows, line, holds_text, parse = layout(path, text, ("time", "duration", key))
            empty = True
            while batch := list(islice(rows, LINES)):
                kept = list(map(bool, map(str.strip, map(holds_text, batch))))
                lines, line = line + np.flatnonzero(kept), line + len(batch)
                if batch := list(compress(batch, kept)):
                    empty = False
                    yield (
                        _located(path, batch, lines, lambda rows: _column(parse(rows), key)),
                        lines,
                    )
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} is not UTF-8 text; save it as such.") from error
    if empty:
        raise InputError(f"{path} holds no records; name a file that `flcss sense` wrote.")


def _pieces(path: Path, file: TextIO) -> Iterator[TextIO]:
    """Whole lines, many at a time, so that a file without line ends is never held in memory."""
    while text := file.read(io.DEFAULT_BUFFER_SIZE):
        if len(rest := file.readline(LONGEST)) == LONGEST:
            raise InputError(f"{path} has a line of over a megabyte; give each record its own.")
        yield io.StringIO(text + rest, newline="")


def _located(
    path: Path, rows: list[Any], lines: NDArray[np.int64], parse: Callable[[list[Any]], Column]
) -> Column:
    """Parses the rows at once, and one by one only to name the line of a fault."""
    try:
        return parse(rows)
    except InputError as error:
        if len(rows) > 1:
            for index in range(len(rows)):
                _located(path, rows[index : index + 1], lines[index:], parse)
        raise InputError(f"{path}, line {lines[0]}: {error}.") from None


def _json_rows(path: Path, text: Iterator[str], needed: tuple[str, ...]) -> tuple[Any, ...]:
    def parse(lines: list[str]) -> Field:
        try:
            records = json.loads(f"[{','.join(lines)}]", parse_float=str)  # keeps times exact
            complete = len(list(map(itemgetter(*needed), records))) == len(lines)
        except (ValueError, TypeError, KeyError, RecursionError):
            complete = False
        if not complete:
            raise InputError(f"each line must be one JSON object with {', '.join(needed)}")
        return lambda name: list(map(dict.get, records, repeat(name)))

    return text, 1, str, parse


def _csv_rows(path: Path, text: Iterator[str], needed: tuple[str, ...]) -> tuple[Any, ...]:
    rows = csv.reader(text, skipinitialspace=True)
    header = [name.strip().lower() for name in next(filter(any, rows), [])]
    if any(header.count(name) != 1 for name in needed):
        raise InputError(
            f"{path} must start with a line that names {', '.join(needed)}, "
            "each once, and commas between them."
        )

    def parse(rows: list[list[str]]) -> Field:
        if set(map(len, rows)) != {len(header)}:
            raise InputError(f"the row must have the header's {len(header)} cells")

        def field(name: str) -> list[Any]:
            if name not in header:
                return [None] * len(rows)
            cells = list(map(str.strip, map(itemgetter(header.index(name)), rows)))
            return list(map(BLANKS.get, cells, cells))

        return field

    return rows, rows.line_num + 1, "".join, parse


def _column(field: Field, key: str) -> Column:
    if (_numbers(field, "version") > VERSION).any():
        raise InputError("a newer gr-flcss wrote this file; update this one")
    seconds, duration = _numbers(field, "time"), _numbers(field, "duration")
    if not ((seconds >= 0) & (seconds < 4.5e9)).all():
        raise InputError("the time must be given, in seconds; `sense` needs a known rate for it")
    if not ((duration >= 1e-9) & (duration <= 86400)).all():
        raise InputError("the duration must be given, in seconds, from 1e-9 to 86400")
    try:
        exact = map(Decimal, field("time"))
        time = np.fromiter(map(round, map(Decimal(10**9).__mul__, exact)), np.int64)
    except InvalidOperation:
        raise InputError("the time must be a plain number of seconds") from None
    if key == "score":
        values = _numbers(field, key)
        values = np.where(np.isfinite(values), values.clip(-1e30, 1e30), np.nan)
    else:
        values = np.array(list(map(LABELS.get, map(str.lower, map(str, field(key))))), float)
        if np.isnan(values).any():
            raise InputError("the state must be idle, busy or unknown")
    return Column(time, duration, _numbers(field, "frequency"), values.astype(np.float32))


def _numbers(field: Field, name: str) -> NDArray[np.float64]:
    values = field(name)
    try:
        return np.fromiter(values, float)
    except (ValueError, TypeError, OverflowError):
        raise InputError(
            f"the {name} {str(values[0])[:40]!r} must be a plain number, with a decimal point"
        ) from None
