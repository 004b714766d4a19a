# SPDX-License-Identifier: GPL-3.0-or-later
"""The aligner and the rules, on scores that are normal by construction."""

import numpy as np
import pytest
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.fused import Fused
from gnuradio.flcss.fusion import RULES, Centre, Column, fuse
from gnuradio.flcss.scores import State

IDLE, BUSY, UNKNOWN = State.IDLE, State.BUSY, State.UNKNOWN
MS = 10**6


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def traffic(rng, count, *strengths):
    busy = rng.random(count) < 0.5
    return rng.standard_normal((count, len(strengths))) + np.outer(busy, strengths), busy


def column(scores, start=0, duration=1e-3, frequency=np.nan):
    count = len(scores)
    time = start + np.rint(np.arange(count) * duration * 1e9).astype(np.int64)
    return Column(time, np.full(count, duration), np.full(count, frequency), np.float32(scores))


def fused(*nodes, **settings):
    columns = {str(i): node if isinstance(node, list) else [node] for i, node in enumerate(nodes)}
    return Fused.join(list(Centre(**settings).run(columns)))


def first_idle(count, total):
    return np.where(np.arange(total) < count, IDLE, UNKNOWN)


@pytest.mark.parametrize("pfa", [0.1, 0.01])
@pytest.mark.parametrize("rule", RULES)
def test_every_rule_holds_its_false_alarm_rate_with_nodes_missing(rng, rule, pfa):
    scores, busy = traffic(rng, 60_000, 4, 2, 1, 0, -2)
    scores[rng.random(scores.shape) < 0.1] = np.nan
    assert np.mean(fuse(scores, rule, pfa).state[~busy] == BUSY) == pytest.approx(pfa, rel=0.15)


@pytest.mark.parametrize(
    ("rule", "k", "needed"), [("or", 0, 1), ("k-of-n", 0, 3), ("k-of-n", 2, 2), ("and", 0, 4)]
)
def test_votes(rule, k, needed):
    scores = np.where(np.arange(4) < np.arange(5)[:, None], 50, -2)
    assert fuse(scores, rule, k=k).state.tolist() == [int(votes >= needed) for votes in range(5)]


@pytest.mark.parametrize("rule", ["evidence", "belief"])
def test_starting_weights(rule):
    np.testing.assert_allclose(
        fuse([[0, 0, 0]], rule, weights=[2, 1, 1]).trust, [[0.5, 0.25, 0.25]]
    )


def test_belief_follows_agreement_and_swings_slowly(rng):
    trust = fuse(traffic(rng, 1000, 4, 4, -4)[0], "belief").trust
    assert trust[-1, 2] < 0.2 < trust[-1, 0]
    assert np.abs(np.diff(trust, axis=0)).max() < 0.01


@pytest.mark.parametrize("rule", RULES)
def test_idle_needs_over_half_the_trust(rule):
    for missing, state in enumerate([IDLE, IDLE, UNKNOWN, UNKNOWN, UNKNOWN]):
        assert fuse([np.where(np.arange(4) < missing, np.nan, -1)], rule).state == [state]


@pytest.mark.parametrize("deaf", [2, 50])
def test_losing_the_only_node_that_hears_gives_unknown_even_after_a_long_pause(rng, deaf):
    scores = rng.standard_normal((12_000, 1 + deaf))
    scores[:1000:10, 0] += 15
    scores[11_000:, 0] = np.nan
    state = fuse(scores).state
    assert IDLE not in state[11_000:]
    assert UNKNOWN not in state[:11_000]


def test_a_pause_does_not_forgive_liars(rng):
    scores, busy = traffic(rng, 6000, 5, -5, -5)
    scores[500:5500] = rng.standard_normal((5000, 3))
    assert np.all(fuse(scores).state[5500:][busy[5500:]][:20] == BUSY)


def test_an_overwhelming_score_blocks_idle_whatever_its_trust(rng):
    scores, _ = traffic(rng, 500, 6, -6)
    scores[-1] = -3, 6
    result = fuse(scores)
    assert (result.trust[-1, 1], result.state[-1]) == (0, BUSY)


def test_the_most_trusted_node_cannot_silence_all_others(rng):
    scores, _ = traffic(rng, 500, 8, 0, 0, 0, 0)
    scores[-1] = -3, 3, 3, 3, 3
    assert fuse(scores).state[-1] == BUSY


