# SPDX-License-Identifier: GPL-3.0-or-later
"""The wideband paper's classical learners, which name a pattern, as scorers of each sub-band."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from .training import Examples

Scorer = Callable[[np.ndarray], np.ndarray]  # from [n, nodes, subbands] to [n, subbands]

# From the number of trees and a seed. The paper's text fixes only k and one-versus-rest.
LEARNERS: dict[str, Callable[[int, int], Any]] = {
    # An RBF kernel, approximated: an exact one for each pattern would train for far longer.
    "SVM": lambda _, seed: make_pipeline(
        PCA(32, random_state=seed),
        Nystroem(gamma=1 / 300, n_components=300, random_state=seed),
        SGDClassifier(
            max_iter=5, tol=None, average=True, class_weight="balanced", random_state=seed
        ),
    ),
    "5 nearest neighbours": lambda *_: KNeighborsClassifier(5),
    "random forest": lambda trees, seed: RandomForestClassifier(
        trees, min_samples_leaf=10, random_state=seed
    ),
    "AdaBoost": lambda trees, seed: AdaBoostClassifier(
        DecisionTreeClassifier(max_depth=8, max_features="sqrt"),
        n_estimators=trees,
        random_state=seed,
    ),
}


def fit_learner(name: str, examples: Examples, trees: int, seed: int) -> Scorer:
    taken, classes = np.unique(examples.busy, axis=0, return_inverse=True)
    learner = LEARNERS[name](trees, seed).fit(_flat(examples.features), classes.ravel())

    def by_chance(rows: np.ndarray) -> np.ndarray:
        return learner.predict_proba(_flat(rows)) @ taken

    def by_margin(rows: np.ndarray) -> np.ndarray:
        """How far the best pattern with each sub-band is ahead of the best without it."""
        margins = learner.decision_function(_flat(rows))
        best = [margins[:, own].max(axis=1) - margins[:, ~own].max(axis=1) for own in taken.T]
        return np.stack(best, axis=1)

    return by_margin if name == "SVM" else by_chance


def _flat(rows: np.ndarray) -> np.ndarray:
    return rows.reshape(len(rows), -1)
