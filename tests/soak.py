# SPDX-License-Identifier: GPL-3.0-or-later
"""Three nodes on software USRPs and a centre, through overflows, retunes, model swaps and restarts.

./run python tests/soak.py --minutes 30
"""

import json
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, chdir
from decimal import Decimal
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from gnuradio.flcss.detection import ModelInfo
from gnuradio.flcss.detection.model import DEFAULT_MODEL
from gnuradio.flcss.scores import State
from software_radio.fixture import radio_address
from tiny_models import identity_model

RATE, WINDOW, PFA = 100_000, 250, 0.1
EMPTY, OCCUPIED = 602e6, 610e6
NOISE = 2_000_003  # samples in a loop; no multiple of the window, so that no window comes twice
# Each 10 s: an overflow, and a retune from one channel to the other.
BREAKS = {"overflow_at": 300_077, "retune_at": 700_033, "every": 1_000_003, "lost": 1234}
GROWTH = 2.0  # MB, between the second and the last quarter of the run
SETTLED = 600  # s; in a shorter run the allocator is still growing, and gets more room
PF_ERROR = 0.03
PATIENCE = 120  # s, for a process to start or to end


class Command:
    """One life of a `flcss` process."""

    def __init__(self, stack, name, *arguments):
        self.name, self.log, self.output = name, Path(f"{name}.log"), Path(f"{name}.jsonl")
        self.memory = []  # MB, once a second
        with self.log.open("w") as log:
            command = ["flcss", *map(str, arguments), "--output", self.output]
            self.process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
        stack.callback(self.process.kill)

    def wait_for_decisions(self):
        self._wait(lambda: self.output.exists() and self.output.stat().st_size)

    def wait_for(self, pattern):
        return self._wait(lambda: re.search(pattern, self.log.read_text()))

    def _wait(self, find):
        give_up = time.monotonic() + PATIENCE
        while not (found := find()):
            assert self.process.poll() is None and time.monotonic() < give_up, self.log.read_text()
            time.sleep(0.1)
        return found

    def weigh(self):
        assert self.process.poll() is None, self.log.read_text()
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        self.memory.append(int(re.search(r"RssAnon:\s*(\d+)", status)[1]) / 1000)

    def end(self, how=None):
        if how:
            self.process.send_signal(how)
        assert self.process.wait(PATIENCE) == 0, self.log.read_text()

    def said(self, pattern):
        """The numbers in a line of the summary."""
        found = re.search(pattern, self.log.read_text().replace(",", ""), re.MULTILINE)
        return np.array(found.groups() if found else [], float)

    def records(self):
        def row(line):
            record = json.loads(line, parse_float=Decimal)
            start, state = round(record["time"] * 10**9), State[record["state"].upper()]
            return record["sample"] or 0, start, record["frequency"] or 0, state

        columns = [(name, np.int64) for name in ("sample", "time", "frequency", "state")]
        with self.output.open() as lines:
            return np.fromiter(map(row, lines), columns)


def noise(rng, channels=2):
    return rng.standard_normal((channels, NOISE, 2), np.float32).view(np.complex64)[..., 0]


