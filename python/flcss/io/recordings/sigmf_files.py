# SPDX-License-Identifier: GPL-3.0-or-later
"""SigMF: pairs of files, Collections and archives.

The `sigmf` library checks the metadata. It is not asked for samples, as it would load a compressed
archive whole and round times to microseconds.
"""

import json
import math
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterable
from datetime import datetime
from numbers import Real
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...receiver import Receiver
from . import datatypes
from .archives import Archive, Folder, Store, open_archive
from .dataset import Dataset, Segment, whole_samples
from .labels import SENSE, Annotation

META, DATA, COLLECTION = ".sigmf-meta", ".sigmf-data", ".sigmf-collection"
ARCHIVES = (".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip")
EXTENSION = {"name": "flcss", "version": "1.0.0", "optional": True}
# The fields of a Receiver that SigMF's core lacks, kept as "flcss:NAME".
SETTINGS: dict[str, Any] = {"device": str, "antenna": str, "gain": Real, "bandwidth": Real}
SENSED = "flcss:sensed"  # the [start, stop) that `flcss sense` judged
CHECKED_UP_TO = 1 << 25  # bytes; a checksum is slower than sensing, so `flcss info` does the rest
MOST_METADATA = 1 << 28  # bytes


def load(path: Path, has_datatype: bool) -> list[Dataset] | None:
    """The datasets that `path` names, or None if it is not SigMF."""
    if path.name.lower().endswith(ARCHIVES) and path.is_file():
        with open_archive(path) as archive:
            return _archive(archive, path)
    if path.suffix == COLLECTION and path.is_file():
        return _collection(Folder(), str(path))
    meta = path.with_suffix(META) if path.suffix in (META, DATA) else Path(f"{path}{META}")
    if meta.is_file() and (path.suffix in (META, DATA) or not path.is_file()):
        return [_pair(Folder(), str(meta))]
    if path.suffix == DATA and path.is_file() and not has_datatype:
        raise InputError(f"{path} has no {meta.name} beside it; put it back, or give --format.")
    return None


def _archive(archive: Archive, path: Path) -> list[Dataset]:
    collections = [name for name in archive.members if name.endswith(COLLECTION)]
    if len(collections) == 1:
        return _collection(archive, collections[0])
    metas = [name for name in archive.members if name.endswith(META)]
    if len(metas) != 1:
        raise InputError(
            f"{path} holds {len(metas)} recordings, and no Collection that makes them one; "
            "unpack it and name the files to read."
        )
    return [_pair(archive, metas[0])]


def _collection(store: Store, name: str) -> list[Dataset]:
    try:
        streams = _json(store, name)["collection"]["core:streams"]
        # The specification has had both objects and [name, hash] pairs.
        bases = [Path(each["name"] if isinstance(each, dict) else each[0]) for each in streams]
    except (LookupError, TypeError):
        bases = []
    if not bases:
        raise InputError(f"{store.describe(name)} names no recordings; list them in core:streams.")
    datasets, folder = [], Path(name).parent
    for base in bases:
        # In an archive, each recording has a folder of its own.
        places = [f"{folder / base}{META}", f"{folder / base / base.name}{META}"]
        if not (found := [place for place in places if place in store]):
            raise InputError(f"{store.describe(name)} lists {places[0]}, which is missing.")
        datasets.append(_pair(store, found[0]))
    return datasets


def _pair(store: Store, meta: str) -> Dataset:
    name = store.describe(meta)
    metadata = _checked(_json(store, meta), name)
    fields = metadata["global"]
    component = _component(fields["core:datatype"], name)
    own = Path(meta).with_suffix(DATA).name
    data = str(Path(meta).parent / Path(fields.get("core:dataset", own)).name)
    if data not in store:
        raise InputError(f"{name} has no samples; put {Path(data).name} beside it.")
    stored, channels = store.locate(data), int(fields.get("core:num_channels", 1))

    captures = metadata["captures"] or [{"core:sample_start": 0}]
    # Indices count from core:offset, though some writers count from the file's start all the same.
    origin = int(fields.get("core:offset", 0))
    origin = origin if captures[0]["core:sample_start"] >= origin else 0
    segments, extents, skipped = {}, {0: 0}, 0
    for capture in captures:
        start = int(capture["core:sample_start"]) - origin
        skipped += int(capture.get("core:header_bytes", 0))
        if skipped:
            extents[start] = start * 2 * component.itemsize * channels + skipped
        time = _time(capture["core:datetime"], name) if "core:datetime" in capture else None
        index, frequency = capture.get("core:global_index"), capture.get("core:frequency")
        segments[start] = Segment(start, time, index, frequency)
    size = stored.size - skipped - int(fields.get("core:trailing_bytes", 0))
    length, defect = whole_samples(size, component, channels)

    annotations = list(_annotations(metadata, name, origin, [*segments, length]))
    described = max([*segments, *(each.stop for each in annotations)])
    if not defect and described > length:
        defect = f"is cut short, as its metadata describes {described} samples"
    checksum = fields.get("core:sha512", "").lower()
    if not defect and checksum and stored.size <= CHECKED_UP_TO and stored.sha512() != checksum:
        defect = "does not match its core:sha512, so it is cut short or was changed"

    settings = {key: fields.get(f"flcss:{key}") for key in SETTINGS}
    receiver = Receiver(channels, fields.get("core:sample_rate"), **settings)
    inside = [segment for segment in segments.values() if segment.start < length] or [Segment(0)]
    return Dataset(
        stored,
        "SigMF",
        component,
        receiver,
        length,
        extents,
        defect,
        inside,
        annotations,
        metadata,
        Path(meta),
    )


