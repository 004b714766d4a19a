# SPDX-License-Identifier: GPL-3.0-or-later
import json

import numpy as np
import pytest
import sigmf as library
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.io.annotations import AnnotationWriter
from gnuradio.flcss.io.recordings import open_recording
from gnuradio.flcss.scores import Scores
from recording_files import CONTAINERS, assert_valid, exact_samples, sigmf

SAMPLES = exact_samples(2, 1000)


def annotate(path, recording, overwrite=False):
    """Windows of 100 samples: idle, busy across two batches, unknown, idle, busy."""
    score = np.array([0, 5, 5, np.nan, 0, 5], np.float32)
    sample = recording.start + 100 * np.arange(6)
    with AnnotationWriter(path, recording, 100, 0.1, overwrite) as writer:
        for part in (slice(2), slice(2, None)):
            writer.write(Scores(score[part], sample[part], frequency=6e8))
    assert_valid(writer.path)
    return writer.path


@pytest.mark.parametrize(
    ("container", "linked"),
    [
        ("sigmf ci16_be", True),
        ("raw .cu8", True),
        ("archive .sigmf", False),
        ("archive .sigmf.gz", False),
        ("collection", False),
        ("npy columns", False),
    ],
)
def test_annotations_mark_the_right_samples(tmp_path, container, linked):
    paths = CONTAINERS[container](tmp_path / "a", SAMPLES)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    (tmp_path / "out").mkdir()
    recording = open_recording(paths, channels=2, rate=1e6, frequency=6e8, start=50)
    meta = annotate(tmp_path / "out/b", recording)
    assert all(path.read_bytes() == content for path, content in before.items())
    assert meta.with_suffix(".sigmf-data").is_symlink() == linked

    viewer = library.fromfile(meta)
    assert (viewer.sample_rate, viewer.get_captures()[0]["core:frequency"]) == (1e6, 6e8)
    expected = [("busy", 150, 350), ("unknown", 350, 450), ("busy", 550, 650)]
    for found, (label, start, stop) in zip(viewer.get_annotations(), expected, strict=True):
        assert (found["core:label"], found["core:freq_upper_edge"]) == (label, 600.5e6)
        marked = viewer.read_samples(found["core:sample_start"], found["core:sample_count"])
        np.testing.assert_array_equal(marked.T, SAMPLES[:, start:stop])


def test_verdicts_are_labels_only_when_asked(tmp_path):
    notes = [{"sample_start": 450, "sample_count": 10, "label": "idle", "comment": "mine"}]
    meta = sigmf(tmp_path / "a", SAMPLES, "ci8", [{"sample_start": 300}], notes, offset=300)
    once = annotate(tmp_path / "b", open_recording(meta))
    twice = annotate(tmp_path / "c", open_recording(once))
    assert json.loads(twice.read_text()) == json.loads(once.read_text())
    assert "mine" in twice.read_text()
    recording = open_recording(twice)
    assert recording.labels() == [(150, 160, False)]
    busy = [(100, 150), (160, 300), (500, 600)]
    idle = [(0, 100), (150, 160), (400, 500)]
    spans = sorted([(*span, True) for span in busy] + [(*span, False) for span in idle])
    assert recording.labels(sensed=True) == spans


def test_the_original_is_never_replaced(tmp_path):
    meta = sigmf(tmp_path / "a", SAMPLES)
    linked = annotate(tmp_path / "b", open_recording(meta))
    for output, source in [("a", meta), ("a", linked), ("b", linked)]:
        with pytest.raises(InputError, match="being read"):
            annotate(tmp_path / output, open_recording(source), overwrite=True)
    with pytest.raises(InputError, match="--overwrite"):
        annotate(tmp_path / "b", open_recording(meta))
    annotate(tmp_path / "b", open_recording(meta), overwrite=True)
    np.testing.assert_array_equal(open_recording(meta).read(), SAMPLES)
