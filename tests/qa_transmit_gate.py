# SPDX-License-Identifier: GPL-3.0-or-later
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pmt
import pytest
from flowgraphs import tag, time_tag
from gnuradio import blocks, flcss, gr
from gnuradio.flcss.detection import Calibration, measure
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.gate import Gate
from gnuradio.flcss.io.radios import open_radio
from gnuradio.flcss.receiver import Receiver
from gnuradio.flcss.scores import Scores
from gnuradio.flcss.simulation.signals import gaussian

MS, NOW, HERE, RATE = 10**6, 1_800_000_000 * 10**9, 602e6, 100e3
IDLE, BUSY, UNKNOWN = 0.0, 5.0, np.nan


def tell(gate, first, scores, frequency=HERE, late=0, epoch=NOW):
    """Windows of 1 ms from `first` ms on. Gives the gate's word when they have arrived."""
    times = epoch + (first + np.arange(len(scores))) * MS
    now = NOW + (first + len(scores) + late) * MS
    gate.hear(Scores(np.float32(scores), None, times, 0.001, frequency), now)
    return gate.closed(now)


@pytest.fixture
def gate():
    return Gate(HERE, idle_time=0.005, pfa=0.1, stale=0.02)


def test_it_opens_only_after_an_unbroken_idle_time(gate):
    assert gate.closed(NOW) == "no decisions"
    assert tell(gate, 0, [IDLE] * 4) == "listening"
    assert tell(gate, 4, [IDLE]) == ""
    assert tell(gate, 5, [BUSY]) == "busy"
    assert tell(gate, 6, [IDLE] * 4 + [UNKNOWN]) == "unknown"
    assert tell(gate, 11, [IDLE] * 9 + [-np.inf] + [IDLE] * 4) == "listening"
    assert tell(gate, 26, [IDLE] * 4) == "listening"  # A window is missing.
    assert tell(gate, 30, [IDLE]) == ""
    assert gate.closed(NOW + 52 * MS) == "stale"


def test_only_fresh_decisions_on_its_frequency_count(gate):
    assert tell(gate, 0, [IDLE] * 9, frequency=HERE + 6e6) == "no decisions"
    assert tell(gate, 0, [IDLE] * 9, frequency=None) == "no decisions"
    assert tell(gate, 0, [IDLE] * 9, epoch=0) == "no Unix time"
    assert tell(gate, 0, [IDLE] * 9, late=21) == "stale"
    assert tell(gate, 9, [IDLE] * 9, late=-21) == "clock ahead"
    assert tell(gate, 18, [IDLE] * 9) == ""
    gate.tune(HERE + 6e6)
    assert gate.closed(NOW + 27 * MS) == "no decisions"


def test_its_own_burst_is_not_idle_time_and_is_cut_off_by_others_only(gate):
    tell(gate, 0, [IDLE] * 5)
    gate.transmit(range(NOW + 7 * MS, NOW + 15 * MS))
    assert tell(gate, 5, [IDLE, IDLE, UNKNOWN, UNKNOWN]) == "own transmission"
    assert not gate.must_stop(NOW + 9 * MS) and gate.must_stop(NOW + 30 * MS)
    assert tell(gate, 9, [IDLE] * 10) == "listening"
    assert tell(gate, 19, [IDLE]) == ""
    gate.transmit(range(NOW + 22 * MS, NOW + 30 * MS))
    tell(gate, 20, [BUSY, IDLE])  # Someone began just before it did.
    assert gate.must_stop(NOW + 22 * MS)


def test_senseless_settings_are_refused():
    for wrong in {"idle_time": 0}, {"stale": np.nan}, {"burst": 0}, {"latency": -1}, {"pfa": 1}:
        with pytest.raises(InputError):
            flcss.transmit_gate(HERE, RATE, **wrong)


