# SPDX-License-Identifier: GPL-3.0-or-later
import errno
import os

import numpy as np
import pytest
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.io import sigmf_writer
from gnuradio.flcss.io.recordings import Capture, open_recording
from gnuradio.flcss.io.sigmf_writer import SigmfWriter
from gnuradio.flcss.receiver import Receiver
from recording_files import assert_valid, exact_samples

SAMPLES = exact_samples(2, 10000)
RECEIVER = Receiver(2, 1e6, 6e8, "b200 123", "RX2", 30.0, 2e6)
START = 1_772_366_400_000_000_007


@pytest.mark.parametrize("datatype", ["cf32", "ci16"])
def test_what_is_written_is_valid_and_reads_back(tmp_path, datatype):
    with SigmfWriter(tmp_path / "a.b", RECEIVER, datatype=datatype) as writer:
        writer.capture(START)
        writer.write(SAMPLES[:, :4000])
        writer.capture(START + 10**9, 7e8)
        writer.write(SAMPLES[:, 4000:])
        writer.capture(START + 2 * 10**9)
        for start, busy in [(0, False), (100, False), (200, True)]:
            writer.label(start, 100, busy)
    assert_valid(tmp_path / "a.b.sigmf-meta")
    recording = open_recording(writer.path)
    assert recording.receiver == RECEIVER
    np.testing.assert_array_equal(recording.read(), SAMPLES)
    assert recording.captures == [Capture(0, START, 6e8), Capture(4000, START + 10**9, 7e8)]
    assert recording.labels() == [(0, 200, False), (200, 300, True)]


def test_gaps_are_kept_without_unix_time(tmp_path):
    with SigmfWriter(tmp_path / "a", RECEIVER, label_all=False) as writer:
        for time in (10**9, 3 * 10**9):
            writer.capture(time)
            writer.write(SAMPLES)
    recording = open_recording(writer.path)
    assert recording.captures == [Capture(0, 0, 6e8), Capture(10000, 2 * 10**9, 6e8)]
    assert recording.labels() == [(0, 10000, False), (10000, 20000, False)]


def test_a_recording_that_is_never_closed_is_valid(tmp_path):
    writer = SigmfWriter(tmp_path / "a", RECEIVER, label_all=True)
    writer.write(SAMPLES)
    writer.write(SAMPLES)
    assert_valid(writer.path)
    assert open_recording(writer.path).labels() == [(0, 20000, True)]
    writer.close()


def test_an_old_recording_lasts_until_new_samples_come(tmp_path):
    with SigmfWriter(tmp_path / "a", RECEIVER) as writer:
        writer.write(SAMPLES)
    with pytest.raises(InputError, match="--overwrite"):
        SigmfWriter(tmp_path / "a.sigmf-data", RECEIVER)
    SigmfWriter(tmp_path / "a", RECEIVER, overwrite=True).close()
    assert open_recording(writer.path).length == 10000


def test_samples_are_not_clipped_silently(tmp_path):
    with pytest.raises(InputError, match="full scale"):
        SigmfWriter(tmp_path / "a", RECEIVER, datatype="ci16").write(2 * SAMPLES)


def test_samples_make_way_for_the_metadata_on_a_full_disk(tmp_path, monkeypatch):
    save = sigmf_writer.save_metadata

    def save_if_there_is_room(path, metadata):
        if writer.data_path.stat().st_size > 300_000:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        save(path, metadata)

    monkeypatch.setattr(sigmf_writer, "save_metadata", save_if_there_is_room)
    writer = SigmfWriter(tmp_path / "a", RECEIVER)
    with pytest.raises(InputError, match="disk is full"), writer:
        for second in range(2):
            writer.capture(START + second * 10**9)
            writer.write(SAMPLES)
    assert_valid(writer.path)
    recording = open_recording(writer.path)
    assert recording.captures[1] == Capture(10000, START + 10**9, 6e8)
    np.testing.assert_array_equal(recording.read(), np.tile(SAMPLES, 2)[:, : writer.length])
