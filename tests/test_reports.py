# SPDX-License-Identifier: GPL-3.0-or-later
"""Reports between nodes and a live centre, on loopback."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import zmq
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.fusion import Centre
from gnuradio.flcss.io import listener
from gnuradio.flcss.io import report_receiver as causes
from gnuradio.flcss.io.keys import make_keys, node_keys
from gnuradio.flcss.io.listener import Listener
from gnuradio.flcss.io.report_receiver import ReportReceiver
from gnuradio.flcss.io.reports import MAX_BYTES, Report, ReportSender, endpoint
from gnuradio.flcss.scores import Scores, State

MS = 10**6


def scores(values, start):
    return Scores(np.float32(values), None, start + np.arange(len(values)) * MS, 1e-3, 602e6)


def until(condition, step=lambda: time.sleep(0.01)):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        step()


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def keys(tmp_path):
    make_keys(tmp_path / "keys", ["a", "b", "c"])
    return tmp_path / "keys"


class Site:
    """A live centre that the test steps. Its own clock stands still, so load cannot upset it."""

    def __init__(self, stack, monkeypatch, keys=None, deadline=60):
        self.stack, self.keys, self.states = stack, keys, []
        self.start = time.time_ns() - 2000 * MS
        monkeypatch.setattr(time, "time", lambda: self.start / 1e9 + 2)
        self.centre = Centre(deadline=deadline)
        self.receiver = stack.enter_context(ReportReceiver("0", keys))
        self.listener = Listener(self.centre, self.receiver, deadline=0.01)
        self.dropped = self.receiver.dropped

    def node(self, name, key=None):
        key = key or (self.keys and self.keys / f"{name}.key")
        return self.stack.enter_context(ReportSender(self.receiver.address, key, name))

    def raw(self):
        context = self.stack.enter_context(zmq.Context())
        push = self.stack.enter_context(context.socket(zmq.PUSH))
        push.linger = 0
        push.connect(self.receiver.address)
        return push

    def expect(self, *names):
        for name in names:
            self.centre.join(name)

    def step(self):
        for fused in self.listener.step():
            self.states += fused.state.tolist()

    def until(self, condition):
        until(condition, self.step)

    def count(self, name, what):
        known = name in self.centre.nodes
        return self.centre.kernel.counts(self.centre.nodes[name])[what] if known else 0


@pytest.fixture
def site(stack, monkeypatch):
    return lambda *args, **settings: Site(stack, monkeypatch, *args, **settings)


def test_a_report_survives_the_wire():
    report = Report("nœud 1", 18 * 10**17 + 1, 1 / 3000, 602e6, np.float32([1.5, np.nan]))
    back = Report.unpack(report.pack())
    assert back[:4] == report[:4]
    np.testing.assert_array_equal(back.score, report.score)


def test_any_frame_is_refused_or_harmless():
    rng, centre = np.random.default_rng(0), Centre(deadline=1)
    clean = np.frombuffer(Report("a", 10**18, 1e-3, 6e8, np.zeros(4, "f")).pack(), np.uint8)
    taken = 0
    for now in range(5000):
        frame = clean[: rng.choice([len(clean), rng.integers(1, len(clean))])].copy()
        frame[rng.integers(len(frame), size=3)] = rng.integers(256, size=3)
        if report := Report.unpack(frame.tobytes()):
            taken += 1
            centre.kernel.push(centre.join("a"), *report[1:5], now)
            for fused in centre.decide(now):
                assert np.all(np.isfinite(fused.score) == (fused.state != State.UNKNOWN))
    assert 100 < taken < 2500


@pytest.mark.parametrize(
    ("address", "keyed", "expected"),
    [
        ("5750", False, "tcp://127.0.0.1:5750"),
        ("localhost:1", False, "tcp://127.0.0.1:1"),
        ("tcp://[::1]:1", False, "tcp://[::1]:1"),
        ("*:1", True, "tcp://*:1"),
        ("*:1", False, None),
        ("192.0.2.1:1", False, None),
        ("127.0.0.1.example:1", False, None),
        ("udp://127.0.0.1:1", True, None),
        ("127.0.0.1:70000", True, None),
    ],
)
def test_only_loopback_goes_without_keys(address, keyed, expected):
    if expected:
        assert endpoint(address, keyed) == expected
    else:
        with pytest.raises(InputError):
            endpoint(address, keyed)


def test_keys_command(cli):
    cli("keys", "a", "b")
    centre = Path("keys/centre.key").read_text()
    cli("keys", "c")
    assert Path("keys/centre.key").read_text() == centre
    assert node_keys("keys/a.key")[1] == node_keys("keys/c.key")[1]
    assert {path.stat().st_mode & 0o077 for path in Path("keys").glob("*.key")} == {0}
    assert "--overwrite" in cli("keys", "d", "a", status=2).err
    assert not Path("keys/d.key").exists()
    for name in ("../e", "centre"):
        assert "cannot name" in cli("keys", name, status=2).err
    with pytest.raises(InputError, match="no node key"):
        node_keys("keys/centre.key")


def test_a_node_is_known_by_its_key_and_cannot_speak_as_another(site, keys):
    site = site(keys)
    site.node("b", key=keys / "a.key").write(scores([0], site.start))
    site.until(lambda: site.states)
    assert list(site.centre.nodes) == ["a"]


def test_wrong_keys_get_nothing_in(site, keys, tmp_path):
    make_keys(tmp_path / "other", ["a"])
    (keys / "c.pub").rename(tmp_path / "c.pub")
    site = site(keys)
    refused = site.node("c")
    strangers = [refused, site.node("a", tmp_path / "other" / "a.key")]
    strangers.append(site.stack.enter_context(ReportSender(site.receiver.address)))

    def all_failed():
        for node in strangers:
            node.write(scores([0], site.start))
        return not any("never connected" in str(node) for node in strangers)

    site.until(all_failed)
    assert "refuses this key" in str(refused)
    assert site.dropped[causes.REFUSED]
    assert not site.centre.nodes

    (tmp_path / "c.pub").rename(keys / "c.pub")
    site.until(lambda: refused.write(scores([0], site.start)) or site.states)
    assert list(site.centre.nodes) == ["c"]


def test_deleting_a_public_key_shuts_a_connected_node_out(site, keys):
    site = site(keys)
    node = site.node("a")
    node.write(scores([0], site.start))
    site.until(lambda: site.states)
    (keys / "a.pub").unlink()
    node.write(scores([0], site.start + MS))
    site.until(lambda: site.dropped[causes.REVOKED])
    assert site.count("a", "taken") == 1


def test_replayed_stale_and_future_reports_make_no_idle(site):
    site = site()
    node = site.node("a")
    for values, start in [
        ([0] * 5, -3600_000),
        ([0] * 5, 3600_000),
        ([9] * 5, 0),
        ([0] * 5, 0),
        ([np.inf, np.nan, -3e38, 3e38], 5),
    ]:
        node.write(scores(values, site.start + start * MS))
    site.until(lambda: len(site.states) >= 9)
    assert site.states == [State.BUSY] * 5 + [State.UNKNOWN] * 3 + [State.BUSY]
    assert site.dropped == {causes.STALE: 1, causes.FUTURE: 1}
    assert site.count("a", "repeated") == 5


def test_a_node_that_is_early_cannot_make_the_others_late(site, monkeypatch):
    site, clock = site(deadline=0.5), [0.0]
    monkeypatch.setattr(
        listener, "time", SimpleNamespace(monotonic=lambda: clock[0], time=time.time)
    )
    early, honest = site.node("early"), site.node("honest")
    early.write(scores([0] * 900, site.start + 2000 * MS))
    site.until(lambda: site.count("early", "taken"))
    for first in range(0, 900, 100):
        honest.write(scores([9] * 100, site.start + (2000 + first) * MS))
        site.until(lambda first=first: site.count("honest", "taken") > first)
        clock[0] += 0.1
        site.step()
    assert site.states == [State.BUSY] * 900


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_100_000_bad_frames_leave_no_trace(site):
    site, rng = site(), np.random.default_rng(0)
    good = Report("a", site.start, 1e-3, 602e6, np.zeros(500, np.float32)).pack()
    frames = [b"", good[:-1], good + b"0", b"FLCS\2" + good[5:], rng.bytes(MAX_BYTES)] * 100
    junk, giant, oversized = site.raw(), site.raw(), bytes(1 << 20)
    for turn in range(1, 201):
        for frame in frames:
            junk.send(frame)
        giant.send(oversized, copy=False)
        site.until(lambda turn=turn: site.dropped[causes.MALFORMED] == 500 * turn)
        if turn == 50:
            before = resident_bytes()
    assert resident_bytes() - before < 30e6  # 150 MB came in
    assert not site.centre.nodes
    site.node("a").write(scores([9], site.start))
    site.until(lambda: site.states)
    assert site.states == [State.BUSY]


def test_a_flood_does_not_starve_the_others(site):
    site = site()
    site.expect("a", "b", "flood")
    flood, nodes = site.raw(), [site.node("a"), site.node("b")]
    frame = Report("flood", site.start, 1e-3, 602e6, np.full(2000, -3, np.float32)).pack()

    def step():
        while flood.get(zmq.EVENTS) & zmq.POLLOUT:  # until every queue on the way is full
            flood.send(frame)
        site.step()

    until(lambda: site.count("flood", "repeated"), step)
    for first in range(0, 200, 10):
        for node in nodes:
            node.write(scores([9] * 10, site.start + first * MS))
    until(lambda: len(site.states) == 200, step)
    assert set(site.states) == {State.BUSY}


def test_an_absent_centre_never_holds_a_node_up():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with ReportSender(str(deaf.getsockname()[1])) as sender:
            for first in range(3000):
                sender.write(scores([0, 0], first * 2 * MS))
            assert sender.dropped == 4000
            with pytest.raises(InputError, match="--rate"):
                sender.write(Scores(np.zeros(1, np.float32)))
        assert str(sender) == "centre never connected, 6,000 windows dropped"


def test_a_taken_port_is_refused(site, cli):
    assert "free port" in cli("fuse", "--listen", site().receiver.address, status=2).err


def test_the_command_remembers_trust_across_a_restart(stack, keys, tmp_path):
    def session(output, nodes, *options):
        command = ["flcss", "fuse", "--listen", "0", "--keys", keys, "--shared-clock", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        centre = stack.enter_context(subprocess.Popen([*command, "--output", output], **pipes))
        stack.callback(centre.kill)
        address = centre.stderr.readline().split()[-1]
        senders = [ReportSender(address, keys / f"{name}.key") for name in nodes]
        until(
            lambda: all("centre connected" in str(sender) for sender in senders),
            lambda: [sender.write(scores([], 0)) for sender in senders] and time.sleep(0.01),
        )
        for sender, score in zip(senders, nodes.values(), strict=True):
            sender.write(scores([score, 0] * 100, 0))
        for sender in senders:
            sender.close()
        until(lambda: output.read_text().count("\n") >= 200)
        centre.send_signal(signal.SIGTERM)
        assert centre.wait() == 0
        assert "slots" in centre.stdout.read()
        return [json.loads(line) for line in output.read_text().splitlines()][:200]

    patient = ("--deadline", "1", "--node", "a", "--node", "b", "--node", "c")
    first = session(tmp_path / "1.jsonl", {"a": 9, "b": 0, "c": 0}, *patient)
    assert [record["state"] for record in first] == ["busy", "idle"] * 100
    second = session(tmp_path / "2.jsonl", {"b": 0, "c": 0})
    assert {record["state"] for record in second} == {"unknown"}
    assert second[0]["trust"]["a"] > 0.9


def test_sense_reports_under_the_name_of_its_source(cli, site):
    cli("simulate", "--output", ".", "--nodes", 1, "--windows", 50, "--noise-windows", 200)
    cli("calibrate", "node1-noise.sigmf-meta", "--output", "noise.npz")
    site = site()
    site.receiver.shared_clock = True
    sensing = ("sense", "node1.sigmf-meta", "--calibration", "noise.npz", "--output", "own.jsonl")
    assert "--report-to" in cli(*sensing, "--name", "a", status=2).err
    assert "connected, 0 windows" in cli(*sensing, "--report-to", site.receiver.address).out
    site.until(lambda: len(site.states) == 50)
    own = [json.loads(line)["state"] for line in Path("own.jsonl").read_text().splitlines()]
    assert [State(state).name.lower() for state in site.states] == own
    assert list(site.centre.nodes) == ["node1.sigmf-meta"]
