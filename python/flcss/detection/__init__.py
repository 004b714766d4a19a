# SPDX-License-Identifier: GPL-3.0-or-later
"""From the statistics of windows to calibrated scores. The blocks and training share all of it."""

from .calibration import Calibration
from .detector import Detector, Verdicts
from .features import FEATURES, Features
from .model import Model, ModelInfo, load_model
from .noise import NoiseProfile
from .windows import Windows, default_bands, measure

__all__ = [
    "FEATURES",
    "Calibration",
    "Detector",
    "Features",
    "Model",
    "ModelInfo",
    "NoiseProfile",
    "Verdicts",
    "Windows",
    "default_bands",
    "load_model",
    "measure",
]
