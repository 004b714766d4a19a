# SPDX-License-Identifier: GPL-3.0-or-later
"""Serving a federation: a private SuperLink, the gateway to it, and one run of the app."""

import socket
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from flwr.cli.build import build_fab_from_files
from flwr.proto.control_pb2 import ListRunsRequest, RegisterNodeRequest, StartRunRequest
from flwr.proto.fab_pb2 import Fab
from flwr.supercore.control import ControlHttpClient

from ...errors import InputError
from .. import checkpoints
from ..coordinator import Coordinator
from . import app
from .gateway import gateway
from .keys import CERTIFICATE, SERVER_KEY, node_keys, require
from .processes import LOG, POLL, Program, free_port, running

# The bundle that Flower sends to the nodes only names the app that they have installed.
BUNDLE = {
    "shim.py": f"from {app.__package__} import app\n\nserver, client = app.server, app.client\n",
    "pyproject.toml": """
        project = { name = "flcss", version = "1.0.0" }
        [tool.flwr.app]
        publisher = "flcss"
        components = { serverapp = "shim:server", clientapp = "shim:client" }
    """,
}


def serve(
    coordinator: Coordinator,
    address: tuple[str, int],
    keys: Path,
    output: Path,
    timeout: float,
    advance: Callable[[int], None],
) -> Coordinator:
    """Runs the remaining rounds with the nodes whose public keys are in `keys`."""
    require(keys, SERVER_KEY)
    nodes = node_keys(keys)
    certificate, port = str(keys / CERTIFICATE), free_port()
    arguments = [
        *("flower-superlink", "--host", "127.0.0.1", "--port", str(port)),
        *("--ssl-ca-certfile", certificate, "--ssl-certfile", certificate),
        *("--ssl-keyfile", str(keys / SERVER_KEY)),
        *("--enable-supernode-auth", "--disable-runtime-dependency-installation"),
        *("--isolation", "process"),  # Its own SuperExec would be out of our reach.
    ]
    executor = ["flower-superexec", "--root-certificates", certificate]
    executor += ["--runtime-api-address", f"127.0.0.1:{port}"]
    family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
    with (
        socket.create_server(address, family=family) as listener,
        TemporaryDirectory(dir=output.resolve(), prefix=".flower-") as folder,
        running(arguments, home := Path(folder), output / LOG) as link,
        ControlHttpClient.from_server_address(
            f"127.0.0.1:{port}", False, (keys / CERTIFICATE).read_bytes(), []
        ) as control,
    ):
        checkpoints.save(coordinator, home / checkpoints.CHECKPOINT)
        job = {"nodes": len(nodes), "timeout": timeout, "output": str(output.resolve())}
        app.write_job(home, coordinator.validation, **job)
        _runs(control, [link], output)
        for name, key in nodes.items():
            control.RegisterNode(RegisterNodeRequest(public_key=key, name=name))
        bundle, _ = build_fab_from_files({name: text.encode() for name, text in BUNDLE.items()})
        control.StartRun(StartRunRequest(fab=Fab(content=bundle)))
        # Only now may nodes in: one that came before its registration would be refused.
        with (
            running(executor, home, output / LOG) as runner,
            gateway(listener, f"127.0.0.1:{port}", keys),
        ):
            while (status := _runs(control, [link, runner], output)[0].status).status != "finished":
                app.count_rounds(home, advance)
                time.sleep(POLL)
    if status.sub_status != "completed":
        raise InputError(
            f"The federation stopped, and --resume continues it: {status.details.rstrip('.')} "
            f"(see {output / LOG})."
        )
    return checkpoints.load(output / checkpoints.CHECKPOINT, coordinator.validation)


def _runs(control: ControlHttpClient, programs: list[Program], output: Path) -> list:
    """The SuperLink's runs, once it answers."""
    while all(program.alive for program in programs):
        try:
            return list(control.ListRuns(ListRunsRequest()).run_dict.values())
        except httpx.TransportError:
            time.sleep(POLL)
    raise InputError(f"Flower ended early; {output / LOG} says why.")
