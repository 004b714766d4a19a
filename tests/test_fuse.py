# SPDX-License-Identifier: GPL-3.0-or-later
"""flcss fuse, on files."""

import csv
import json
import tracemalloc
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.fusion import RULES, fuse
from gnuradio.flcss.io.decision_reader import read_scores
from gnuradio.flcss.io.decisions import DecisionWriter
from gnuradio.flcss.io.trust import save_weights
from gnuradio.flcss.scores import Scores

EPOCH = 1_800_000_000_123_456_789
HEADER = "time,duration,score\n"


def node(path, scores, start=EPOCH):
    index = np.arange(len(scores))
    with DecisionWriter(path, overwrite=True) as writer:
        writer.write(Scores(np.float32(scores), index, start + index * 10**6, 1e-3, 602e6, "gap"))
    return path


def records(path="out.jsonl"):
    return [json.loads(line, parse_float=Decimal) for line in Path(path).read_text().splitlines()]


def states():
    return [record["state"] for record in records()]


def traffic(count, *strengths):
    rng = np.random.default_rng(0)
    busy = rng.random(count) < 0.5
    return (rng.standard_normal((count, len(strengths))) + np.outer(busy, strengths)).round(3).T


@pytest.mark.parametrize("rule", RULES)
def test_files_give_the_offline_result(cli, rule):
    scores = traffic(3000, 3, 1, -3)
    scores[0, 100:110] = np.nan
    files = map(node, ["a.jsonl", "b.csv", "c.jsonl"], scores)
    cli("fuse", *files, "--rule", rule, "--pfa", 0.05, "--output", "out.jsonl")
    found, expected = records(), fuse(scores.T, rule, 0.05)
    assert [record["time"] * 10**9 - EPOCH for record in found] == list(range(0, 3 * 10**9, 10**6))
    assert states() == np.array(["idle", "busy", "unknown"])[expected.state].tolist()
    trust = [[record["trust"][name] for name in "abc"] for record in found]
    np.testing.assert_allclose(np.array(trust, float), expected.trust, atol=1e-4)
    assert (found[0]["sample"], found[0]["frequency"]) == (None, 602_000_000)


def test_csv_has_a_column_for_each_node(cli):
    cli("fuse", node("a,%s.jsonl", [0, 9]), node('=b".csv', [np.nan, 0]), "--output", "out.csv")
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [(row["state"], row["reason"]) for row in rows] == [
        ("unknown", "too little trust"),
        ("busy", ""),
    ]
    assert (rows[0]["trust.a,%s"], rows[0]['trust.=b"']) == ("0.5", "0.5")


def test_csv_widens_when_a_node_joins(tmp_path):
    with DecisionWriter(tmp_path / "out.csv") as writer:
        writer.write(fuse([[0]]))
        writer.write(fuse([[0, 0]]))
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [(row["trust.0"], row["trust.1"]) for row in rows] == [("1", ""), ("0.5", "0.5")]


def test_nodes_of_one_name_keep_their_folders(cli):
    for folder in "ab":
        Path(folder).mkdir()
    cli("fuse", node("a/x.csv", [0]), node("b/x.csv", [0]), "--output", "out.jsonl")
    assert list(records()[0]["trust"]) == ["a/x.csv", "b/x.csv"]


def test_other_times_need_shared_clock(cli):
    files = node("a.jsonl", [0], start=0), node("b.jsonl", [0], start=0)
    assert "--shared-clock" in cli("fuse", *files, "--output", "out.jsonl", status=2).err
    assert not Path("out.jsonl").exists()
    assert "1 idle" in cli("fuse", *files, "--shared-clock").out


def test_clock_error_widens_the_slots(cli):
    files = node("a.csv", np.zeros(100)), node("b.csv", np.zeros(100), EPOCH + 1_500_000)
    cli("fuse", *files, "--clock-error", 0.002, "--output", "out.jsonl")
    assert {record["duration"] for record in records()[:5]} == {Decimal("0.02")}


def test_a_node_that_always_says_busy_is_named_muted_or_dropped(cli):
    files = [node(f"{name}.csv", np.full(200, z)) for name, z in zip("abc", (0, 0, 9), strict=True)]
    fusing = ("fuse", *files, "--output", "out.jsonl", "--overwrite")
    assert "c always says busy" in cli(*fusing).out
    assert set(states()) == {"busy"}
    cli(*fusing, "--mute", "c")
    assert set(states()) == {"idle"}
    Path("truth.csv").write_text(f"time,duration,state\n{EPOCH // 10**9},0.2,Idle\n")
    assert "c is far off" in cli(*fusing, "--labels", "truth.csv").out
    assert set(states()[50:]) == {"idle"}


