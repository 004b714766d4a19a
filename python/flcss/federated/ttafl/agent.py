# SPDX-License-Identifier: GPL-3.0-or-later
"""The double DQN of the paper's Algorithm 1. The paper's values of its constants are lost."""

from collections.abc import Callable
from copy import deepcopy

import gymnasium
import numpy as np
import torch
from torch import nn

DISCOUNT = 0.95  # gamma
BATCH = 64  # h
WARM_UP = 64  # P1: steps before learning starts
LEARN_EVERY = 1  # P2
COPY_EVERY = 25  # H
FINAL_EXPLORATION = 0.05  # epsilon decays from 1 to this


class DoubleDqn:
    def __init__(self, env: gymnasium.Env, seed: int) -> None:
        self._env, self._seed, self._rng = env, seed, np.random.default_rng(seed)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._q = nn.Sequential(
                nn.Linear(env.observation_space.shape[0], 64),
                nn.ReLU(),
                nn.Linear(64, 64),
                nn.ReLU(),
                nn.Linear(64, env.action_space.n),
            )
        self._target = deepcopy(self._q)
        self._optimiser = torch.optim.Adam(self._q.parameters(), 2e-3, fused=True)
        self._memory: list[tuple[np.ndarray, int, float, np.ndarray, bool]] = []
        self.rewards: list[float] = []  # of each episode
        self.losses: list[float] = []  # of each learning step

    @torch.no_grad()
    def act(self, state: np.ndarray) -> int:
        return int(self._q(torch.from_numpy(state)).argmax())

    def learn(self, episodes: int) -> None:
        for episode in range(episodes):
            exploration = FINAL_EXPLORATION ** (episode / episodes)
            state, _ = self._env.reset(seed=None if episode else self._seed)
            total, done = 0.0, False
            while not done:
                explore = self._rng.random() < exploration
                action = (
                    self._rng.integers(self._env.action_space.n) if explore else self.act(state)
                )
                following, reward, done, _, _ = self._env.step(action)
                self._memory.append((state, action, reward, following, done))
                state, total = following, total + reward
                if len(self._memory) > WARM_UP and len(self._memory) % LEARN_EVERY == 0:
                    self._replay()
                if len(self._memory) % COPY_EVERY == 0:
                    self._target.load_state_dict(self._q.state_dict())
            self.rewards.append(total)

    def _replay(self) -> None:
        batch = [self._memory[index] for index in self._rng.integers(len(self._memory), size=BATCH)]
        state, action, reward, following, done = (
            torch.from_numpy(np.array(column)) for column in zip(*batch, strict=True)
        )
        with torch.no_grad():  # One network picks the next action, and the other values it.
            best = self._q(following).argmax(1, keepdim=True)
            future = self._target(following).gather(1, best)[:, 0]
        target = reward.float() + DISCOUNT * future * ~done
        loss = nn.functional.mse_loss(self._q(state).gather(1, action[:, None])[:, 0], target)
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()
        self.losses.append(loss.item())


def episode_cost(env: gymnasium.Env, policy: Callable[[np.ndarray], int], seed: int) -> float:
    state, _ = env.reset(seed=seed)
    cost, done = 0.0, False
    while not done:
        state, reward, done, _, _ = env.step(policy(state))
        cost -= reward
    return cost