def poll(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def noise(seed, count):
    return gaussian(np.random.default_rng(seed), 2, count)


@pytest.fixture(scope="module")
def calibration():
    return Calibration(measure(noise(0, 1_000_000), 1000), Receiver(2, RATE))


class Talker:
    """A gate that has numbered samples to send. Its times suit a busy machine."""

    def __init__(self, tags=(), **settings):
        self.top, self.sent = gr.top_block(), blocks.vector_sink_c()
        settings = {"idle_time": 0.03, "burst": 0.01, "stale": 0.5, "latency": 0.2} | settings
        self.gate = flcss.transmit_gate(HERE, RATE, pfa=0.01, **settings)
        numbers = blocks.vector_source_c(np.arange(1, 10**5, dtype=np.complex64), tags=list(tags))
        self.top.connect(numbers, (self.gate, 1))
        self.top.connect(self.gate, self.sent)

    def listen(self, ports, calibration):
        self.node, self.heard = flcss.sensing_node(calibration), []
        for channel, port in enumerate(ports):
            self.top.connect(port, (self.node, channel))
        self.top.connect(self.node, self.gate)
        self.top.connect(self.node, flcss.score_sink(self.heard.append))
        self.top.msg_connect(self.gate, "transmission", self.node, "transmission")

    def listen_to_radio(self, address, calibration):
        self.radio = open_radio(address, rate=RATE, frequency=HERE, channels=2)
        self.listen([(self.radio.block, port) for port in range(2)], calibration)

    def marks(self, key):
        return [each.offset for each in self.sent.tags() if str(each.key) == key]

    def windows(self):
        return sum(map(len, self.heard))

    @contextmanager
    def running(self):
        self.top.start()
        try:
            yield
        finally:
            self.top.stop()
            self.top.wait()

    def assert_stays_shut(self):
        poll(lambda: self.gate.closed() == "stale")
        bursts, until = len(self.marks("tx_sob")), time.monotonic() + 0.4
        poll(lambda: time.monotonic() > until or self.gate.closed() != "stale")
        assert self.gate.closed() == "stale" and len(self.marks("tx_sob")) == bursts


def test_bursts_pass_whole_and_are_unknown_to_the_node(software_radio, calibration):
    talker = Talker([tag(299, "tx_eob", True), tag(500, "mine", 7)])
    talker.listen_to_radio(software_radio(noise(1, 200_000)), calibration)
    told = blocks.message_debug()
    talker.top.msg_connect(talker.gate, "transmission", told, "store")
    with talker.running():
        poll(lambda: len(talker.marks("tx_eob")) >= 3)
    sent = np.real(talker.sent.data())
    assert (sent[sent > 0] == 1 + np.arange(np.count_nonzero(sent))).all()
    assert talker.marks("tx_sob")[:3] == [0, 300, 1300]
    assert talker.marks("tx_eob")[:2] == [299, 1299] and talker.marks("mine") == [500]

    first, second = (pmt.to_python(told.get_message(index)) for index in range(2))
    assert second["start"] >= first["stop"] + 0.03
    starts = np.concatenate([batch.time for batch in talker.heard]) / 1e9
    during = (starts > first["start"] - 0.01) & (starts < first["stop"])
    scores = np.concatenate([batch.score for batch in talker.heard])
    assert during.sum() >= 21 and np.isnan(scores[during]).all()
    assert np.isfinite(scores[~during & (starts < second["start"] - 0.01)]).all()
    assert {batch.reason for batch in talker.heard} == {None, "own transmission"}


def test_own_transmissions_teach_the_memory_nothing(calibration):
    def later_scores(loudness):
        samples = noise(2, 300_000)
        samples[:, :200_000] += loudness * noise(3, 200_000)[0] * np.complex64([[1], [1j]])
        top, node, sink = gr.top_block(), flcss.sensing_node(calibration), blocks.vector_sink_f()
        for channel, row in enumerate(samples):
            source = blocks.vector_source_c(row, tags=[time_tag(0, NOW // 10**9)])
            top.connect(source, (node, channel))
        top.connect(node, sink)
        for message in "nonsense", {"start": NOW / 1e9, "stop": NOW / 1e9 + 1.999}:
            node._scorer.on_transmission(pmt.to_pmt(message))
        top.run()
        assert np.isnan(sink.data()[:200]).all() and np.isfinite(sink.data()[200:]).all()
        return sink.data()[200:]

    assert later_scores(0) == pytest.approx(later_scores(1), abs=1e-4)


def test_a_busy_channel_keeps_it_shut(software_radio, calibration):
    talker = Talker()
    talker.listen_to_radio(software_radio(noise(4, 50_000) + noise(5, 50_000)[0]), calibration)
    with talker.running():
        poll(lambda: talker.windows() > 40 and talker.gate.closed() == "busy")
    assert not talker.sent.data()


def test_a_stalled_radio_shuts_it(software_radio, calibration):
    talker = Talker()
    talker.listen_to_radio(software_radio(noise(6, 100_000), vanish_at=100_000), calibration)
    states = blocks.message_debug()
    talker.top.msg_connect(talker.gate, "state", states, "store")
    with talker.running():
        poll(lambda: talker.windows() == 100)
        talker.assert_stays_shut()
    told = [pmt.to_python(states.get_message(i))["state"] for i in range(states.num_messages())]
    assert told[:2] == ["closed", "open"] and told[-1] == "closed"


def test_a_backlog_of_old_samples_does_not_open_it(software_radio, calibration):
    """The radio's samples are let through at half their rate."""
    talker = Talker(stale=0.2)
    radio = open_radio(software_radio(noise(7, 100_000)), rate=RATE, frequency=HERE, channels=2)
    ports = []
    for port in range(2):
        brake = blocks.throttle(8, RATE / 2)
        brake.set_max_noutput_items(1000)
        talker.top.connect((radio.block, port), brake)
        ports.append((brake, 0))
    talker.listen(ports, calibration)
    with talker.running():
        poll(lambda: talker.windows() > 40)
        before = talker.windows()
        talker.assert_stays_shut()
        poll(lambda: talker.windows() > before + 15)
        assert talker.gate.closed() == "stale"
    assert np.mean(np.concatenate([batch.score for batch in talker.heard[-10:]]) < 2.3) > 0.8


CENTRE = """
import sys
from gnuradio import flcss, gr
from gnuradio.flcss.blocks.runner import run
from gnuradio.flcss.io.radios import open_radio

address, calibration, port = sys.argv[1:]
top, node = gr.top_block(), flcss.sensing_node(calibration)
radio = open_radio(address, rate=100e3, frequency=602e6, channels=2)
for channel, stream in enumerate(radio.connect(top)):
    top.connect(stream, (node, channel))
top.connect(node, flcss.trust_fusion(1, deadline=0.3), flcss.report_sink(port, name="centre"))
run(top)
"""


@pytest.mark.slow
def test_a_killed_centre_shuts_it(software_radio, calibration, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    calibration.save(saved := tmp_path / "noise.npz")
    talker = Talker()
    talker.top.connect(flcss.report_source(port, ["centre"]), talker.gate)
    arguments = software_radio(noise(8, 200_000)), saved, port
    with talker.running(), subprocess.Popen([sys.executable, "-c", CENTRE, *arguments]) as centre:
        try:
            poll(lambda: len(talker.marks("tx_sob")) >= 2)
        finally:
            centre.kill()
        talker.assert_stays_shut()
