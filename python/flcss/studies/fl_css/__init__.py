# SPDX-License-Identifier: GPL-3.0-or-later
"""The FL-CSS paper's experiments (Liang and Sun, doi 10.19734/j.issn.1001-3695.2024.06.0258)."""

from ..study import Study
from . import cooperation, federation, local, trust
from .nodes import Nodes
from .settings import FULL, QUICK, Settings

__all__ = ["FULL", "QUICK", "run"]


def run(study: Study, settings: Settings) -> None:
    local.compare_detectors(study, settings)
    federation.compare_updates(study, settings)
    federation.compare_weightings(study, settings)
    nodes = Nodes(study, settings)
    cooperation.compare_fusion(study, settings, nodes)
    trust.weak_nodes(study, settings, nodes)
    trust.changing_node(study, settings, nodes)
    trust.liars(study, nodes)
    federation.count_bytes(study, settings)
