# SPDX-License-Identifier: GPL-3.0-or-later
"""The default detector's network: one small judge for every group of bands."""

import torch
from torch import nn

from .._kernels import Coherence

LIMIT = 10.0  # Evidence beyond this is not judged, only added.


class CoherenceNetwork(nn.Module):
    """Gives each group a log likelihood ratio, and sums the ratios, as a signal is in any one."""

    row_shape = ("groups", Coherence.COLUMNS)

    def __init__(self) -> None:
        super().__init__()
        self.judge = nn.Sequential(
            nn.Linear(Coherence.COLUMNS, 32),
            nn.ReLU(),
            nn.Linear(32, 16),
            nn.ReLU(),
            nn.Linear(16, 1),
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        ratios = self.judge(features.clamp(-LIMIT, LIMIT).flatten(0, 1)).view(features.size(0), -1)
        # However it was trained, the network cannot take a strong signal for noise.
        beyond = torch.relu(features.flatten(1).amax(dim=1) - LIMIT)
        return ratios.logsumexp(dim=1) + beyond
