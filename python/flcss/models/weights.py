# SPDX-License-Identifier: GPL-3.0-or-later
"""A network's weights as plain arrays, which is how they are stored, sent and averaged."""

import numpy as np
import torch
from torch import nn

Weights = dict[str, np.ndarray]


def get_weights(network: nn.Module) -> Weights:
    return {name: tensor.numpy().copy() for name, tensor in network.state_dict().items()}


def set_weights(network: nn.Module, weights: Weights) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
