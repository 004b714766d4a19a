# SPDX-License-Identifier: GPL-3.0-or-later
"""TTAFL against FedAvg and its own parts, and its agent against every fixed choice."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import cycle, product

import numpy as np

from ..federated.ttafl.agent import DoubleDqn, episode_cost
from ..federated.ttafl.environment import ACTIONS, TtaflEnv
from ..federated.ttafl.federation import Federation, Scheme, pooled_auc
from ..models.architectures import ARCHITECTURES
from ..models.examples import simulated
from ..models.training import Examples
from ..simulation import Scene, Transmitter
from .study import Arrays, Study


@dataclass(frozen=True)
class Size:
    seeds: int
    episodes: int  # that train the agent
    test_episodes: int
    horizon: float  # simulated seconds that the curves show


FULL = Size(seeds=6, episodes=120, test_episodes=8, horizon=30)
QUICK = Size(seeds=5, episodes=10, test_episodes=1, horizon=4)

VEHICLES, EXAMPLES = 24, 48
SNRS_DB = -12, -6  # the range over the vehicles
SAMPLES_PER_SYMBOL = 1, 8
THETA, KAPPA = 3, 2
TARGET = 0.98  # of the AUC that training on the pooled data reaches
SCHEMES = {
    "TTAFL": Scheme(),
    "synchronous FedAvg": Scheme(synchronous=True),
    "plain asynchronous": Scheme(staleness=False, contribution=False),
    "staleness only": Scheme(contribution=False),
    "contribution only": Scheme(staleness=False),
    "random selection": Scheme(dwell=False),
}
FLEETS = (6, 3), (12, 3), (24, 3), (24, 1), (24, 6)  # vehicles, units
PATIENCE = 200  # simulated seconds, for the target
POINTS = 61  # on a curve over time

World = tuple[list[Examples], list[Examples]]  # each vehicle's examples, and the server's


def run(study: Study, size: Size) -> None:
    seeds = range(size.seeds)
    schemes = _stack([study.step(f"schemes-{i}", _schemes, study, size, i) for i in seeds])
    agents = _stack([study.step(f"agent-{i}", _agent, study, size, i) for i in seeds])
    _tabulate(study, schemes, agents)
    _draw(study, np.linspace(0, size.horizon, POINTS), schemes, agents)


def _stack(runs: list[Arrays]) -> Arrays:
    return {name: np.stack([each[name] for each in runs]) for name in runs[0]}


def _world(seed: int) -> World:
    """Each vehicle hears a wide or a narrow signal, at its own SNR; the server has every kind."""

    def examples(kinds: Iterable[tuple[float, int]], count: int, index: int) -> Examples:
        signals = (Transmitter(snr, samples_per_symbol=n, offset=None) for snr, n in kinds)
        scenes = [Scene(4, 100, (signal,)) for signal in signals]
        return simulated(ARCHITECTURES["default"], scenes, count, seed + index)

    snrs = np.random.default_rng(seed).uniform(*SNRS_DB, VEHICLES).tolist()
    kinds = zip(snrs, cycle(SAMPLES_PER_SYMBOL))
    server = examples(product(np.linspace(*SNRS_DB, 4).tolist(), SAMPLES_PER_SYMBOL), 100, VEHICLES)
    return [examples([kind], EXAMPLES, index) for index, kind in enumerate(kinds)], [server]


def _schemes(study: Study, size: Size, index: int) -> Arrays:
    data, test = _world(study.seed_for("world", index))
    seed = study.seed_for("road", index)
    target = TARGET * pooled_auc(data, test)
    times = np.linspace(0, size.horizon, POINTS)

    def race(federation: Federation, theta: int = THETA, watch_units: bool = False) -> Arrays:
        """The AUC over time, and the time and energy to the target (infinite if it is missed)."""
        rows: list[list[float]] = []
        while federation.time <= (
            size.horizon if any(row[2] >= target for row in rows) else PATIENCE
        ):
            units = [federation.auc(test, unit.weights) for unit in federation.units if watch_units]
            rows.append([federation.time, federation.energy, federation.auc(test), *units])
            federation.advance(theta, KAPPA)
        log = np.array(rows)
        reached = np.append(log[log[:, 2] >= target, :2], [[np.inf, np.inf]], axis=0)[0]
        lost = federation.lost / (federation.lost + federation.updates.total())
        curves = log[np.searchsorted(log[:, 0], times, "right") - 1, 2:].T
        return {"curves": curves, "reached": reached, "lost": np.array(lost)}

    races = {}
    for name, scheme in SCHEMES.items():
        races[name] = race(Federation(data, scheme, seed), watch_units=name == "TTAFL")
    for theta in (1, 9):
        for name in ("TTAFL", "synchronous FedAvg"):
            races[f"{name}, θ={theta}"] = race(Federation(data, SCHEMES[name], seed), theta)
    for vehicles, units in FLEETS:
        races[f"{vehicles}/{units}"] = race(Federation(data[:vehicles], Scheme(), seed, units))
    flat = {f"{name}: {key}": each[key] for name, each in races.items() for key in each}
    return flat | {"target": np.array(target)}


def _agent(study: Study, size: Size, index: int) -> Arrays:
    """Trains the agent, then plays it and every fixed choice on other windows and other roads."""
    training, testing = (TtaflEnv(*_world(study.seed_for(use, index))) for use in ("rl", "test"))
    agent = DoubleDqn(training, study.seed_for("agent", index))
    agent.learn(size.episodes)
    roads = [study.seed_for("episode", index, each) for each in range(size.test_episodes)]

    def cost(policy: Callable[[np.ndarray], int]) -> float:
        return float(np.mean([episode_cost(testing, policy, road) for road in roads]))

    return {
        "agent": np.array(cost(agent.act)),
        "fixed": np.array([cost(lambda _, a=action: a) for action in range(len(ACTIONS))]),  # type: ignore[misc]
        "rewards": np.array(agent.rewards),
        "losses": np.array(agent.losses),
    }


def _spread(values: np.ndarray) -> str:
    return f"{values.mean():.3f} ±{values.std(ddof=1):.3f}"


def _tabulate(study: Study, schemes: Arrays, agents: Arrays) -> None:
    names = [
        *SCHEMES,
        *sorted(key.split(":")[0] for key in schemes if "θ" in key and "lost" in key),
    ]
    rows = []
    for name in names:
        time, energy = schemes[f"{name}: reached"].T
        final = _spread(schemes[f"{name}: curves"][:, 0, -1])
        span = f"{time.min():.1f} to {time.max():.1f}"
        medians = f"{np.median(time):.1f}", span, f"{np.median(energy):.0f}"
        rows.append([name, *medians, final, schemes[f"{name}: lost"].mean()])
    study.table(
        "schemes",
        f"To the target AUC of {_spread(schemes['target'])}, with θ={THETA} and κ={KAPPA}; "
        "medians over seeds, and inf where it was missed",
        ["scheme", "time (s)", "range", "energy (J)", "AUC at the horizon", "updates lost"],
        rows,
    )
    costs = {f"θ={t}, κ={k}": agents["fixed"][:, i] for i, (t, k) in enumerate(ACTIONS)}
    best = min(costs.values(), key=np.mean)
    study.table(
        "agent",
        "Cost of an episode: mean ± standard deviation over seeds",
        ["policy", "cost", "less the best fixed choice's"],
        [
            [name, _spread(cost), _spread(cost - best)]
            for name, cost in ({"double DQN": agents["agent"]} | costs).items()
        ],
    )


def _draw(study: Study, times: np.ndarray, schemes: Arrays, agents: Arrays) -> None:
    def curves(figure_name: str, lines: dict[str, np.ndarray]) -> None:
        with study.figure(figure_name) as figure:
            axes = figure.subplots()
            for label, line in lines.items():
                axes.plot(times, line.mean(axis=0), label=label)
            axes.axhline(schemes["target"].mean(), color="grey", linestyle=":", label="target")
            axes.set(xlabel="simulated time (s)", ylabel="AUC, mean over seeds")
            axes.legend()

    curves("accuracy", {name: schemes[f"{name}: curves"][:, 0] for name in SCHEMES})
    curves(
        "fleets",
        {f"{v} vehicles, {u} units": schemes[f"{v}/{u}: curves"][:, 0] for v, u in FLEETS},
    )
    server, *units = schemes["TTAFL: curves"].swapaxes(0, 1)
    curves("units", {"server": server} | {f"unit {i}": line for i, line in enumerate(units, 1)})
    with study.figure("selection") as figure:
        labels = "time to the target (s)", "energy to the target (J)"
        for column, axes in enumerate(figure.subplots(1, 2)):
            for rule, name in {"by time in range": "TTAFL", "random": "random selection"}.items():
                values = schemes[f"{name}: reached"][:, column]
                axes.plot([rule] * len(values), values, "o", alpha=0.6)
            axes.set(ylabel=labels[column], xlabel="selection; a dot for each seed", xlim=(-1, 2))
            axes.set_ylim(bottom=0)
    with study.figure("agent", 9, 3.5) as figure:
        reward, loss = figure.subplots(1, 2)
        reward.plot(agents["rewards"].mean(axis=0))
        reward.set(xlabel="episode", ylabel="reward, mean over seeds")
        loss.semilogy(agents["losses"].mean(axis=0))
        loss.set(xlabel="learning step", ylabel="loss, mean over seeds")
