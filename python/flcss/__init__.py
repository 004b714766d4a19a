# SPDX-License-Identifier: GPL-3.0-or-later
"""Cooperative spectrum sensing for GNU Radio."""

import os
from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# ONNX Runtime reports to its makers unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Where each block lives. They load on first use, so that the command line starts quickly and
# training needs no scheduler.
_BLOCKS = {
    "classical_detector": "._blocks",
    "decision_sink": ".blocks.decision_sink",
    "log_scale": "._blocks",
    "recording_source": ".blocks.recording_source",
    "covariance": "._blocks",
    "onnx_inference": ".blocks.onnx_inference",
    "sample_windows": "._blocks",
    "score_map": ".blocks.score_map",
    "sensing_node": ".blocks.sensing_node",
    "report_sink": ".blocks.report_sink",
    "report_source": ".blocks.report_source",
    "score_sink": ".blocks.score_sink",
    "transmit_gate": ".blocks.transmit_gate",
    "trust_fusion": "._blocks",
    "stack_rows": "._blocks",
    "subband_detector": ".blocks.subband_detector",
    "subband_energy": "._blocks",
    "subband_node": ".blocks.subband_node",
    "wigner_ville": "._blocks",
}
__all__ = list(_BLOCKS)


def __getattr__(name: str) -> Any:
    if name not in _BLOCKS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(import_module(_BLOCKS[name], __name__), name)
    except ImportError as error:
        if "referenced unknown base type" not in str(error):
            raise
        raise ImportError(
            "gr-flcss was built with another pybind11 or compiler than this GNU Radio; rebuild it "
            "with the ones from GNU Radio's own distribution (see docs/troubleshooting.md)."
        ) from error


def __dir__() -> list[str]:
    return sorted([*globals(), *_BLOCKS])
