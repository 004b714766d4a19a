# SPDX-License-Identifier: GPL-3.0-or-later
"""A detector's features and network, and what its file says of them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .._kernels import CLASSICAL
from ..errors import InputError
from ..files import PathLike
from .features import FEATURES, Features, Rows
from .network import CPU, Network

VERSION = 1
DEFAULT_MODEL = Path(__file__).with_name("default.onnx")
ANY = "any"
SUBBAND_ROWS = "subband_rows"  # the features of a wideband model


@dataclass(frozen=True)
class ModelInfo:
    """A model's ONNX metadata. None stands for any geometry."""

    features: str
    channels: int | None = None
    window: int | None = None

    def to_metadata(self) -> dict[str, str]:
        return {
            "flcss.version": str(VERSION),
            "flcss.features": self.features,
            "flcss.channels": str(self.channels or ANY),
            "flcss.window": str(self.window or ANY),
        }

    @classmethod
    def from_metadata(cls, metadata: dict[str, str], name: object) -> "ModelInfo":
        if "flcss.version" not in metadata:
            raise InputError(
                f"{name} does not say which features it takes; make it with `flcss train`, or run "
                "it in the onnx_inference block."
            )
        version, features = metadata["flcss.version"], metadata.get("flcss.features", "")
        if version != str(VERSION) or features not in (*FEATURES, SUBBAND_ROWS):
            raise InputError(
                f"{name} has format {version!r} and features {features!r}, which this gr-flcss "
                "does not know; upgrade it."
            )
        sizes = [metadata.get(key, "") for key in ("flcss.channels", "flcss.window")]
        if not all(size == ANY or (size.isdecimal() and len(size) < 10) for size in sizes):
            raise InputError(f"The channels and window of {name} are damaged; export it again.")
        return cls(features, *(None if size == ANY else int(size) for size in sizes))


@dataclass(frozen=True)
class Model:
    name: str
    info: ModelInfo
    network: Network | None = None  # A classical detector's one feature is its output.

    @property
    def features(self) -> type[Features]:
        return FEATURES[self.info.features]

    def bands(self, channels: int, window: int) -> int:
        return self.features.bands(channels, window)

    def check(self, channels: int, window: int) -> None:
        """Refuses a geometry that the model was not made for."""
        for unit, own, given in (
            ("channels", self.info.channels, channels),
            ("samples a window", self.info.window, window),
        ):
            if own not in (None, given):
                raise InputError(f"{self.name} is for {own} {unit}, not {given}; train one to fit.")

    def __call__(self, rows: Rows) -> NDArray[np.float32]:
        """One logit a row: the larger, the busier."""
        outputs = self.network(rows) if self.network else rows
        if outputs.shape[1] != 1:
            raise InputError(f"{self.name} must give one logit a window, not {outputs.shape[1]}.")
        return outputs[:, 0]


def load_model(model: Model | PathLike | None = None, provider: str = CPU) -> Model:
    """An ONNX file, a classical detector by name or, for None or "", the built-in detector."""
    if isinstance(model, Model):
        return model
    if model in CLASSICAL:
        return Model(str(model), ModelInfo(str(model)))
    network = Network(model or DEFAULT_MODEL, provider)
    name = str(model) if model else "the built-in detector"
    info = ModelInfo.from_metadata(network.metadata, name)
    if info.features == SUBBAND_ROWS:
        raise InputError(f"{name} decides sub-bands; use it with `flcss calibrate --subbands N`.")
    return Model(name, info, network)
