# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether `flcss sense` keeps up with the software USRP, which drops what waits longer than BUFFER.

It writes every decision to a file. CPU is that of the whole process, the software radio included,
less that of a run too short to count; 100% is one core.
"""

import os
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import noise, table
from software_usrp import software_usrp

BUFFER, SECONDS, WINDOWS = 0.03, 5, 2000
# Channels, rate and the radio's clock.
CASES = [(2, 30.72e6, 61.44e6), (4, 25e6, 200e6), (5, 2.4e6, 28.8e6)]


def flcss(*arguments: object) -> tuple[str, float]:
    """The command's output, and its CPU seconds."""
    command = ["flcss", *map(str, arguments), "--overwrite"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(output)
    return output, usage.ru_utime + usage.ru_stime


def sustain(folder: Path, channels: int, rate: float, clock: float) -> list[object]:
    samples, calibration = noise(channels, WINDOWS * 1000), folder / "noise.npz"
    patient = software_usrp(folder / "air", samples, tick_rate=clock)
    tuning = "--rate", rate, "--frequency", 602e6, "--channels", channels
    reference = "--reference", "terminated", "--count", WINDOWS * 1000
    flcss("calibrate", patient, *tuning, *reference, "--output", calibration)
    radio = f"{patient},buffer={BUFFER}"
    sense = "sense", radio, "--calibration", calibration, "--output", folder / "decisions.csv"
    _, start_up = flcss(*sense, "--count", 1000)
    output, cpu = flcss(*sense, "--count", round(SECONDS * rate))
    lost, gaps = re.search(r"dropped: (\S+) s in (\d+) gaps", output).groups()
    spent = SECONDS + float(lost)
    return [
        f"{channels} × {rate / 1e6:g}",
        f"{rate / 1e6 * SECONDS / spent:.2f}",
        gaps,
        f"{float(lost) / spent:.1%}",
        f"{(cpu - start_up) / spent:.0%}",
    ]


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        table(
            f"`flcss sense` with the default detector, for {SECONDS} s",
            ["Channels × MS/s", "Sustained MS/s", "Drops", "Samples lost", "CPU"],
            (sustain(Path(name), *case) for case in CASES),
        )
