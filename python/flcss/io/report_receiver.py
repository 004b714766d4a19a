# SPDX-License-Identifier: GPL-3.0-or-later
"""A centre's socket: lets in only well-formed and timely reports, each under its node's name."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import zmq
from zmq.auth.thread import ThreadAuthenticator

from ..errors import InputError
from ..files import PathLike
from .keys import centre_secret, node_names
from .reports import MAX_BYTES, Report, endpoint

AHEAD, BEHIND = 1.0, 5.0  # s; how far from this host's clock a window may end
TURN = 512  # frames, before the caller decides again

MALFORMED = "malformed frames"
REFUSED = "connections with an unknown key"
REVOKED = "reports under a revoked key"
OTHER_SUBBANDS = "reports with another number of sub-bands than this centre takes"
FUTURE = "reports from the future (set the clocks)"
STALE = "stale reports (set the clocks; recordings need --shared-clock)"


class ReportReceiver:
    """With `shared_clock`, the nodes' times are not held against this host's."""

    def __init__(
        self,
        address: str,
        keys: PathLike | None = None,
        shared_clock: bool = False,
        clock_error: float = 0.0,
        subbands: int = 1,
    ) -> None:
        where = endpoint(address, keys is not None)
        self.keys = None if keys is None else Path(keys)
        secret = None if self.keys is None else centre_secret(self.keys)
        self.shared_clock, self._clock_error = shared_clock, clock_error
        self._row = (subbands,) if subbands > 1 else ()
        self.dropped: Counter[str] = Counter()
        self.names = {} if self.keys is None else node_names(self.keys)  # by public key
        self._keys_changed = 0

        self._context = zmq.Context()
        self._gate = None
        socket = self._socket = self._context.socket(zmq.PULL)
        # ZeroMQ serves the connections in turn, each from a queue of its own, and hangs up on a
        # frame that is too large before it has stored it.
        socket.rcvhwm, socket.maxmsgsize, socket.backlog = 128, MAX_BYTES + 64, 1024
        socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl = 1, 10, 2
        socket.ipv6 = "[" in where
        if secret:
            socket.curve_server, socket.curve_secretkey = True, secret
            self._gate = ThreadAuthenticator(self._context)
            self._gate.start()
            self._gate.configure_curve_callback(credentials_provider=self)
        try:
            socket.bind(where)
        except zmq.ZMQError as error:
            self.close()
            raise InputError(
                f"Cannot listen on {address}: {error.strerror}; "
                "give a free port and one of this host's IP addresses."
            ) from error
        self.address = socket.get_string(zmq.LAST_ENDPOINT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._context.closed:
            self._socket.close(0)
            if self._gate:
                self._gate.stop()
            self._context.term()

    def callback(self, domain: str, key: bytes) -> bool:
        """The authenticator's question, on its own thread: whether this key may connect."""
        self._reload_keys()
        known = key.decode() in self.names
        if not known:
            self.dropped[REFUSED] += 1
        return known

    def receive(self, timeout: float) -> Iterator[Report]:
        """What has arrived, after waiting up to `timeout` seconds for the first frame."""
        if not self._socket.poll(round(timeout * 1000)):
            return
        self._reload_keys()
        for _ in range(TURN):
            try:
                frame = self._socket.recv(zmq.NOBLOCK, copy=False)
            except zmq.Again:
                return
            report = Report.unpack(frame.bytes)
            if report and self.keys:
                report = Report(self.names.get(str(frame.get("User-Id")), ""), *report[1:])  # type: ignore[arg-type]
            if fault := self._fault(report):
                self.dropped[fault] += 1
            elif report:
                yield report

    def _fault(self, report: Report | None) -> str | None:
        if not report:
            return MALFORMED
        if not report.node:
            return REVOKED if self.keys else MALFORMED
        if report.score.shape[1:] != self._row:
            return OTHER_SUBBANDS
        if self.shared_clock:
            return None
        now = time.time()
        if report.end > now + AHEAD + self._clock_error:
            return FUTURE
        first_end = report.start * 1e-9 + report.duration
        return STALE if first_end < now - BEHIND - self._clock_error else None

    def _reload_keys(self) -> None:
        if self.keys is None:
            return
        with suppress(InputError, OSError):  # A key is being copied in; the next look will do.
            changed = self.keys.stat().st_mtime_ns
            if changed != self._keys_changed:
                self.names, self._keys_changed = node_names(self.keys), changed
