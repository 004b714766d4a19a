# SPDX-License-Identifier: GPL-3.0-or-later
"""The commonest result of a study: Pd against SNR, beside the measured Pf."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..evaluation.report import plot_rates
from ..evaluation.summary import Summary
from ..evaluation.trials import Trial
from .study import Arrays, Study

PFA = 0.1


def pooled(repeats: Sequence[Arrays]) -> Trial:
    """One trial from repeats that each hold "busy" and some detectors' scores."""
    return Trial.join(
        [
            Trial(
                {name: score for name, score in each.items() if name != "busy"},
                each["busy"],
                np.full(len(each["busy"]), number),
            )
            for number, each in enumerate(repeats)
        ]
    )


def by_snr(snrs_db: Sequence[int], repeats: Sequence[Arrays]) -> dict[int, Trial]:
    """The same, where each array has a row for each SNR."""
    return {
        snr_db: pooled([{key: each[key][row] for key in each} for each in repeats])
        for row, snr_db in enumerate(snrs_db)
    }


def show_curves(study: Study, name: str, title: str, trials: Mapping[int, Trial]) -> None:
    summary = Summary(trials, PFA)
    _, header, rows = summary.table()
    study.table(name, title, header, rows)
    with study.figure(name) as figure:
        axes = figure.subplots()
        plot_rates(axes, list(trials), summary.pd)
        axes.set(xlabel="SNR at each antenna (dB)", ylabel=f"Pd at Pf {PFA}", title=title)
