# SPDX-License-Identifier: GPL-3.0-or-later
"""Trust files: the nodes' starting weights, and what a centre has learnt of them."""

import math
from collections.abc import Container, Mapping

from ..files import PathLike
from ..fusion import Centre
from . import documents


def save_weights(path: PathLike, weights: Mapping[str, float], overwrite: bool = False) -> None:
    """Writes starting weights alone, such as a federation's."""
    plain = {name: float(weight) for name, weight in weights.items()}
    documents.save(path, "trust", overwrite, weights=plain)


def save_trust(path: PathLike, centre: Centre, overwrite: bool = False) -> None:
    names = list(centre.nodes)
    history = [
        {"node": names[node], "frequency": None if math.isnan(frequency) else frequency, **learnt}
        for node, frequency, learnt in centre.kernel.remember()
    ]
    documents.save(path, "trust", overwrite, weights=centre.weights, history=history)


def load_trust(path: PathLike, centre: Centre, allowed: Container[str] | None = None) -> None:
    """Gives a new centre the file's weights and history. Nodes that have a history join it."""
    with documents.opened(path, "trust") as saved:
        centre.weights = {name: float(weight) for name, weight in saved["weights"].items()}
        if not all(0 <= weight < 1e300 for weight in centre.weights.values()):
            raise ValueError
        for entry in saved.get("history", []):
            name, frequency = entry.pop("node"), entry.pop("frequency")
            learnt = {key: float(value) for key, value in entry.items()}
            if not (
                name.isprintable()
                and all(map(math.isfinite, [frequency or 0, *learnt.values()]))
                and min(learnt["slots"], learnt["labelled"]) >= 0
            ):
                raise ValueError
            if allowed is None or name in allowed:
                hertz = math.nan if frequency is None else frequency
                centre.kernel.restore(centre.join(name), hertz, learnt)
