# SPDX-License-Identifier: GPL-3.0-or-later
"""The networks that `flcss train` and `flcss federate` know by name."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from ..detection import FEATURES, Features, ModelInfo, load_model
from ..detection.model import DEFAULT_MODEL
from ..errors import InputError
from . import onnx_files
from .cnn import CentredCnn
from .coherence import CoherenceNetwork


@dataclass(frozen=True)
class Architecture:
    features: str
    build: Callable[[int], nn.Module]  # from the channel count
    learning_rate: float
    shared: str  # the prefix of the parameters that a federation's later rounds send
    fixed_geometry: bool  # whether a model serves only the channels and window it was trained on
    shipped: Path | None = None

    @property
    def extractor(self) -> type[Features]:
        return FEATURES[self.features]

    def network(self, channels: int, seed: int = 0, start: Path | None = None) -> nn.Module:
        """A network with the weights of the ONNX file `start`, or else with random ones."""
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            network = self.build(channels)
        if start:
            if (features := load_model(start).info.features) != self.features:
                raise InputError(
                    f"{start} takes {features} features, not {self.features}; "
                    "choose the --architecture that it was trained with."
                )
            onnx_files.load_weights(network, start)
        return network

    def export(
        self, network: nn.Module, channels: int, window: int, path: Path, overwrite: bool = False
    ) -> None:
        geometry = (channels, window) if self.fixed_geometry else (None, None)
        info = ModelInfo(self.features, *geometry)
        onnx_files.export(network, info.to_metadata(), path, overwrite)


ARCHITECTURES = {
    "default": Architecture(
        "coherence", lambda _: CoherenceNetwork(), 1e-2, "", False, shipped=DEFAULT_MODEL
    ),
    "cnn": Architecture("log_scale", CentredCnn, 1e-3, "convolutions.", True),
}
