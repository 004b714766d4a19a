# SPDX-License-Identifier: GPL-3.0-or-later
"""`flcss federate server` and `node` as separate processes, over real Flower."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from gnuradio.flcss.federated import checkpoints
from gnuradio.flcss.federated.flower import app, node
from gnuradio.flcss.federated.flower.processes import free_port, running
from gnuradio.flcss.federated.settings import Settings
from sites import WINDOW, largest_difference, record, stored_weights

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

CNN = ("--architecture", "cnn")
SMALL_CNN = (*CNN, "--channels", 4, "--full-rounds", 1)


class Hosts:
    """Starts the commands in `folder`, and finds whatever they started in turn."""

    def __init__(self, folder):
        self.folder, self.address = folder, f"127.0.0.1:{free_port()}"
        self.started = []

    def server(self, *options, within=()):
        where = "--keys", "federation-keys/server", "--listen", self.address, "--output", "server"
        return self._start(within, "server", *where, *options)

    def node(self, name, *options, within=()):
        where = "--keys", f"federation-keys/{name}", "--server", self.address, "--output", name
        return self._start(within, "node", f"{name}.sigmf-meta", *where, *options)

    def descendants(self, name=""):
        """Flower's processes, known by the home that the command called `name` gave them."""
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if f"FLWR_HOME={self.folder / name}/".encode() in path.read_bytes():
                    found.append(int(path.parent.name))
        return found

    def history(self):
        path = self.folder / "server" / checkpoints.CHECKPOINT
        return [sorted(each) for each in checkpoints.load(path).history] if path.exists() else []

    def until(self, condition, *alive):
        while not condition():
            for process in alive:
                assert process.poll() is None or condition(), process.stdout.read()
            time.sleep(0.05)

    def _start(self, within, *arguments):
        command = [*within, "flcss", "federate", *map(str, arguments), "--window", str(WINDOW)]
        self.started.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        )
        return self.started[-1]


@pytest.fixture
def hosts(cli, tmp_path):
    hosts = Hosts(tmp_path)
    yield hosts
    for process in hosts.started:
        process.kill()
        process.communicate()
    for pid in hosts.descendants():
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def finish(*processes, status=0):
    for process in processes:
        output = process.stdout.read()
        assert process.wait() == status, output
    return output


def prepare(cli, antennas, *key_options):
    for seed, (name, channels) in enumerate(antennas.items()):
        record(name, channels, seed)
    cli("federate", "keys", *antennas, *key_options)


def in_process(cli, names, *options):
    sites = [f"--site={name}={name}.sigmf-meta" for name in names]
    cli("federate", *sites, "--window", WINDOW, *options)


def assert_same(first, second):
    assert largest_difference(stored_weights(first), stored_weights(second)) < 1e-5


def test_three_nodes_give_the_in_process_model(cli, hosts):
    prepare(cli, {"a": 2, "b": 4, "c": 5})
    options = "--rounds", 2, "--from", "scratch", "--seed", 3
    finish(hosts.server(*options), *map(hosts.node, "abc"))
    assert not hosts.descendants()
    assert hosts.history() == [["a", "b", "c"]] * 2
    in_process(cli, "abc", *options)
    assert_same("server/global.onnx", "federation/global.onnx")
    for name in "abc":
        assert_same(f"{name}/global.onnx", "federation/global.onnx")
        assert_same(f"{name}/personal.onnx", f"federation/personal-{name}.onnx")


def test_a_killed_node_costs_its_update_and_a_killed_server_resumes(cli, hosts):
    prepare(cli, {"a": 4, "b": 4})
    options = *SMALL_CNN, "--rounds", 3
    server, kept, lost = hosts.server(*options), hosts.node("a", *CNN), hosts.node("b", *CNN)
    hosts.until(hosts.history, server, kept, lost)
    for pid in [lost.pid, *hosts.descendants("b")]:  # as in a power cut: it says no goodbye
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    hosts.until(lambda: len(hosts.history()) == 2, server, kept)
    server.kill()
    hosts.until(lambda: not hosts.descendants("server"))
    assert "Resuming after round 2" in finish(hosts.server(*options, "--resume"))
    finish(kept)
    assert hosts.history() == [["a", "b"], ["a"], ["a"]]
    in_process(cli, "ab", *SMALL_CNN, "--rounds", 1)
    in_process(cli, "a", *options, "--resume")
    assert_same("server/global.onnx", "federation/global.onnx")
    assert_same("a/personal.onnx", "federation/personal-a.onnx")


