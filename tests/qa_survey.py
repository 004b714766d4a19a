# SPDX-License-Identifier: GPL-3.0-or-later
"""Television channels at a fiftieth of their width, so that a busy machine keeps up."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from flowgraphs import tag
from gnuradio import blocks, flcss, gr
from gnuradio.flcss.channels import Channel, parse_channels, tunings
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.io.report_receiver import ReportReceiver
from gnuradio.flcss.io.sigmf_writer import SigmfWriter
from gnuradio.flcss.receiver import Receiver
from gnuradio.flcss.simulation.television import Station, air, signal

RATE, WIDTH, CENTRE, START = 500e3, 120e3, 600e6, 1_800_000_000 * 10**9
THREE = "599.88M-600.12M:120k"
LOW, MIDDLE, HIGH = parse_channels(THREE)


def station(kind, snr, channel, place=0.0, tuning=CENTRE):
    return Station(kind, snr, (channel.frequency - tuning) / RATE, WIDTH / RATE, place)


def scene(seed, *stations, seconds=0.61):
    return air(np.random.default_rng(seed), stations, 2, round(seconds * RATE))


def record(path, samples, breaks=()):
    """Each break is a sample, and the time and frequency from there on."""
    with SigmfWriter(path, Receiver(len(samples), RATE, CENTRE), overwrite=True) as writer:
        writer.capture(time=START)
        done = 0
        for at, time, frequency in breaks:
            writer.write(samples[:, done:at])
            writer.capture(time=time, frequency=frequency)
            done = at
        writer.write(samples[:, done:])
    return writer.path


def read(path):
    with Path(path).open() as file:
        return list(csv.DictReader(file))


def column(rows, channel, name="state"):
    return [row[name] for row in rows if float(row["frequency"]) == channel.frequency]


@pytest.fixture(scope="module")
def calibration(tmp_path_factory):
    from gnuradio.flcss.cli import main

    folder = tmp_path_factory.mktemp("survey")
    noise = record(folder / "noise", scene(0, seconds=8.1))
    main(["calibrate", str(noise), "--select", THREE, "--output", str(folder / "three.npz")])
    return folder / "three.npz"


@pytest.fixture
def survey(cli, calibration):
    def run(samples, *options, select=THREE, breaks=(), dwell=0.2, pfa=0.005):
        source = record("air", samples, breaks)
        settings = "--select", select, "--dwell", dwell, "--pfa", pfa, "--calibration", calibration
        run.out = cli("survey", source, *settings, *options, "--output", "s.csv", "--overwrite").out
        return read("s.csv")

    return run


def test_channels_are_named_by_centre_raster_or_plan():
    assert parse_channels("602M:6M") == [Channel(602e6, 6e6)] == parse_channels("6.02e8:6000k")
    assert [c.frequency for c in parse_channels("863M-863.4M:200k")] == [863e6, 863.2e6, 863.4e6]
    numbered = parse_channels("tv8:48, tv6:4-5,tv6:13-14,tv8:21")
    assert [c.frequency / 1e6 for c in numbered] == [69, 79, 213, 473, 474, 690]
    assert [str(numbered[0]), numbered[-1].width] == ["tv6:4", 8e6]
    for wrong in "", "602M", "tv8:5", "tv6:30-20", "2M-1M:1k", "1M:0", "1-1G:1", "nan:1", "tv7":
        with pytest.raises(InputError):
            parse_channels(wrong)


def test_a_raster_is_tuned_in_few_steps_with_the_same_offsets():
    plan = tunings(parse_channels("tv6:14-33"), 25e6)
    assert len(set(plan.values())) == 7
    assert {channel.frequency - tuning for channel, tuning in plan.items()} == {-6e6, 0, 6e6}


def test_a_weak_signal_and_a_short_burst_are_found_beside_an_empty_channel(survey):
    samples = scene(1, station("ofdm", -12, LOW))
    burst = signal(np.random.default_rng(2), station("vsb", 3, HIGH), 2, 2000)
    samples[:, 150_000:152_000] += burst * np.hanning(2000)
    rows = survey(samples, "--dbm-offset", -100, "--plot", "s.png")
    assert column(rows, LOW)[:3] == ["busy"] * 3
    assert column(rows, MIDDLE)[:3] == ["idle"] * 3
    assert column(rows, HIGH)[:3] == ["idle", "busy", "idle"]
    assert float(column(rows, LOW, "occupancy")[0]) < 0.5  # Most of its windows read idle.
    power = float(column(rows, MIDDLE, "power_dbm")[0])
    assert power == pytest.approx(10 * np.log10(WIDTH / RATE) - 100, abs=0.3)
    assert "2 idle, 1 busy" in survey.out and Path("s.png").stat().st_size > 5000


def test_occupancy_is_the_share_of_the_time(survey):
    samples = scene(3, seconds=0.81)
    on = np.arange(samples.shape[1]) < 100_000
    samples += on * signal(np.random.default_rng(4), station("ofdm", 5, MIDDLE), *samples.shape)
    row = survey(samples, dwell=0.8, select=str(MIDDLE))[0]
    assert float(row["occupancy_low"]) < 0.25 < float(row["occupancy_high"]) < 0.4
    assert float(row["occupancy"]) == pytest.approx(0.25, abs=0.04)


@pytest.mark.slow
def test_false_alarms_hold_under_drift_and_the_weakest_snr_is_found(survey):
    dwells, count = 300, 50_000
    drift = 10 ** (np.sin(np.arange(dwells * count, dtype=np.float32) / 7e5) / 20)
    rows = survey(scene(5, seconds=30) * drift, dwell=0.1, pfa=0.2, select=str(HIGH))
    assert 0.13 < np.mean([row["state"] == "busy" for row in rows]) < 0.27
    weakest = station("ofdm", float(rows[0]["weakest_snr_db"]), HIGH)
    rows = survey(scene(6, weakest, seconds=8), dwell=0.1, pfa=0.2, select=str(HIGH))
    assert 0.78 < np.mean([row["state"] == "busy" for row in rows]) < 0.99


def test_strong_neighbours_leave_a_channel_idle_and_hide_nothing(survey):
    neighbours = station("ofdm", 40, LOW), station("vsb", 40, HIGH)
    assert column(survey(scene(7, *neighbours)), MIDDLE)[:3] == ["idle"] * 3
    at_the_edge = station("fm", -12, MIDDLE, place=0.48)
    assert column(survey(scene(8, *neighbours, at_the_edge)), MIDDLE)[:3] == ["busy"] * 3


@pytest.mark.parametrize("blocker", ["ofdm", "fm"])
@pytest.mark.parametrize("fault", ["image", "clipping"])
def test_a_taken_channel_never_reads_idle_on_a_bad_receiver(survey, fault, blocker):
    samples = scene(9, station(blocker, 40, LOW), station("vsb", -10, HIGH))
    if fault == "image":
        samples += 0.02 * samples.conj()
    else:
        samples = np.clip(samples.view(np.float32), -25, 25).view(np.complex64)
    assert "idle" not in column(survey(samples, select=str(HIGH)), HIGH)


def test_what_was_not_heard_whole_is_unknown(survey):
    lost, retuned = (150_000, START + 310_000_000, CENTRE), (350_000, START + 710_000_000, 700e6)
    samples = scene(10, station("ofdm", 40, LOW), seconds=0.85)
    rows = survey(samples, select=f"{LOW},{MIDDLE},600.24M:120k", breaks=[lost, retuned])
    assert column(rows, MIDDLE, "reason") == ["", "gap", "", "tuned elsewhere", "tuned elsewhere"]
    assert column(rows, MIDDLE) == ["idle", "unknown", "idle", "unknown", "unknown"]
    assert column(rows, LOW) == ["busy"] * 4 + ["unknown"]
    assert set(column(rows, Channel(600.24e6, WIDTH), "reason")) == {"outside the usable band"}


def test_a_short_dwell_or_a_dead_input_is_unknown(survey):
    assert {row["reason"] for row in survey(scene(11), dwell=0.03)} == {"dwell too short"}
    assert {row["reason"] for row in survey(scene(11, seconds=0.15))} == {"dwell too short"}
    assert {row["reason"] for row in survey(scene(11, seconds=0.002))} == {"dwell too short"}
    dead = scene(11) * np.float32([[1], [0]])
    assert {row["state"] for row in survey(dead, select=str(LOW))} == {"unknown"}


def test_nodes_on_one_schedule_are_fused(cli, survey):
    for node, first in ("a", 0), ("b", 60_000):
        samples = scene(ord(node), station("ofdm", -10, HIGH), seconds=1.8)
        rows = survey(samples, "--slot", 0.25, "--start", first, "--sweeps", 2)
        assert [float(row["time"]) % 0.25 for row in rows] == pytest.approx([0.05] * 6, abs=1e-6)
        Path("s.csv").rename(f"{node}.csv")
    cli("fuse", "a.csv", "b.csv", "--pfa", 0.001, "--output", "fused.csv")
    rows = [row for row in read("fused.csv") if row["reason"] != "no reports"]  # once they move on
    assert [column(rows, each) for each in (LOW, MIDDLE, HIGH)] == [
        [state] * 2 for state in ("idle", "idle", "busy")
    ]


@pytest.mark.parametrize("kind", ["usrp", pytest.param("soapy", marks=pytest.mark.slow)])
def test_a_radio_is_tuned_from_channel_to_channel(cli, software_radio, kind):
    channels = parse_channels("599.88M-600.36M:120k")
    settings = "--rate", RATE, "--channels", 2, "--reference", "empty-channel", "--count", 600_000
    empty = software_radio(scene(12, seconds=1.2), kind)
    cli("calibrate", empty, *settings, "--select", THREE, "--window", 128, "--output", "c.npz")
    stations = {
        600e6: scene(13, station("vsb", 40, LOW), station("fm", -5, HIGH, 0.3)),
        600.36e6: scene(14, station("ofdm", -5, channels[4], tuning=600.36e6)),
    }
    radio = software_radio(scene(15), kind, stations)
    options = "--select", "599.88M-600.36M:120k", "--pfa", 0.001, "--sweeps", 2
    cli("survey", radio, "--calibration", "c.npz", *options, "--output", "s.csv")
    found = [column(read("s.csv"), channel) for channel in channels]
    assert found == [[state] * 2 for state in ("busy", "idle", "busy", "idle", "busy")]


def test_sense_takes_one_channel_and_keeps_time_across_a_gap(cli, calibration):
    samples = scene(16, station("ofdm", 40, MIDDLE), seconds=2)
    samples[:, 500_001:] *= -1  # A step, which the filter would spread into the next channel.
    samples[:, 800_000:] += signal(np.random.default_rng(0), station("fm", 20, HIGH), 2, 200_000)
    source = record("air", samples, [(500_001, START + 5 * 10**9, CENTRE)])
    options = "--calibration", calibration, "--select", HIGH, "--pfa", 0.01
    cli("sense", source, *options, "--output", "d.jsonl", "--annotate", "marked")
    records = [json.loads(line) for line in Path("d.jsonl").read_text().splitlines()]
    assert {record["frequency"] for record in records} == {HIGH.frequency}
    assert [record["reason"] for record in records if record["state"] == "unknown"] == ["gap"]
    for each in records:
        since = (
            each["sample"] / RATE
            if each["sample"] < 500_001
            else 5 + (each["sample"] - 500_001) / RATE
        )
        assert each["time"] - START / 1e9 == pytest.approx(since, abs=1e-6)
    loud = [record["sample"] for record in records if (record["score"] or 0) > 6]
    assert 800_000 - 4000 < loud[0] <= 800_000 and len(loud) > 45


def test_a_node_tuned_off_its_channel_is_unknown(calibration):
    top, heard = gr.top_block(), []
    node = flcss.sensing_node(calibration, select=str(HIGH))
    tags = [tag(0, "rx_freq", CENTRE), tag(50_000, "rx_freq", CENTRE + WIDTH)]
    for channel, samples in enumerate(scene(18, seconds=0.2)):
        top.connect(blocks.vector_source_c(samples, tags=tags), (node, channel))
    top.connect(node, flcss.score_sink(heard.append))
    top.run()
    told = {(batch.frequency, batch.reason) for batch in heard}
    assert told - {(HIGH.frequency, "retune")} == {
        (HIGH.frequency, None),
        (HIGH.frequency + WIDTH, "tuned elsewhere"),
    }


def test_real_bursts_are_found_in_impulsive_noise(cli, recordings):
    (path,) = (recordings / "wmbus").glob("*.cu8")
    source = path, "--format", "cu8", "--rate", 1.6e6, "--frequency", 868.9e6
    select = "--select", "868.9M:800k"
    cli("calibrate", *source, *select, "--count", 380_000, "--window", 128, "--output", "c.npz")
    options = "--calibration", "c.npz", "--start", 380_000, "--dwell", 0.005, "--output", "s.csv"
    cli("survey", *source, *select, *options)
    rows = read("s.csv")[:-1]
    starts = np.array([float(row["time"]) * 1.6e6 for row in rows])
    busy = np.array([row["state"] == "busy" for row in rows])
    bursts = (starts < 394_000) | ((starts > 722_000) & (starts < 752_000))
    quiet = ((starts > 402_000) & (starts < 712_000)) | (starts > 756_000)
    assert bursts.sum() >= 5 and busy[bursts].all()
    assert busy[quiet].mean() < 0.25


@pytest.mark.slow
def test_a_radio_follows_the_clock_and_reports(cli, calibration, software_radio):
    radio = software_radio(scene(19), stations={CENTRE: scene(20, station("fm", 0, LOW))})
    with ReportReceiver("127.0.0.1:0") as centre:
        options = "--select", f"{LOW},700M:120k", "--slot", 1.5, "--pfa", 0.001
        sending = "--report-to", centre.address, "--name", "roof"
        cli("survey", radio, "--calibration", calibration, *options, *sending)
        reports = list(centre.receive(5))
    heard = {report.start // 1_500_000_000 % 2: report for report in reports}
    assert {report.start % 1_500_000_000 for report in reports} == {1_400_000_000}
    assert (heard[0].frequency, heard[1].frequency) == (LOW.frequency, 700e6)
    assert heard[0].score[0] > 10 and heard[1].score[0] < 3.1


def test_mistakes_get_one_sentence(cli, calibration):
    source = record("air", scene(17))
    cli("calibrate", source, "--output", "whole.npz")
    given = source, "--calibration", calibration
    for words, *arguments in [
        (
            "--select 599.88M:0.12M",
            "survey",
            source,
            "--calibration",
            "whole.npz",
            "--select",
            THREE,
        ),
        ("at +30000 Hz", "survey", *given, "--select", "600.03M:120k"),
        ("usable 80%", "survey", *given, "--select", "700M:120k"),
        ("dwells of up to 0.8", "survey", *given, "--select", THREE, "--dwell", 2),
        ("longer than --dwell", "survey", *given, "--select", THREE, "--slot", 0.05),
        ("one --slot", "survey", *given, "--select", THREE, "--report-to", 5750),
        ("use .csv", "survey", *given, "--select", THREE, "--output", "s.txt"),
        ("holds 3 channels", "sense", *given),
        ("several channels", "sense", *given, "--select", THREE),
        ("1/256", "calibrate", source, "--select", "600M:1k", "--output", "c.npz"),
    ]:
        assert words in cli(*arguments, status=2).err
