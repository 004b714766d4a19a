# SPDX-License-Identifier: GPL-3.0-or-later
import json
from pathlib import Path

import numpy as np
import pytest
from gnuradio.flcss.detection import load_model
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.federated import checkpoints, rules
from gnuradio.flcss.federated.coordinator import Coordinator
from gnuradio.flcss.federated.flower.keys import node_keys
from gnuradio.flcss.federated.local import local_update
from gnuradio.flcss.federated.settings import Settings
from gnuradio.flcss.models.architectures import ARCHITECTURES
from gnuradio.flcss.models.examples import simulated
from gnuradio.flcss.models.training import Examples
from gnuradio.flcss.models.weights import get_weights
from gnuradio.flcss.simulation import Scene, Transmitter
from sites import WINDOW, largest_difference, record, stored_weights

SCENE = Scene(4, WINDOW, (Transmitter(-9),))


def examples(seed, name="default"):
    return [simulated(ARCHITECTURES[name], [SCENE], 300, seed)]


def start(name="default", **fields):
    weights = get_weights(ARCHITECTURES[name].network(4))
    return Coordinator(Settings(name, 4, WINDOW, **fields), examples(99, name), weights)


@pytest.fixture(scope="module")
def updates():
    """Three honest nodes' first updates, and one from inverted labels."""
    coordinator = start(epochs=8)
    sites = {name: examples(seed) for seed, name in enumerate("abc")}
    sites["inverted"] = [Examples(part.features, ~part.busy) for part in examples(3)]
    return {
        name: local_update(coordinator.settings, coordinator.weights, sites[name], name, 1)
        for name in sites
    }


def merged(updates, names, extra=(), **fields):
    coordinator = start(**fields)
    coordinator.merge_round({name: updates[name] for name in names} | dict(extra))
    return coordinator


def test_the_average_is_weighted():
    updates = {"a": {"w": np.float32([0, 4])}, "b": {"w": np.float32([4, 0])}}
    np.testing.assert_array_equal(rules.average(updates, {"a": 0.1, "b": 0.3})["w"], [3, 1])


def test_inverted_labels_get_no_weight_except_by_the_papers_rule(updates):
    honest, attacked = merged(updates, "abc"), merged(updates, updates)
    assert largest_difference(attacked.weights, honest.weights) == 0
    assert merged(updates, updates, weighting="paper").history[0]["inverted"].weight > 0.1
    assert merged(updates, updates, weighting="equal").history[0]["inverted"].weight == 1


def test_the_model_stays_when_no_update_beats_chance(updates):
    assert largest_difference(merged(updates, ["inverted"]).weights, start().weights) == 0


@pytest.mark.parametrize(
    "spoil",
    [
        lambda update: {name: array * np.nan for name, array in update.items()},
        lambda update: {name: array + np.inf for name, array in update.items()},
        lambda update: {name: array[None] for name, array in update.items()},
        lambda update: {name: array.astype(str) for name, array in update.items()},
        lambda update: update | {"extra": np.zeros(1, np.float32)},
        lambda update: {},
    ],
)
def test_unsound_updates_are_dropped(updates, spoil):
    attacked = merged(updates, "ab", {"c": spoil(updates["c"])}, weighting="equal")
    assert attacked.history[0]["c"].outcome == "dropped"
    assert not largest_difference(
        attacked.weights, merged(updates, "ab", weighting="equal").weights
    )


@pytest.mark.parametrize("factor", [1e3, 1e38])
def test_oversized_updates_are_clipped(updates, factor):
    sent = start().weights
    huge = rules.mix(sent, updates["c"], factor)
    attacked = merged(updates, "abc", {"x": huge, "y": huge}, weighting="equal")
    outcomes = [verdict.outcome for verdict in attacked.history[0].values()]
    assert outcomes == ["accepted"] * 3 + ["clipped"] * 2
    longest = max(rules.distance(updates[name], sent) for name in "abc")
    assert rules.distance(attacked.weights, sent) < 1.4 * longest


