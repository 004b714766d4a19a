# SPDX-License-Identifier: GPL-3.0-or-later
import hashlib
import json

import numpy as np
import pytest
import sigmf as library
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.io.recordings import Capture, Span, open_recording
from recording_files import (
    CONTAINERS,
    DATATYPES,
    archive,
    collection,
    encode,
    exact_samples,
    npy,
    raw,
    sigmf,
    wav,
)
from scipy.io import wavfile

SAMPLES = exact_samples(3, 7001)
ONE = SAMPLES[:1]
NOON = 1_772_366_400 * 10**9  # 2026-03-01T12:00:00Z


@pytest.fixture
def base(tmp_path):
    return tmp_path / "take"


def refused(match, *arguments, **options):
    with pytest.raises(InputError, match=match):
        open_recording(*arguments, **options)


def cut(path, size):
    path.write_bytes(path.read_bytes()[:-size])
    return path


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_samples(base, container):
    recording = open_recording(CONTAINERS[container](base, SAMPLES), channels=3, rate=1e6)
    assert (recording.receiver.channels, recording.length) == SAMPLES.shape
    np.testing.assert_array_equal(recording.read(), SAMPLES)


@pytest.mark.parametrize("seed", range(10))
def test_any_part_of_any_channels(base, seed):
    random = np.random.default_rng(seed)
    samples = exact_samples(random.integers(1, 65), 3000, seed)
    picks = random.permutation(len(samples))[: random.integers(1, len(samples) + 1)].tolist()
    start, skip, count = random.integers(1000, size=3).tolist()
    path = sigmf(base, samples, random.choice(DATATYPES))
    recording = open_recording(path, channels=tuple(picks), start=start)
    expected = samples[picks, start + skip :][:, :count]
    np.testing.assert_array_equal(recording.read(skip, count), expected)
    with pytest.raises(InputError, match="has samples 0 to"):
        recording.read(1, recording.length)


def test_bytes_that_are_not_samples_are_skipped(base):
    captures = [{"sample_start": 0, "header_bytes": 5}, {"sample_start": 100, "header_bytes": 3}]
    meta = sigmf(base, SAMPLES, "ci8", captures, dataset="other.bin", trailing_bytes=2)
    data = encode(SAMPLES, "ci8")
    parts = [b"AAAAA", data[:100].tobytes(), b"BBB", data[100:].tobytes(), b"CC"]
    base.with_name("other.bin").write_bytes(b"".join(parts))
    np.testing.assert_array_equal(open_recording(meta).read(), SAMPLES)


def test_captures_keep_their_times_gaps_and_retunes(base):
    captures = [
        {"sample_start": 0, "datetime": "2026-03-01T12:00:00.000000123Z", "frequency": 6e8},
        {"sample_start": 1000, "datetime": "2026-03-01T13:00:01+01:00", "frequency": 7e8},
        {"sample_start": 2000, "global_index": 2500},
        {"sample_start": 3000},
    ]
    meta = sigmf(base, ONE, captures=captures)
    assert open_recording(meta).captures == [
        Capture(0, NOON + 123, 6e8),
        Capture(1000, NOON + 10**9, 7e8),
        Capture(2000, NOON + 1_001_500_000, 7e8),
        Capture(3000, NOON + 1_002_500_000, 7e8, gap=True),
    ]
    part = open_recording(meta, start=1500, count=1500)
    assert part.receiver.frequency == 7e8
    assert part.captures == [
        Capture(0, NOON + 1_000_500_000, 7e8),
        Capture(500, NOON + 1_001_500_000, 7e8),
    ]


def test_a_name_that_is_not_valid_text(base):
    path = raw(base.with_name("caf\udce9.cu8"), ONE, "cu8")
    np.testing.assert_array_equal(open_recording(path).read(), ONE)


def test_times_count_from_the_files_start(base):
    path = raw(base.with_suffix(".cu8"), ONE, "cu8")
    assert open_recording(path, rate=2e6, start=500).captures == [Capture(0, 250_000, None)]
    assert open_recording(path, start=500).captures == [Capture(0, None, None)]


def test_indices_count_from_the_offset(base):
    captures = [{"sample_start": 9000}, {"sample_start": 9100}]
    notes = [{"sample_start": 9010, "sample_count": 20, "label": "busy"}]
    recording = open_recording(sigmf(base, ONE, "ci8", captures, notes, offset=9000))
    assert [capture.start for capture in recording.captures] == [0, 100]
    assert recording.labels() == [Span(10, 30, True)]


