# SPDX-License-Identifier: GPL-3.0-or-later
"""How nodes' updates become the global model. Plain functions of arrays."""

from collections.abc import Callable, Collection, Mapping
from statistics import median_low

import numpy as np

Weights = dict[str, np.ndarray]

# A node's weight, from the AUC that the server measured for its update.
WEIGHTINGS: dict[str, Callable[[float], float]] = {
    "auc": lambda auc: max(auc - 0.5, 0.0),
    "paper": lambda auc: abs(auc - 0.5),
    "equal": lambda auc: 1.0,
}
MIXING = 0.5  # the share of a fresh, typical update in an asynchronous merge
STALENESS_EXPONENT = 0.5


def is_sound(update: Weights, sent: Weights) -> bool:
    """Whether `update` is finite and has the names, shapes and types of what was `sent`."""
    return update.keys() == sent.keys() and all(
        (array.shape, array.dtype) == (sent[name].shape, sent[name].dtype)
        and np.isfinite(array).all()
        for name, array in update.items()
    )


def distance(weights: Weights, origin: Weights) -> float:
    squares = (np.sum((weights[name].astype(float) - origin[name]) ** 2) for name in origin)
    return float(np.sqrt(sum(squares)))


def clipping_radius(distances: Collection[float], sent: Weights) -> float:
    """Twice the median move, which a minority cannot raise, and at most the model's own norm."""
    norm = distance({name: np.zeros_like(array) for name, array in sent.items()}, sent)
    return min(2 * median_low(distances), norm)


def clip(update: Weights, sent: Weights, radius: float) -> Weights:
    """`update`, pulled back to within `radius` of what was `sent`."""
    length = distance(update, sent)
    return update if length <= radius else mix(sent, update, radius / length)


def average(updates: Mapping[str, Weights], shares: Mapping[str, float]) -> Weights:
    """The mean of `updates`, weighted by `shares`, of which one at least is positive."""
    nodes = sorted(updates)  # The order of arrival must not change the rounding.
    return {
        name: np.average(
            [updates[node][name].astype(float) for node in nodes],
            axis=0,
            weights=[shares[node] for node in nodes],
        ).astype(array.dtype)
        for name, array in updates[nodes[0]].items()
    }


def mix(weights: Weights, update: Weights, share: float) -> Weights:
    """`weights`, moved a `share` of the way to `update`."""
    return {
        name: np.asarray((1 - share) * array.astype(float) + share * update[name], array.dtype)
        for name, array in weights.items()
    }


def staleness_factor(gap: int) -> float:
    """Discounts an update that started `gap` versions of the model ago."""
    return float((gap + 1) ** -STALENESS_EXPONENT)


def contribution_factor(count: int, mean_count: float) -> float:
    """Favours a node that has taken part less often than the mean, up to twofold."""
    return min((mean_count + 1) / (count + 1), 2.0)
