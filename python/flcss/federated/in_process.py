# SPDX-License-Identifier: GPL-3.0-or-later
"""A federation whose sites all live in this process."""

from collections.abc import Callable, Mapping, Sequence

from ..models.training import Examples
from ..models.weights import Weights
from .coordinator import Coordinator
from .local import local_update

Sites = Mapping[str, Sequence[Examples]]


def collect_updates(coordinator: Coordinator, sites: Sites) -> dict[str, Weights]:
    settings, weights, number = coordinator.settings, coordinator.weights, coordinator.number
    return {node: local_update(settings, weights, sites[node], node, number) for node in sites}


def federate(
    coordinator: Coordinator, sites: Sites, after_round: Callable[[], object] = lambda: None
) -> None:
    """Runs the rounds that remain."""
    while not coordinator.finished:
        coordinator.merge_round(collect_updates(coordinator, sites))
        after_round()
