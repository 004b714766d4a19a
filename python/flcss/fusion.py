# SPDX-License-Identifier: GPL-3.0-or-later
"""Fusion outside a flowgraph, on the kernel of the trust_fusion block."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _kernels
from .errors import InputError
from .fused import Fused
from .scores import State

RULES = tuple(_kernels.Fusion.RULES)
MAX_NODES = _kernels.Fusion.MAX_NODES
BATCH = 1 << 16  # trust values, in one batch of decisions


@dataclass(frozen=True)
class Column:
    """Windows of one node, in the order of time. As labels, the score is a State."""

    time: NDArray[np.int64]  # ns
    duration: NDArray[np.float64]  # s
    frequency: NDArray[np.float64]  # Hz, NaN if not known
    score: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, which: Any) -> "Column":
        return Column(*(getattr(self, field.name)[which] for field in fields(self)))


class Centre:
    """Named nodes, their trust and their queues. With a `deadline` in seconds, it is live."""

    def __init__(
        self,
        rule: str = RULES[0],
        pfa: float = 0.1,
        k: int = 0,
        slot: float = 0.0,
        deadline: float | None = None,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        live = deadline is not None
        self.kernel = _kernels.Fusion(rule, pfa, k, slot, deadline if live else math.inf, live)
        self.weights = dict(weights or {})
        self.nodes: dict[str, int] = {}
        self.muted: set[str] = set()
        self._labels: Iterator[Column] = iter(())
        self._unsent: Column | None = None

    def join(self, name: str) -> int:
        """A node's number. From now on, `idle` counts on its reports."""
        if name not in self.nodes:
            usual = np.mean(list(self.weights.values())) if self.weights else 1
            self.nodes[name] = self.kernel.add_node(self.weights.get(name, usual))
        return self.nodes[name]

    def mute(self, name: str) -> None:
        self.kernel.mute(self.join(name), True)
        self.muted.add(name)

    def label(self, labels: Iterable[Column]) -> None:
        """Takes the truth about some windows, reading no further ahead than the kernel has room."""
        self._labels = iter(labels)

    def decide(self, now: float = 0.0) -> Iterator[Fused]:
        """Every decision that is ready."""
        most = BATCH // (len(self.nodes) + 8)
        while True:
            self._send_labels()
            fused = Fused(*self.kernel.decide(now, most), nodes=tuple(self.nodes))  # type: ignore[misc]
            if len(fused):
                yield fused
            if len(fused) < most:
                return

    def run(
        self,
        columns: Mapping[str, Iterable[Column]],
        advance: Callable[[int], None] = lambda _: None,
    ) -> Iterator[Fused]:
        """Fuses recorded nodes in constant memory. Nodes that are not among them are absent."""
        sources = {self.join(name): iter(column) for name, column in columns.items()}
        for node in set(self.nodes.values()) - set(sources):
            self.kernel.finish(node)
        unsent: dict[int, Column | None] = dict.fromkeys(sources)
        while unsent:
            for node in list(unsent):
                rest = unsent[node] or next(sources[node], None)
                if rest is None:
                    self.kernel.finish(node)
                    del unsent[node]
                    continue
                room = self.kernel.room(node)
                part, unsent[node] = rest[:room], rest[room:]
                self.kernel.push(node, part.time, part.duration, part.frequency, part.score, 0)
                advance(len(part))
            yield from self.decide()

    def _send_labels(self) -> None:
        while (labels := self._unsent or next(self._labels, None)) is not None:
            labels = labels[labels.score != State.UNKNOWN]
            stop = labels.time + np.rint(labels.duration * 1e9).astype(np.int64)
            taken = self.kernel.add_labels(labels.time, stop, labels.frequency, labels.score)
            self._unsent = labels[taken:]
            if self._unsent:
                return


def fuse(
    scores: ArrayLike,
    rule: str = RULES[0],
    pfa: float = 0.1,
    weights: Sequence[float] | None = None,
    k: int = 0,
    labels: ArrayLike | None = None,
) -> Fused:
    """Fuses `scores` [windows, nodes] of nodes that are in step. NaN is a missing report.

    `weights` are the nodes' starting weights, and `labels` a State for each window, UNKNOWN where
    there is none. A label teaches the rule only after its window has been decided.
    """
    scores = np.asarray(scores, np.float32)
    if scores.ndim != 2 or not scores.size:
        raise InputError("The scores must have the shape [windows, nodes], and not be empty.")
    count, nodes = scores.shape
    if weights is not None and len(weights) != nodes:
        raise InputError("Give one starting weight for each node, or none.")
    if labels is not None and np.shape(labels) != (count,):
        raise InputError("Give one label for each window, or none.")

    def column(values: ArrayLike) -> list[Column]:
        time = np.arange(count, dtype=np.int64) * 10**6
        values = np.asarray(values, np.float32)
        return [Column(time, np.full(count, 1e-3), np.full(count, np.nan), values)]

    names = [str(node) for node in range(nodes)]
    start = None if weights is None else dict(zip(names, weights, strict=True))
    centre = Centre(rule, pfa, k, weights=start)
    if labels is not None:
        centre.label(column(labels))
    return Fused.join(list(centre.run(dict(zip(names, map(column, scores.T), strict=True)))))
