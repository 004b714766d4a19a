# SPDX-License-Identifier: GPL-3.0-or-later
"""Vehicles on a ring road, and what an update costs them. The model is a reconstruction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...models.training import Examples

CELL = 400.0  # m of road that one unit covers
SETBACK = 20.0  # m from the road to a unit
SPEEDS = 10.0, 30.0  # m/s
CLOCKS = 1.5e9, 2.5e9  # Hz
STRAGGLERS, SLOWDOWN = 0.25, 10.0  # their share, and how much slower their processors are
CYCLES = 4e8  # for one local iteration
CAPACITANCE = 1e-28  # J / (cycle Hz^2)
BANDWIDTH, POWER = 20e3, 0.2  # Hz and W of the uplink
EDGE_SNR = 10.0  # at the edge of a cell; it falls with the cube of distance
BACKHAUL_DELAY, BACKHAUL_ENERGY = 0.1, 0.5  # s and J, between a unit and the server


class Cost(NamedTuple):
    delay: float  # s
    energy: float  # J


@dataclass(frozen=True, eq=False)
class Vehicle:
    examples: Examples
    origin: float  # m
    speed: float
    clock: float

    def cell(self, time: float, units: int) -> int:
        return int((self.origin + self.speed * time) // CELL) % units

    def time_in_range(self, time: float) -> float:
        return (CELL - self._offset(time)) / self.speed

    def cost(self, time: float, iterations: int, bits: int) -> Cost:
        """Of training from `time` on, and then sending the update at the Shannon rate."""
        computing = iterations * CYCLES / self.clock
        distance = math.hypot(self._offset(time + computing) - CELL / 2, SETBACK)
        sending = bits / (BANDWIDTH * math.log2(1 + EDGE_SNR * (CELL / 2 / distance) ** 3))
        energy = CAPACITANCE * iterations * CYCLES * self.clock**2 + POWER * sending
        return Cost(computing + sending, energy)

    def _offset(self, time: float) -> float:
        return (self.origin + self.speed * time) % CELL


def make_fleet(data: Sequence[Examples], units: int, rng: np.random.Generator) -> list[Vehicle]:
    """A vehicle for each set of examples."""
    slow = rng.permutation(len(data)) < STRAGGLERS * len(data)
    return [
        Vehicle(
            examples,
            rng.uniform(0, units * CELL),
            rng.uniform(*SPEEDS),
            rng.uniform(*CLOCKS) / (SLOWDOWN if is_slow else 1),
        )
        for examples, is_slow in zip(data, slow, strict=True)
    ]
