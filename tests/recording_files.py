# SPDX-License-Identifier: GPL-3.0-or-later
"""The same samples in every container, written without the code under test."""

import json
import tarfile
import warnings
import zipfile

import numpy as np
from scipy.io import wavfile
from sigmf import validate

WIDE = ["f32", "f64", "i32", "i16", "u32", "u16"]
DATATYPES = ["ci8", "cu8"] + [f"c{kind}_{order}" for kind in WIDE for order in ("le", "be")]


def assert_valid(meta):
    """Runs `sigmf_validate`, which exits if the recording is not valid, and allows no warning."""
    with warnings.catch_warnings(action="error"):
        validate.main((str(meta),))


def exact_samples(channels, length, seed=0):
    """Samples that every datatype holds exactly."""
    steps = np.random.default_rng(seed).integers(-128, 128, (channels, length, 2))
    return (steps / 128).astype(np.float32).view(np.complex64)[..., 0]


def noise(channels, length, seed=0):
    """White noise at -20 dBFS."""
    parts = np.random.default_rng(seed).normal(0, 0.1 / 2**0.5, (channels, length, 2))
    return parts.view(complex)[..., 0]


def encode(samples, datatype):
    """An array [samples, channels, 2] of this datatype."""
    name, _, order = datatype.partition("_")
    kind, bits = name[1], int(name[2:])
    values = np.stack([samples.T.real, samples.T.imag], axis=-1).astype(np.float64)
    if kind != "f":
        values = np.rint((values + (kind == "u")) * 2.0 ** (bits - 1))
    return values.astype(f"{'>' if order == 'be' else '<'}{kind}{bits // 8}", order="C")


def core(fields):
    return {key if ":" in key else f"core:{key}": value for key, value in fields.items()}


def sigmf(base, samples, datatype="cf32_le", captures=None, annotations=(), **fields):
    """Writes a pair, and gives its metadata's path. Keys need no "core:"."""
    known = {"datatype": datatype, "num_channels": len(samples), "sample_rate": 1e6}
    metadata = {
        "global": core({k: v for k, v in (known | fields).items() if v is not None})
        | {"core:version": "1.2.0"},
        "captures": [core(each) for each in captures or [{"sample_start": 0}]],
        "annotations": [core(each) for each in annotations],
    }
    base.with_name(f"{base.name}.sigmf-data").write_bytes(encode(samples, datatype).tobytes())
    meta = base.with_name(f"{base.name}.sigmf-meta")
    meta.write_text(json.dumps(metadata))
    return meta


def collection(base, samples):
    names = [f"{base.name}-{channel}" for channel in range(len(samples))]
    for name, row in zip(names, samples, strict=True):
        sigmf(base.with_name(name), row[None], "ci16_le")
    streams = [{"name": name, "hash": ""} for name in names]
    path = base.with_suffix(".sigmf-collection")
    path.write_text(json.dumps({"collection": core({"version": "1.2.0", "streams": streams})}))
    return path


def archive(meta, extension):
    """Packs the recordings beside `meta`, each in a folder of its own."""
    files = {
        file: file.name if file.suffix == ".sigmf-collection" else f"{file.stem}/{file.name}"
        for file in meta.parent.glob(f"{meta.stem}*.sigmf-*")
    }
    path = meta.with_suffix(extension)
    if extension.endswith(".zip"):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
            for file, name in files.items():
                packed.write(file, name)
    else:
        with tarfile.open(path, "w:" + extension.removeprefix(".sigmf").lstrip(".")) as packed:
            for file, name in files.items():
                packed.add(file, name)
    return path


def raw(path, samples, datatype):
    path.write_bytes(encode(samples, datatype).tobytes())
    return path


def wav(path, row, datatype):
    wavfile.write(path, 1_000_000, encode(row[None], datatype)[:, 0])
    return path


def npy(path, array):
    np.save(path, array)
    return path


def _each(write):
    return lambda base, x: [write(base.with_name(f"{base.name}{i}"), r) for i, r in enumerate(x)]


# Each takes a path with no extension and samples [channels, n], and gives the files to open.
CONTAINERS = {
    **{f"sigmf {t}": lambda base, x, t=t: [sigmf(base, x, t)] for t in DATATYPES},
    **{
        f"archive {e}": lambda base, x, e=e: [archive(sigmf(base, x, "ci16_le"), e)]
        for e in (".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip")
    },
    "sigmf by its data": lambda base, x: [sigmf(base, x).with_suffix(".sigmf-data")],
    "sigmf by its base": lambda base, x: [sigmf(base, x).with_suffix("")],
    "sigmf a channel": _each(lambda base, row: sigmf(base, row[None])),
    "collection": lambda base, x: [collection(base, x)],
    "collection in an archive": lambda base, x: [archive(collection(base, x), ".sigmf")],
    **{
        f"raw {e}": lambda base, x, e=e, t=t: [raw(base.with_suffix(e), x, t)]
        for e, t in {".cfile": "cf32", ".sc16": "ci16", ".CS8": "ci8", ".cu8": "cu8"}.items()
    },
    "raw a channel": _each(lambda base, row: raw(base.with_suffix(".cf32"), row[None], "cf32")),
    **{
        f"wav {t}": _each(lambda base, row, t=t: wav(base.with_suffix(".wav"), row, t))
        for t in ("cu8", "ci16", "ci32", "cf32")
    },
    "npy rows": lambda base, x: [npy(base.with_suffix(".npy"), np.ascontiguousarray(x))],
    "npy columns": lambda base, x: [npy(base.with_suffix(".npy"), np.ascontiguousarray(x.T))],
    "npy fortran": lambda base, x: [npy(base.with_suffix(".npy"), np.ascontiguousarray(x).T)],
    "npy a channel": _each(lambda base, row: npy(base.with_suffix(".npy"), row.astype(">c16"))),
}
