# SPDX-License-Identifier: GPL-3.0-or-later
import csv
import json
from decimal import Decimal

import numpy as np
import pytest
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.io.decisions import DecisionWriter
from gnuradio.flcss.scores import Scores


def batch(values, first=0, start=0, reason=None):
    index = first + np.arange(len(values))
    return Scores(np.float32(values), index * 1000, start + index * 10**6, 0.001, 602e6, reason)


def written(path, *batches):
    with DecisionWriter(path, 0.1) as writer:
        for scores in batches:
            writer.write(scores)
    return path.read_text().splitlines()


def test_json_lines(tmp_path):
    lines = written(tmp_path / "a.jsonl", batch([0, -1, np.nan], reason="gap"), batch([1.93], 3))
    assert lines[3] == (
        '{"sample": 3000, "time": 0.003, "duration": 0.001, "frequency": 602000000.0, '
        '"score": 1.93, "state": "busy"}'
    )
    records = [json.loads(line) for line in lines]
    assert [record["state"] for record in records] == ["idle", "idle", "unknown", "busy"]
    assert [record.get("reason") for record in records] == [None, None, "gap", None]
    assert [record.get("version") for record in records] == [1, None, None, None]
    assert records[2]["score"] is None


def test_csv(tmp_path):
    assert written(tmp_path / "a.csv", batch([0.5, np.inf], reason='=a,"b"\n')) == [
        "sample,time,duration,frequency,score,state,reason,version",
        "0,0.0,0.001,602000000.0,0.5,idle,,1",
        '1000,0.001,0.001,602000000.0,,unknown,"\'=a,""b""",',
    ]


def test_what_is_not_known_is_null(tmp_path):
    [line] = written(tmp_path / "a.jsonl", Scores(np.float32([2])), Scores(np.float32([])))
    assert [json.loads(line)[key] for key in ("sample", "time", "duration", "frequency")] == [
        None
    ] * 4


def test_times_are_exact(tmp_path):
    rng = np.random.default_rng(0)
    steps = 10 ** rng.integers(0, 11, 500)
    times = rng.integers(0, 4 * 10**18, 500) // steps * steps
    lines = written(tmp_path / "a.csv", Scores(np.zeros(500, np.float32), time=times))
    assert [Decimal(row["time"]) * 10**9 for row in csv.DictReader(lines)] == times.tolist()


def test_each_batch_is_on_disk_at_once(tmp_path):
    with DecisionWriter(tmp_path / "a.jsonl") as writer:
        writer.write(batch([0, 1]))
        assert (tmp_path / "a.jsonl").read_text().count("}\n") == 2


def test_refusals(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        DecisionWriter(path)
    with pytest.raises(InputError, match="false-alarm"):
        DecisionWriter(path, 2, overwrite=True)
    assert path.read_text() == "mine"
    with pytest.raises(InputError, match="jsonl"):
        DecisionWriter(tmp_path / "a.txt")
