# SPDX-License-Identifier: GPL-3.0-or-later
import asyncio

import httpx
import pytest
from gnuradio.flcss.federated.flower.gateway import MAX_REQUEST, fleet_only


def through_gateway(path, body=b"call", method="POST"):
    """The status that a caller gets, and the paths that reached the SuperLink."""
    reached = []

    def superlink(request):
        reached.append(request.url.path)
        return httpx.Response(200, content=request.content)

    link = httpx.AsyncClient(base_url="https://link", transport=httpx.MockTransport(superlink))
    caller = httpx.AsyncClient(transport=httpx.ASGITransport(fleet_only(link)))
    reply = asyncio.run(caller.request(method, f"https://gateway{path}", content=body))
    return reply.status_code, reached


def test_fleet_calls_pass():
    assert through_gateway("/v1/fleet/pull-messages") == (200, ["/v1/fleet/pull-messages"])


@pytest.mark.parametrize(
    "path",
    [
        "/v1/control/start-run",
        "/v1/runtime/acquire-task",
        "/v1/fleet/%2e%2e",
        "/v1/fleet/%2e%2e%2fcontrol%2fstart-run",
        "/v1/fleet/%252e%252e%252fcontrol%252fstart-run",
        "/docs",
    ],
)
def test_nothing_else_passes(path):
    assert through_gateway(path) == (404, [])


def test_a_request_has_a_size_limit():
    assert through_gateway("/v1/fleet/push-object", bytes(MAX_REQUEST + 1)) == (413, [])