def _json(store: Store, name: str) -> Any:
    with store.open(name) as file:
        file.seek(MOST_METADATA)
        if file.read(1):
            raise InputError(f"{store.describe(name)} is over 256 MiB; give it fewer annotations.")
        file.seek(0)
        text = file.read()
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{store.describe(name)} is not valid JSON ({error}); repair it, as UTF-8 text."
        ) from error


def _checked(metadata: Any, name: str) -> dict[str, Any]:
    """Valid metadata with all three parts. A missing version is common, and does no harm."""
    from jsonschema import ValidationError
    from sigmf import __specification__, validate

    if not isinstance(metadata, dict) or not isinstance(metadata.get("global"), dict):
        raise InputError(f"{name} has no `global` object, so it is not SigMF metadata.")
    fields = {"core:version": __specification__} | metadata["global"]
    captures, annotations = metadata.get("captures", []), metadata.get("annotations", [])
    try:
        # Annotations can be too many for the library, and _annotations() checks what it uses.
        with warnings.catch_warnings(action="ignore"):
            validate.validate({"global": fields, "captures": captures, "annotations": []})
    except ValidationError as error:
        place = "/".join(map(str, error.absolute_path)) or "the captures"
        cause = "malformed" if error.validator == "pattern" else error.message[:200].rstrip(".")
        raise InputError(f"{name} is not valid SigMF ({cause}); correct {place}.") from error
    numbers = [fields.get("core:sample_rate"), *(each.get("core:frequency") for each in captures)]
    if any(number is not None and math.isnan(number) for number in numbers):
        raise InputError(f"{name} gives NaN as a rate or a frequency; correct or remove it.")
    for key, kind in SETTINGS.items():
        if not isinstance(fields.get(f"flcss:{key}"), kind | None):
            raise InputError(f"{name} has a malformed flcss:{key}; correct or remove it.")
    return {"global": fields, "captures": captures, "annotations": annotations}


def _component(datatype: str, name: str) -> Any:
    if datatype.startswith("r"):
        raise InputError(
            f"{name} holds real-valued samples ({datatype}), and sensing needs complex ones; "
            "record IQ, or convert it first."
        )
    if (component := datatypes.component_of(datatype)) is None:
        raise InputError(f"{name} has the unknown datatype {datatype!r}; correct core:datatype.")
    return component


def _time(text: str, name: str) -> int:
    """Unix time in ns. Python's own times stop at microseconds."""
    fraction = re.search(r"(?<=:\d\d)[.,](\d+)", text)
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        moment = None
    if not moment or not moment.tzinfo or not 0 <= moment.timestamp() < 2**63 / 1e9 - 1e8:
        raise InputError(
            f"{name} has the time {text!r}; write core:datetime in UTC, as in 2026-03-01T12:00:00Z."
        )
    seconds = int(moment.replace(microsecond=0).timestamp())
    return seconds * 10**9 + (int(fraction[1][:9].ljust(9, "0")) if fraction else 0)


def _annotations(
    metadata: dict[str, Any], name: str, origin: int, ends: list[int]
) -> Iterable[Annotation]:
    try:
        if SENSED in metadata["global"]:
            start, stop = map(_index, metadata["global"][SENSED])
            yield Annotation(start - origin, stop - origin, "idle", sensed=True)
        for each in metadata["annotations"]:
            start = _index(each["core:sample_start"]) - origin
            if "core:sample_count" in each:
                stop = start + _index(each["core:sample_count"])
            else:  # It lasts to the end of its capture.
                stop = max(start, ends[bisect_right(ends, start, hi=len(ends) - 1)])
            label = each.get("core:label", "").strip().lower()
            yield Annotation(start, stop, label, each.get("core:generator") == SENSE)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(
            f"{name} has a malformed annotation; give each a whole core:sample_start, and text as "
            "its core:label."
        ) from error


def _index(value: Any) -> int:
    if value != int(value) or not 0 <= value < 2**62:
        raise ValueError(value)
    return int(value)
