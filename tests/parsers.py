# SPDX-License-Identifier: GPL-3.0-or-later
"""What fuzz.py exercises: each parser, and the first use of what it lets through.

A target takes bytes and a folder. It may raise InputError, and nothing else.
"""

import io
import json
import zipfile
from functools import cache
from types import SimpleNamespace

import numpy as np
from gnuradio.flcss.detection import Calibration, Detector, ModelInfo, load_model, measure
from gnuradio.flcss.fusion import Centre, Column
from gnuradio.flcss.io import keys, trust
from gnuradio.flcss.io.decision_reader import read_labels, read_scores
from gnuradio.flcss.io.decisions import DecisionWriter
from gnuradio.flcss.io.listener import Listener
from gnuradio.flcss.io.reports import Report
from gnuradio.flcss.receiver import Receiver
from gnuradio.flcss.scores import Scores, State
from tiny_models import identity_model

CUT = b"<cut>"  # between the parts of an input
NOW = 1_800_000_000 * 10**9
SCORES = np.array([0.5, np.nan, 9], np.float32)
RECEIVER = Receiver(2, 1e6, 602e6, "B210 31AB", "RX2", 30.0, 2e6)
MEMBERS = "header.npy", "covariances.npy", "means.npy", "samples.npy"


@cache
def noise():
    parts = np.random.default_rng(0).standard_normal((2, 3200, 2), np.float32)
    return Calibration(measure(parts.view(np.complex64)[..., 0], 32), RECEIVER)


@cache
def default_model():
    return load_model()


def stored(folder, name, data):
    (folder / name).write_bytes(data)
    return folder / name


def write_out(decisions, folder):
    """Whatever a centre decides must be consistent, and make JSON."""
    with DecisionWriter(folder / "fused.jsonl", overwrite=True) as writer:
        for fused in decisions:
            assert ((fused.state == State.UNKNOWN) == np.isnan(fused.score)).all()
            assert np.isfinite(fused.trust).all()
            writer.write(fused)
    for line in (folder / "fused.jsonl").read_text().splitlines():
        assert json.loads(line)["time"] >= 0


def honest_node():
    return [Column(NOW + 10**6 * np.arange(3), np.full(3, 1e-3), np.full(3, 602e6), SCORES)]


def reports(data, folder):
    parsed = [report for frame in data.split(CUT) if (report := Report.unpack(frame))]
    if narrow := [report for report in parsed if report.score.ndim == 1]:
        receiver = SimpleNamespace(receive=lambda _: narrow, shared_clock=True)
        listener = Listener(Centre(deadline=0.5), receiver, 0.5)
        write_out([*listener.step(), *listener.finish()], folder)


def reports_seeds(folder):
    frames = [Report(name, NOW, 1e-3, 602e6, SCORES).pack() for name in ("roof", "läb")]
    return [CUT.join(frames), Report("wide", 0, 1e-3, np.nan, np.eye(2), 1e6).pack()]


def calibrations(data, folder):
    """An archive, or its header and arrays, which would never get past a checksum."""
    if CUT in data:
        header, *arrays = data.split(CUT)
        text, archive = io.BytesIO(), io.BytesIO()
        np.save(text, header.decode("latin1"))
        with zipfile.ZipFile(archive, "w") as packed:
            for name, member in zip(MEMBERS, [text.getvalue(), *arrays], strict=False):
                packed.writestr(name, member)
        data = archive.getvalue()
    calibration = Calibration.load(stored(folder, "noise.npz", data))
    with np.errstate(all="ignore"):  # Absurd noise may overflow on its way to a refusal.
        Detector(calibration, default_model())(calibration.noise[:3])
    calibration.check_receiver(RECEIVER)


def calibrations_seeds(folder):
    noise().save(path := folder / "seed.npz", overwrite=True)
    with np.load(path) as saved:
        parts = [str(saved["header"]).encode(), *map(saved.zip.read, MEMBERS[1:3])]
    return [path.read_bytes(), CUT.join(parts)]


def decisions(data, folder):
    path = stored(folder, "node.jsonl" if b"{" in data[:8] else "node.csv", data)
    write_out(Centre().run({"a": read_scores(path), "b": honest_node()}), folder)
    centre = Centre()
    centre.label(read_labels(path))
    write_out(centre.run({"b": honest_node()}), folder)


def decisions_seeds(folder):
    paths = [folder / "seed.jsonl", folder / "seed.csv"]
    for path in paths:
        with DecisionWriter(path, overwrite=True) as writer:
            writer.write(Scores(SCORES, 1000 * np.arange(3), honest_node()[0].time, 1e-3, 602e6))
    return [path.read_bytes() for path in paths]


def models(data, folder):
    """The metadata alone, appended as protobuf fields: the graph is ONNX Runtime's to parse."""
    model = identity_model({})
    for line in data.splitlines():
        key, _, value = line[:120].partition(b"=")
        entry = bytes([0x0A, len(key), *key, 0x12, len(value), *value])
        model += bytes([0x72, len(entry), *entry])
    Detector(noise(), load_model(stored(folder, "model.onnx", model)))(noise().noise[:3])


def models_seeds(folder):
    infos = ModelInfo("glrt"), ModelInfo("energy", 2, 32)
    return ["\n".join(map("=".join, info.to_metadata().items())).encode() for info in infos]


def trusts(data, folder):
    centre = Centre()
    trust.load_trust(stored(folder, "trust.json", data), centre)
    write_out(centre.run({"a": honest_node(), "b": honest_node()}), folder)
    trust.save_trust(folder / "saved.json", centre, overwrite=True)


def trusts_seeds(folder):
    centre = Centre(weights={"a": 0.25, "b": 2})
    list(centre.run({"a": honest_node(), "b": honest_node()}))
    trust.save_trust(path := folder / "seed.json", centre, overwrite=True)
    return [path.read_bytes()]


def key_files(data, folder):
    if b"public" in data:
        keys.node_names(stored(folder, "node.pub", data).parent)
    else:
        assert all(len(key) == 40 for key in keys.node_keys(stored(folder, "node.key", data)))


def key_files_seeds(folder):
    keys.make_keys(folder / "keys", ["a"], overwrite=True)
    return [(folder / "keys" / name).read_bytes() for name in ("a.key", "a.pub")]


TARGETS = {
    "reports": (reports, reports_seeds),
    "calibrations": (calibrations, calibrations_seeds),
    "decisions": (decisions, decisions_seeds),
    "models": (models, models_seeds),
    "trust": (trusts, trusts_seeds),
    "keys": (key_files, key_files_seeds),
}
