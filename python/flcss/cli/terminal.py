# SPDX-License-Identifier: GPL-3.0-or-later
"""Progress on standard error, and results on standard output."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
)
from rich.table import Table


@contextmanager
def progress(
    description: str, total: int | None, status: Callable[[], str] = str
) -> Iterator[Callable[[int], None]]:
    """Shows a bar, followed by `status()`, and gives the function that advances it."""
    console = Console(stderr=True)
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(20),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bars:
        task = bars.add_task(description, total=total, status="")
        yield lambda steps: bars.update(task, advance=steps, status=status())


@contextmanager
def watched_progress(
    description: str, total: int | None, done: Callable[[], int], status: Callable[[], str] = str
) -> Iterator[Callable[[], None]]:
    """For work in other threads: gives the function that brings the bar up to `done()`."""
    with progress(description, total, status) as advance:
        shown = 0

        def refresh() -> None:
            nonlocal shown
            before, shown = shown, done()
            advance(shown - before)

        yield refresh


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints names in the first column, and figures, aligned right, in the others."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000  # A file or a pipe gets each row whole.
    console.print(title, table, sep="\n")
