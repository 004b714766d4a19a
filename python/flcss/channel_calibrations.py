# SPDX-License-Identifier: GPL-3.0-or-later
"""One file with a calibration for each of several channels.

It is the first channel's calibration, with those of the others as further members of its archive.
"""

import math
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from .channels import Channel
from .detection import Calibration
from .errors import InputError
from .files import PathLike, atomic_path

FOLDER = "channels/"


def save_calibrations(calibrations: Sequence[Calibration], path: PathLike, overwrite: bool) -> None:
    with atomic_path(path, overwrite) as temporary, TemporaryDirectory() as folder:
        calibrations[0].save(temporary)
        with zipfile.ZipFile(temporary, "a") as archive:
            for index, calibration in enumerate(calibrations[1:], 1):
                calibration.save(member := Path(folder, "member"), overwrite=True)
                archive.write(member, f"{FOLDER}{index}.npz")


def load_calibrations(path: PathLike | Calibration) -> list[Calibration]:
    found = [Calibration.load(path)]
    if isinstance(path, Calibration):
        return found
    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory() as folder:
            for name in archive.namelist():
                if name.startswith(FOLDER):
                    member = Calibration.load(archive.extract(name, folder))
                    found.append(replace(member, name=str(path)))
    except (zipfile.BadZipFile, InputError) as error:
        raise InputError(f"{path} is damaged; make it again with `flcss calibrate`.") from error
    return found


def calibration_for(
    calibrations: Sequence[Calibration],
    channel: Channel | None,
    tuning: float | None = None,
    planned: float = math.nan,
) -> Calibration:
    """The channel's own, or else the nearest of its width.

    It must have been made at the channel's offset from a fixed `tuning`, and should be at that from
    a `planned` one.
    """
    name = calibrations[0].name
    if channel is None:
        if len(calibrations) > 1:
            raise InputError(f"{name} holds {len(calibrations)} channels; select one of them.")
        return calibrations[0]
    fitting = [
        each
        for each in calibrations
        if each.receiver.width == channel.width
        and (tuning is None or channel.is_at(tuning + (each.receiver.offset or 0)))
    ]
    if not fitting:
        place = (
            "" if tuning is None else f" at {channel.frequency - tuning:+.10g} Hz from the centre"
        )
        raise InputError(
            f"{name} has no noise for a channel {channel.width:.10g} Hz wide{place}; "
            f"run `flcss calibrate` with --select {channel}."
        )

    def rank(each: Calibration) -> tuple[bool, bool, float]:
        offset = each.receiver.offset or 0
        centre = (each.receiver.frequency or 0) + offset
        own, handy = channel.is_at(centre), channel.is_at(planned + offset)
        return not own, not handy, abs(centre - channel.frequency)

    return min(fitting, key=rank)


def tuning_for(calibration: Calibration, channel: Channel) -> float:
    """The centre frequency that puts the channel where the calibration's was in the band."""
    return channel.frequency - (calibration.receiver.offset or 0)
