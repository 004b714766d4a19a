# SPDX-License-Identifier: GPL-3.0-or-later
"""Pd against SNR and the ROC of some trials, as a table, two CSV files and a plot."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..files import refuse_existing
from .report import plot_rates, save_figure, write_csv
from .trials import Trial

FILES = ("detection.csv", "roc.csv", "evaluation.png")


def prepare(folder: Path, overwrite: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        refuse_existing(folder / name, overwrite)


class Summary:
    """Takes trials by SNR in dB; that of a recording is None."""

    def __init__(self, trials: Mapping[Any, Trial], pfa: float) -> None:
        self._trials, self._pfa = trials, pfa
        self._all = Trial.join(list(trials.values()))
        names = self._all.scores
        self._pf = {name: self._all.rate(name, pfa, busy=False) for name in names}
        self.pd = {name: [t.rate(name, pfa, busy=True) for t in trials.values()] for name in names}

    def table(self) -> tuple[str, list[str], list[list[object]]]:
        busy = self._all.busy
        title = (
            f"Set for Pf {self._pfa:g}: {busy.sum()} busy and {(~busy).sum()} idle windows, "
            "with 95% intervals"
        )
        header = ["detector", "Pf", *("Pd" if s is None else f"Pd {s:g} dB" for s in self._trials)]
        rows: list[list[object]] = [[name, self._pf[name], *pd] for name, pd in self.pd.items()]
        if any(unknown := [np.isnan(score).sum() for score in self._all.scores.values()]):
            header.append("unknown")
            rows = [[*row, count] for row, count in zip(rows, unknown, strict=True)]
        return title, header, rows

    def save(self, folder: Path, overwrite: bool) -> None:
        detection_csv, roc_csv, picture = (folder / name for name in FILES)
        columns = ["detector", "snr_db", "pd", "pd_low", "pd_high", "pf"]
        rows = [
            [name, snr, *_digits(*pd, *self._pf[name]), np.isnan(trial.scores[name]).sum()]
            for name, curve in self.pd.items()
            for (snr, trial), pd in zip(self._trials.items(), curve, strict=True)
        ]
        write_csv(detection_csv, [*columns, "pf_low", "pf_high", "unknown"], rows, overwrite)

        rocs = {snr: trial.rocs() for snr, trial in self._trials.items()}
        rows = [
            [name, snr, *_digits(*pd, pf)]
            for snr, (pfs, curves) in rocs.items()
            for name, curve in curves.items()
            for pf, pd in zip(pfs, curve, strict=True)
        ]
        write_csv(roc_csv, columns, rows, overwrite)

        snrs = [snr for snr in self._trials if snr is not None]
        panels = 1 + (len(snrs) > 1)
        figure = Figure((6 * panels, 4.5), layout="constrained")
        *left, right = figure.subplots(1, panels, squeeze=False)[0]
        if left:
            plot_rates(left[0], snrs, self.pd)
            left[0].set(xlabel="SNR at each antenna (dB)", title=f"Set for Pf {self._pfa:g}")
        # Curves differ most where the first detector is neither blind nor sure.
        doubt = [abs(pd.value - 0.6) for pd in next(iter(self.pd.values()))]
        shown = list(self._trials)[np.argmin(doubt)]
        plot_rates(right, *rocs[shown])
        right.set(xlabel="measured Pf", title="ROC" if shown is None else f"ROC at {shown:g} dB")
        save_figure(picture, figure, overwrite)


def _digits(*values: float) -> list[str]:
    return [f"{value:.6f}" for value in values]
