# SPDX-License-Identifier: GPL-3.0-or-later
"""`usrp:` and `soapy:` sources, through the real drivers, on the software radios."""

import time

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr
from gnuradio.flcss.blocks.runner import run
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.io import radios, usrp
from gnuradio.flcss.io.soapy import SECOND, Timeline
from gnuradio.flcss.receiver import Receiver

both = pytest.mark.parametrize("kind", ["usrp", "soapy"])
RATE, FREQUENCY = 1e6, 602e6


def noise(channels, count=20_000):
    samples = np.random.default_rng(0).normal(size=(channels, count, 2)) @ [1, 1j]
    return samples - samples.mean(axis=1, keepdims=True)


def open_radio(address, **options):
    return radios.open_radio(address, **{"rate": RATE, "frequency": FREQUENCY} | options)


def capture(radio):
    """The samples, and for each channel its tags as {key: {offset: value}}."""
    top = gr.top_block()
    sinks = [blocks.vector_sink_c() for _ in range(radio.receiver.channels)]
    for port, sink in zip(radio.connect(top), sinks, strict=True):
        top.connect(port, sink)
    run(top)
    tags = [{} for _ in sinks]
    for found, sink in zip(tags, sinks, strict=True):
        for tag in sink.tags():
            found.setdefault(str(tag.key), {})[tag.offset] = pmt.to_python(tag.value)
    return np.array([sink.data() for sink in sinks]), tags


def seconds_between(earlier, later):
    return later[0] - earlier[0] + later[1] - earlier[1]


@both
def test_chosen_channels_arrive_with_unix_time(software_radio, kind):
    air = noise(4)
    before = time.time()
    samples, tags = capture(open_radio(software_radio(air, kind), channels=(3, 1), count=9000))
    np.testing.assert_allclose(samples, air[[3, 1], :9000], atol=1e-5)
    assert tags[0] == tags[1]
    assert before < sum(tags[0]["rx_time"][0]) < time.time()
    assert (tags[0]["rx_rate"], tags[0]["rx_freq"]) == ({0: RATE}, {0: FREQUENCY})


@pytest.mark.parametrize(
    ("kind", "rate", "device"),
    [("usrp", 200e6 / 67, "Software 1 A:0 A:1"), ("soapy", 3e6, "Software 1 RX 0,1")],
)
def test_receiver_holds_what_the_radio_chose(software_radio, kind, rate, device):
    air = noise(2)
    asked = {"rate": 3.0002e6, "gain": 36.2, "antenna": "RX2,TX/RX", "bandwidth": 8e6}
    radio = open_radio(software_radio(air, kind), channels=2, count=1000, **asked)
    assert radio.receiver == Receiver(2, rate, FREQUENCY, device, "RX2,TX/RX", 36, 8e6)
    np.testing.assert_allclose(capture(radio)[0], air[:, :1000] * [[10**0.3], [0]], atol=1e-5)


def test_subdevices_choose_and_count_the_channels(software_radio):
    air = noise(3)
    samples, _ = capture(open_radio(software_radio(air), subdevice="A:2 A:0", count=1000))
    np.testing.assert_allclose(samples, air[[2, 0], :1000], atol=1e-5)


def test_each_frequency_has_its_own_signal(software_radio):
    air = noise(1)
    address = software_radio(air, stations={610e6: 2 * air})
    samples, _ = capture(open_radio(address, frequency=610e6, count=1000))
    np.testing.assert_allclose(samples, 2 * air[:, :1000], atol=1e-5)


@pytest.mark.parametrize(("options", "carrier"), [({}, 1), ({"lo_offset": 0}, 0)])
def test_default_lo_offset_keeps_a_carrier_at_the_centre(software_radio, options, carrier):
    radio = open_radio(software_radio(noise(2) + 1), channels=2, count=20_000, **options)
    np.testing.assert_allclose(capture(radio)[0].mean(axis=1), carrier, atol=1e-4)


def test_shared_lo_is_set_on_every_channel(software_radio):
    sources = ["external", "external", "internal", "companion"]
    address = software_radio(noise(4))
    block = open_radio(address, channels=4, lo_source=",".join(sources), lo_export=2).block
    assert [block.get_lo_source("all", channel) for channel in range(4)] == sources
    assert [block.get_lo_export_enabled("all", channel) for channel in range(4)] == [0, 0, 1, 0]
    assert [block.get_center_freq(channel) for channel in range(4)] == [FREQUENCY] * 4


@pytest.mark.parametrize(
    ("source", "ahead"), [("external", 0), pytest.param("gpsdo", 60, marks=pytest.mark.slow)]
)
def test_pps_sets_unix_time(software_radio, source, ahead):
    address = software_radio(noise(1), gps_ahead=60)
    block = open_radio(address, clock_source=source, time_source=source).block
    before, now, after = time.time(), block.get_time_now().get_real_secs(), time.time()
    assert before - 1e-6 < now - ahead < after + 1e-6
    assert block.get_time_last_pps().get_frac_secs() == 0


@pytest.mark.parametrize(("kind", "arguments"), [("usrp", {}), ("soapy", {"timestamps": 1})])
def test_stamped_overflow_is_timed_to_the_sample(software_radio, kind, arguments):
    air = noise(2)
    address = software_radio(air, kind, overflow_at=4321, lost=777, **arguments)
    samples, tags = capture(open_radio(address, channels=2, count=9000))
    np.testing.assert_allclose(samples[:, 4321:], air[:, 4321 + 777 : 9777], atol=1e-5)
    times = tags[1]["rx_time"]
    assert list(times) == [0, 4321]
    assert seconds_between(*times.values()) == pytest.approx((4321 + 777) / RATE, abs=2e-9)


