# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's fusion, its baseline and ours, on the same reports."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from ...detection.score_map import ScoreMap
from ...federated.rules import WEIGHTINGS
from ...fusion import fuse
from ..curves import PFA
from ..study import Arrays
from .nodes import LABELLED

REPORTS = ("logit", "noise logit", "score", "built-in")
EQUAL, PAPER = "CNN, equal weights", "CNN, FL-CSS"
SIGNED = "CNN, belief, signed start"
EVIDENCE, OURS = "CNN, evidence", "built-in, evidence"


def gather(streams: Sequence[Arrays], liars: int = 0) -> Arrays:
    """Node k's reports from the k-th stream. The last `liars` nodes invert all that they send."""
    signs = np.where(np.arange(len(streams)) < len(streams) - liars, 1, -1)
    return {"busy": streams[0]["busy"]} | {
        key: np.stack([each[key][:, node] for node, each in enumerate(streams)], axis=1) * signs
        for key in REPORTS
    }


def fuse_all(reports: Arrays) -> Arrays:
    """The truth and each method's fused score, after the windows that set the starting weights."""
    labels, scores = reports["busy"][:LABELLED], reports["score"][LABELLED:]
    aucs = [roc_auc_score(labels, column) for column in reports["score"][:LABELLED].T]
    paper, signed = (np.array([WEIGHTINGS[name](auc) for auc in aucs]) for name in ("paper", "auc"))
    equal = np.ones(len(aucs))

    def posterior_sum(start: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Against a threshold that is set once, on idle reports, with the starting weights."""
        offline = ScoreMap(expit(reports["noise logit"]) @ start / start.sum())
        posteriors = expit(reports["logit"][LABELLED:])
        return offline((posteriors * weights).sum(axis=1) / weights.sum(axis=-1))

    return {
        "busy": reports["busy"][LABELLED:],
        EQUAL: posterior_sum(equal, equal),
        PAPER: posterior_sum(paper, fuse(scores, "belief", PFA, paper.tolist()).trust),
        SIGNED: fuse(scores, "belief", PFA, signed.tolist()).score,
        EVIDENCE: fuse(scores, "evidence", PFA).score,
        OURS: fuse(reports["built-in"][LABELLED:], "evidence", PFA).score,
    }
