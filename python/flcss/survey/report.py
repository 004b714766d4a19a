# SPDX-License-Identifier: GPL-3.0-or-later
"""A survey's rows as a table and as CSV."""

import csv
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from ..channels import Channel
from ..io.line_file import LineFile
from ..scores import State, decide
from .finding import Occupancy, Row

VERSION = 1


def state_of(row: Row, pfa: float) -> State:
    return State(decide(np.array([row.finding.score], np.float32), pfa)[0])


def power_unit(dbm_offset: float | None) -> str:
    return "dBFS" if dbm_offset is None else "dBm"


class SurveyWriter(LineFile):
    """Appends each row as it comes. `flcss fuse` reads the file like those of `sense`."""

    def __init__(
        self, path: Path, dwell: float, pfa: float, dbm_offset: float | None, overwrite: bool
    ) -> None:
        self._dwell, self._pfa, self._offset = dwell, pfa, dbm_offset or 0
        header = (
            "time,duration,channel,frequency,width,score,state,reason,occupancy,occupancy_low,"
            f"occupancy_high,power_{power_unit(dbm_offset).lower()},weakest_snr_db,version\n"
        )
        super().__init__(path, overwrite, header)
        self._rows = csv.writer(SimpleNamespace(write=self.append), lineterminator="\n")

    def write(self, row: Row) -> None:
        channel, time, found = row
        self._rows.writerow(
            [
                f"{Decimal(time).scaleb(-9).normalize():f}",
                self._dwell,
                channel,
                channel.frequency,
                channel.width,
                _text(found.score, ".7g"),
                state_of(row, self._pfa).name.lower(),
                found.reason,
                *(_text(share, ".4f") for share in found.occupancy.share()),
                _text(found.power + self._offset, ".2f"),
                _text(found.weakest_snr, ".1f"),
                VERSION,
            ]
        )


@dataclass
class _Totals:
    verdicts: Counter[str] = field(default_factory=Counter)
    occupancy: Occupancy = Occupancy(0, 0, 0)  # noqa: RUF009
    energy: float = 0.0
    measured: int = 0
    weakest_snr: float = math.nan


class Summary:
    """Each channel's dwells together."""

    def __init__(self, pfa: float, dbm_offset: float | None) -> None:
        self._pfa, self._offset = pfa, dbm_offset or 0
        self._totals: dict[Channel, _Totals] = {}
        self.rows = 0
        self.header = ["Channel", "MHz", "Verdict", "Occupancy", "95% interval"]
        self.header += [power_unit(dbm_offset), "Weakest SNR, dB"]

    def write(self, row: Row) -> None:
        totals, found = self._totals.setdefault(row.channel, _Totals()), row.finding
        verdict = state_of(row, self._pfa).name.lower()
        totals.verdicts[f"{verdict} ({found.reason})" if found.reason else verdict] += 1
        (busy, windows, pfa), (more, heard, own) = totals.occupancy, found.occupancy
        totals.occupancy = Occupancy(busy + more, windows + heard, own or pfa)
        if math.isfinite(found.power):
            totals.energy += 10 ** (found.power / 10)
            totals.measured += 1
        totals.weakest_snr = np.fmax(totals.weakest_snr, found.weakest_snr)
        self.rows += 1

    def table(self) -> Iterator[list[object]]:
        for channel, totals in sorted(self._totals.items()):
            verdicts, share = totals.verdicts, totals.occupancy.share()
            counted = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
            mean = totals.energy / totals.measured if totals.measured else math.nan
            yield [
                channel,
                f"{channel.frequency / 1e6:.10g}",
                counted if verdicts.total() > 1 else next(iter(verdicts)),
                _text(share.value, ".1%"),
                f"{share.low:.1%} to {share.high:.1%}" if totals.occupancy.windows else "",
                _text(10 * math.log10(mean) + self._offset, ".1f"),
                _text(totals.weakest_snr, ".1f"),
            ]


def _text(value: float, form: str) -> str:
    return format(value, form) if math.isfinite(value) else ""
