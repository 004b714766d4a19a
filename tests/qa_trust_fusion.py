# SPDX-License-Identifier: GPL-3.0-or-later
import time

import numpy as np
import pmt
import pytest
from flowgraphs import tag, time_tag
from gnuradio import blocks, flcss, gr, pdu
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.fusion import RULES, fuse
from gnuradio.flcss.scores import State

EPOCH = 1_800_000_000


def timed(offset=0, fraction=0.0, frequency=602e6):
    return [
        time_tag(offset, EPOCH, fraction),
        tag(offset, "rx_rate", 1000.0),
        tag(offset, "rx_freq", frequency),
    ]


def source(scores, tags=()):
    return blocks.vector_source_f(np.float32(scores), False, 1, list(tags))


def stalling(scores):
    """A source that gives these scores, and then neither more nor an end."""
    stream = pdu.pdu_to_tagged_stream(gr.types.float_t, "length")
    vector = pmt.init_f32vector(len(scores), list(map(float, scores)))
    stream.to_basic_block()._post(pmt.intern("pdus"), pmt.cons(pmt.make_dict(), vector))
    return stream


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


class Graph:
    def __init__(self, *sources, **settings):
        self.top, self.sources, self.batches = gr.top_block(), sources, []
        self.block = flcss.trust_fusion(len(sources), **settings)
        self.sinks = [
            flcss.score_sink(self.batches.append),
            blocks.vector_sink_b(),
            blocks.vector_sink_f(len(sources)),
        ]
        for port, block in enumerate(sources):
            self.top.connect(block, (self.block, port))
        for port, sink in enumerate(self.sinks):
            self.top.connect((self.block, port), sink)

    def listen(self, port):
        debug = blocks.message_debug()
        self.top.msg_connect(self.block, port, debug, "store")
        return lambda: [pmt.to_python(debug.get_message(i)) for i in range(debug.num_messages())]

    def run(self):
        self.top.run()
        return self

    def column(self, name):
        return np.concatenate([getattr(batch, name) for batch in self.batches])

    @property
    def state(self):
        return np.array(self.sinks[1].data(), np.uint8).view(np.int8)

    @property
    def trust(self):
        return np.reshape(self.sinks[2].data(), (-1, len(self.sources)))


def traffic(count, *strengths):
    rng = np.random.default_rng(0)
    busy = rng.random(count) < 0.5
    return np.float32(rng.standard_normal((count, len(strengths))) + np.outer(busy, strengths))


@pytest.mark.parametrize("rule", RULES)
def test_gives_the_offline_result(rule):
    scores = traffic(50_000 if rule == RULES[0] else 500, 3, 1, -3)  # more than a queue holds
    graph = Graph(*map(source, scores.T), rule=rule, weights=[3, 2, 1]).run()
    expected = fuse(scores, rule, weights=[3, 2, 1])
    np.testing.assert_array_equal(graph.column("score"), expected.score)
    np.testing.assert_array_equal(graph.state, expected.state)
    np.testing.assert_array_equal(graph.trust, expected.trust)
    assert graph.batches[0].time is None


def test_a_gap_at_one_node_does_not_shift_it():
    ramp = np.arange(10) / 10
    gapped = source(np.delete(ramp, [3, 4]), timed() + timed(3, 0.005))
    graph = Graph(source(ramp, timed()), source(ramp, timed()), gapped, rule="equal").run()
    present = np.where(np.isin(np.arange(10), [3, 4]), 2, 3)
    np.testing.assert_allclose(graph.column("score"), ramp * present**0.5, rtol=1e-6)
    np.testing.assert_array_equal(graph.column("time"), EPOCH * 10**9 + np.arange(10) * 10**6)


def test_outputs_are_tagged_only_at_breaks():
    tags = timed() + timed(4, 0.0107, 610e6)
    graph = Graph(source(np.zeros(8), tags), source(np.zeros(8), tags)).run()
    rows = [
        (int(start) - EPOCH * 10**9, batch.frequency, batch.reason)
        for batch in graph.batches
        for start in batch.time
    ]
    assert rows[3:] == [
        (3_000_000, 602e6, None),
        (10_700_000, 610e6, None),
        (10_700_000, 602e6, "no reports"),
        *((start * 100_000, 610e6, None) for start in (117, 127, 137)),
    ]
    assert {found.offset for found in graph.sinks[2].tags()} == {0, 4, 5, 6}


def test_an_input_that_ends_blocks_no_other():
    graph = Graph(source(np.zeros(50_000)), source(np.zeros(100)), source(np.zeros(200))).run()
    assert graph.state.tolist() == [State.IDLE] * 200 + [State.UNKNOWN] * 49_800
    assert graph.batches[-1].reason == "too little trust"
    assert graph.block.conditions() == ["ok", "absent", "absent"]


def test_an_input_that_stalls_blocks_no_other_and_silence_is_unknown():
    graph = Graph(*(stalling(np.zeros(count)) for count in (500, 500, 10)), deadline=0.3)
    graph.top.start()
    until(lambda: len(graph.state) > 500)
    graph.top.stop()
    graph.top.wait()
    assert graph.state.tolist() == [State.IDLE] * 500 + [State.UNKNOWN]


def test_messages_tell_of_states_and_nodes():
    scores = np.zeros((600, 2))
    scores[:, 1] = -2
    scores[300:302, 0] = 9
    graph = Graph(*(source(column, timed()) for column in scores.T))
    states, nodes = graph.listen("state"), graph.listen("nodes")
    graph.run()
    assert [(said["state"], said["item"]) for said in states()] == [
        ("idle", 0),
        ("busy", 300),
        ("idle", 302),
    ]
    assert (states()[1]["time"], states()[1]["frequency"]) == (pytest.approx(EPOCH + 0.3), 602e6)
    assert nodes() == [{"node": 1, "condition": "contrary"}]


@pytest.mark.parametrize(
    ("command", "condition"),
    [
        ({"mute": 0}, "muted"),
        ({"label": "idle", "start": EPOCH, "stop": EPOCH + 0.1}, "dropped"),
        ({"mute": 7}, "always busy"),
        ({"label": "idle"}, "always busy"),
        ("nonsense", "always busy"),
    ],
)
def test_commands(command, condition):
    graph = Graph(*(source(np.full(400, value), timed()) for value in (9, 0, 0)))
    graph.block.to_basic_block()._post(pmt.intern("command"), pmt.to_pmt(command))
    graph.run()
    assert graph.block.conditions() == [condition, "ok", "ok"]
    assert set(graph.state[100:]) == {State.BUSY if condition == "always busy" else State.IDLE}


def test_set_muted_replaces_the_muted():
    block = flcss.trust_fusion(3)
    block.set_muted([0, 1])
    block.set_muted([2])
    assert [condition == "muted" for condition in block.conditions()] == [False, False, True]


def test_time_that_runs_backwards_is_counted():
    graph = Graph(source(np.zeros(8), timed() + timed(5))).run()
    assert (len(graph.state), graph.block.dropped()) == (5, [3])


@pytest.mark.parametrize(
    "settings",
    [
        {"nodes": 0},
        {"nodes": 1025},
        {"rule": "best"},
        {"pfa": 0},
        {"weights": [1]},
        {"weights": [1, -1]},
        {"rule": "k-of-n", "k": 3},
        {"k": 1},
        {"deadline": -1},
        {"slot": np.nan},
    ],
)
def test_refuses(settings):
    with pytest.raises(InputError):
        flcss.trust_fusion(**{"nodes": 2, **settings})
