# SPDX-License-Identifier: GPL-3.0-or-later
"""DS2MA (Chae and Kim, doi 10.1109/LWC.2023.3250257), a baseline for oversampled signals.

The layers are the paper's. The order of the input's rows and its scaling are a reconstruction.
"""

import numpy as np
import torch
from torch import nn

WIDTH = 128


def correlations(samples: np.ndarray, lags: int) -> np.ndarray:
    """Samples [n, P, N] to [n, real and imaginary, P * P, lags], of unit variance in noise."""
    count, channels, window = samples.shape
    adjoint = samples.conj().swapaxes(1, 2)
    products = np.stack(
        [samples[:, :, lag:] @ adjoint[:, : window - lag] for lag in range(lags)], axis=-1
    )
    products /= np.trace(products[..., 0].real, axis1=1, axis2=2)[:, None, None, None] / channels
    products[..., 0] -= np.eye(channels)
    rows = products.reshape(count, channels**2, lags) * (2 * window) ** 0.5
    return np.stack([rows.real, rows.imag], axis=1).astype(np.float16)


class Ds2ma(nn.Module):
    def __init__(self, channels: int, lags: int) -> None:
        super().__init__()
        first, second, third, fourth = convolutions = [
            nn.Conv2d(inputs, WIDTH, 3, padding=1) for inputs in (2, WIDTH, WIDTH, WIDTH)
        ]
        relu = nn.ReLU(inplace=True)
        self.convolutions = nn.Sequential(
            first, relu, second, nn.MaxPool2d(2), relu, third, relu, fourth, relu
        ).to(memory_format=torch.channels_last)
        self.places = channels**2 // 2 * (lags // 2)
        self.dense = nn.Linear(self.places * WIDTH, WIDTH, bias=False)
        # The batch norm is ours. It speeds training many times over, and is then only a bias.
        self.head = nn.Sequential(nn.BatchNorm1d(WIDTH), relu, nn.Linear(WIDTH, 1))
        # The signal's pattern runs along the lags, so the filters start out blind to other rows.
        for convolution in convolutions:
            nn.init.kaiming_normal_(nn.init.zeros_(convolution.weight).data[:, :, 1])
        # Starting the dense layer as a mean over places saves it from learning each place apart.
        shared = nn.init.kaiming_normal_(torch.empty(WIDTH, WIDTH))
        self.dense.weight.data = shared.repeat(1, self.places)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        maps = self.convolutions(features.float().contiguous(memory_format=torch.channels_last))
        return self.head(self.dense(maps.permute(0, 2, 3, 1).flatten(1) / self.places))[:, 0]
