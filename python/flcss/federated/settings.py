# SPDX-License-Identifier: GPL-3.0-or-later
"""What the server and every node of a federation agree on."""

from dataclasses import dataclass
from pathlib import Path

from torch import nn

from ..models.architectures import ARCHITECTURES
from ..models.weights import Weights, set_weights


@dataclass(frozen=True)
class Settings:
    architecture: str = "default"
    channels: int = 16  # The default architecture takes any count, and any window.
    window: int = 1000
    rounds: int = 10
    full_rounds: int = 3  # After these, only the architecture's shared layers train and travel.
    epochs: int = 2
    proximal: float = 0.001  # FedProx's mu
    weighting: str = "auc"
    asynchronous: bool = False
    seed: int = 0

    def shared(self, weights: Weights, number: int) -> Weights:
        """The part of `weights` that round `number`, counted from 1, trains."""
        prefix = ARCHITECTURES[self.architecture].shared if number > self.full_rounds else ""
        return {name: array for name, array in weights.items() if name.startswith(prefix)}

    def network(self, weights: Weights) -> nn.Module:
        network = ARCHITECTURES[self.architecture].network(self.channels)
        set_weights(network, weights)
        return network

    def export(self, weights: Weights, path: Path) -> None:
        ARCHITECTURES[self.architecture].export(
            self.network(weights), self.channels, self.window, path, overwrite=True
        )