def test_an_asynchronous_update_counts_by_staleness_and_contribution(updates):
    coordinator = start(weighting="equal")
    first = coordinator.offer()
    for _ in range(3):
        coordinator.merge_one("a", updates["a"], first)
    before = coordinator.weights
    coordinator.merge_one("b", updates["b"], first)
    share = rules.distance(coordinator.weights, before) / rules.distance(updates["b"], before)
    assert share == pytest.approx(0.5 * (3 + 1) ** -0.5 * 2, rel=1e-4)
    assert rules.contribution_factor(count=3, mean_count=1) == 0.5


def test_later_rounds_train_and_send_only_the_convolutions():
    coordinator, site = start("cnn", full_rounds=1, weighting="equal"), examples(0, "cnn")
    for number in (1, 2):
        before = coordinator.weights
        coordinator.merge_round(
            {"a": local_update(coordinator.settings, before, site, "a", number)}
        )
    changed = {name for name in before if (before[name] != coordinator.weights[name]).any()}
    assert changed == {name for name in before if name.startswith("convolutions")}
    assert coordinator.history[1]["a"].size <= 100_000 < coordinator.history[0]["a"].size


def test_sites_with_different_antennas_federate_and_resume(cli):
    sites = [f"--site=n{count}={record(f'n{count}', count, count)}" for count in (2, 4, 5)]
    common = "federate", *sites, "--window", WINDOW, "--validate", record("held", 4)
    cli(*common, "--rounds", 3, "--output", "whole")
    cli(*common, "--rounds", 2)
    assert "--resume or --overwrite" in cli(*common, status=2).err
    assert "seed 0, not 1" in cli(*common, "--resume", "--seed", 1, status=2).err
    cli(*common, "--rounds", 3, "--resume")
    for name in ("global.onnx", "personal-n5.onnx"):
        whole, resumed = (stored_weights(Path(folder, name)) for folder in ("whole", "federation"))
        assert largest_difference(whole, resumed) == 0
        assert load_model(Path("federation", name)).info.channels is None
    shipped = stored_weights(ARCHITECTURES["default"].shipped)
    assert largest_difference(stored_weights("whole/global.onnx"), shipped) > 0
    last = checkpoints.load(Path("whole/checkpoint.npz")).history[-1]
    trust = json.loads(Path("whole/trust.json").read_text())["weights"]
    assert trust == {name: pytest.approx(last[name].auc - 0.5) for name in ("n2", "n4", "n5")}

    Path("federation/checkpoint.npz").write_bytes(Path("whole/checkpoint.npz").read_bytes()[:500])
    assert "not a whole checkpoint" in cli(*common, "--resume", status=2).err


def test_simulated_sites_are_the_default(cli):
    assert "node3" in cli("federate", "--rounds", 1, "--window", WINDOW).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--site a.sigmf-meta", "NAME=RECORDING"),
        ("--rounds 2 server --keys k", "after `server`"),
        ("server --keys k --listen 9092", "HOST:PORT"),
        ("server --keys k --window 100", "has no server.key"),
        ("keys ../a", "cannot name a node"),
        ("keys a a", "already"),
        ("keys a --host h:9092", "no port"),
    ],
)
def test_mistakes_get_one_sentence(cli, arguments, message):
    assert message in cli("federate", *arguments.split(), status=2).err


def test_keys_are_private_and_never_replaced(cli):
    cli("federate", "keys", "a", "--output", "k")
    files = {path: path.read_bytes() for path in Path("k").glob("*/*")}
    cli("federate", "keys", "a", "--output", "k", status=2)
    cli("federate", "keys", "b", "--output", "k")
    assert all(path.read_bytes() == content for path, content in files.items())
    assert [path.stat().st_mode & 0o777 for path in Path("k").glob("*/*.key")] == [0o600] * 3


def test_public_keys_survive_windows_line_ends_but_not_damage(cli):
    cli("federate", "keys", "a", "--output", "k")
    path = Path("k/server/a.pub")
    key = path.read_bytes()
    path.write_bytes(key.replace(b"\n", b"\r\n"))
    assert node_keys(path.parent) == {"a": key}
    for content in (key, key[:100]):
        path.with_stem("b").write_bytes(content)
        with pytest.raises(InputError, match="damaged, or a copy"):
            node_keys(path.parent)
