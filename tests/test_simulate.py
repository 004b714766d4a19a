# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio.flcss.io.recordings import open_recording

SMALL = ["--windows", 300, "--noise-windows", 50, "--window", 500]


def read(path):
    """The power of each window over the noise's, and its label."""
    recording = open_recording([f"{path}.sigmf-meta"])
    power = np.mean(np.abs(recording.read().reshape(4, -1, 500)) ** 2, axis=(0, 2)) * 1000
    spans = recording.labels()
    return power, np.repeat([s.busy for s in spans], [(s.stop - s.start) // 500 for s in spans])


def test_nodes_share_the_traffic_and_lose_power_with_distance(cli):
    cli(
        "simulate",
        "--output",
        "a",
        "--snr",
        20,
        "--distance",
        "1,10",
        "--exponent",
        2,
        "--fading",
        "none",
        *SMALL,
    )
    (near, busy), (far, same) = read("a/node1"), read("a/node2")
    np.testing.assert_array_equal(busy, same)
    np.testing.assert_allclose(near, np.where(busy, 101, 1), rtol=0.1)
    np.testing.assert_allclose(far, np.where(busy, 2, 1), rtol=0.1)
    noise, labels = read("a/node1-noise")
    assert labels.tolist() == [False] * 50
    np.testing.assert_allclose(noise, 1, rtol=0.1)
    assert not np.isin(noise, near).any()


def test_a_seed_gives_the_same_files_and_none_is_replaced_unasked(cli, tmp_path):
    options = ["--nodes", 1, "--fault", "all", "--fault", "drift", "--offset", "random", *SMALL]
    for folder in "ab":
        cli("simulate", "--output", folder, *options)
    assert "exists already" in cli("simulate", "--output", "b", "--seed", 1, status=2).err
    for path in (tmp_path / "a").iterdir():
        assert path.read_bytes() == (tmp_path / "b" / path.name).read_bytes()
    cli("simulate", "--output", "b", "--seed", 1, "--overwrite", *options)
    assert (read("a/node1")[1] != read("b/node1")[1]).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--nodes", 3, "--snr", "1,2"], "one for each of 3 nodes"),
        (["--snr", "nan"], "finite"),
        (["--distance", 0], "above 0"),
        (["--duty", 7], "duty must be from 0 to 1"),
        (["--windows", 10**12], "fewer windows"),
    ],
)
def test_mistakes_get_a_sentence(cli, options, message):
    assert message in cli("simulate", "--output", "a", *options, status=2).err
