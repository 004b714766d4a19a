# SPDX-License-Identifier: GPL-3.0-or-later
"""Equal nodes: FL-CSS against the other fusion centres (section 5.2)."""

from ..curves import pooled, show_curves
from ..study import Study
from .nodes import CENTRES, LABELLED, Nodes
from .rules import OURS, PAPER, fuse_all, gather
from .settings import NODES, Settings


def compare_fusion(study: Study, settings: Settings, nodes: Nodes) -> None:
    trials = {}
    for snr_db in settings.snrs_db:
        stream = nodes.at(snr_db)
        fused = {count: fuse_all(gather([stream] * count)) for count in range(1, NODES + 1)}
        scores = {f"FL-CSS, K={count}": each[PAPER] for count, each in fused.items()}
        scores[OURS] = fused[NODES][OURS]
        trials[snr_db] = pooled(
            [scores | {key: stream[key][LABELLED:] for key in (*CENTRES, "busy")}]
        )
    show_curves(study, "fusion", f"{NODES} nodes, unless K says fewer", trials)
