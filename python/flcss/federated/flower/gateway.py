# SPDX-License-Identifier: GPL-3.0-or-later
"""The server's one public port.

The SuperLink serves the nodes' Fleet API and the Control API on one port, and Control, which
runs code on every node, asks nobody who they are. So the SuperLink stays on loopback, and this
passes it Fleet calls and nothing else.
"""

import re
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from .keys import CERTIFICATE, SERVER_KEY

MAX_REQUEST = 8 << 20  # bytes; Flower cuts arrays into pieces of 5 MiB
MAX_CONNECTIONS = 256
OWN_HEADERS = {"host", "connection", "content-length", "transfer-encoding", "date", "server"}


def fleet_only(link: httpx.AsyncClient) -> Starlette:
    async def forward(request: Request) -> Response:
        call = request.path_params["call"]
        if not re.fullmatch("[a-z-]+", call):
            return Response(status_code=404)
        body = bytearray()
        async for piece in request.stream():
            body += piece
            if len(body) > MAX_REQUEST:
                return Response(status_code=413)
        headers = [pair for pair in request.headers.raw if pair[0].decode() not in OWN_HEADERS]
        try:
            reply = await link.post(f"/v1/fleet/{call}", content=bytes(body), headers=headers)
        except httpx.TransportError:
            return Response(status_code=503)  # which nodes retry
        kept = {name: value for name, value in reply.headers.items() if name not in OWN_HEADERS}
        return Response(reply.content, reply.status_code, kept)

    return Starlette(routes=[Route("/v1/fleet/{call}", forward, methods=["POST"])])


@contextmanager
def gateway(listener: socket.socket, link_address: str, keys: Path) -> Iterator[None]:
    link = httpx.AsyncClient(
        base_url=f"https://{link_address}",
        verify=ssl.create_default_context(cafile=keys / CERTIFICATE),
        timeout=30,
    )
    server = uvicorn.Server(
        uvicorn.Config(
            fleet_only(link),
            ssl_certfile=keys / CERTIFICATE,
            ssl_keyfile=keys / SERVER_KEY,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=1,
            ws="none",
            log_level="critical",
        )
    )
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
