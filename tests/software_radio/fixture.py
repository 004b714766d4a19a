# SPDX-License-Identifier: GPL-3.0-or-later
import functools
import itertools
import os
from pathlib import Path

import numpy as np
import pytest

# Set on import, as UHD reads its variable when the library is loaded.
MODULES = Path(os.environ.get("FLCSS_BUILD", "build"), "tests/software_radio").resolve()
os.environ["UHD_MODULE_PATH"] = str(MODULES / "libsoftware_usrp.so")
os.environ["SOAPY_SDR_PLUGIN_PATH"] = str(MODULES / "libsoftware_soapy.so")

_numbers = itertools.count()


def radio_address(folder, samples, kind="usrp", stations=None, **arguments):
    """The address of a radio that plays `samples` [channels, n] in a loop (see README.md).

    It names the software driver, so nothing searches the network.
    """

    def write(samples):
        path = folder / f"{next(_numbers)}.cf32"
        np.asarray(samples, np.complex64).T.tofile(path)
        return path

    arguments |= {"channels": len(samples), "file": write(samples)}
    for frequency, played in (stations or {}).items():
        arguments[f"file@{frequency:.0f}Hz"] = write(played)
    driver = {"usrp": "usrp:type=software", "soapy": "soapy:driver=software"}[kind]
    return ",".join([driver, *(f"{key}={value}" for key, value in arguments.items())])


@pytest.fixture
def software_radio(tmp_path_factory):
    """radio_address, with a folder of its own."""
    return functools.partial(radio_address, tmp_path_factory.mktemp("air"))
