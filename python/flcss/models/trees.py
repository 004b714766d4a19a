# SPDX-License-Identifier: GPL-3.0-or-later
"""XGBoost on five statistics of the covariance, tuned by a stepwise grid search."""

import json
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from ..detection.features import FiveStatistics
from . import onnx_files
from .training import Examples

COLUMNS = len(FiveStatistics.NAMES)
# Each step tries its whole grid, with the best of the steps before. The first values are the start.
STEPS: list[dict[str, tuple[float, ...]]] = [
    {"max_depth": (3, 2, 5), "min_child_weight": (1, 10, 50)},
    {"gamma": (0, 1, 5)},
    {"subsample": (1, 0.6), "colsample_bytree": (1, 0.6)},
    {"lambda": (1, 10, 100)},
    {"eta": (0.2, 0.05)},
]
MOST_TREES, PATIENCE = 500, 10
# Trees are flat between and beyond their splits. They start from this much of the sum of the
# statistics' logs, so that no two windows tie and a stronger signal always scores higher.
SLOPE = 0.05


class BoostedTrees(nn.Module):
    """A module only so that it is measured like the networks."""

    def __init__(self) -> None:
        super().__init__()
        self.booster: Any = None

    def fit(self, sets: Sequence[Examples], seed: int) -> None:
        """Grows trees on four fifths of the examples; the rest choose among the STEPS."""
        import xgboost

        rows = np.concatenate([part.features for part in sets])
        busy = np.concatenate([part.busy for part in sets])
        held = np.random.default_rng(seed).permutation(len(busy)) < len(busy) // 5
        training, validation = (
            xgboost.DMatrix(rows[part], busy[part], base_margin=_start(rows[part]))
            for part in (~held, held)
        )
        fixed = {
            "objective": "binary:logistic",
            # No larger statistic may look more idle, but for EME: MME over it is the GLRT.
            "monotone_constraints": tuple(int(name != "eme") for name in FiveStatistics.NAMES),
            "seed": seed % 2**63,
            "nthread": 1,  # These trees are too small to share out.
        }
        best = {name: values[0] for grid in STEPS for name, values in grid.items()}
        for grid in STEPS:
            tried = [best | dict(zip(grid, each, strict=True)) for each in product(*grid.values())]
            boosters = [
                xgboost.train(
                    fixed | parameters,
                    training,
                    MOST_TREES,
                    evals=[(validation, "validation")],
                    early_stopping_rounds=PATIENCE,
                    verbose_eval=False,
                )
                for parameters in tried
            ]
            index = np.argmin([booster.best_score for booster in boosters])
            best, booster = tried[index], boosters[index]
        self.booster = booster[: booster.best_iteration + 1]

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        rows = features.numpy()
        margin = _start(rows)
        if self.booster is not None:
            margin = self.booster.inplace_predict(rows, predict_type="margin", base_margin=margin)
        return torch.from_numpy(margin)

    def export(self, metadata: dict[str, str], path: Path, overwrite: bool) -> None:
        learner = json.loads(self.booster.save_raw("json"))["learner"]
        steps = [
            _ensemble(learner["gradient_booster"]["model"]["trees"]),
            helper.make_node("Log", ["features"], ["logs"]),
            helper.make_node("Gemm", ["logs", "slopes", "leaves"], ["logit"]),
        ]
        graph = helper.make_graph(
            steps,
            "xgboost",
            [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["batch", COLUMNS])],
            [helper.make_tensor_value_info("logit", TensorProto.FLOAT, ["batch", 1])],
            [numpy_helper.from_array(np.full((COLUMNS, 1), SLOPE, np.float32), "slopes")],
        )
        sets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
        model = helper.make_model_gen_version(graph, opset_imports=sets)
        onnx_files.save(model, metadata, path, overwrite)


def _start(rows: np.ndarray) -> np.ndarray:
    return np.float32(SLOPE) * np.log(rows).sum(axis=1)


def _ensemble(trees: list[dict[str, Any]]) -> Any:
    """XGBoost's trees as one ONNX node, which gives the sum of their leaves."""

    def column(name: str) -> np.ndarray:
        return np.concatenate([tree[name] for tree in trees])

    sizes = [len(tree["left_children"]) for tree in trees]
    tree = np.repeat(range(len(trees)), sizes)
    node = np.concatenate([np.arange(size) for size in sizes])
    leaf = column("left_children") < 0
    values = column("split_conditions").astype(float)  # of a leaf, its output
    return helper.make_node(
        "TreeEnsembleRegressor",
        ["features"],
        ["leaves"],
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=tree,
        nodes_nodeids=node,
        nodes_modes=np.where(leaf, "LEAF", "BRANCH_LT").tolist(),
        nodes_featureids=np.where(leaf, 0, column("split_indices")),
        nodes_values=values,
        nodes_truenodeids=column("left_children").clip(0),
        nodes_falsenodeids=column("right_children").clip(0),
        target_treeids=tree[leaf],
        target_nodeids=node[leaf],
        target_ids=0 * node[leaf],
        target_weights=values[leaf],
    )
