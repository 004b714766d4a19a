# SPDX-License-Identifier: GPL-3.0-or-later
"""The choice of theta and kappa, as a Gymnasium environment."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import gymnasium
import numpy as np

from ...models.training import Examples
from .federation import Federation, Scheme, pooled_auc

ACTIONS = list(product((1, 3, 9), (1, 2, 4)))  # (theta, kappa)
ROUNDS = 8
ENERGY_WEIGHT = 0.2  # points of AUC that one joule is worth


class TtaflEnv(gymnasium.Env):
    """An episode trains a new network on a new road; a step is as many uploads as there are units.

    The loss is how many points (hundredths) the AUC lies below that of pooled training. The agent
    sees it, its last change and the share of the rounds played. The reward is minus the round's
    cost: the loss, plus the weighted energy.
    """

    def __init__(self, data: Sequence[Examples], validation: Sequence[Examples]) -> None:
        self._data, self._validation = data, validation
        self._ceiling = pooled_auc(data, validation)
        self.action_space = gymnasium.spaces.Discrete(len(ACTIONS))
        self.observation_space = gymnasium.spaces.Box(-10, 10, (3,))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._federation = Federation(self._data, Scheme(), int(self.np_random.integers(2**31)))
        self._round, self._loss = 0, self._measure()
        return self._observe(self._loss), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        federation, loss_before, energy_before = (
            self._federation,
            self._loss,
            self._federation.energy,
        )
        for _ in federation.units:
            federation.advance(*ACTIONS[action])
        self._round, self._loss = self._round + 1, self._measure()
        cost = self._loss + ENERGY_WEIGHT * (federation.energy - energy_before)
        return self._observe(loss_before), -cost, self._round == ROUNDS, False, {}

    def _measure(self) -> float:
        return 100 * (self._ceiling - self._federation.auc(self._validation))

    def _observe(self, loss_before: float) -> np.ndarray:
        change = self._loss - loss_before
        return np.array([self._loss / 10, change / 10, self._round / ROUNDS], np.float32)