def set_up_node(name, rng):
    """Calibrates a node, and gives the address of its radio, which hears other noise."""
    noise(rng).T.tofile("noise.cf32")
    geometry = f"--channels 2 --rate {RATE} --frequency {EMPTY} --window {WINDOW}".split()
    subprocess.run(
        ["flcss", "calibrate", "noise.cf32", *geometry, "--output", f"{name}.npz"],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    stations = {OCCUPIED: noise(rng) + noise(rng, 1)}
    return radio_address(Path(), noise(rng), stations=stations, retune_to=OCCUPIED, **BREAKS)


def soak(seconds, stack):
    """Nodes a and b run throughout. The centre restarts once, and then node c again and again."""
    rng = np.random.default_rng(0)
    radios = {name: set_up_node(name, rng) for name in "abc"}
    Path("glrt.onnx").write_bytes(identity_model(ModelInfo("glrt").to_metadata()))
    shutil.copy(DEFAULT_MODEL, "model.onnx")
    models, lives = cycle(["glrt.onnx", DEFAULT_MODEL]), count(1)

    def fuse(name, address):
        options = "--listen", address, "--trust", "trust.json", "--clock-error", 0.002
        centre = Command(stack, name, "fuse", *options)
        return centre, centre.wait_for(r"Listening on (\S+)")[1]

    def sense(name, *more):
        node = name[0]
        options = "--calibration", f"{node}.npz", "--model", "model.onnx", "--follow-model"
        reporting = "--report-to", address, "--name", node
        return Command(stack, name, "sense", radios[node], *options, *reporting, *more)

    first_centre, address = fuse("centre1", 0)
    steady, passing = [sense("a"), sense("b")], []
    for command in (*steady, first_centre):
        command.wait_for_decisions()
    outage = time.monotonic()
    first_centre.end(signal.SIGTERM)
    centre, _ = fuse("centre2", address)
    outage = time.monotonic() - outage

    stop = time.monotonic() + seconds
    for second in count():
        if (left := stop - time.monotonic()) <= 0:
            break
        if not passing or passing[-1].process.poll() is not None:
            life = round(RATE * min(max(seconds / 20, 15), left + 1))
            passing.append(sense(f"c{next(lives)}", "--count", life))
        if second % max(round(seconds / 60), 5) == 0:
            Path(shutil.copy(next(models), "next.onnx")).replace("model.onnx")
        for command in (*steady, centre):
            command.weigh()
        time.sleep(1)
    for command in passing:
        command.end()
    steady[0].end(signal.SIGINT)
    steady[1].end(signal.SIGTERM)
    time.sleep(2)  # for the last reports
    centre.end(signal.SIGINT)
    return steady, passing, [first_centre, centre], outage


def check_memory(command):
    _, early, _, late = map(np.median, np.array_split(command.memory, 4))
    flat = late - early < GROWTH * max(SETTLED / len(command.memory), 1)
    yield f"{command.name}: memory", f"{early:.1f} MB, then {late:.1f} MB", flat


def check_decisions(name, records):
    states = Counter(State(state).name.lower() for state in records["state"].tolist())
    told = ", ".join(f"{number:,} {state}" for state, number in sorted(states.items()))
    yield f"{name}: records", told, states["unknown"] < len(records) / 2
    empty, occupied = (records["state"][records["frequency"] == f] for f in (EMPTY, OCCUPIED))
    pf, false_idles = np.mean(empty == State.BUSY), np.sum(occupied == State.IDLE)
    yield f"{name}: Pf", f"{pf:.4f} of {len(empty):,}", abs(pf - PFA) < PF_ERROR
    yield f"{name}: false idles", f"{false_idles} of {len(occupied):,}", not false_idles


def is_accounted_for(life, records):
    """Whether each sample is in one window, and the summary gives all that the radio lost."""
    delivered = np.diff(records["sample"])
    lost = np.rint(np.diff(records["time"]) * (RATE / 1e9)) - delivered
    breaks = np.flatnonzero(lost)
    firsts = BREAKS["overflow_at"], BREAKS["retune_at"]
    due = sorted(n for at in firsts for n in range(at, records["sample"][-1] + 1, BREAKS["every"]))
    seconds, gaps = life.said(r"^Samples dropped: (\S+) s in (\d+) gaps")
    return (
        records["sample"][0] == 0
        and records["sample"][breaks + 1].tolist() == due
        and (lost[breaks] == BREAKS["lost"]).all()
        and (np.delete(delivered, breaks) == WINDOW).all()
        and (records["state"][:-1][delivered < WINDOW] == State.UNKNOWN).all()
        and life.said(r"^(\d+) windows:") == len(records)
        and (gaps, seconds) == (len(due), float(f"{lost.sum() / RATE:.6g}"))
    )


def check_node(name, lives, centres, may_miss):
    parts = [life.records() for life in lives]
    records = np.concatenate(parts)
    yield from check_decisions(name, records)
    gaps = sum(life.said(r"in (\d+) gaps")[0] for life in lives)
    whole = all(map(is_accounted_for, lives, parts))
    yield f"{name}: breaks accounted for", f"{gaps:.0f} in {len(lives)} runs", whole
    swaps = sum(life.log.read_text().count("Took up the new") for life in lives)
    yield f"{name}: model swaps", swaps, swaps > 0
    row = rf"^{name} .* (\d+) +(\d+) +(\d+) +(\d+) *$"
    taken, *refused = sum(found for centre in centres if len(found := centre.said(row)))
    dropped = sum(refused) + sum(life.said(r"(\d+) windows dropped")[0] for life in lives)
    missed = len(records) - taken - dropped
    told = f"{taken:,.0f} fused, {dropped:,.0f} dropped, {missed:,.0f} lost with the first centre"
    yield f"{name}: windows at the centre", told, abs(missed) <= may_miss


def findings(steady, passing, centres, outage):
    for node in steady:
        yield from check_memory(node)
        yield from check_node(node.name, [node], centres, (outage + 1) * RATE / WINDOW)
    yield from check_node("c", passing, centres, may_miss=0)
    centre = centres[-1]
    yield from check_memory(centre)
    records = centre.records()
    yield from check_decisions(centre.name, records)
    yield f"{centre.name}: summary", len(records), centre.said(r"^(\d+) slots") == len(records)


@click.command(help=__doc__)
@click.option("--minutes", type=click.FloatRange(min=1), default=30, show_default=True)
@click.option("--keep", type=click.Path(exists=True), help="An empty folder for the files.")
def main(minutes, keep):
    with ExitStack() as stack:
        stack.enter_context(chdir(keep or stack.enter_context(TemporaryDirectory())))
        rows = list(findings(*soak(60 * minutes, stack)))
    print("| Check | Found | |\n|---|---|---|")
    for check, found, passed in rows:
        print(f"| {check} | {found} | {'ok' if passed else 'FAILED'} |")
    sys.exit(not all(passed for *_, passed in rows))


if __name__ == "__main__":
    main()
