# SPDX-License-Identifier: GPL-3.0-or-later
"""The channels of one or more datasets, as one source."""

import math
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._kernels import IqReader
from ...errors import InputError
from ..source import Port
from .dataset import Channels, Dataset, Segment, pick_channels
from .labels import Span, spans

SIMULTANEOUS = 10**7  # ns; files that are stamped one by one, by a host's clock, differ this much


class Capture(NamedTuple):
    """An unbroken run of samples on one frequency. What is not known is None."""

    start: int
    time: int | None  # ns: Unix time if the file gives it, or else from the file's start
    frequency: float | None
    gap: bool = False  # whether samples may be missing before it, although its time shows none


class Recording:
    """`length` samples a channel, from sample `start` of the files. Indices count from there."""

    live = False

    def __init__(
        self,
        datasets: list[Dataset],
        rate: float | None,
        frequency: float | None,
        channels: Channels,
        start: int,
        count: int | None,
    ) -> None:
        check_settings(rate, frequency, start, count)
        start, count = int(start), count and int(count)
        _check_together(datasets)
        first = datasets[0]
        self.datasets, self.start = datasets, start
        self.name = first.name if first.name == datasets[-1].name else f"{first.name} and the rest"
        self.length = _length(datasets, start, count)
        available = [
            (at, i)
            for at, each in enumerate(datasets)
            for i in range(each.receiver.channels)[:4096]
        ]
        self._picks = [available[i] for i in pick_channels(channels, len(available), self.name)]
        rate = _agreed("rate", first.receiver.rate, rate, first.name)
        frequency = _agreed("frequency", first.segments[0].frequency, frequency, first.name)
        self.captures = _cut(_captures(first.segments, rate, frequency), rate, start, self.length)
        self.receiver = replace(
            datasets[self._picks[0][0]].receiver,
            channels=len(self._picks),
            rate=rate,
            frequency=self.captures[0].frequency,
        )

    def read(self, start: int = 0, count: int | None = None) -> NDArray[np.complex64]:
        """Samples as [channels, count], with full scale at 1. By default, all that are left."""
        count = self.length - start if count is None else count
        if not 0 <= start <= start + count <= self.length:
            raise InputError(
                f"{self.name} has samples 0 to {self.length}, not {start} to {start + count}."
            )
        parts = [reader.read(self.start + start, count) for reader in self._readers()]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def labels(self, sensed: bool = False) -> list[Span]:
        """The runs annotated `idle` or `busy`: sorted, disjoint, and each within one capture.

        The verdicts of `flcss sense` count only with `sensed`, and only where there is no label.
        """
        annotations = [
            annotation
            for dataset in self.datasets
            for annotation in dataset.annotations
            if sensed or not annotation.sensed
        ]
        breaks = [self.start + capture.start for capture in self.captures]
        return spans(annotations, breaks, self.start + self.length)

    @property
    def files(self) -> list[Path]:
        return [path for d in self.datasets for path in (d.stored.path, d.metadata_path) if path]

    def block(self) -> Any:
        """A new source block, with one output a channel."""
        from .stream import source_block  # Training reads recordings without GNU Radio.

        return source_block(
            self._readers(), self.receiver.rate, self.captures, self.start, self.length
        )

    def connect(self, top: Any) -> list[Port]:
        block = self.block()
        return [(block, port) for port in range(self.receiver.channels)]

    def _readers(self) -> list[IqReader]:
        groups = groupby(self._picks, key=lambda pick: pick[0])
        return [self.datasets[at].reader([index for _, index in picks]) for at, picks in groups]


def check_settings(
    rate: float | None, frequency: float | None, start: int, count: int | None
) -> None:
    if rate is not None and not 0 < rate <= 1e12:
        raise InputError(f"A sample rate must be above 0 and at most 1e12, not {rate:g}.")
    if frequency is not None and not abs(frequency) <= 1e12:
        raise InputError(f"A frequency must be at most 1e12 Hz, not {frequency:g}.")
    if start < 0 or (count is not None and count < 1):
        raise InputError("--start must be 0 or more, and --count 1 or more.")
    if start % 1 or (count or 0) % 1:
        raise InputError("--start and --count must be whole numbers of samples.")


