# SPDX-License-Identifier: GPL-3.0-or-later
"""The two-layer federation, event by event, and synchronous FedAvg on the same road."""

import heapq
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from ...models.architectures import ARCHITECTURES
from ...models.training import Examples, auc, train
from ...models.weights import Weights, get_weights, set_weights
from .. import rules
from .road import BACKHAUL_DELAY, BACKHAUL_ENERGY, Vehicle, make_fleet

SLOTS = 3  # vehicles that one unit serves at a time
RETRY = 0.5  # s, until a unit that found no vehicle looks again
LEARNING_RATE = 0.1  # high, as a vehicle takes only a few steps


@dataclass(frozen=True)
class Scheme:
    synchronous: bool = False
    staleness: bool = True
    contribution: bool = True
    dwell: bool = True  # whether a vehicle is chosen only if it will stay in range long enough


@dataclass
class Unit:
    index: int
    weights: Weights
    version: int = 0
    server_version: int = 0  # of the global model that it last took
    merged: int = 0  # updates since then


def pooled_auc(data: Sequence[Examples], validation: Sequence[Examples]) -> float:
    """What the vehicles would reach if they could train on all their data in one place."""
    architecture = ARCHITECTURES["default"]
    network = architecture.network(channels=0)
    train(network, data, epochs=5, learning_rate=architecture.learning_rate)
    return auc(network, validation)


class Federation:
    """Trains the default network from random weights. `seed` fixes them and the road."""

    def __init__(self, data: Sequence[Examples], scheme: Scheme, seed: int, units: int = 3) -> None:
        self.scheme, self._rng = scheme, np.random.default_rng(seed)
        self.fleet = make_fleet(data, units, self._rng)
        self._network = ARCHITECTURES["default"].network(channels=0, seed=seed)
        self.weights = get_weights(self._network)
        self._bits = 8 * sum(array.nbytes for array in self.weights.values())
        self.units = [Unit(index, self.weights) for index in range(units)]
        self.time = self.energy = 0.0
        self.lost = self.version = 0
        self.updates: Counter[Vehicle] = Counter()
        self._training: set[Vehicle] = set()
        self._theta = self._kappa = 1
        self._events: list[tuple[float, int, Callable[[], None]]] = []
        self._order = count()
        for unit in self.units * SLOTS:
            self._after(0, partial(self._assign, unit))

    def auc(self, examples: Sequence[Examples], weights: Weights | None = None) -> float:
        set_weights(self._network, weights or self.weights)
        return auc(self._network, examples)

    def advance(self, theta: int, kappa: int) -> None:
        """Runs to the next global model, with `theta` local iterations and `kappa` unit updates."""
        self._theta, self._kappa = theta, kappa
        if self.scheme.synchronous:
            self._average()
            return
        version = self.version
        while self.version == version:
            self.time, _, event = heapq.heappop(self._events)
            event()

    def _after(self, delay: float, event: Callable[[], None]) -> None:
        heapq.heappush(self._events, (self.time + delay, next(self._order), event))

    def _select(self, unit: Unit) -> tuple[Vehicle, float, bool] | None:
        """Starts a vehicle. Gives it, how long the unit waits for it, and whether it delivers."""
        for index in self._rng.permutation(len(self.fleet)):
            vehicle = self.fleet[index]
            if vehicle in self._training or vehicle.cell(self.time, len(self.units)) != unit.index:
                continue
            delay, energy = vehicle.cost(self.time, self._theta, self._bits)
            left = vehicle.time_in_range(self.time)
            if delay <= left or not self.scheme.dwell:
                self._training.add(vehicle)
                self.energy += energy
                self.lost += delay > left
                return vehicle, min(delay, left), delay <= left
        return None

    def _train(self, vehicle: Vehicle, weights: Weights, theta: int) -> Weights:
        set_weights(self._network, weights)
        examples = vehicle.examples
        train(
            self._network,
            [examples],
            epochs=theta,
            learning_rate=LEARNING_RATE,
            batch=len(examples),
        )
        self.updates[vehicle] += 1
        return get_weights(self._network)

    def _assign(self, unit: Unit) -> None:
        if not (choice := self._select(unit)):
            self._after(RETRY, partial(self._assign, unit))
            return
        vehicle, wait, delivers = choice
        weights, version, theta = unit.weights, unit.version, self._theta

        def finish() -> None:
            self._training.remove(vehicle)
            if delivers:
                share = self._share(unit.version - version)
                if self.scheme.contribution:
                    mean = self.updates.total() / len(self.fleet)
                    share *= rules.contribution_factor(self.updates[vehicle], mean)
                self._merge(unit, self._train(vehicle, weights, theta), share)
            self._assign(unit)

        self._after(wait, finish)

    def _share(self, gap: int) -> float:
        return rules.MIXING * (rules.staleness_factor(gap) if self.scheme.staleness else 1)

    def _merge(self, unit: Unit, update: Weights, share: float) -> None:
        unit.weights = rules.mix(unit.weights, update, share)
        unit.version += 1
        unit.merged += 1
        if unit.merged >= self._kappa:
            unit.merged = 0
            self.energy += BACKHAUL_ENERGY
            self._after(BACKHAUL_DELAY, partial(self._upload, unit, unit.weights))

    def _upload(self, unit: Unit, update: Weights) -> None:
        share = self._share(self.version - unit.server_version)
        self.weights = rules.mix(self.weights, update, share)
        self.version += 1
        unit.weights, unit.server_version = self.weights, self.version

    def _average(self) -> None:
        """One round of FedAvg, which ends when its slowest vehicle has reported."""
        while not (chosen := list(filter(None, map(self._select, self.units * SLOTS)))):
            self.time += RETRY
        self._training.clear()
        updates = {
            str(index): self._train(vehicle, self.weights, self._theta)
            for index, (vehicle, _, delivers) in enumerate(chosen)
            if delivers
        }
        if updates:
            self.weights = rules.average(updates, dict.fromkeys(updates, 1.0))
        self.time += max(wait for _, wait, _ in chosen) + BACKHAUL_DELAY
        self.energy += BACKHAUL_ENERGY * len(self.units)
