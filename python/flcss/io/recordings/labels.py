# SPDX-License-Identifier: GPL-3.0-or-later
"""Which samples are idle and which busy, from a recording's annotations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SENSE = "flcss sense"  # the generator of our own verdicts

# Where annotations overlap, the later one here holds: a label before a verdict, busy before idle.
_PRECEDENCE = [(True, "idle"), (True, "unknown"), (True, "busy"), (False, "idle"), (False, "busy")]


class Annotation(NamedTuple):
    start: int
    stop: int
    label: str  # in lower case
    sensed: bool  # a verdict of `flcss sense`, which is no ground truth


class Span(NamedTuple):
    start: int
    stop: int
    busy: bool


def spans(annotations: Sequence[Annotation], breaks: Sequence[int], stop: int) -> list[Span]:
    """The labelled runs between the first of `breaks` and `stop`, counted from that first one.

    They are sorted and disjoint, and none crosses a break.
    """
    start = breaks[0]
    bounds = np.array([each[:2] for each in annotations], np.int64).reshape(-1, 2).clip(start, stop)
    edges = np.unique([*bounds.ravel(), *breaks, stop])
    first, last = np.searchsorted(edges, bounds).T
    state = np.full(len(edges) - 1, -1)
    for sensed, label in _PRECEDENCE:
        chosen = np.array([(a.sensed, a.label) == (sensed, label) for a in annotations], bool)
        depth = np.bincount(first[chosen], minlength=len(edges)).cumsum()
        depth -= np.bincount(last[chosen], minlength=len(edges)).cumsum()
        state[depth[:-1] > 0] = {"idle": 0, "busy": 1}.get(label, -1)
    begins = (np.diff(state, prepend=-2) != 0) | np.isin(edges[:-1], breaks)
    starts = (edges[:-1][begins] - start).tolist()
    runs = zip(starts, [*starts[1:], stop - start], state[begins].tolist(), strict=True)
    return [Span(begin, end, busy == 1) for begin, end, busy in runs if busy >= 0]
