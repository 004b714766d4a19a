# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio import gr
from gnuradio.flcss.blocks.runner import run
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.io.plot import COLUMNS, Columns, Plot
from gnuradio.flcss.io.recordings import open_recording
from gnuradio.flcss.scores import Scores
from recording_files import exact_samples, sigmf


def test_columns_merge_as_the_stream_grows():
    rows, columns = np.random.default_rng(0).random((6 * COLUMNS, 2)), Columns(2)
    for numbers in np.array_split(np.arange(len(rows)), 37):
        columns.add(numbers, rows[numbers])
    np.testing.assert_allclose(columns.means(), rows.reshape(-1, 8, 2).mean(axis=1))


def test_a_burst_and_its_decisions_are_drawn_where_they_are(tmp_path):
    samples = exact_samples(1, 1_200_000) / 100
    samples[0, 600_000:700_000] += np.exp(0.5j * np.pi * np.arange(100_000))
    captures = [{"sample_start": 0, "frequency": 6e8}]
    recording = open_recording(sigmf(tmp_path / "a", samples, captures=captures), start=100_000)
    with pytest.raises(InputError, match="png"):
        Plot(tmp_path / "a.txt", recording, 250, 0.1)

    top, sample = gr.top_block(), np.arange(100_000, 1_200_000, 250)
    with Plot(tmp_path / "a.png", recording, 250, 0.1) as plot:
        plot.connect(top, recording.connect(top)[0])
        run(top)
        plot.write(Scores(np.float32(9) * (sample // 100_000 == 6), sample, frequency=6e8))
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")

    picture = plot.figure().axes[1]
    level, (start, stop, low, high) = picture.images[0].get_array(), picture.images[0].get_extent()
    assert picture.get_ylim() == (low, high)
    rows, columns = np.nonzero(level > -3)
    times = start + (stop - start) * columns / level.shape[1]
    assert (times.min(), times.max()) == pytest.approx((0.6, 0.7), abs=0.002)
    np.testing.assert_allclose(low + (high - low) * (rows + 0.5) / len(level), 600.25, atol=1e-6)
    shaded, edges, _ = picture.patches[0].get_data()
    assert edges[np.flatnonzero(np.diff(shaded)) + 1] == pytest.approx([0.6, 0.7])
