# SPDX-License-Identifier: GPL-3.0-or-later
"""Unequal nodes: weak, changing and lying (section 5.3)."""

from collections.abc import Mapping

import numpy as np

from ...evaluation.report import plot_rates
from ...evaluation.trials import Trial
from ..curves import PFA, pooled
from ..study import Study
from .nodes import LABELLED, Nodes
from .rules import REPORTS, fuse_all, gather
from .settings import NODES, Settings

SNRS_DB = (-16, -18)
STEADY_DB, FADED_DB = -18, -20
RUN, SPELL = 2000, 500  # windows of a run, and from one change of SNR to the next
GROUP, HOP = 400, 200  # windows of each point of Pd against time, and between points


def weak_nodes(study: Study, settings: Settings, nodes: Nodes) -> None:
    weak = nodes.at(settings.weak_db)
    trials = {
        (snr_db, count): pooled(
            [fuse_all(gather([nodes.at(snr_db)] * (NODES - count) + [weak] * count))]
        )
        for snr_db in SNRS_DB
        for count in range(NODES)
    }
    _show(study, "weak", f"nodes at {settings.weak_db} dB", trials)


def liars(study: Study, nodes: Nodes) -> None:
    trials = {
        (snr_db, count): pooled([fuse_all(gather([nodes.at(snr_db)] * NODES, liars=count))])
        for snr_db in SNRS_DB
        for count in range(NODES)
    }
    _show(study, "liars", "nodes that invert", trials)


def changing_node(study: Study, settings: Settings, nodes: Nodes) -> None:
    steady, faded = nodes.at(STEADY_DB), nodes.at(FADED_DB)
    in_fade = (np.arange(-LABELLED, settings.stream) // SPELL % 2 == 1)[:, None]
    in_fade[:LABELLED] = False
    changing = steady | {
        key: np.where(in_fade, faded[key], steady[key]) for key in REPORTS if key != "noise logit"
    }
    trial = pooled([fuse_all(gather([steady, changing]))])
    title = f"One of two nodes alternates between {STEADY_DB} and {FADED_DB} dB"
    fading = in_fade[LABELLED:, 0]
    _table(
        study, "changing", title, {"steady": trial[~fading], "faded": trial[fading], "all": trial}
    )

    # The stream is folded into runs of the paper's length, to average the chance away.
    time, starts = np.arange(settings.stream) % RUN, np.arange(0, RUN - GROUP + 1, HOP)
    groups = [trial[(start <= time) & (time < start + GROUP)] for start in starts]
    with study.figure("changing") as figure:
        axes = figure.subplots()
        curves = {
            name: [each.rate(name, PFA, busy=True) for each in groups] for name in trial.scores
        }
        plot_rates(axes, (starts + GROUP // 2).tolist(), curves)
        for start in range(SPELL, RUN, 2 * SPELL):
            axes.axvspan(start, start + SPELL, color="0.92", zorder=0)
        axes.set(xlabel=f"window (grey: at {FADED_DB} dB)", xlim=(0, RUN), title=title)


def _table(study: Study, name: str, title: str, trials: Mapping[str, Trial]) -> None:
    rows = [
        (scene, method, trial.rate(method, PFA, busy=True), trial.rate(method, PFA, busy=False))
        for scene, trial in trials.items()
        for method in trial.scores
    ]
    study.table(name, title, ["scene", "method", "Pd", "Pf"], rows)


def _show(study: Study, name: str, kind: str, trials: Mapping[tuple[int, int], Trial]) -> None:
    title = f"How many of {NODES} are {kind}"
    _table(
        study,
        name,
        title,
        {f"{count}, the rest at {snr_db} dB": trial for (snr_db, count), trial in trials.items()},
    )
    with study.figure(name, width=10, height=7) as figure:
        panels = figure.subplots(2, len(SNRS_DB), sharex=True, height_ratios=(2, 1))
        for column, snr_db in zip(panels.T, SNRS_DB, strict=True):
            row = [trials[snr_db, count] for count in range(NODES)]
            for axes, busy in zip(column, (True, False), strict=True):
                curves = {
                    method: [each.rate(method, PFA, busy) for each in row]
                    for method in row[0].scores
                }
                plot_rates(axes, range(NODES), curves)
            column[0].set(title=f"{snr_db} dB")
            column[1].set(xlabel=f"{kind}, of {NODES}", xticks=range(NODES), ylabel="Pf")
            column[1].autoscale(axis="y")
            column[1].set_ylim(bottom=0)
            column[1].get_legend().remove()
