# SPDX-License-Identifier: GPL-3.0-or-later
import json

import pytest
from flowgraphs import tag, time_tag
from gnuradio import blocks, flcss, gr
from gnuradio.flcss.blocks.runner import run
from gnuradio.flcss.errors import InputError


def test_writes_timed_decisions_at_its_false_alarm_rate(tmp_path):
    tags = [time_tag(0, 5), tag(0, "rx_rate", 100.0), tag(2, "reason", "gap")]
    top, sink = gr.top_block(), flcss.decision_sink(tmp_path / "out.jsonl", pfa=0.01)
    top.connect(blocks.vector_source_f([2, 3, float("nan")], tags=tags), sink)
    run(top)
    records = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [(record["time"], record["state"], record.get("reason")) for record in records] == [
        (5, "idle", None),
        (5.01, "busy", None),
        (5.02, "unknown", "gap"),
    ]


def test_keeps_an_existing_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("precious")
    with pytest.raises(InputError, match="exists"):
        flcss.decision_sink(path)
    assert path.read_text() == "precious"
