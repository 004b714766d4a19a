# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking part in a federation: a SuperNode, kept connected until the final model has come."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ...errors import InputError
from ...models.training import Examples
from ..settings import Settings
from . import app
from .keys import CERTIFICATE, NODE_KEY, require
from .processes import LOG, POLL, free_port, running


def join(
    examples: Sequence[Examples],
    own: Settings,
    server: str,
    keys: Path,
    output: Path,
    advance: Callable[[int], None],
) -> None:
    """Trains on `examples`, which were made for the architecture and geometry in `own`."""
    require(keys, NODE_KEY)
    with TemporaryDirectory(dir=output.resolve(), prefix=".flower-") as folder:
        home = Path(folder)
        app.write_job(home, examples, output=str(output.resolve()), **vars(own))
        while True:
            arguments = [
                *("flower-supernode", "--superlink", server),
                *("--host", "127.0.0.1", "--port", str(free_port())),
                *("--root-certificates", str(keys / CERTIFICATE)),
                *("--auth-supernode-private-key", str(keys / NODE_KEY)),
            ]
            with running(arguments, home, output / LOG) as node:
                ends = home / app.DONE, home / app.FAILED
                while node.alive and not (
                    node.failed or node.interrupted or any(map(Path.exists, ends))
                ):
                    app.count_rounds(home, advance)
                    time.sleep(POLL)
            if (home / app.DONE).exists():
                return
            if (home / app.FAILED).exists():
                raise InputError((home / app.FAILED).read_text())
            # A SuperNode also ends, without fault, when the server is restarted.
            if node.failed and not node.interrupted:
                raise InputError(_why_it_ended("".join(node.last_lines), server, keys, output))
            time.sleep(POLL)


def _why_it_ended(log: str, server: str, keys: Path, output: Path) -> str:
    if "Failed to activate" in log:
        return (
            f"{server} refused this node; give the server its public key or, if the node was "
            "killed, wait a minute for the old connection to lapse."
        )
    if "CERTIFICATE_VERIFY_FAILED" in log:
        return (
            f"{server} is not the server in {keys / CERTIFICATE}; use that server's keys, and "
            "a name that was given to `flcss federate keys --host`."
        )
    return f"Flower failed on this node; {output / LOG} says why."
