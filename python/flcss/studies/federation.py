# SPDX-License-Identifier: GPL-3.0-or-later
"""What the federation is worth: against hostile nodes, and against pooling or training alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..federated.coordinator import Coordinator
from ..federated.in_process import Sites, collect_updates, federate
from ..federated.local import personalise
from ..federated.settings import Settings
from ..models.architectures import ARCHITECTURES
from ..models.examples import simulated
from ..models.training import Examples, detection_rates, train
from ..models.weights import Weights, get_weights
from ..simulation import Scene, Transmitter
from .study import Arrays, Study


@dataclass(frozen=True)
class Size:
    seeds: int
    examples: int  # at a typical node
    test: int
    rounds: int


FULL = Size(seeds=3, examples=1200, test=6000, rounds=6)
QUICK = Size(seeds=1, examples=300, test=1000, rounds=4)

# The attacked federation's (antennas, SNR in dB), of which the last two are hostile.
ATTACKED = [(2, -10), (4, -13), (5, -14), (4, -13), (2, -10)]
ATTACKS = ("none", "inverted labels", "NaN", "1000-fold")
# The unequal federation: (SNR in dB, examples as a multiple of the typical).
UNEQUAL = {"rich": (-16, 2.0), "middling": (-18, 1.0), "poor": (-20, 0.125)}
TEST_SNR_DB = -18

Tamper = Callable[[Weights, Weights], Weights]
TAMPERS: dict[str, Tamper] = {
    "NaN": lambda update, sent: {name: array * np.nan for name, array in update.items()},
    "1000-fold": lambda update, sent: {
        name: sent[name] + 1000 * (array - sent[name]) for name, array in update.items()
    },
}


def run(study: Study, size: Size) -> None:
    seeds = range(size.seeds)
    rows = []
    for start in ("built-in", "random"):
        runs = [study.step(f"attacks-{start}-{i}", _attacks, study, size, start, i) for i in seeds]
        rows += [[start, *row] for row in _summary(runs, "none, auc")]
    study.table(
        "attacks",
        "Two of five nodes attack the default network; 'none' is the three honest nodes alone",
        ["start", "attack, weighting", "Pd", "Pf", "Pd less honest", "in the worst seed"],
        rows,
    )
    runs = [study.step(f"unequal-{i}", _unequal, study, size, i) for i in seeds]
    sizes = np.max([each.pop("bytes") for each in runs], axis=0) / 1e6
    pooled = [name for name in runs[0] if name.startswith("pooled")]
    study.table(
        "unequal",
        f"The CNN with unequal data and SNR, tested at {TEST_SNR_DB} dB",
        ["model", "Pd", "Pf", "Pd less the best pooled", "in the worst seed"],
        _summary(runs, max(pooled, key=lambda name: sum(each[name][0] for each in runs))),
    )
    study.table("traffic", "Weights that a node sends", ["round", "MB"], enumerate(sizes, 1))


def _summary(runs: list[Arrays], reference: str) -> list[list[object]]:
    rows = []
    for name in runs[0]:
        gains = [each[name][0] - each[reference][0] for each in runs]
        rates = np.mean([each[name] for each in runs], axis=0)
        rows.append([name, *rates, np.mean(gains), min(gains)])
    return rows


def _examples(name: str, channels: int, snr_db: float, count: int, seed: int) -> Examples:
    scene = Scene(channels, transmitters=(Transmitter(snr_db),))
    return simulated(ARCHITECTURES[name], [scene], count, seed)


def _start(settings: Settings, built_in: bool = False) -> Weights:
    architecture = ARCHITECTURES[settings.architecture]
    path = architecture.shipped if built_in else None
    return get_weights(architecture.network(settings.channels, settings.seed, path))


def _federate(coordinator: Coordinator, sites: Sites, tamper: Tamper | None = None) -> Weights:
    while not coordinator.finished:
        updates = collect_updates(coordinator, sites)
        if tamper:
            updates |= {n: tamper(updates[n], coordinator.weights) for n in list(sites)[-2:]}
        coordinator.merge_round(updates)
    return coordinator.weights


def _attacks(study: Study, size: Size, start: str, index: int) -> Arrays:
    def sets(purpose: str, places: list[tuple[int, int]], count: int) -> list[Examples]:
        return [
            _examples("default", *place, count, study.seed_for(purpose, index, at))
            for at, place in enumerate(places)
        ]

    places = list(dict.fromkeys(ATTACKED))
    data = sets("train", ATTACKED, size.examples)
    validation = sets("validation", places, 600 // len(places))
    test = sets("test", places, size.test // len(places))
    settings = Settings(rounds=size.rounds, seed=study.seed_for("attacks", index))
    results = {}
    cases = [(attack, "auc") for attack in ATTACKS]
    for attack, weighting in [*cases, ("inverted labels", "paper"), ("inverted labels", "equal")]:
        hostile = [] if attack == "none" else data[3:]
        if attack == "inverted labels":
            hostile = [Examples(part.features, ~part.busy) for part in hostile]
        sites = {str(at): [part] for at, part in enumerate(data[:3] + hostile)}
        chosen = replace(settings, weighting=weighting)
        coordinator = Coordinator(chosen, validation, _start(chosen, start == "built-in"))
        weights = _federate(coordinator, sites, TAMPERS.get(attack))
        results[f"{attack}, {weighting}"] = np.array(detection_rates(chosen.network(weights), test))
    return results


def _unequal(study: Study, size: Size, index: int) -> Arrays:
    def examples(purpose: str, snr_db: float, count: float) -> list[Examples]:
        return [_examples("cnn", 16, snr_db, int(count), study.seed_for(purpose, index))]

    sites = {node: examples(node, snr, n * size.examples) for node, (snr, n) in UNEQUAL.items()}
    test = examples("test", TEST_SNR_DB, size.test)
    settings = Settings("cnn", rounds=size.rounds, seed=study.seed_for("unequal", index))
    validation = examples("validation", TEST_SNR_DB, 600)

    def centrally(sets: list[Examples], epochs: int) -> Weights:
        network = settings.network(_start(settings))
        features, busy = [part.features for part in sets], [part.busy for part in sets]
        whole = Examples(np.concatenate(features), np.concatenate(busy))
        rate = ARCHITECTURES["cnn"].learning_rate
        train(network, [whole], epochs=epochs, learning_rate=rate, seed=settings.seed)
        return get_weights(network)

    coordinator = Coordinator(settings, validation, _start(settings))
    federate(coordinator, sites)
    # As many epochs as each node makes, and half of that in case they overfit.
    epochs, pool = size.rounds * settings.epochs, [part for (part,) in sites.values()]
    models = {
        **{f"pooled, {count} epochs": centrally(pool, count) for count in (epochs // 2, epochs)},
        "federated": coordinator.weights,
        "poor node, personalised": personalise(
            settings, coordinator.weights, sites["poor"], "poor"
        ),
        "poor node alone": centrally(sites["poor"], epochs),
    }
    results = {
        name: np.array(detection_rates(settings.network(weights), test))
        for name, weights in models.items()
    }
    return results | {"bytes": np.array([each["poor"].size for each in coordinator.history])}
