# SPDX-License-Identifier: GPL-3.0-or-later
import os
import threading

import numpy as np
import pmt
import pytest
from gnuradio import blocks, flcss, gr
from gnuradio.flcss.blocks.runner import run
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.io.recordings.pipe import Pipe
from recording_files import collection, encode, exact_samples, raw, sigmf

SAMPLES = exact_samples(3, 30001)


def drain(ports, tick=lambda: None):
    top, sinks = gr.top_block(), [blocks.vector_sink_c() for _ in ports]
    for port, sink in zip(ports, sinks, strict=True):
        top.connect(port, sink)
    run(top, tick)
    tags = [[(t.offset, str(t.key), pmt.to_python(t.value)) for t in s.tags()] for s in sinks]
    assert all(each == tags[0] for each in tags)
    return np.array([sink.data() for sink in sinks]), set(tags[0])


def piped(data, **options):
    """A Pipe that is sent `data` in pieces that cut through samples."""
    reading, writing = os.pipe()

    def send():
        with os.fdopen(writing, "wb", buffering=0) as pipe:
            for at in range(0, len(data), 1001):
                pipe.write(data[at : at + 1001])

    source = Pipe(descriptor=reading, datatype="ci16", channels=3, **options)
    os.close(reading)
    threading.Thread(target=send, daemon=True).start()
    return source.connect(None)


def test_samples_and_tags(tmp_path):
    captures = [
        {"sample_start": 0, "datetime": "2026-03-01T12:00:00.25Z", "frequency": 6e8},
        {"sample_start": 20000, "frequency": 7e8},
    ]
    source = flcss.recording_source(sigmf(tmp_path / "a", SAMPLES, "ci16_be", captures), start=5000)
    samples, tags = drain([(source, port) for port in range(3)])
    np.testing.assert_array_equal(samples, SAMPLES[:, 5000:])
    assert tags == {
        (0, "first_sample", 5000),
        (0, "rx_time", (1_772_366_400, 0.255)),
        (0, "rx_rate", 1e6),
        (0, "rx_freq", 6e8),
        (15000, "rx_time", (1_772_366_400, 0.27)),
        (15000, "rx_rate", 1e6),
        (15000, "rx_freq", 7e8),
        (15000, "gap", True),
    }


def test_channels_from_several_files(tmp_path):
    source = flcss.recording_source(collection(tmp_path / "a", SAMPLES), channels=(2, 0), count=99)
    np.testing.assert_array_equal(drain([(source, 0), (source, 1)])[0], SAMPLES[[2, 0], :99])


def test_a_file_that_shrinks_ends_the_run_with_a_message(tmp_path):
    path = raw(tmp_path / "a.cf32", SAMPLES[:1], "cf32")
    source = flcss.recording_source(path)
    os.truncate(path, 800)
    with pytest.raises(InputError, match="cut short while"):
        drain([source])


def test_a_file_sink_is_read_and_inline_headers_are_refused(tmp_path):
    plain, headed = str(tmp_path / "plain.cfile"), str(tmp_path / "headed.cfile")
    top, source = gr.top_block(), blocks.vector_source_c(SAMPLES[0])
    for sink in (blocks.file_sink(8, plain), blocks.file_meta_sink(8, headed)):
        top.connect(source, sink)
    run(top)
    np.testing.assert_array_equal(drain([flcss.recording_source(plain)])[0], SAMPLES[:1])
    with pytest.raises(InputError, match="File Meta Sink"):
        flcss.recording_source(headed, count=100)


def test_a_pipe():
    data = encode(SAMPLES, "ci16").tobytes()
    samples, tags = drain(piped(data))
    np.testing.assert_array_equal(samples, SAMPLES)
    assert tags == set()
    samples, tags = drain(piped(data, rate=1e4, start=25000, count=5000))
    np.testing.assert_array_equal(samples, SAMPLES[:, 25000:30000])
    assert tags == {(0, "first_sample", 25000), (0, "rx_time", (2, 0.5)), (0, "rx_rate", 1e4)}


@pytest.mark.parametrize(
    ("size", "count", "match"),
    [(121, None, "middle of one"), (120, 11, "Only 10"), (0, None, "Only 0")],
)
def test_a_pipe_that_ends_early_says_so(size, count, match):
    with pytest.raises(InputError, match=match):
        drain(piped(bytes(size), count=count))


def test_a_silent_pipe_can_be_stopped():
    reading, writing = os.pipe()
    ticks = iter([False, True])
    before = threading.active_count()
    samples, _ = drain(Pipe(descriptor=reading, datatype="cu8").connect(None), ticks.__next__)
    assert samples.size == 0
    assert threading.active_count() <= before  # The runner's thread has seen the flowgraph end.
    os.close(reading)
    os.close(writing)
