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
            nn.Flatten(),
            nn.Linear(64 * channels**2, 18),
            nn.LeakyReLU(0.1),  # With a plain ReLU, all 18 units can die in the first steps.
            nn.Linear(18, 2),
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        classes = self.head(self.convolutions(features))
        return classes[:, 1] - classes[:, 0]  # the logit of the two-class softmax


class CentredCnn(PaperCnn):
    """The same, after a fixed shift and scale of the log-scaled matrix that speeds up training."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels)
        idle = torch.full((channels, channels), 0.11).fill_diagonal_(1)  # a typical idle input
        self.register_buffer("idle", idle, persistent=False)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return super().forward(30 * (features - self.idle))
