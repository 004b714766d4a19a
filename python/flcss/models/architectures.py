# SPDX-License-Identifier: GPL-3.0-or-later
"""The networks that `flcss train` and `flcss federate` know by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import torch
from torch import nn

from ..detection import FEATURES, Features, ModelInfo, load_model
from ..detection.model import DEFAULT_MODEL
from ..errors import InputError
from . import amfe, onnx_files
from .cnn import CentredCnn
from .coherence import CoherenceNetwork
from .training import BATCH, Examples, train
from .trees import BoostedTrees

Advance = Callable[[int], None]


@dataclass(frozen=True)
class Architecture:
    features: str
    build: Callable[[int], nn.Module]  # from the channel count
    learning_rate: float
    shared: str  # the prefix of the parameters that a federation's later rounds send
    fixed_geometry: bool  # whether a model serves only the channels and window it was trained on
    shipped: Path | None = None
    batch: ClassVar[int] = BATCH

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

    def fit(
        self, network: nn.Module, sets: Sequence[Examples], epochs: int, seed: int, advance: Advance
    ) -> None:
        rate, batch = self.learning_rate, self.batch
        train(
            network,
            sets,
            epochs=epochs,
            learning_rate=rate,
            seed=seed,
            batch=batch,
            advance=advance,
        )

    def export(
        self, network: nn.Module, channels: int, window: int, path: Path, overwrite: bool = False
    ) -> None:
        geometry = (channels, window) if self.fixed_geometry else (None, None)
        info = ModelInfo(self.features, *geometry)
        onnx_files.export(network, info.to_metadata(), path, overwrite)


class ImageArchitecture(Architecture):
    """Large enough to gain from a GPU, and from larger batches."""

    batch = 64

    def fit(
        self, network: nn.Module, sets: Sequence[Examples], epochs: int, seed: int, advance: Advance
    ) -> None:
        with amfe.on_gpu(network):
            super().fit(network, sets, epochs, seed, advance)


class TreeArchitecture(Architecture):
    """Trees are grown anew, by a search that sets their own learning rate and number."""

    def network(self, channels: int, seed: int = 0, start: Path | None = None) -> nn.Module:
        if start:
            raise InputError("XGBoost grows its trees anew; leave out --from.")
        return self.build(channels)

    def fit(
        self, network: nn.Module, sets: Sequence[Examples], epochs: int, seed: int, advance: Advance
    ) -> None:
        network.fit(sets, seed)
        advance(epochs)

    def export(
        self, network: nn.Module, channels: int, window: int, path: Path, overwrite: bool = False
    ) -> None:
        network.export(ModelInfo(self.features, channels, window).to_metadata(), path, overwrite)


ARCHITECTURES = {
    "default": Architecture(
        "coherence", lambda _: CoherenceNetwork(), 1e-2, "", False, shipped=DEFAULT_MODEL
    ),
    "cnn": Architecture("log_scale", CentredCnn, 1e-3, "convolutions.", True),
    "xgboost": TreeArchitecture("five_statistics", lambda _: BoostedTrees(), 0, "", True),
    "amfe": ImageArchitecture("wigner_ville", lambda _: amfe.light(), 3e-3, "", True),
    "amfe-resnet50": ImageArchitecture("wigner_ville", lambda _: amfe.papers(), 3e-3, "", True),
}