def test_unstamped_soapy_overflow_breaks_the_time(software_radio):
    radio = open_radio(software_radio(noise(1), "soapy", overflow_at=4321), count=9000)
    times = capture(radio)[1][0]["rx_time"]
    assert list(times) == [0, 4321]
    assert seconds_between(*times.values()) > (4321 + 1) / RATE


@pytest.mark.parametrize(("waited", "found"), [(10**6, True), (1000, False)])
def test_unreported_loss_is_told_from_a_backlog(waited, found):
    timeline, begin = Timeline(RATE), 1_800_000_000 * SECOND
    assert timeline.place(1000, None, begin, begin + 10**6) == begin
    late = begin + 2 * SECOND
    assert timeline.place(1000, None, late - waited, late) == (late - 10**6 if found else None)


@pytest.mark.parametrize("stamp", [10**6, 0], ids=["runs on", "runs back"])
def test_overflow_is_a_break_whatever_the_stamps_say(stamp):
    timeline, begin = Timeline(RATE), 1_800_000_000 * SECOND
    timeline.place(1000, 0, begin, begin + 10**6)
    timeline.lost = True
    assert timeline.place(1000, stamp, begin, begin + 9 * 10**6) == begin + 8 * 10**6
    assert timeline.place(1000, stamp + 10**6, begin, begin + 10**7) is None


@both
def test_silent_radio_ends_the_flowgraph(software_radio, monkeypatch, kind):
    monkeypatch.setattr(radios, "SILENCE", 0.5)
    with pytest.raises(InputError, match=r"has sent no samples for 0\.5 s"):
        capture(open_radio(software_radio(noise(1), kind, vanish_at=5000)))


def test_radio_has_longer_for_its_first_sample(software_radio, monkeypatch):
    monkeypatch.setattr(radios, "SILENCE", 0.1)
    monkeypatch.setattr(radios, "FIRST_SILENCE", 0.5)
    with pytest.raises(InputError, match=r"has sent no samples for 0\.5 s"):
        capture(open_radio(software_radio(noise(1), vanish_at=0)))


class StalledSink(gr.sync_block):
    def __init__(self):
        super().__init__("stalled", in_sig=[np.complex64], out_sig=None)

    def work(self, input_items, output_items):
        time.sleep(0.01)
        return 0


def test_stalled_reader_is_not_blamed_on_the_radio(software_radio, monkeypatch):
    monkeypatch.setattr(radios, "SILENCE", 0.7)
    radio, top = open_radio(software_radio(noise(1)), rate=20e6), gr.top_block()
    stalled = StalledSink()
    top.connect(radio.connect(top)[0], stalled)
    written = []

    def stalled_for_a_second():
        written.append(radio.block.nitems_written(0))
        return written[-1] > 0 and written.count(written[-1]) == 10

    run(top, stalled_for_a_second)
    assert written[-1] >= radios.BUFFER


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        *[
            (kind, options, message)
            for kind in ("usrp", "soapy")
            for options, message in [
                ({"rate": 1e9}, "cannot reach --rate 1000000000; the nearest is [12]0000000"),
                ({"frequency": 9e9}, "cannot reach --frequency 9000000000"),
                ({"gain": 90}, "no gain of 90 dB; give 0 to 60"),
                ({"antenna": "LNAW"}, "no antenna LNAW; choose from RX2, TX/RX"),
                ({"channels": 3}, "channel 2"),
            ]
        ],
        ("usrp", {"rate": None}, "needs --rate and --frequency"),
        ("usrp", {"rate": float("nan")}, "--rate is nan"),
        ("usrp", {"channels": (1, 1)}, "none twice"),
        ("usrp", {"antenna": "RX2,RX2"}, "2 values for 1 channels"),
        ("usrp", {"subdevice": "B:0"}, "no subdevice B:0"),
        ("usrp", {"clock_source": "rubidium"}, "choose from internal, external, gpsdo"),
        ("usrp", {"clock_source": "external"}, "check the 10 MHz cable"),
        ("usrp", {"time_source": "external"}, "no PPS signal"),
        ("usrp", {"time_source": "gpsdo"}, "no GPS fix"),
        ("usrp", {"lo_source": "external"}, "do not lock"),
        ("usrp", {"lo_export": 1}, "--lo-export 1 is not in use"),
        ("usrp", {"lo_offset": 2e6, "bandwidth": 2e6}, "at most 500000,"),
        ("soapy", {"lo_offset": 1e6}, "--lo-offset is for usrp: sources"),
    ],
)
def test_what_the_radio_cannot_do_is_refused(software_radio, monkeypatch, kind, options, message):
    monkeypatch.setattr(usrp, "LOCK_TIME", 0.02)
    monkeypatch.setattr(usrp, "PPS_TIME", 0.02)
    with pytest.raises(InputError, match=message):
        open_radio(software_radio(noise(2, 10), kind, unplugged=1), **options)


@pytest.mark.parametrize("address", ["usrp:type=software", "soapy:driver=software"])
def test_absent_radio_is_one_line(address):
    with pytest.raises(InputError, match=f"^{address} could not be set up [^\n]*$"):
        open_radio(address)
