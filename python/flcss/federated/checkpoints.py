# SPDX-License-Identifier: GPL-3.0-or-later
"""What a federation leaves in its folder after every round, and how it resumes from there."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from ..errors import InputError
from ..files import atomic_path
from ..io.trust import save_weights
from ..models.training import Examples
from .coordinator import Coordinator, Verdict
from .settings import Settings

VERSION = 1
CHECKPOINT, GLOBAL_MODEL, TRUST = "checkpoint.npz", "global.onnx", "trust.json"


def save(coordinator: Coordinator, path: Path) -> None:
    settings, history = asdict(coordinator.settings), coordinator.history
    header = json.dumps({"version": VERSION, "settings": settings, "history": history})
    with atomic_path(path, overwrite=True) as temporary:
        np.savez(temporary, **{"": header, **coordinator.weights})  # type: ignore[arg-type]


def load(path: Path, validation: Sequence[Examples] = ()) -> Coordinator:
    try:
        with np.load(path) as stored:
            weights = dict(stored)
        header = json.loads(str(weights.pop("")))
        if header["version"] != VERSION:
            raise ValueError(f"it has version {header['version']}")
        history = [{node: Verdict(*each[node]) for node in each} for each in header["history"]]
        return Coordinator(Settings(**header["settings"]), validation, weights, history)
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not a whole checkpoint of version {VERSION}; start again with --overwrite."
        ) from error


def resume(folder: Path, settings: Settings, validation: Sequence[Examples]) -> Coordinator:
    """The federation in `folder`. Of its settings, only the number of rounds may change."""
    coordinator = load(folder / CHECKPOINT, validation)
    before = asdict(replace(coordinator.settings, rounds=settings.rounds))
    for name, value in asdict(settings).items():
        if value != before[name]:
            raise InputError(
                f"The federation in {folder} has {name} {before[name]}, not {value}; "
                "resume it with the options that started it."
            )
    coordinator.settings = settings
    return coordinator


def publish(coordinator: Coordinator, folder: Path) -> None:
    """Writes the global model, the nodes' weights as starting trust, and the checkpoint."""
    coordinator.settings.export(coordinator.weights, folder / GLOBAL_MODEL)
    weights = {node: verdict.weight for node, verdict in coordinator.latest_verdicts().items()}
    save_weights(folder / TRUST, weights, overwrite=True)
    save(coordinator, folder / CHECKPOINT)  # Last, so that the other files are never behind it.
