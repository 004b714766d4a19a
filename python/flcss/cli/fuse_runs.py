# SPDX-License-Identifier: GPL-3.0-or-later
"""The two ways in which `flcss fuse` runs. Each checks its input before it returns."""

import math
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import InputError
from ..files import refuse_existing
from ..fused import Fused
from ..fusion import Centre, Column
from ..io.decision_reader import read_scores
from ..io.trust import load_trust, save_trust
from ..scores import UNIX_TIMES_FROM

if TYPE_CHECKING:
    from ..io.report_receiver import ReportReceiver

SAVE_EVERY = 2.0  # s


def recorded(
    centre: Centre,
    files: Sequence[Path],
    trust: Path | None,
    mute: Sequence[str],
    shared_clock: bool,
) -> Iterator[Fused | None]:
    def columns(path: Path) -> Iterator[Column]:
        for column in read_scores(path):
            if column.time[0] < UNIX_TIMES_FROM and not shared_clock:
                raise InputError(
                    f"The times in {path} are not Unix times; "
                    "pass --shared-clock if all nodes count from one start."
                )
            yield column

    if len({path.resolve() for path in files}) < len(files):
        raise InputError("A file is given twice, which would count its node twice; give it once.")
    names = [path.stem for path in files]
    if len(set(names)) < len(names):
        names = list(map(str, files))
    if trust:
        load_trust(trust, centre)
        known = {*centre.weights, *centre.nodes}
        if known and not known & set(names):
            raise InputError(
                f"{trust} knows none of these nodes; name the files after {_listed(known)}."
            )
    for name in names:
        centre.join(name)
    _check_names(mute, centre.nodes)
    for name in mute:
        centre.mute(name)
    return centre.run(dict(zip(names, map(columns, files), strict=True)))


def live(
    centre: Centre,
    receiver: "ReportReceiver",
    trust: Path | None,
    saved: Path | None,
    mute: Sequence[str],
    expected: Sequence[str],
    deadline: float,
    duration: float | None,
) -> Iterator[Fused | None]:
    """Runs until Ctrl-C, SIGTERM or the duration's end, and gives None whenever it has waited."""
    from ..blocks.runner import interruption
    from ..io.listener import Listener

    allowed = set(receiver.names.values()) if receiver.keys else None
    if allowed is not None:
        _check_names([*mute, *expected], allowed)
    if trust and (trust.exists() or trust != saved):
        load_trust(trust, centre, allowed)
    if saved:
        refuse_existing(saved, overwrite=True)
    for name in expected:
        centre.join(name)
    for name in mute:
        centre.mute(name)

    def decisions() -> Iterator[Fused | None]:
        listener = Listener(centre, receiver, deadline)
        stop = time.monotonic() + (math.inf if duration is None else duration)
        save_at = 0.0
        with interruption() as interrupted:
            click.echo(f"Listening on {receiver.address}", err=True)
            while not interrupted.is_set() and (now := time.monotonic()) < stop:
                if saved and now > save_at:
                    save_trust(saved, centre, overwrite=True)
                    # A large file must not take over the centre.
                    save_at = now + max(SAVE_EVERY, 50 * (time.monotonic() - now))
                yield from listener.step()
                yield None
            yield from listener.finish()
            if saved:
                save_trust(saved, centre, overwrite=True)

    return decisions()


def _check_names(names: Sequence[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"There is no node {name!r}; choose from {_listed(known)}.")


def _listed(names: Collection[str]) -> str:
    return ", ".join(sorted(names)[:10]) + (", ..." if len(names) > 10 else "")