def test_labels(base):
    def note(start, count, label, **more):
        return {"sample_start": start, "sample_count": count, "label": label, **more}

    notes = [
        note(0, 2000, "idle"),
        note(100, 50, " Busy"),
        note(150, 50, "busy"),
        note(1900, 300, "busy", generator="flcss sense"),
        note(2500, 100, "unknown", generator="flcss sense"),
        note(3000, 100, "LTE"),
        {"sample_start": 5000, "label": "busy"},
    ]
    captures = [{"sample_start": start} for start in (0, 1000, 6000)]
    meta = sigmf(base, ONE, "ci8", captures, notes, **{"flcss:sensed": [1500, 2800]})
    own = [(0, 100, False), (100, 200, True), (200, 1000, False), (1000, 2000, False)]
    verdicts = [(2000, 2200, True), (2200, 2500, False), (2600, 2800, False)]
    assert open_recording(meta).labels() == [*own, (5000, 6000, True)]
    assert open_recording(meta).labels(sensed=True) == [*own, *verdicts, (5000, 6000, True)]
    assert open_recording(meta, start=120, count=100).labels() == [(0, 80, True), (80, 100, False)]
    assert open_recording(sigmf(base, ONE)).labels() == []


@pytest.mark.parametrize(
    ("options", "match"),
    [
        ({"rate": 2e6}, "rate is 1000000, not 2000000"),
        ({"rate": 0.0}, "above 0"),
        ({"frequency": 1e8}, "frequency is 600000000, not 100000000"),
        ({"datatype": "ci16"}, "holds cf32_le, not ci16"),
        ({"datatype": "rf32"}, "not a complex datatype"),
        ({"channels": 2}, "number 3, not 2"),
        ({"channels": (0, 3)}, "from 0 to 2"),
        ({"channels": (1, 1)}, "each once"),
        ({"start": 7001}, "only 7001 samples"),
        ({"start": 1, "count": 7001}, "only 7001 samples"),
    ],
)
def test_options_may_not_contradict_the_file(base, options, match):
    captures = [{"sample_start": 0, "frequency": 6e8}]
    refused(match, sigmf(base, SAMPLES, captures=captures), **options)


@pytest.mark.parametrize(
    ("fields", "match"),
    [
        ({"sample_rate": "1 MHz"}, "core:sample_rate"),
        ({"sample_rate": float("nan")}, "NaN"),
        ({"num_channels": 0}, "core:num_channels"),
        ({"num_channels": 2}, "middle of a sample"),
        ({"dataset": "gone.bin"}, "put gone.bin beside it"),
        ({"flcss:gain": "high"}, "flcss:gain"),
        ({"captures": [{"sample_start": 9}, {"sample_start": 1}]}, "ordering"),
        ({"captures": [{"sample_start": 0}, {"sample_start": 8000}]}, "cut short"),
        ({"captures": [{"sample_start": 0, "datetime": "2026-03-01T12:00:00"}]}, "in UTC"),
        ({"annotations": [{"sample_start": 7000, "sample_count": 2}]}, "cut short"),
        ({"annotations": [{"sample_start": "7"}]}, "malformed annotation"),
        ({"sha512": "0" * 128}, "core:sha512"),
    ],
)
def test_bad_metadata_is_refused(base, fields, match):
    refused(match, sigmf(base, ONE, **fields))


def test_damaged_metadata_never_crashes(base):
    captures = [{"sample_start": 0, "datetime": "2026-03-01T12:00:00Z", "global_index": 5}]
    meta = sigmf(base, ONE, "ci8", captures, [{"sample_start": 1, "label": "idle"}])
    clean = json.loads(meta.read_text())
    outcomes = set()
    for part in (clean, clean["global"], clean["captures"][0], clean["annotations"][0]):
        for key, value in part.items():
            for part[key] in (None, -1, 1e30, "x", [[]]):
                meta.write_text(json.dumps(clean))
                try:
                    open_recording(meta).labels()
                    outcomes.add("read")
                except InputError:
                    outcomes.add("refused")
            part[key] = value
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_metadata_saved_on_windows(base, encoding):
    meta = sigmf(base, SAMPLES)
    meta.write_text(json.dumps(json.loads(meta.read_text()), indent=1), encoding, newline="\r\n")
    np.testing.assert_array_equal(open_recording(meta).read(), SAMPLES)


