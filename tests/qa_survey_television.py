# SPDX-License-Identifier: GPL-3.0-or-later
"""6 MHz channels on the software USRP, at full size. They print the figures of docs/survey.md."""

import csv
import functools
from pathlib import Path

import numpy as np
import pytest
from gnuradio.flcss.channels import parse_channels
from gnuradio.flcss.evaluation.rates import Rate
from gnuradio.flcss.simulation.signals import gaussian
from gnuradio.flcss.simulation.television import Station, air, signal

pytestmark = pytest.mark.slow

RATE, WIDTH, DWELL = 8e6, 6e6, 800_000
ON_AIR = {
    14: ("vsb", 40),
    16: ("ofdm", 40),
    17: ("vsb", -20),
    19: ("ofdm", -20),
    20: ("vsb", 20),
    23: ("fm", -15, 0.41),
    24: ("ofdm", 30),
    26: ("vsb", -10),
    27: ("ofdm", 0),
    30: ("ofdm", -15),
    32: ("vsb", 10),
}


@pytest.fixture
def radio(software_radio):
    """Deletes each radio's file when the next is made, as they are large."""
    files = []

    def make(samples, **arguments):
        for file in files:
            Path(file).unlink()
        address = software_radio(samples, **arguments)
        files[:] = [part.partition("=")[2] for part in address.split(",") if part[:4] == "file"]
        return address

    yield make
    make(np.zeros((1, 1)))


@pytest.fixture
def calibrate(cli, radio):
    def run(seed, *antennas):
        empty = radio(gaussian(np.random.default_rng(seed), 2, 40 * DWELL))
        for count in antennas:
            options = "--rate", RATE, "--channels", count, "--count", 40 * DWELL, "--window", 8000
            reference = "--reference", "empty-channel", "--select", "tv6:37"
            cli("calibrate", empty, *options, *reference, "--output", f"{count}.npz", "--overwrite")

    return run


def survey(cli, address, *options, antennas=2):
    files = "--calibration", f"{antennas}.npz", "--output", "rows.csv", "--overwrite"
    table = cli("survey", address, *options, *files).out
    with Path("rows.csv").open() as file:
        return list(csv.DictReader(file)), table


def busy(rows):
    assert {row["state"] for row in rows} <= {"idle", "busy"}
    return [row["state"] == "busy" for row in rows]


def test_twenty_channels(cli, capfd, radio, calibrate):
    calibrate(0, 2)
    rng, heard = np.random.default_rng(1), {}
    for number, channel in enumerate(parse_channels("tv6:14-33"), 14):
        stations = [
            Station(kind, snr, (other - number) * WIDTH / RATE, WIDTH / RATE, *place)
            for other, (kind, snr, *place) in ON_AIR.items()
            if abs(other - number) <= 1
        ]
        heard[channel.frequency] = air(rng, stations, 2, 900_000)
    options = "--select", "tv6:14-33", "--pfa", 0.001, "--plot", "television.png"
    rows, table = survey(cli, radio(heard[473e6], stations=heard), *options)
    with capfd.disabled():
        print(f"\n{table}")
    assert busy(rows) == [number in ON_AIR for number in range(14, 34)]


def drifting_noise(rng, dwells):
    """Each antenna's level swings by ±1 dB, at a pace of its own."""
    noise = gaussian(rng, 2, dwells * DWELL + 50_000)
    steps = noise.reshape(2, -1, 10_000)
    swing = np.sin(np.arange(steps.shape[1]) / rng.uniform(50, 150, (2, 1)) + rng.uniform(0, 7))
    steps *= 10 ** (swing[..., None].astype(np.float32) / 20)
    return noise


def test_false_alarms_beside_a_strong_neighbour(cli, capfd, radio, calibrate):
    """Dwells of 10 ms, so that a file holds 400."""
    rng, alarms = np.random.default_rng(2), []
    calibrate(3, 2)
    neighbour = signal(rng, Station("ofdm", 40, WIDTH / RATE, WIDTH / RATE), 2, 10_000)
    for _ in range(4):
        samples = drifting_noise(rng, 40)
        samples.reshape(2, -1, 10_000)[:] += neighbour[:, None]
        options = "--select", "tv6:20", "--dwell", 0.01, "--sweeps", 400
        alarms += busy(survey(cli, radio(samples), *options)[0])
    rate = Rate.of(np.array(alarms))
    with capfd.disabled():
        print(f"\nPf {rate} in {len(alarms)} dwells, for a target of 0.1")
    assert rate.low < 0.12 and rate.high > 0.08


def test_a_steady_signal_at_minus_21_db(cli, capfd, radio, calibrate):
    rng, dwells, found = np.random.default_rng(4), 40, {}
    calibrate(5, 1, 2)
    for kind in "none", "none", "none", "ofdm", "vsb", "ofdm, Rayleigh":
        samples = drifting_noise(rng, dwells)
        if kind != "none":
            sent = signal(rng, Station(kind[:4], -21, 0, WIDTH / RATE), 2, DWELL)
            for first in range(0, dwells * DWELL, DWELL):
                fading = gaussian(rng, 2, 1) if "Rayleigh" in kind else 1
                samples[:, first : first + DWELL] += fading * sent
        run = functools.partial(survey, cli, radio(samples), "--select", "tv6:20", "--pfa", 0.05)
        for antennas in 1, 2:
            rows, _ = run("--sweeps", dwells, antennas=antennas)
            found.setdefault((antennas, kind), []).extend(busy(rows))
            found[antennas, "weakest SNR"] = rows[0]["weakest_snr_db"]
    with capfd.disabled():
        for (antennas, kind), each in sorted(found.items()):
            figure = each if kind == "weakest SNR" else f"busy in {sum(each)} of {len(each)}"
            print(f"\n{antennas} antennas, {kind}: {figure}", end="")
    assert np.mean(found[2, "ofdm"]) >= 0.9 and np.mean(found[2, "vsb"]) >= 0.9
    assert np.mean(found[2, "none"]) <= 0.1
    assert float(found[2, "weakest SNR"]) < -23  # Unsilenced, the stop band would cost 2 dB.