@pytest.mark.parametrize("rule", ["evidence", "belief"])
def test_saved_trust_goes_on_where_it_stopped(cli, rule):
    scores, names = traffic(1000, 3, 1, -3), ["a.csv", "b.csv", "c.csv"]
    fusing = ("fuse", *names, "--rule", rule, "--output", "out.jsonl", "--overwrite")
    save_weights("start.json", {"a": 1, "b": 2, "c": 5})
    list(map(node, names, scores))
    cli(*fusing, "--trust", "start.json")
    whole = [record["trust"] for record in records()]
    assert whole[0] == {"a": 0.125, "b": 0.25, "c": 0.625}
    list(map(node, names, scores[:, :500]))
    cli(*fusing, "--trust", "start.json", "--save-trust", "half.json")
    list(map(node, names, scores[:, 500:]))
    cli(*fusing, "--trust", "half.json")
    assert [record["trust"] for record in records()] == whole[500:]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"format": "flcss-trust", "version": 2, "weights": {}}',
        '{"format": "flcss-trust", "version": 1, "weights": {"a": NaN}}',
        '{"format": "flcss-trust", "version": 1, "weights": {"stranger": 1}}',
        '{"format": "flcss-trust", "version": 1, "weights": {}, "history": [{"node": "a"}]}',
    ],
)
def test_refuses_bad_trust(cli, text):
    Path("t.json").write_text(text)
    assert "t.json" in cli("fuse", node("a.csv", [0]), "--trust", "t.json", status=2).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "either"),
        ("a.csv --listen 5750", "either"),
        ("a.csv ./a.csv", "twice"),
        ("missing.csv", "missing.csv"),
        ("a.csv --mute b", "no node 'b'"),
        ("a.csv --deadline 1", "--listen"),
        ("a.csv --rule k-of-n --k 2", "lower"),
        ("a.csv --k 1", "k-of-n"),
        ("a.csv --output a.csv --overwrite", "is being read"),
        ("a.csv --output out.txt", "out.txt is neither"),
        ("--listen 0.0.0.0:5750", "flcss keys"),
        ("--listen nonsense", "HOST:PORT"),
        ("--listen 0 --keys .", "flcss keys"),
    ],
)
def test_mistakes(cli, arguments, message):
    node("a.csv", [0])
    assert message in cli("fuse", *arguments.split(), status=2).err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", '\ufeff\r\n Score ,x,TIME,duration\r\n"1.5",a, 2,1e-3\r\n,,,\r\n,b,2.001,.001'),
        (
            "a.jsonl",
            '\ufeff{"time": 2, "duration": 1e-3, "score": 1.5}\r\n\n'
            '{"score": NaN, "time": 2001e-3, "duration": 0.001, "frequency": null}',
        ),
    ],
)
def test_reads_files_as_other_programs_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    [column] = read_scores(tmp_path / name)
    assert column.time.tolist() == [2_000_000_000, 2_001_000_000]
    np.testing.assert_array_equal(column.score, [1.5, np.nan])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "time;duration;score\n1;1;1\n", "commas"),
        ("a.csv", HEADER, "no records"),
        ("a.csv", HEADER + "0,1,1\n\n1,1,1,5\n", "line 4: the row"),
        ("a.csv", HEADER + '0,1,1\n1,1,"1,5"\n', "line 3: the score '1,5'"),
        ("a.csv", HEADER + "1.8E+09,0.001,1\n1.8E+09,0.001,1\n", "line 3: this window starts"),
        ("a.csv", HEADER + ",1,1\n", "line 2: the time"),
        ("a.csv", HEADER + "1e999999,1,1\n", "line 2: the time"),
        ("a.csv", HEADER + "0,0,1\n", "line 2: the duration"),
        ("a.csv", HEADER + "0,1,\xff\n", "UTF-8"),
        ("a.jsonl", '{"time": 0, "duration": 1, "score": 1}\n{"time": 1, "dur', "line 2: each"),
        ("a.jsonl", '{"time": 0, "duration": 1}', "line 1: each"),
        ("a.jsonl", '{"time": 0, "duration": 1, "score": [1]}', "the score"),
        ("a.jsonl", '{"time": 0, "duration": 1, "score": 1, "version": 2}', "newer"),
    ],
)
def test_names_the_fault_in_a_file(tmp_path, name, text, message):
    (tmp_path / name).write_bytes(text.encode("latin-1"))
    with pytest.raises(InputError, match=message):
        list(read_scores(tmp_path / name))


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_damage_is_read_or_refused(tmp_path, name):
    rng, path = np.random.default_rng(0), node(tmp_path / name, [1, np.nan, 3])
    clean, refused = np.frombuffer(path.read_bytes(), np.uint8), 0
    for _ in range(300):
        damaged = clean.copy()
        damaged[rng.integers(len(clean), size=2)] = rng.choice(list(b'\0\n",.-e9{[: _'), 2)
        path.write_bytes(damaged.tobytes())
        try:
            assert sum(map(len, read_scores(path))) <= 3
        except InputError:
            refused += 1
    assert 50 < refused < 300


def test_memory_does_not_grow_with_the_files(cli):
    def peak(count):
        files = node("a.csv", np.zeros(count)), node("b.csv", np.zeros(count))
        tracemalloc.start()
        cli("fuse", *files, "--output", "out.csv", "--overwrite")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(25_000) < 1.3 * peak(7000)


def test_the_summarys_trust_is_that_of_all_frequencies(cli):
    other = node(Path("b.jsonl"), np.zeros(100))
    other.write_text(other.read_text().replace("602000000", "610000000"))
    out = cli("fuse", node("a.jsonl", np.zeros(100)), other).out
    assert "mean of 2 frequencies" in out
    assert out.count("0.500") == 2
