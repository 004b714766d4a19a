# SPDX-License-Identifier: GPL-3.0-or-later
"""The tests' software USRP, for benchmarks. Import this before anything that loads UHD."""

import os
from pathlib import Path

import numpy as np

MODULE = Path(os.environ["FLCSS_BUILD"], "tests/software_radio/libsoftware_usrp.so")
os.environ["UHD_MODULE_PATH"] = str(MODULE)


def software_usrp(path: Path, samples: np.ndarray, **arguments: object) -> str:
    """The address of a radio that plays `samples` [channels, n] in a loop."""
    samples.T.tofile(path)
    arguments |= {"channels": len(samples), "file": path}
    return ",".join(["usrp:type=software", *(f"{k}={v}" for k, v in arguments.items())])