def test_a_file_cut_short_is_read_only_when_asked(base):
    path = cut(raw(base.with_suffix(".ci16"), ONE, "ci16"), 1)
    refused("middle of a sample.*--count 7000", path)
    np.testing.assert_array_equal(open_recording(path, count=7000).read(), ONE[:, :7000])
    checksum = hashlib.sha512(encode(ONE, "ci8").tobytes()).hexdigest()
    meta = sigmf(base, ONE, "ci8", sha512=checksum)
    assert open_recording(meta).length == 7001
    refused("cut short", cut(meta.with_suffix(".sigmf-data"), 2))


@pytest.mark.parametrize("container", [n for n in CONTAINERS if n[:3] in ("arc", "wav", "npy")])
def test_a_container_cut_short_is_refused(base, container):
    (path,) = CONTAINERS[container](base, ONE)
    refused("cut short", cut(path, path.stat().st_size // 2))


def test_what_is_not_iq_or_is_ambiguous_is_refused(base):
    refused("--format", raw(base.with_suffix(".dat"), ONE, "ci16"))
    assert open_recording(base.with_suffix(".dat"), datatype="short").length == 7001
    refused("no file", base.with_suffix(".cf32"))
    refused("is a folder", base.parent)
    refused("pipe or a device", "/dev/zero", datatype="cu8")
    refused("no samples", raw(base.with_suffix(".cf32"), ONE[:, :0], "cf32"))
    refused("no take.sigmf-meta", raw(base.with_suffix(".sigmf-data"), ONE, "cf32"))
    refused("float32 values, not complex", npy(base.with_suffix(".npy"), ONE.real))
    refused("Which axis", npy(base.with_suffix(".npy"), SAMPLES[:, :50]))
    refused("Which axis", npy(base.with_suffix(".npy"), np.zeros((100, 100), complex)))
    refused("no NumPy array of numbers", npy(base.with_suffix(".npy"), np.array([{}])))
    wavfile.write(base.with_suffix(".wav"), 8000, ONE[0].real)
    refused("1 real-valued channel", base.with_suffix(".wav"))


def test_a_wav_header_that_leaves_samples_out_is_refused(base):
    path = wav(base.with_suffix(".wav"), ONE[0, :10], "ci16")
    path.write_bytes(path.read_bytes() + bytes(4000))
    refused("leaves out 4000 bytes", path)


def test_files_must_be_channels_of_one_recording(base):
    meta, other = sigmf(base, ONE), base.with_name("other")
    refused("named twice", [meta, meta.with_suffix(".sigmf-data")])
    refused("differ in sample rate", [meta, sigmf(other, ONE, sample_rate=2e6)])
    later = [{"sample_start": 0, "datetime": "2026-03-01T12:00:00Z"}]
    refused("differ in time", [meta, sigmf(other, ONE, captures=later)])
    refused("give --count 7000", [meta, sigmf(other, ONE[:, 1:])])
    listed = collection(base.with_name("array"), SAMPLES)
    base.with_name("array-1.sigmf-meta").unlink()
    refused("array-1.sigmf-meta, which is missing", listed)
    listed.unlink()
    refused("holds 2 recordings", archive(listed, ".sigmf"))


@pytest.mark.parametrize(
    ("folder", "channels", "rate"),
    [("nbiot", 1, 640e3), ("x410-nr", 1, 250e6), ("renew-8ch", 8, 5e6)],
)
def test_real_recordings_read_as_the_sigmf_library_reads_them(recordings, folder, channels, rate):
    (meta,) = (recordings / folder).glob("*.sigmf-meta")
    recording = open_recording(meta)
    assert (recording.receiver.channels, recording.receiver.rate) == (channels, rate)
    expected = library.fromfile(meta).read_samples().reshape(-1, channels).T
    np.testing.assert_array_equal(recording.read(), expected)
    assert recording.labels() == []


def test_real_raw_and_real_valued_recordings(recordings):
    (path,) = (recordings / "wmbus").glob("*.cu8")
    samples = open_recording(path).read()[0]
    assert len(samples) == 1048576
    assert samples[381952:394240].var() > 4 * samples[:380000].var()
    refused(r"real-valued samples \(ri16_le\)", recordings / "sigmf-logo/sigmf_logo.sigmf-meta")


def test_a_count_may_be_a_whole_float(tmp_path):
    path = sigmf(tmp_path / "a", np.arange(300)[None] / 1024j)
    part = open_recording(path, start=1e2, count=5e1).read()
    np.testing.assert_array_equal(part, open_recording(path).read(100, 50))
    with pytest.raises(InputError, match="whole numbers"):
        open_recording(path, count=5.5)