def nanoseconds(samples: int, rate: float) -> int:
    return round(Fraction(samples) * 10**9 / Fraction(rate))


def _agreed(what: str, stated: float | None, given: float | None, name: str) -> float | None:
    if stated is not None and given is not None and not math.isclose(stated, given, rel_tol=1e-6):
        raise InputError(
            f"{name} says that its {what} is {stated:.12g}, not {given:.12g}; leave out --{what}."
        )
    value = given if stated is None else stated
    return None if value is None else float(value)


def refuse_repeats(datasets: Iterable[Dataset]) -> None:
    seen = set()
    for dataset in datasets:
        place = (dataset.stored.path.resolve(), dataset.stored.offset + dataset.extents[0])
        if place in seen:
            raise InputError(f"{dataset.name} is named twice; give each recording once.")
        seen.add(place)


def _check_together(datasets: list[Dataset]) -> None:
    """Refuses files that cannot be the channels of one receiver."""
    refuse_repeats(datasets)
    first = datasets[0]
    for other in datasets:
        pairs = list(zip(first.segments, other.segments, strict=False))
        differences = {
            "sample rate": first.receiver.rate != other.receiver.rate,
            "captures": [s.start for s in first.segments] != [s.start for s in other.segments],
            "frequency": any(a.frequency != b.frequency for a, b in pairs),
            "time": any(abs((a.time or 0) - (b.time or 0)) > SIMULTANEOUS for a, b in pairs),
        }
        for what, differs in differences.items():
            if differs:
                raise InputError(
                    f"{first.name} and {other.name} differ in {what}, so they are not channels of "
                    "one recording; read them one at a time."
                )


def _length(datasets: list[Dataset], start: int, count: int | None) -> int:
    """The samples to read. Only one who gives `count` gets part of a file."""
    shortest = min(datasets, key=lambda dataset: dataset.length)
    left = shortest.length - start
    if shortest.length == 0:
        raise InputError(f"{shortest.name} holds no samples; record or copy it again.")
    if left < (count or 1):
        raise InputError(
            f"{shortest.name} has only {shortest.length} samples; lower --start or --count."
        )
    if count is not None:
        return count
    for dataset in datasets:
        if dataset.defect:
            raise InputError(
                f"{dataset.name} {dataset.defect}; to read what is there, give --count {left}."
            )
        if dataset.length > shortest.length:
            raise InputError(
                f"{dataset.name} has {dataset.length} samples but {shortest.name} only "
                f"{shortest.length}; if they start together, give --count {left}."
            )
    return left


def _captures(
    segments: list[Segment], rate: float | None, frequency: float | None
) -> list[Capture]:
    """Works out each capture's time from its own, or from the count of samples since the last."""
    captures: list[Capture] = []
    time, start = 0, 0
    index = (segments[0].global_index or segments[0].start) - segments[0].start
    for segment in segments:
        step, timed = segment.start - start, segment.time is not None
        if segment.global_index is not None and segment.global_index - index >= step:
            step, timed = int(segment.global_index - index), True
        if segment.time is not None:
            time = segment.time
        elif rate:
            time += nanoseconds(step, rate)
        index, start = index + step, segment.start
        frequency = frequency if segment.frequency is None else float(segment.frequency)
        gap = bool(captures) and not (rate and timed)
        captures.append(Capture(start, time if rate else segment.time, frequency, gap))
    return captures


def _cut(captures: list[Capture], rate: float | None, start: int, length: int) -> list[Capture]:
    """The captures of `length` samples from `start`, counted from there."""
    first = [captures[0], *(capture for capture in captures if capture.start <= start)][-1]
    time = first.time if first.start == start else None
    if rate and first.time is not None:
        time = max(first.time + nanoseconds(start - first.start, rate), 0)
    later = [
        c._replace(start=c.start - start) for c in captures[1:] if 0 < c.start - start < length
    ]
    return [Capture(0, time, first.frequency), *later]
