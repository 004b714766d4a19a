# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeded, labelled samples: transmitters, fading and the faults of real receivers."""

from .faults import FAULTS, Faults
from .scene import Scene, Simulator
from .transmitter import FADINGS, Transmitter, path_loss_db
from .waveforms import WAVEFORMS

__all__ = [
    "FADINGS",
    "FAULTS",
    "WAVEFORMS",
    "Faults",
    "Scene",
    "Simulator",
    "Transmitter",
    "path_loss_db",
]
