# SPDX-License-Identifier: GPL-3.0-or-later
"""The one training loop, and how a trained network is measured."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

BATCH = 32


@dataclass(frozen=True)
class Examples:
    """Feature rows of one shape, from one receiver or scene, and whether each window was busy."""

    features: np.ndarray
    busy: np.ndarray

    def __len__(self) -> int:
        return len(self.busy)

    def __getitem__(self, index: slice | np.ndarray) -> "Examples":
        return Examples(self.features[index], self.busy[index])


def train(
    network: nn.Module,
    examples: Sequence[Examples],
    *,
    epochs: int,
    learning_rate: float,
    seed: int | Sequence[int] = 0,
    batch: int = BATCH,
    proximal: float = 0.0,
    advance: Callable[[int], None] = lambda _: None,
    loss: Callable[[torch.Tensor, torch.Tensor], torch.Tensor] | None = None,
    make_optimiser: Callable[..., torch.optim.Optimizer] = torch.optim.Adam,
) -> None:
    """Minimise cross-entropy with Adam, at a rate that falls linearly to zero.

    The sets of `examples` may differ in shape, as no batch mixes them. `proximal` is FedProx's
    mu: it adds mu/2 times the squared distance from the starting weights. Parameters that
    require no gradient stay as they are. `advance` is called with 1 after each epoch.
    `loss` takes a batch's features and labels, for a network that is trained on another.
    """

    def cross_entropy(features: torch.Tensor, busy: torch.Tensor) -> torch.Tensor:
        return nn.functional.binary_cross_entropy_with_logits(network(features), busy)

    rng = np.random.default_rng(seed)
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    anchors = [parameter.detach().clone() for parameter in parameters]
    optimiser = make_optimiser(parameters, fused=True)
    network.train()
    for epoch in range(epochs):
        batches = [
            (part, rows)
            for part in examples
            for rows in np.array_split(rng.permutation(len(part)), -(-len(part) // batch))
        ]
        for step, index in enumerate(rng.permutation(len(batches))):
            part, rows = batches[index]
            done = (epoch + step / len(batches)) / epochs
            optimiser.param_groups[0]["lr"] = learning_rate * (1 - done)
            optimiser.zero_grad()
            (loss or cross_entropy)(
                torch.from_numpy(part.features[rows]), torch.from_numpy(part.busy[rows]).float()
            ).backward()
            if proximal:
                for parameter, anchor in zip(parameters, anchors, strict=True):
                    parameter.grad += proximal * (parameter.detach() - anchor)
            optimiser.step()
        advance(1)


@torch.inference_mode()
def logits(network: nn.Module, features: np.ndarray) -> np.ndarray:
    network.eval()
    return torch.cat([network(rows) for rows in torch.from_numpy(features).split(256)]).numpy()


def auc(network: nn.Module, examples: Sequence[Examples]) -> float:
    """The area under the ROC curve, averaged over the sets, as each has its own threshold."""
    areas = []
    for part in examples:
        output = logits(network, part.features)
        if not np.isfinite(output).all():
            return 0.5
        idle, busy = np.sort(output[~part.busy]), output[part.busy]
        below = np.searchsorted(idle, busy, "left") + np.searchsorted(idle, busy, "right")
        areas.append(below.mean() / (2 * len(idle)))
    return float(np.mean(areas))


def detection_rates(
    network: nn.Module, examples: Sequence[Examples], pfa: float = 0.1
) -> tuple[float, float]:
    """Pd and Pf. In each set, half the idle windows set the threshold and the rest measure Pf."""
    hits, false_alarms = [], []
    for part in examples:
        output = logits(network, part.features)
        idle = output[~part.busy]
        threshold = np.quantile(idle[::2], 1 - pfa, method="weibull")  # unbiased in Pf
        hits.append(output[part.busy] > threshold)
        false_alarms.append(idle[1::2] > threshold)
    return float(np.concatenate(hits).mean()), float(np.concatenate(false_alarms).mean())
