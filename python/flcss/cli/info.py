# SPDX-License-Identifier: GPL-3.0-or-later
"""flcss info"""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..receiver import Receiver
from .source_options import recording_options

if TYPE_CHECKING:
    from ..io.recordings import Recording

LISTED = 12  # captures
PROBES, PROBE = 64, 4096  # The levels come from this many stretches, of this many samples.


@click.command()
@click.argument("files", nargs=-1, type=Path)
@recording_options
def command(files: tuple[Path, ...], **settings: Any) -> int:
    """Describe a recording (or one file for each channel), a model or a calibration.

    With no FILES, check the installation. No radio is looked for.
    """
    if not files:
        return _installation()
    if len(files) == 1 and files[0].suffix.lower() == ".onnx":
        _model(files[0])
    elif len(files) == 1 and _is_calibration(files[0]):
        _calibration(files[0])
    else:
        from ..io.recordings import open_recording

        _recording(open_recording(files, **settings), whole=settings["count"] is None)
    return 0


def _installation() -> int:
    from ..installation import check

    findings = list(check())
    _facts("Installation", {finding.part: finding.text for finding in findings})
    broken = [finding.part for finding in findings if finding.fatal]
    click.echo(f"Broken: {', '.join(broken)}; see docs/troubleshooting.md." if broken else "Ready.")
    return 1 if broken else 0


def _is_calibration(path: Path) -> bool:
    """A calibration may have any name. It is a zip file, as no recording is but a .sigmf.zip."""
    if path.suffix.lower() in (".npz", ".zip") or not path.is_file():
        return path.suffix.lower() == ".npz"
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _model(path: Path) -> None:
    from ..detection import ModelInfo
    from ..detection.network import Network

    network = Network(path)
    facts: dict[str, object] = {
        "Input": " × ".join(["batch", *(str(size or "any") for size in network.row_shape)]),
        "Size": f"{path.stat().st_size} bytes",
    }
    try:
        info = ModelInfo.from_metadata(network.metadata, "It")
        facts["Features"] = info.features
        facts |= {"Channels": info.channels or "any", "Window": info.window or "any"}
    except InputError as error:
        facts["Not for sense"] = error
    _facts(f"{path}: ONNX model", facts)


def _calibration(path: Path) -> None:
    from ..detection import Calibration

    calibration = Calibration.load(path)
    noise = calibration.noise
    facts = {
        "Window": f"{noise.window} samples",
        "Sub-bands": f"{noise.bands}, each decided apart" if calibration.wideband else noise.bands,
        "Noise windows": len(noise),
        "Lowest --pfa": f"{calibration.lowest_pfa:.2g}",
    }
    _facts(f"{path}: calibration", _receiver(calibration.receiver) | facts)
    _levels({"Noise": noise.powers.mean(axis=0), "DC": abs(noise.means.mean(axis=0)) ** 2})


def _recording(recording: "Recording", whole: bool) -> None:
    import numpy as np

    from .terminal import print_table

    first, rate, length = recording.datasets[0], recording.receiver.rate, recording.length
    labels = recording.labels()
    busy, idle = (sum(s.stop - s.start for s in labels if s.busy == b) for b in (True, False))
    verdicts = any(each.sensed for each in first.annotations)
    facts = {
        "Samples": f"{length} a channel" + (f" ({length / rate:.6g} s)" if rate else ""),
        "Time": _time(recording.captures[0].time) if first.segments[0].time is not None else None,
        "Labels": f"{idle / length:.1%} idle, {busy / length:.1%} busy" if labels else "none",
        "Verdicts": "from flcss sense, which are not labels" if verdicts else None,
        "Checksum": _checksum(recording) if whole else None,
        "Description": first.metadata and first.metadata["global"].get("core:description"),
    }
    title = f"{recording.name}: {first.container}, {first.datatype}"
    _facts(title, _receiver(recording.receiver) | facts)

    if len(captures := recording.captures) > 1:
        rows = [
            (
                each.start,
                "after an unknown gap" if each.gap else _time(each.time),
                _scaled(each.frequency, "Hz") or "",
            )
            for each in captures[:LISTED]
        ]
        more = f", the first {LISTED}" if len(captures) > LISTED else ""
        print_table(f"\n{len(captures)} captures{more}", ["Sample", "Time", "Frequency"], rows)

    starts = range(0, length, max(length // PROBES, PROBE))
    samples = np.hstack([recording.read(at, min(PROBE, length - at)) for at in starts])
    with np.errstate(invalid="ignore"):
        samples = samples.astype(complex)
        peak = abs(samples.view(float)).max(axis=1) ** 2
        _levels({"Power": samples.var(axis=1), "DC": abs(samples.mean(axis=1)) ** 2, "Peak": peak})


def _checksum(recording: "Recording") -> str | None:
    checked = None
    for dataset in recording.datasets:
        if expected := dataset.metadata and dataset.metadata["global"].get("core:sha512"):
            if dataset.stored.sha512() != expected.lower():
                raise InputError(f"{dataset.name} does not match its core:sha512; copy it again.")
            checked = "matches"
    return checked


def _receiver(receiver: Receiver) -> dict[str, object]:
    return {
        "Channels": receiver.channels,
        "Rate": _scaled(receiver.rate, "S/s") or "not known",
        "Frequency": _scaled(receiver.frequency, "Hz") or "not known",
        "Device": receiver.device,
        "Antenna": receiver.antenna,
        "Gain": None if receiver.gain is None else f"{receiver.gain:g} dB",
        "Bandwidth": _scaled(receiver.bandwidth, "Hz"),
        "Selected width": _scaled(receiver.width, "Hz"),
    }


def _levels(powers: dict[str, Any]) -> None:
    import numpy as np

    from .terminal import print_table

    with np.errstate(divide="ignore"):
        levels = 10 * np.log10(list(powers.values())).T
    rows = [(channel, *(f"{level:.1f}" for level in row)) for channel, row in enumerate(levels)]
    print_table("\nLevels (dBFS)", ["Channel", *powers], rows)


def _facts(title: str, facts: dict[str, Any]) -> None:
    width = max(map(len, facts))
    lines = [f"  {name:{width}}  {value}" for name, value in facts.items() if value is not None]
    for line in (title, *lines):
        # A file's own text must not be able to steer the terminal.
        click.echo("".join(each if each.isprintable() else " " for each in line))


def _scaled(value: float | None, unit: str) -> str | None:
    if value is None:
        return None
    return f"{value / 1e6:.10g} M{unit}" if abs(value) >= 1e6 else f"{value / 1e3:.10g} k{unit}"


def _time(time: int | None) -> str:
    from ..scores import UNIX_TIMES_FROM

    if time is None:
        return "not known"
    seconds, rest = divmod(time, 10**9)
    if time < UNIX_TIMES_FROM:
        return f"{seconds}.{rest:09} s"
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}.{rest:09} UTC"