@pytest.mark.parametrize("lie", [np.nan, np.inf, -np.inf, -1e30, -50])
def test_an_impossible_score_never_makes_idle(lie):
    assert fuse([[lie]]).state == [UNKNOWN]
    assert fuse([[lie, 2, 2]]).state == [BUSY]
    assert fuse([[lie, 0]]).state == [UNKNOWN]


def test_an_enormous_score_does_no_lasting_harm(rng):
    scores, busy = traffic(rng, 2000, 3, 3, 0)
    scores[100, 2] = 3e38
    result = fuse(scores)
    assert result.state[100] == BUSY
    assert np.mean(result.state[busy] == BUSY) > 0.98
    assert result.trust[-1, 2] < 0.05


def test_a_lone_node_with_a_rough_calibration_keeps_its_say(rng):
    assert UNKNOWN not in fuse(rng.standard_normal((20_000, 1)) - 0.3).state


@pytest.mark.parametrize("claim", [3, 1e4])
def test_a_node_that_always_says_busy_is_obeyed_until_labels_drop_it(rng, claim):
    scores, busy = traffic(rng, 3000, 4, 4, 0)
    scores[:, 2] = claim
    assert np.mean(fuse(scores).state[500:] == BUSY) > 0.8
    result = fuse(scores, labels=np.where(np.arange(3000) < 100, busy, UNKNOWN))
    assert result.trust[100:, 2].max() == 0
    assert np.mean(result.state[100:][~busy[100:]] == BUSY) < 0.13
    assert np.mean(result.state[100:][busy[100:]] == BUSY) > 0.99


@pytest.mark.parametrize(
    ("loadings", "bias"),
    [([0.3**0.5] * 5, 0), ([0.8] * 3 + [0] * 3, 0), ([0] * 200, 0.1)],
    ids=["five correlated 0.3", "three of six correlated", "200 biased by 0.1"],
)
def test_labelled_idle_windows_correct_correlation_and_bias(rng, loadings, bias):
    count, loadings = 11_000, np.array(loadings)
    own = rng.standard_normal((count, len(loadings))) * np.sqrt(1 - loadings**2)
    scores = own + np.outer(rng.standard_normal(count), loadings) + bias
    assert np.mean(fuse(scores).state != IDLE) > 0.14
    assert 0.07 < np.mean(fuse(scores, labels=first_idle(1000, count)).state[1000:] != IDLE) < 0.12


def test_more_labels_than_the_kernel_holds(rng):
    scores, busy = traffic(rng, 150_000, 4, 0)
    scores[140_000:, 1] += 5
    assert fuse(scores, labels=busy).trust[-1, 1] == 0


def test_nodes_may_differ_in_window_and_phase(rng):
    result = fused(
        column(rng.standard_normal(40_000), 0, 1e-3),
        column(rng.standard_normal(10_000), 0, 4e-3),
        column(rng.standard_normal(26_667), 700_000, 1.5e-3),
    )
    np.testing.assert_array_equal(result.time[:10_000], np.arange(10_000) * 4 * MS)
    assert UNKNOWN not in result.state[:10_000]
    assert np.std(result.score[:10_000]) == pytest.approx(1, abs=0.03)


def test_a_window_that_is_no_whole_number_of_nanoseconds():
    nodes = column(np.zeros(50_000), 18 * 10**17, 1000 / 30.72e6)
    result = fused(nodes, nodes)
    np.testing.assert_array_equal(result.time, nodes.time)
    assert set(result.state) == {IDLE}


def test_a_small_clock_error_does_not_smear_a_burst():
    burst = [0, 0, 500, 0, 0]
    assert fused(column(burst), column(burst, 20_000)).state.tolist() == [0, 0, 1, 0, 0]


def test_a_wide_slot_keeps_a_short_burst_and_a_short_loss():
    scores = np.zeros(400)
    scores[150], scores[250] = 7, np.nan
    result = fused([column(scores[:350]), column(scores[351:], 351 * MS)], slot=0.1)
    assert result.state.tolist() == [IDLE, BUSY, UNKNOWN, UNKNOWN]
    np.testing.assert_allclose(result.duration, 0.1)


def test_frequencies_are_decided_apart():
    result = fused(
        column([9, 9], frequency=602e6),
        column([0, 0], frequency=610e6),
        column([0, 0], frequency=610e6 + 3),
    )
    assert list(zip(result.frequency, result.state, strict=True)) == [(602e6, 1), (610e6, 0)] * 2
    np.testing.assert_allclose(result.trust[2:], [[1, 0, 0], [0, 0.5, 0.5]])


