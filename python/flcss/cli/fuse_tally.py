# SPDX-License-Identifier: GPL-3.0-or-later
"""The status line and the summary of `flcss fuse`."""

import math
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable

import click
import numpy as np

from ..fused import Fused
from ..fusion import Centre
from .terminal import print_table, progress

LOSSES = ("late", "repeated", "overflow")
NOTES = {
    "absent": "has stopped reporting; if it has left for good, pass --mute",
    "always busy": "always says busy; if no transmitter is near it, pass --mute",
    "contrary": "scores below zero, as no honest node does, and has lost its trust",
    "dropped": "is far off in the windows labelled idle, and has lost its trust",
}


class Tally:
    def __init__(self, centre: Centre) -> None:
        self._centre = centre
        self._states = np.zeros(3, np.int64)  # idle, busy, unknown
        self._trust: dict[float | None, dict[str, float]] = {}  # the latest on each frequency
        self._told: set[tuple[str, str]] = set()
        self.dropped: Counter[str] = Counter()  # by the receiver

    def follow(self, decisions: Iterable[Fused | None], write: Callable[[Fused], None]) -> None:
        show_at = 0.0
        with progress("Fusing", None, self._status) as advance:
            for fused in decisions:
                if fused:
                    write(fused)
                    self._states += np.bincount(fused.state % 3, minlength=3)
                    self._note_trust(fused)
                if time.monotonic() > show_at:
                    show_at = time.monotonic() + 0.25
                    advance(0)
                    if fused is None:
                        self._tell_news()

    def _note_trust(self, fused: Fused) -> None:
        frequencies, from_end = np.unique(fused.frequency[::-1], return_index=True)
        for frequency, shares in zip(frequencies.tolist(), fused.trust[-1 - from_end], strict=True):
            key = None if math.isnan(frequency) else frequency
            self._trust[key] = dict(zip(fused.nodes, shares.tolist(), strict=True))

    def print(self) -> None:
        rows = []
        for name, condition in self._conditions():
            counts = self._centre.kernel.counts(self._centre.nodes[name])
            figures = (f"{counts[key]:,}" for key in ("taken", *LOSSES))
            trust = np.mean([each.get(name, 0) for each in self._trust.values()] or [0])
            rows.append([name, f"{trust:.3f}", condition, *figures])
        several = f", mean of {len(self._trust)} frequencies" if len(self._trust) > 1 else ""
        header = ["Node", f"Trust{several}", "Condition", "Windows", *map(str.title, LOSSES)]
        print_table(self._verdicts(), header, rows)
        for name, condition in self._conditions():
            if condition in NOTES and condition != "absent":
                click.echo(f"{name} {NOTES[condition]}.")
        for what, count in list(self.dropped.items()):
            click.echo(f"Dropped {count:,} {what}.")

    def _conditions(self) -> Iterable[tuple[str, str]]:
        return zip(self._centre.nodes, self._centre.kernel.conditions(), strict=True)

    def _verdicts(self) -> str:
        idle, busy, unknown = self._states
        return f"{idle + busy + unknown:,} slots: {idle:,} idle, {busy:,} busy, {unknown:,} unknown"

    def _status(self) -> str:
        conditions = Counter(self._centre.kernel.conditions())
        nodes = ", ".join(f"{count} {name}" for name, count in conditions.items()) or "none"
        counts = map(self._centre.kernel.counts, self._centre.nodes.values())
        lost = sum(count[key] for count in counts for key in LOSSES)
        return f"{self._verdicts()}; nodes: {nodes}; {lost + sum(self.dropped.values()):,} dropped"

    def _tell_news(self) -> None:
        """A live centre says each thing once, as its summary may be days away."""
        news = {("Dropping", what) for what in list(self.dropped)}
        if self._states.any():
            news |= {(name, NOTES[found]) for name, found in self._conditions() if found in NOTES}
        for subject, text in sorted(news - self._told):
            print(f"{subject} {text}.", file=sys.stderr)
        self._told |= news
