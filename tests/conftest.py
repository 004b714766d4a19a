# SPDX-License-Identifier: GPL-3.0-or-later
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from gnuradio.flcss import _kernels
from gnuradio.flcss.cli import main
from software_radio.fixture import software_radio  # noqa: F401


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def recordings():
    """The folder of real captures, which are not ours to ship."""
    if "FLCSS_RECORDINGS" not in os.environ:
        pytest.skip("FLCSS_RECORDINGS does not name a folder of real recordings")
    return Path(os.environ["FLCSS_RECORDINGS"])


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs `flcss ARGUMENTS...` in this process, in tmp_path, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        try:
            main([str(argument) for argument in arguments])
            code = 0
        except SystemExit as stop:
            code = stop.code
        outcome = Outcome(code, *capfd.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run


@pytest.fixture(params=_kernels.instruction_sets())
def instruction_set(request):
    """Runs a test once on each SIMD target that this machine has."""
    _kernels.use_instruction_set(request.param)
    yield request.param
    _kernels.use_instruction_set(_kernels.instruction_sets()[0])
