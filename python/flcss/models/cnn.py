# SPDX-License-Identifier: GPL-3.0-or-later
"""The FL-CSS paper's CNN. The widths are a reconstruction that fits its two published sizes."""

import torch
from torch import nn


class PaperCnn(nn.Module):
    """Three convolutions and two dense layers on a log-scaled correlation matrix."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.row_shape = (1, channels, channels)
        self.convolutions = nn.Sequential(
            nn.Conv2d(1, 16, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(16, 32, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(32, 64, 3, padding=1),
            nn.ReLU(),
        )
        self.head = nn.Sequential(
            nn.Flatten(), nn.Linear(64 * channels**2, 18), nn.ReLU(), nn.Linear(18, 2)
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        classes = self.head(self.convolutions(features))
        return classes[:, 1] - classes[:, 0]  # the logit of the two-class softmax
