# SPDX-License-Identifier: GPL-3.0-or-later
"""The options with which a command reports to a fusion centre."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError

if TYPE_CHECKING:
    from ..io.reports import ReportSender

OpenSender = Callable[[], "ReportSender"] | None


def report_options(command: Callable[..., Any]) -> Any:
    """Adds --report-to, --key and --name, and passes the command `open_sender` in their place."""

    @click.option("--report-to", metavar="[HOST:]PORT", help="Send scores to `fuse --listen`.")
    @click.option("--key", type=Path, metavar="FILE", help="This node's, from `flcss keys`.")
    @click.option("--name", help="This node's, if it has no key.  [default: SOURCE]")
    @functools.wraps(command)
    def with_sender(report_to: str | None, key: Path | None, name: str | None, **rest: Any) -> Any:
        if report_to is None and (key or name):
            raise InputError("--key and --name are for --report-to; add it or leave them out.")
        if key and name:
            raise InputError("A centre knows a node by its --key; leave out --name.")

        def open_sender() -> "ReportSender":
            from ..io.reports import ReportSender

            # Two nodes on one host differ in their source, and a restart does not change it.
            source = click.get_current_context().params["source"][0]
            return ReportSender(str(report_to), key, name or source[-60:])

        return command(open_sender=None if report_to is None else open_sender, **rest)

    return with_sender
