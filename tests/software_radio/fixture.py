# SPDX-License-Identifier: GPL-3.0-or-later
import itertools
import os
from pathlib import Path

import numpy as np
import pytest

# Set on import, as UHD reads its variable when the library is loaded.
MODULES = Path(os.environ.get("FLCSS_BUILD", "build"), "tests/software_radio").resolve()
os.environ["UHD_MODULE_PATH"] = str(MODULES / "libsoftware_usrp.so")
os.environ["SOAPY_SDR_PLUGIN_PATH"] = str(MODULES / "libsoftware_soapy.so")


@pytest.fixture
def software_radio(tmp_path_factory):
    """Gives the address of a radio that plays `samples` [channels, n] in a loop (see README.md).

    The address names the software driver, so nothing searches the network.
    """
    folder, numbers = tmp_path_factory.mktemp("air"), itertools.count()

    def write(samples):
        path = folder / f"{next(numbers)}.cf32"
        np.asarray(samples, np.complex64).T.tofile(path)
        return path

    def address(samples, kind="usrp", stations=None, **arguments):
        arguments |= {"channels": len(samples), "file": write(samples)}
        for frequency, played in (stations or {}).items():
            arguments[f"file@{frequency:.0f}Hz"] = write(played)
        driver = {"usrp": "usrp:type=software", "soapy": "soapy:driver=software"}[kind]
        return ",".join([driver, *(f"{key}={value}" for key, value in arguments.items())])

    return address
