# SPDX-License-Identifier: GPL-3.0-or-later
"""Decisions as SigMF annotations, in a recording of their own beside the original."""

import heapq
import json
import os
from array import array
from collections.abc import Iterator
from operator import itemgetter
from typing import Any, Self

import numpy as np

from ..errors import InputError
from ..files import PathLike, refuse_existing, refuse_inputs
from ..scores import Scores, State, decide
from .recordings import Recording
from .recordings.labels import SENSE
from .recordings.sigmf_files import DATA, EXTENSION, SENSED
from .sigmf_writer import SigmfWriter, global_fields, meta_path, save_metadata
from .source import Source

START = itemgetter("core:sample_start")


class _Runs:
    """The runs of equal windows in one band or sub-band."""

    def __init__(self) -> None:
        self._starts, self._states = array("q"), array("b")
        self._frequencies: list[float | None] = []

    def add(self, samples: Any, states: Any, frequency: float | None) -> None:
        same = self._states and self._frequencies[-1] == frequency
        changes = np.diff(states, prepend=self._states[-1] if same else -2) != 0
        self._starts.extend(samples[changes].tolist())
        self._states.extend(states[changes].tolist())
        self._frequencies += [frequency] * int(changes.sum())

    def until(self, stop: int) -> Iterator[tuple[int, int, int, float | None]]:
        """The start, stop, state and centre frequency of each."""
        stops = [*self._starts[1:], stop]
        return zip(self._starts, stops, self._states, self._frequencies, strict=True)


class AnnotationWriter:
    """Annotates each run of busy or unknown windows, in each sub-band if the scores have them.

    Viewers look for the samples under the metadata's name. They get a link to the original where
    that is one file of nothing but samples, and otherwise a copy. `width` is that of a channel
    that was filtered out of the band.
    """

    def __init__(
        self,
        path: PathLike,
        source: Source,
        window: int,
        pfa: float,
        overwrite: bool = False,
        width: float | None = None,
    ) -> None:
        if not isinstance(source, Recording):
            raise InputError("Only a recording can be annotated; make one with `flcss record`.")
        self.path = meta_path(path)
        self._data_path = self.path.with_suffix(DATA)
        refuse_inputs([self.path, self._data_path], source.files)
        refuse_existing(self.path, overwrite)
        refuse_existing(self._data_path, overwrite)
        self._recording, self._window, self._pfa, self._overwrite = source, window, pfa, overwrite
        self._runs: list[_Runs] = []
        self._start = self._stop = source.start
        self._width = width or source.receiver.rate

    def write(self, scores: Scores) -> None:
        assert scores.sample is not None
        states = decide(scores.score, self._pfa).reshape(len(scores), -1).T
        if not self._runs:  # A filter holds back the first samples, which are then not judged.
            self._runs, self._start = [_Runs() for _ in states], int(scores.sample[0])
        for runs, own in zip(self._runs, states, strict=True):
            runs.add(scores.sample, own, scores.frequency)
        end = self._recording.start + self._recording.length
        self._stop = min(int(scores.sample[-1]) + self._window, end)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is not None:
            return
        metadata, shift = self._link() if self._can_link() else self._copy()
        fields = metadata["global"]
        others = [each for each in fields.get("core:extensions", []) if each["name"] != "flcss"]
        fields["core:extensions"] = [*others, EXTENSION]
        fields[SENSED] = [self._start + shift, self._stop + shift]
        kept = [each for each in metadata["annotations"] if each.get("core:generator") != SENSE]
        made = [self._annotations(band, shift) for band in range(len(self._runs))]
        merged = heapq.merge(sorted(kept, key=START), *made, key=START)
        save_metadata(self.path, metadata | {"annotations": merged})

    def _annotations(self, band: int, shift: int) -> Iterator[dict[str, Any]]:
        lower, upper = ((band + step) / len(self._runs) - 0.5 for step in (0, 1))
        for start, stop, state, frequency in self._runs[band].until(self._stop):
            if state == State.IDLE:
                continue
            annotation = {
                "core:sample_start": start + shift,
                "core:sample_count": stop - start,
                "core:label": State(state).name.lower(),
                "core:generator": SENSE,
            }
            # Some viewers draw nothing without edges. They put an unknown centre at 0.
            if self._width:
                annotation["core:freq_lower_edge"] = (frequency or 0) + lower * self._width
                annotation["core:freq_upper_edge"] = (frequency or 0) + upper * self._width
            yield annotation

    def _can_link(self) -> bool:
        dataset, *others = self._recording.datasets
        size = dataset.length * dataset.receiver.channels * 2 * dataset.component.itemsize
        whole = size == dataset.stored.size and dataset.stored.name == str(dataset.stored.path)
        return whole and not others and not dataset.defect

    def _link(self) -> tuple[dict[str, Any], int]:
        """Gives the metadata so far, and what turns a decision's sample into an index in it."""
        (dataset,), receiver = self._recording.datasets, self._recording.receiver
        target = os.path.relpath(dataset.stored.path.resolve(), self.path.parent.resolve())
        if self._overwrite:
            self._data_path.unlink(missing_ok=True)
        self._data_path.symlink_to(target)
        original = dataset.metadata or {"global": {}, "captures": [], "annotations": []}
        fields = global_fields(dataset.receiver, dataset.datatype) | original["global"]
        fields.pop("core:dataset", None)
        fields.pop("core:collection", None)
        first, *later = original["captures"] or [
            {"core:sample_start": fields.get("core:offset", 0)}
        ]
        if receiver.rate:
            fields["core:sample_rate"] = receiver.rate
        if receiver.frequency is not None and dataset.segments[0].frequency is None:
            first = first | {"core:frequency": receiver.frequency}
        shift = int(START(first)) - dataset.segments[0].start
        return original | {"global": fields, "captures": [first, *later]}, shift

    def _copy(self) -> tuple[dict[str, Any], int]:
        recording = self._recording
        short = all(
            d.component.kind != "f" and d.component.itemsize <= 2 for d in recording.datasets
        )
        step = (1 << 20) // recording.receiver.channels
        stops = [*(capture.start for capture in recording.captures[1:]), recording.length]
        with SigmfWriter(
            self.path, recording.receiver, self._overwrite, datatype="ci16" if short else "cf32"
        ) as writer:
            for capture, stop in zip(recording.captures, stops, strict=True):
                writer.capture(None if capture.gap else capture.time, capture.frequency)
                for start in range(capture.start, stop, step):
                    writer.write(recording.read(start, min(step, stop - start)))
            for start, stop, busy in recording.labels():
                writer.label(start, stop - start, busy)
        return json.loads(self.path.read_bytes()), -recording.start
