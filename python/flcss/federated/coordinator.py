# SPDX-License-Identifier: GPL-3.0-or-later
"""The server's side of a federation, whatever carries the updates."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..models.training import Examples, auc
from ..models.weights import Weights
from . import rules
from .settings import Settings


class Verdict(NamedTuple):
    """What the server made of one update."""

    outcome: str  # accepted, clipped or dropped
    auc: float | None
    weight: float
    size: int  # bytes of weights


class Offer(NamedTuple):
    """The layers that a node is asked to train, and the version of the model they come from."""

    weights: Weights
    version: int


@dataclass
class Coordinator:
    settings: Settings
    validation: Sequence[Examples]  # which no node controls
    weights: Weights
    history: list[dict[str, Verdict]] = field(default_factory=list)  # by round, then by node

    def __post_init__(self) -> None:
        self._verdicts: dict[str, Verdict] = {}  # of the round in progress
        self._distances: dict[str, float] = {}
        self._merges: Counter[str] = Counter()

    @property
    def number(self) -> int:
        """The round in progress, counted from 1."""
        return len(self.history) + 1

    @property
    def finished(self) -> bool:
        return self.number > self.settings.rounds

    def offer(self) -> Offer:
        return Offer(self.settings.shared(self.weights, self.number), self._merges.total())

    def merge_round(self, updates: Mapping[str, Weights]) -> None:
        """Averages one round's answers to `offer()`, and closes the round."""
        self._distances.clear()
        sound = self._judge(updates, self.offer().weights)
        shares = {node: self._verdicts[node].weight for node in sound}
        if any(shares.values()):
            self.weights = self.weights | rules.average(sound, shares)
        self.close_round()

    def merge_one(self, node: str, update: Weights, offer: Offer) -> None:
        """Mixes in one answer to an earlier offer, by TTAFL's two factors and the node's weight."""
        sound = self._judge({node: update}, offer.weights)
        if not (weight := self._verdicts[node].weight):
            return
        best = max(verdict.weight for verdict in self.latest_verdicts().values())
        self._merges.setdefault(node, 0)
        version = self._merges.total()
        share = (
            rules.MIXING
            * rules.staleness_factor(version - offer.version)
            * rules.contribution_factor(self._merges[node], version / len(self._merges))
            * (weight / best)
        )
        self.weights = self.weights | rules.mix(self.offer().weights, sound[node], share)
        self._merges[node] += 1

    def close_round(self) -> None:
        self.history.append(self._verdicts)
        self._verdicts = {}

    def latest_verdicts(self) -> dict[str, Verdict]:
        rounds = [*self.history, self._verdicts]
        return dict(sorted({node: each[node] for each in rounds for node in each}.items()))

    def _judge(self, updates: Mapping[str, Weights], sent: Weights) -> dict[str, Weights]:
        """Notes a verdict on each update, and gives the sound ones, clipped."""
        sound = {node: each for node, each in updates.items() if rules.is_sound(each, sent)}
        self._distances |= {node: rules.distance(each, sent) for node, each in sound.items()}
        for node, update in updates.items():
            size = sum(array.nbytes for array in update.values())
            if node not in sound:
                self._verdicts[node] = Verdict("dropped", None, 0.0, size)
                continue
            radius = rules.clipping_radius(self._distances.values(), sent)
            sound[node] = rules.clip(update, sent, radius)
            area = auc(self.settings.network(self.weights | sound[node]), self.validation)
            self._verdicts[node] = Verdict(
                "clipped" if self._distances[node] > radius else "accepted",
                area,
                rules.WEIGHTINGS[self.settings.weighting](area),
                size,
            )
        return sound
