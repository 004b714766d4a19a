# SPDX-License-Identifier: GPL-3.0-or-later
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_one_minute_of_the_soak():
    soak = Path(__file__).with_name("soak.py")
    assert subprocess.run([sys.executable, soak, "--minutes", "1"]).returncode == 0
