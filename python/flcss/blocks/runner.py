# SPDX-License-Identifier: GPL-3.0-or-later
"""Running a flowgraph so that an error or a signal ends it, and nothing hangs."""

import functools
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from gnuradio import gr

WORK_DONE = -1
TICK = 0.1  # s
PATIENCE = 1.5  # s, for the blocks to stop

Block = TypeVar("Block")

_runs: list[list[Exception]] = []  # for each run() in progress, the errors that its blocks raised


def report(error: Exception) -> None:
    """Hands the error that stops a block to run(), or else to GNU Radio's log."""
    if _runs:
        _runs[-1].append(error)
    else:
        gr.logger("flcss").error(f"A block stopped: {error}")


def guarded(work: Callable[[Block, Any, Any], int]) -> Callable[[Block, Any, Any], int]:
    """Makes an error in a Python block's work function end the flowgraph.

    Left to GNU Radio, it would end only that block's thread, and wait() would hang.
    """

    @functools.wraps(work)
    def guarded_work(block: Block, input_items: Any, output_items: Any) -> int:
        try:
            return work(block, input_items, output_items)
        except Exception as error:
            report(error)
            return WORK_DONE

    return guarded_work


def run(top: gr.top_block, tick: Callable[[], bool | None] = lambda: None) -> None:
    """Runs a flowgraph to its end, Ctrl-C or SIGTERM, and raises a guarded block's error.

    `tick` is called ten times a second, and ends the run by returning True or by raising.
    """
    errors: list[Exception] = []
    _runs.append(errors)
    # The C++ wait(), as the Python one starts a thread of its own and polls it.
    waiter = threading.Thread(target=gr.top_block_wait_unlocked, args=[top._impl], daemon=True)
    try:
        with interruption() as interrupted:
            top.start()
            waiter.start()
            try:
                while waiter.is_alive() and not (errors or interrupted.is_set() or tick()):
                    waiter.join(TICK)
            finally:
                top.stop()
                waiter.join(PATIENCE)
    finally:
        _runs[:] = [other for other in _runs if other is not errors]
    if errors:
        raise errors[0]


@contextmanager
def interruption() -> Iterator[threading.Event]:
    """An event that Ctrl-C and SIGTERM set, instead of raising in the middle of a write."""
    event = threading.Event()
    on_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM] if on_main else []
    before = {number: signal.signal(number, lambda *_: event.set()) for number in numbers}
    try:
        yield event
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