def test_an_unknown_frequency_joins_the_only_one():
    result = fused(column([9]), column([0], frequency=602e6))
    assert (result.frequency.tolist(), result.state.tolist()) == ([602e6], [BUSY])


def test_a_node_that_hops_without_end_takes_no_room_from_others():
    hopper = column(np.zeros(2000), frequency=np.arange(2000) * 1e4)
    result = fused(hopper, column(np.zeros(5), 1990 * MS, frequency=602e6))
    assert Fused.REASONS[result.reason[-1]] == "too many frequencies"
    assert np.sum(result.state[result.frequency == 602e6] == IDLE) == 5


@pytest.mark.parametrize("seed", range(10))
def test_the_result_does_not_depend_on_how_the_input_is_cut(seed):
    rng = np.random.default_rng(seed)

    def node():
        duration = rng.choice([1e-3, 1.01e-3, 2.5e-3]) * rng.choice([1, 0.02], 300, p=[0.9, 0.1])
        steps = duration + np.where(rng.random(300) < 0.05, rng.random(300) * 0.01, 0)
        time = np.rint((np.cumsum(steps) - duration) * 1e9).astype(np.int64)
        score = np.where(rng.random(300) < 0.05, np.nan, rng.standard_normal(300) * 2)
        return Column(time, duration, np.where(time > 2e8, 6e8, 7e8), np.float32(score))

    nodes, slot = [node() for _ in range(4)], rng.choice([0, 0.004])
    whole = fused(*nodes, slot=slot)
    steps = rng.integers(1, 5, 4)
    pieces = [[n[i : i + s] for i in range(0, 300, s)] for n, s in zip(nodes, steps, strict=True)]
    cut = fused(*pieces, slot=slot)
    for name in ("time", "duration", "frequency", "score", "trust"):
        np.testing.assert_array_equal(getattr(cut, name), getattr(whole, name))
    assert np.all(np.diff(whole.time) >= 0)


class Live:
    """A centre with a deadline of one second, on a clock that the test moves."""

    def __init__(self, nodes):
        self.centre = Centre(deadline=1)
        for node in range(nodes):
            self.centre.join(str(node))

    def at(self, now, slots=None):
        """Gives each node a window in the slot named for it, and returns (slot, state) pairs."""
        for node, slot in (slots or {}).items():
            self.centre.kernel.push(node, slot * MS, 1e-3, np.nan, 0, now)
        return [
            (time // MS, state)
            for part in self.centre.decide(now)
            for time, state in zip(part.time, part.state, strict=True)
        ]


def test_a_silent_node_is_waited_for_once_and_can_come_back():
    live = Live(3)
    assert live.at(0, {0: 0, 1: 0, 2: 0}) == [(0, IDLE)]
    assert live.at(0.1, {0: 1, 1: 1}) == live.at(1.0) == []
    assert live.at(1.2) == [(1, IDLE)]
    assert live.at(1.3, {0: 2, 1: 2}) == [(2, IDLE)]
    assert live.at(1.4, {2: 2, 0: 3, 1: 3}) == []
    assert live.at(1.5, {2: 3}) == [(3, IDLE)]
    assert live.centre.kernel.counts(2)["late"] == 1
    assert live.at(3) == [(4, UNKNOWN)]
    assert live.at(9) == []


def test_a_leap_into_the_future_does_not_carry_the_slots_off():
    live = Live(3)
    live.at(0, {0: 0, 1: 0, 2: 10**6})
    for slot in range(1, 10):
        assert live.at(slot / 2, {0: slot, 1: slot}) == [(slot, IDLE)]


def test_a_full_queue_drops_and_counts():
    kernel = Live(1).centre.kernel
    kernel.push(0, np.arange(40_000) * MS, 1e-3, np.nan, np.zeros(40_000), 0)
    kernel.push(0, [0, -1], 1e-3, np.nan, [0, 0], 0)
    assert kernel.counts(0) == {
        "taken": 2**15,
        "overflow": 40_000 - 2**15,
        "repeated": 1,
        "invalid": 1,
        "late": 0,
    }


@pytest.mark.parametrize(
    "arguments",
    [{"scores": [1, 2]}, {"weights": [1]}, {"labels": [0, 0]}, {"rule": "none"}, {"pfa": 1}],
)
def test_refuses(arguments):
    with pytest.raises(InputError):
        fuse(**{"scores": [[0, 0]], **arguments})
