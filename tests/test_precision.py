# SPDX-License-Identifier: GPL-3.0-or-later
"""Sample counts past 2^32 and present-day times stay exact, from the source to the fused file."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from flowgraphs import tag, time_tag
from gnuradio import flcss, gr
from gnuradio.flcss.blocks.runner import run
from gnuradio.flcss.io.reports import Report
from recording_files import encode, noise, sigmf

FAR, RATE, WINDOW, WINDOWS = 2**32 + 12_345, 30_720_000, 100, 50
SECOND = int(datetime(2031, 5, 6, 7, 8, 9, tzinfo=UTC).timestamp())


def records(path):
    return [json.loads(line, parse_float=Decimal) for line in Path(path).read_text().splitlines()]


def nanoseconds(sample):
    return SECOND * 10**9 + 123_456_789 + Fraction(sample * 10**9, RATE)


def test_far_end_of_a_recording(cli):
    captures = [{"sample_start": 0, "datetime": "2031-05-06T07:08:09.123456789Z"}]
    meta = sigmf(Path("long"), noise(1, 20_000), "ci16_le", captures, sample_rate=RATE)
    cli("calibrate", meta, "--window", WINDOW, "--output", "noise.npz")
    with meta.with_suffix(".sigmf-data").open("r+b") as sparse:
        sparse.seek(4 * FAR)
        sparse.write(encode(noise(1, WINDOWS * WINDOW, seed=1), "ci16_le").tobytes())
    metadata = json.loads(meta.read_text())
    metadata["global"].pop("core:sha512", None)
    meta.write_text(json.dumps(metadata))

    cli("sense", meta, "--start", FAR, "--calibration", "noise.npz", "--output", "node.jsonl")
    cli("fuse", "node.jsonl", "--output", "fused.jsonl")
    cli("record", meta, "--start", FAR, "--output", "cut")
    cli("sense", "cut", "--calibration", "noise.npz", "--output", "cut.jsonl")

    samples = range(FAR, FAR + WINDOWS * WINDOW, WINDOW)
    assert [record["sample"] for record in records("node.jsonl")] == list(samples)
    for path in ("node.jsonl", "fused.jsonl", "cut.jsonl"):
        for record, sample in zip(records(path), samples, strict=True):
            assert record["state"] != "unknown"
            assert abs(Fraction(record["time"]) * 10**9 - nanoseconds(sample)) <= 1


def test_a_report_keeps_the_last_nanosecond():
    start = SECOND * 10**9 + 1
    assert Report.unpack(Report("a", start, 1e-3, 1e9, np.zeros(1)).pack()).start == start


class Silence(gr.sync_block):
    """Gives its empty buffer again and again, and loses a second's samples at FAR."""

    def __init__(self, length):
        super().__init__("silence", None, [np.complex64])
        self.set_min_output_buffer(0, 1 << 20)
        self._length = length
        self._tags = [tag(0, "rx_rate", float(RATE)), time_tag(0, SECOND, 0.123456789)]
        self._tags.append(time_tag(FAR, SECOND + 1, 0.123456789 + FAR / RATE))

    def work(self, input_items, output_items):
        count = min(len(output_items[0]), self._length - self.nitems_written(0))
        while self._tags and self._tags[0].offset < self.nitems_written(0) + count:
            self.add_item_tag(0, self._tags.pop(0))
        return count or -1


@pytest.mark.slow
def test_a_stream_that_runs_past_2_to_the_32():
    window, batches = 10**7, []
    top, source = gr.top_block(), Silence(FAR + 2 * window)
    sink = flcss.score_sink(batches.append)
    top.connect(source, flcss.covariance(1, window), flcss.classical_detector(1, "energy"), sink)
    run(top)
    samples, times = (np.concatenate([getattr(b, k) for b in batches]) for k in ("sample", "time"))
    assert samples.tolist() == [*range(0, FAR, window), FAR, FAR + window]
    for sample, time in zip(samples.tolist(), times.tolist(), strict=True):
        assert abs(time - nanoseconds(sample + RATE * (sample >= FAR))) <= 1
