# SPDX-License-Identifier: GPL-3.0-or-later
"""`calibrate` and `sense` on the software radios."""

import json
import time
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from gnuradio import flcss, gr, uhd
from gnuradio.flcss.blocks.runner import run
from gnuradio.flcss.io import radios

WINDOW, RATE = 100, 10**6
TUNING = ["--rate", RATE, "--frequency", 602e6]


def noise(channels, count, seed):
    return np.random.default_rng(seed).normal(size=(channels, count, 2)) @ [1, 1j] / 2**0.5


def calibrate(cli, address, *options):
    options = *TUNING, "--window", WINDOW, "--count", 100_000, "--output", "noise.npz", *options
    return cli("calibrate", address, "--reference", "terminated", *options)


def sense(cli, address, *options, status=0):
    options = "--calibration", "noise.npz", "--output", "out.jsonl", *options
    return cli("sense", address, *options, status=status)


def records():
    lines = Path("out.jsonl").read_text().splitlines()
    return [json.loads(line, parse_float=Decimal) for line in lines]


def test_sixteen_channels_through_an_overflow_and_a_retune(cli, software_radio):
    breaks = {"overflow_at": 30_050, "retune_at": 60_030, "retune_to": 610e6, "lost": 1234}
    outcome = calibrate(cli, software_radio(noise(16, 110_000, 0), **breaks), "--channels", 16)
    assert "windows of 16 × 100 samples" in outcome.out

    # Each frequency has a burst at a known place in the air's own time, the lost samples too.
    bursts = {602e6: (40_000, 45_000), 610e6: (80_000, 85_000)}
    stations = {frequency: noise(16, 110_000, int(frequency)) for frequency in bursts}
    for frequency, (start, stop) in bursts.items():
        stations[frequency][:, start:stop] += 3 * noise(1, stop - start, 1)
    before = time.time()
    sense(cli, software_radio(stations[602e6], stations=stations, **breaks), "--count", 100_000)

    found = records()
    assert before < found[0]["time"] < time.time()
    sample = np.array([record["sample"] for record in found])
    on_air = np.array([float((record["time"] - found[0]["time"]) * RATE) for record in found])
    frequency = np.array([float(record["frequency"]) for record in found])
    state = np.array([record["state"] for record in found])
    score = np.array([record["score"] for record in found], float)

    starts = [*range(0, 30_050, WINDOW), *range(30_050, 60_030, WINDOW)]
    assert list(sample) == [*starts, *range(60_030, 100_000 - WINDOW, WINDOW)]
    lost = 1234 * np.searchsorted([30_050, 60_030], sample, side="right")
    np.testing.assert_allclose(on_air, sample + lost, rtol=0, atol=2e-3)  # 2 ns
    np.testing.assert_array_equal(frequency, np.where(sample < 60_030, 602e6, 610e6))
    # The two windows that were cut, and the 5 ms in which the retune settles.
    unknown = [30_000, 59_950, *range(60_030, 65_030, WINDOW)]
    assert list(sample[state == "unknown"]) == unknown

    start, stop = np.array([bursts[each] for each in frequency]).T
    inside = (start <= on_air + 0.5) & (on_air + WINDOW - 0.5 <= stop)
    outside = (on_air + WINDOW <= start) | (stop <= on_air)
    assert inside.sum() == 98
    assert score[inside].min() > np.nanmax(score[outside])
    assert (state[inside] == "busy").all()
    assert (state[outside & (state != "unknown")] == "busy").mean() == pytest.approx(0.1, abs=0.05)


def test_retune_by_the_host_moves_the_frequency_and_keeps_the_time(cli, software_radio):
    address = software_radio(noise(2, 100_000, 0))
    calibrate(cli, address, "--channels", 2)
    radio = radios.open_radio(address, rate=RATE, frequency=602e6, channels=2)
    top, node, batches = gr.top_block(), flcss.sensing_node("noise.npz"), []
    for channel, port in enumerate(radio.connect(top)):
        top.connect(port, (node, channel))
    top.connect(node, flcss.score_sink(batches.append))

    def retune_once():
        if batches and radio.block.get_center_freq(0) == 602e6:
            for channel in (1, 0):
                radio.block.set_center_freq(uhd.tune_request(610e6, 600e3), channel)
        return bool(batches) and batches[-1].frequency == 610e6

    run(top, retune_once)
    frequencies = [batch.frequency for batch in batches]
    assert frequencies == sorted(frequencies)
    assert set(frequencies) == {602e6, 610e6}
    origins = np.concatenate([batch.time - batch.sample * (10**9 // RATE) for batch in batches])
    assert np.ptp(origins) <= 2  # ns


def test_carrier_at_the_centre_is_busy(cli, software_radio):
    calibrate(cli, software_radio(noise(2, 100_000, 0)), "--channels", 2)
    sense(cli, software_radio(noise(2, 20_000, 1) + 1), "--count", 20_000)
    assert {record["state"] for record in records()} == {"busy"}


def test_soapy_overflow_gives_one_unknown_window(cli, software_radio):
    calibrate(cli, software_radio(noise(1, 100_000, 0), "soapy"))
    sense(cli, software_radio(noise(1, 30_000, 1), "soapy", overflow_at=10_050), "--count", 20_000)
    assert [record["sample"] for record in records() if record["state"] == "unknown"] == [10_000]


def test_vanished_radio_ends_the_command_and_keeps_its_decisions(cli, software_radio):
    calibrate(cli, software_radio(noise(1, 100_000, 0)))
    outcome = sense(cli, software_radio(noise(1, 20_000, 1), vanish_at=20_000), status=2)
    assert "has sent no samples for 1 s; check its cable and power" in outcome.err
    assert len(records()) == 200


@pytest.mark.parametrize(
    ("options", "device"),
    [
        (["--channels", "1,"], "A:1,"),
        (["--subdevice", "A:1"], "A:1,"),
        (["--lo-offset", "0"], "A:0 LO +0 Hz,"),
    ],
)
def test_other_front_end_than_was_calibrated_is_refused(cli, software_radio, options, device):
    address = software_radio(noise(2, 100_000, 0))
    calibrate(cli, address)
    assert f"has device Software 1 {device}" in sense(cli, address, *options, status=2).err
