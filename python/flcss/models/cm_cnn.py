# SPDX-License-Identifier: GPL-3.0-or-later
"""CM-CNN (Liu and others, IEEE JSAC 37(10), 2019), reconstructed: a LeNet on the covariance."""

import numpy as np
import torch
from torch import nn


def covariance_parts(covariances: np.ndarray, window: int) -> np.ndarray:
    """Covariances [n, P, P] to [n, real and imaginary, P, P], of unit variance in white noise."""
    power = np.einsum("nii->n", covariances).real / covariances.shape[1]
    excess = covariances / power[:, None, None] - np.eye(covariances.shape[1], dtype=np.float32)
    return np.stack([excess.real, excess.imag], axis=1) * (2 * window) ** 0.5


class CmCnn(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(2, 20, 3, padding=1),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Conv2d(20, 50, 3, padding=1),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Flatten(),
            nn.Linear(50 * (channels // 4) ** 2, 500),
            nn.ReLU(),
            nn.Linear(500, 1),
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.layers(features)[:, 0]
