# SPDX-License-Identifier: GPL-3.0-or-later
import csv
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gnuradio.flcss.federated.ttafl.agent import DoubleDqn, episode_cost
from gnuradio.flcss.federated.ttafl.environment import TtaflEnv
from gnuradio.flcss.federated.ttafl.federation import Federation, Scheme
from gnuradio.flcss.federated.ttafl.road import CELL, Vehicle
from gnuradio.flcss.models.architectures import ARCHITECTURES
from gnuradio.flcss.models.examples import simulated
from gnuradio.flcss.simulation import Scene, Transmitter
from gymnasium.utils.env_checker import check_env


@pytest.fixture(scope="module")
def world():
    scene = Scene(4, 100, (Transmitter(-4),))
    examples = simulated(ARCHITECTURES["default"], [scene], 800, seed=0)
    return [examples[start : start + 32] for start in range(0, 384, 32)], [examples[384:]]


def drive(data, scheme, seconds, theta):
    federation = Federation(data, scheme, seed=1)
    while federation.time < seconds:
        federation.advance(theta, 2)
    return federation


def test_a_vehicles_place_and_costs():
    vehicle = Vehicle(None, origin=CELL - 100, speed=20, clock=2e9)
    assert vehicle.time_in_range(0) == 5
    assert [vehicle.cell(time, units=2) for time in (4, 6, 26)] == [0, 1, 0]
    assert vehicle.cost(0, iterations=5, bits=0) == pytest.approx((1.0, 0.8))
    near, far = (vehicle.cost(time, 0, bits=10_000).delay for time in (15, 4))
    assert 0 < near < far


@pytest.mark.parametrize("synchronous", [False, True])
def test_the_vehicles_train_a_detector(world, synchronous):
    data, test = world
    assert drive(data, Scheme(synchronous), 30 if synchronous else 10, theta=3).auc(test) > 0.9


def test_selection_by_time_in_range_loses_no_update(world):
    assert drive(world[0], Scheme(), 15, theta=9).lost == 0
    assert drive(world[0], Scheme(dwell=False), 15, theta=9).lost > 0


def test_the_environment_keeps_gymnasiums_contract(world):
    check_env(TtaflEnv(*world), skip_render_check=True)


class Patience(gymnasium.Env):
    """Action 0 pays at once; action 1 pays more, but a step later."""

    action_space = gymnasium.spaces.Discrete(2)
    observation_space = gymnasium.spaces.Box(0, 1, (1,))

    def reset(self, seed=None):
        self.waited = False
        return np.float32([0]), {}

    def step(self, action):
        if self.waited or action == 0:
            return np.float32([0]), 1.0 if self.waited else 0.5, True, False, {}
        self.waited = True
        return np.float32([1]), 0.0, False, False, {}


def test_the_agent_learns_to_wait_for_a_reward():
    agent = DoubleDqn(Patience(), seed=0)
    agent.learn(200)
    assert episode_cost(Patience(), agent.act, seed=0) == -1


@pytest.mark.slow
def test_the_quick_study_has_ttafl_ahead_of_fedavg(cli):
    cli("reproduce", "ttafl", "--quick", "--output", "out")
    with Path("out/schemes.csv").open(encoding="utf-8") as file:
        times = {row["scheme"]: float(row["time (s)"]) for row in csv.DictReader(file)}
    assert times["TTAFL"] < times["synchronous FedAvg"]
    assert len(list(Path("out").glob("*.png"))) == 5
