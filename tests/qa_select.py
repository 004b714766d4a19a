# SPDX-License-Identifier: GPL-3.0-or-later
"""One channel of a wider band, window by window."""

import json
from pathlib import Path

import numpy as np
import pytest
from gnuradio import blocks, flcss, gr
from gnuradio.flcss.blocks.runner import run
from recording_files import noise

BAND = "--rate", "1M", "--frequency", "100M"
CALIBRATE = "calibrate", *BAND, "--window", 100, "--output", "one.npz"
LENGTH = 150_000


def with_tone(offset):
    return noise(1, LENGTH, seed=1)[0] + np.exp(2j * np.pi * offset * np.arange(LENGTH))


@pytest.fixture(autouse=True)
def calibration(cli):
    noise(1, LENGTH).astype(np.complex64).tofile("noise.cf32")
    cli(*CALIBRATE, "noise.cf32", "--select", "100.2M:200k")


def test_a_file_of_unknown_frequency_is_refused(cli):
    sense = "sense", "noise.cf32", "--calibration", "one.npz", "--select", "100M:200k"
    assert "--frequency" in cli(*sense, status=2).err


@pytest.mark.parametrize(
    ("select", "reason"), [("100M:200k", "frequency not known"), ("100.2M:200k", None)]
)
def test_an_untagged_stream_serves_only_the_calibrated_channel(select, reason):
    top, batches = gr.top_block(), []
    node = flcss.sensing_node("one.npz", select=select)
    top.connect(blocks.vector_source_c(with_tone(0)), node, flcss.score_sink(batches.append))
    run(top)
    assert {batch.reason for batch in batches} == {reason}


def test_annotations_cover_the_channel_and_the_samples_that_were_judged(cli):
    with_tone(0.23).astype(np.complex64).tofile("tone.cf32")
    outputs = "--annotate", "marked", "--output", "a.jsonl"
    cli("sense", "tone.cf32", *BAND, "--calibration", "one.npz", *outputs)
    marked = json.loads(Path("marked.sigmf-meta").read_text())
    (busy,) = marked["annotations"]
    assert (busy["core:freq_lower_edge"], busy["core:freq_upper_edge"]) == (100.1e6, 100.3e6)
    first = json.loads(Path("a.jsonl").read_text().splitlines()[0])["sample"]
    assert marked["global"]["flcss:sensed"][0] == busy["core:sample_start"] == first > 0


def test_a_refusal_names_the_channel_with_bursts(cli):
    samples = noise(1, LENGTH)[0]
    samples[50_000:70_000] = with_tone(0.23)[:20_000]
    samples.astype(np.complex64).tofile("burst.cf32")
    channels = "--select", "100M:200k,100.2M:200k", "--overwrite"
    assert "one.npz, 100.2M:0.2M: " in cli(*CALIBRATE, "burst.cf32", *channels, status=2).err
