# SPDX-License-Identifier: GPL-3.0-or-later
"""Three `sense` processes on software USRPs and one `fuse`, each in a network namespace."""

import json
import os
import shutil
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.slow
NODES = {"near": "10.0.0.11", "far1": "10.0.0.12", "far2": "10.0.0.13"}
CENTRE = "10.0.0.1:5750"
RADIO = ("--rate", "2e5", "--frequency", "602e6")


class Network:
    """A bridge in the centre's namespace, with a link to each node's and to nothing else."""

    def __init__(self, stack):
        self.stack = stack
        for host in ("centre", *NODES):
            if subprocess.run(["ip", "netns", "add", self.name(host)], check=False).returncode:
                pytest.skip("this system allows no network namespaces")
            stack.callback(subprocess.run, ["ip", "netns", "delete", self.name(host)], check=True)
        self.ip("centre", "link add hub up type bridge", "address add 10.0.0.1/24 dev hub")
        for node, address in NODES.items():
            peer = f"peer name eth0 netns {self.name(node)}"
            self.ip("centre", f"link add {node} up master hub type veth {peer}")
            self.ip(node, f"address add {address}/24 dev eth0", "link set eth0 up")

    def name(self, host):
        return f"flcss-{os.getpid()}-{host}"

    def ip(self, host, *commands):
        for command in commands:
            subprocess.run(["ip", "-n", self.name(host), *command.split()], check=True)

    def start(self, host, *command, **pipes):
        process = subprocess.Popen(["ip", "netns", "exec", self.name(host), *command], **pipes)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def harm(self, loss=0, cut=None):
        """Drops `loss` percent of the packets each way, and all those of the node `cut`."""
        chains = ""
        for hook, side in (("input", "saddr"), ("output", "daddr")):
            chains += f"chain {hook} {{ type filter hook {hook} priority 0\n"
            chains += f"numgen random mod 100 < {loss} drop\n" if loss else ""
            chains += f"ip {side} {NODES[cut]} drop\n" if cut else ""
            chains += "}\n"
        nft = self.start("centre", "nft", "-f", "-", stdin=subprocess.PIPE, text=True)
        nft.communicate(f"flush ruleset\ntable ip harm {{\n{chains}}}\n")
        assert nft.returncode == 0


@pytest.fixture
def network():
    if os.geteuid() != 0 or not (shutil.which("ip") and shutil.which("nft")):
        pytest.skip("network namespaces need root, iproute2 and nftables")
    with ExitStack() as stack:
        yield Network(stack)


def records(path):
    lines = Path(path).read_text().split("\n")[:-1] if Path(path).exists() else []
    return [json.loads(line) for line in lines]


def watch(path, enough):
    """The states of the slots from now on, once `enough` holds of them."""
    start, give_up = time.time() + 0.1, time.monotonic() + 60
    while not enough(states := [r["state"] for r in records(path) if r["time"] > start]):
        assert time.monotonic() < give_up, states[-20:]
        time.sleep(0.2)
    return states


def deciding(states):
    """Whether nearly all of the last three seconds are decided, both ways."""
    last = states[-600:]
    return len(last) == 600 and last.count("unknown") < 60 and last.count("idle") > 150


def test_decisions_survive_loss_partitions_and_kills(cli, software_radio, network):
    rng, radios = np.random.default_rng(0), {}
    cli("keys", *NODES)
    for name in NODES:
        noise = rng.standard_normal((2, 2, 1_000_000, 2), np.float32).view(np.complex64)[..., 0]
        np.asarray(noise[0].T, order="C").tofile("noise.cf32")
        cli("calibrate", "noise.cf32", "--channels", 2, *RADIO, "--output", f"{name}.npz")
        if name == "near":
            on = np.arange(1_000_000) // 50_000 % 2
            noise[1] += on * np.exp(2j * np.pi * rng.random(1_000_000))
        radios[name] = software_radio(noise[1])

    def sense(name, *more):
        reporting = ("--report-to", CENTRE, "--key", f"keys/{name}.key", *more)
        command = ("flcss", "sense", radios[name], "--calibration", f"{name}.npz", *reporting)
        return network.start(name, *command)

    def fuse(output, *more):
        listening = ("--listen", CENTRE, "--keys", "keys", "--output", output, *more)
        return network.start("centre", "flcss", "fuse", *listening)

    def stays_unknown(path):
        states = watch(path, lambda states: len(states) >= 400)
        assert "idle" not in states
        assert states.count("unknown") > 200  # The rest are the far nodes' false alarms.

    centre = fuse("first.jsonl", "--node", "near")
    near, far1, _ = sense("near", "--output", "near.jsonl"), sense("far1"), sense("far2")
    watch("first.jsonl", deciding)
    network.harm(loss=10)
    watch("first.jsonl", deciding)
    network.harm(loss=10, cut="far2")
    watch("first.jsonl", deciding)
    network.harm()
    far1.kill()
    watch("first.jsonl", deciding)
    network.harm(cut="near")
    stays_unknown("first.jsonl")

    centre.kill()
    centre.wait()
    sense("far1")
    fuse("second.jsonl")
    stays_unknown("second.jsonl")
    network.harm()
    watch("second.jsonl", deciding)
    near.kill()
    near.wait()
    stays_unknown("second.jsonl")

    heard = records("near.jsonl")
    assert np.allclose(np.diff([record["time"] for record in heard]), 0.005, atol=1e-5)
    strong = np.array([record["time"] for record in heard if (record["score"] or 0) > 8])
    fused = records("first.jsonl") + records("second.jsonl")
    idle = np.array([[r["time"], r["duration"]] for r in fused if r["state"] == "idle"])
    middle = idle[:, :1] + idle[:, 1:] / 2
    assert len(strong) > 1000
    assert not np.any((strong < middle) & (middle < strong + 0.005))
