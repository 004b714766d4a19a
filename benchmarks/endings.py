# SPDX-License-Identifier: GPL-3.0-or-later
"""How soon a command ends after a signal or a fault, and refuses what is past a limit."""

import contextlib
import sys
from pathlib import Path

import pytest
from harness import table

TESTS = Path(__file__).parents[1] / "tests"


class Times:
    """A pytest plug-in that keeps what the tests measure but do not assert."""

    def __init__(self) -> None:
        self.rows: list[tuple[str, float]] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            name = report.nodeid.partition("::test_")[2].replace("_", " ").replace("[", ": ")
            self.rows.append((name.rstrip("]"), dict(report.user_properties)["seconds"]))


def main() -> None:
    times, tests = Times(), [str(TESTS / f"test_{name}.py") for name in ("endings", "limits")]
    with contextlib.redirect_stdout(sys.stderr):
        status = pytest.main(["-q", "-m", "slow", *tests], plugins=[times])
    table("Seconds until the process has gone", ["Case", "Seconds"], times.rows)
    sys.exit(status)


if __name__ == "__main__":
    main()
