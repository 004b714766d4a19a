# SPDX-License-Identifier: GPL-3.0-or-later
"""Flower's programs as children that end with this process, even if it is killed."""

import os
import select
import signal
import socket
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LOG = "flower.log"
FAILURE = "Exit Code:"  # how Flower's programs say so
POLL = 0.5  # s
ROUTINE = ('HTTP/1.1" 200\n', "ListRuns\n")  # ends of the lines that polling fills the log with
PATIENCE = 15  # s, for Flower's processes to end by themselves


class Program:
    """One of Flower's programs, with its output appended to a log."""

    def __init__(self, arguments: list[str], home: Path, log: Path) -> None:
        self.last_lines: list[str] = []
        search_path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, *arguments],
            env=os.environ | {"FLWR_HOME": str(home), "PATH": search_path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
        self._reader = threading.Thread(target=self._copy_output, args=[log], daemon=True)
        self._reader.start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @property
    def failed(self) -> bool:
        """Whether the program, or an app that it started, has ended in an error."""
        return any(FAILURE in line for line in self.last_lines)

    @property
    def interrupted(self) -> bool:
        """Flower interrupts itself when the server forgets it, and hangs if it does so twice."""
        return "KeyboardInterrupt\n" in self.last_lines

    def stop(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self._process.wait()
        self._reader.join()

    def _copy_output(self, log: Path) -> None:
        assert self._process.stdout
        with self._process.stdout as lines, log.open("a", buffering=1) as file:
            for line in lines:
                if not line.endswith(ROUTINE):
                    file.write(line)
                    self.last_lines = [*self.last_lines[-50:], line]


@contextmanager
def running(arguments: list[str], home: Path, log: Path) -> Iterator[Program]:
    program = Program(arguments, home, log)
    try:
        yield program
    finally:
        program.stop()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _supervise(command: list[str]) -> None:
    """Runs `command` until it ends or standard input closes, then ends its whole process group.

    Flower's own children may otherwise retry a dead connection for ever.
    """
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        while child.poll() is None and not select.select([sys.stdin], [], [], POLL)[0]:
            pass
        if child.returncode:
            print(FAILURE, child.returncode, flush=True)
        os.killpg(0, signal.SIGTERM)
        child.wait(PATIENCE)
    finally:
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    _supervise(sys.argv[1:])