def test_a_supernode_that_hangs_on_its_way_out_is_replaced(cli, tmp_path, monkeypatch):
    cli("federate", "keys", "a")
    scripts = ["echo KeyboardInterrupt; sleep 3600", f"touch $FLWR_HOME/{app.DONE}"]
    monkeypatch.setattr(
        node, "running", lambda _, *rest: running(["sh", "-c", scripts.pop(0)], *rest)
    )
    node.join([], Settings(), "", Path("federation-keys/a"), tmp_path, print)
    assert not scripts


def test_a_stalled_node_does_not_hold_up_asynchronous_rounds(cli, hosts):
    prepare(cli, {"fast": 2, "slow": 2})
    server, slow = hosts.server("--rounds", 1, "--asynchronous"), hosts.node("slow")
    log = Path("slow/flower.log")
    hosts.until(lambda: log.exists() and "SuperNode ID" in log.read_text(), server, slow)
    stalled = hosts.descendants("slow")
    for pid in stalled:
        os.kill(pid, signal.SIGSTOP)
    fast = hosts.node("fast")
    hosts.until(hosts.history, server, fast)
    for pid in stalled:
        os.kill(pid, signal.SIGCONT)
    assert hosts.history() == [["fast"]]
    finish(fast, server)
    assert_same("fast/global.onnx", "server/global.onnx")


FIREWALL = """
table inet test {
    counter stray {}
    chain output {
        type filter hook output priority 0;
        th dport 53 counter name stray drop
        ip daddr { 127.0.0.1, 10.77.0.1, 10.77.0.2 } accept
        meta l4proto { tcp, udp } counter name stray drop
    }
}
"""


def sh(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture
def namespaces():
    """Two hosts, each the other's gateway, that count and drop every packet meant for a third."""
    if os.geteuid():
        pytest.skip("making network namespaces needs root")
    names = [f"flcss-{os.getpid()}-{role}" for role in ("server", "node")]
    hosts = [("ip", "netns", "exec", name) for name in names]
    try:
        for name in names:
            sh("ip", "netns", "add", name)
        sh(*hosts[0], *f"ip link add wire type veth peer name wire netns {names[1]}".split())
        for index, host in enumerate(hosts):
            script = f"""link set lo up
                address add 10.77.0.{1 + index}/24 dev wire
                link set wire up
                route add default via 10.77.0.{2 - index}"""
            sh(*host, "ip", "-batch", "-", input=script)
            sh(*host, "nft", "-f", "-", input=FIREWALL)
        yield hosts
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def stray_packets(host):
    listing = json.loads(sh(*host, "nft", "-j", "list", "counter", "inet", "test", "stray"))
    return listing["nftables"][-1]["counter"]["packets"]


START_RUN = """
import ssl, sys, httpx
context = ssl.create_default_context(cafile="federation-keys/a/server.pem")
try:
    print(httpx.post(f"https://{sys.argv[1]}/v1/control/start-run", verify=context).status_code)
except httpx.ConnectError:
    print("closed")
"""


def test_a_stranger_is_refused_and_a_node_cannot_start_a_run(cli, hosts, namespaces, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    at_server, at_node = namespaces
    prepare(cli, {"a": 2, "stranger": 2}, "--host", "10.77.0.1")
    Path("federation-keys/server/stranger.pub").unlink()
    hosts.address = "10.77.0.1:9092"
    server = hosts.server("--rounds", 1, within=at_server)
    assert "refused this node" in finish(hosts.node("stranger", within=at_node), status=2)

    def start_run(host, address):
        return sh(*host, sys.executable, "-c", START_RUN, address).strip()

    ports = {line.split()[3] for line in sh(*at_server, "ss", "-Hlnt").splitlines()}
    (link,) = ports - {hosts.address}
    assert start_run(at_server, link) not in ("404", "closed")  # The operator's machine gets in.
    assert start_run(at_node, link.replace("127.0.0.1", "10.77.0.1")) == "closed"
    assert start_run(at_node, hosts.address) == "404"

    finish(hosts.node("a", within=at_node), server)
    assert hosts.history() == [["a"]]
    assert [stray_packets(host) for host in namespaces] == [0, 0]
    subprocess.run([*at_node, "bash", "-c", "echo >/dev/udp/10.77.0.3/9"], check=False)
    assert stray_packets(at_node) == 1  # so the counter works
