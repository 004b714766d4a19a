# SPDX-License-Identifier: GPL-3.0-or-later
"""A node's reports: their format, and the sending of them."""

import ipaddress
import math
import re
import struct
import time
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import zmq
from numpy.typing import NDArray
from zmq.utils.monitor import recv_monitor_message

from ..errors import InputError
from ..files import PathLike
from ..scores import Scores
from .keys import node_keys

MAGIC, VERSION = b"FLCS", 1
# magic, version, bytes of the name, windows, start (ns), duration (s), frequency (Hz or NaN)
HEADER = struct.Struct("<4sBBHqdd")
# A wideband node's reports have another magic, and after the header: sub-bands, their span (Hz)
ROW_MAGIC, ROW_HEADER = b"FLCW", struct.Struct("<Hd")
MAX_WINDOWS = 2048  # or scores of sub-bands
MAX_NAME = 255
MAX_BYTES = HEADER.size + ROW_HEADER.size + MAX_NAME + 4 * MAX_WINDOWS
LONGEST = 60.0  # s, of a window
CONNECTED = "connected"


class Report(NamedTuple):
    """Consecutive windows of one node."""

    node: str
    start: int  # ns
    duration: float  # s, of a window
    frequency: float  # Hz, NaN if not known
    score: NDArray[np.float32]  # [windows], or [windows, sub-bands]
    bandwidth: float = 0.0  # Hz, of all the sub-bands

    def pack(self) -> bytes:
        name = self.node.encode()
        count, *row = self.score.shape
        header = HEADER.pack(ROW_MAGIC if row else MAGIC, VERSION, len(name), count, *self[1:4])
        if row:
            header += ROW_HEADER.pack(*row, self.bandwidth)
        return header + name + self.score.astype("<f4").tobytes()

    @classmethod
    def unpack(cls, frame: bytes) -> Self | None:
        """None unless the frame is a whole and possible report."""
        wide = frame.startswith(ROW_MAGIC)
        head = HEADER.size + wide * ROW_HEADER.size
        if len(frame) < head:
            return None
        magic, version, length, count, start, duration, frequency = HEADER.unpack_from(frame)
        subbands, bandwidth = ROW_HEADER.unpack_from(frame, HEADER.size) if wide else (1, 0.0)
        body, size = head + length, count * subbands
        node = frame[head:body].decode(errors="replace")
        if (
            (magic, version, len(frame)) != (ROW_MAGIC if wide else MAGIC, VERSION, body + 4 * size)
            or not (0 < size <= MAX_WINDOWS and 0 <= start < 2**62 and 0 <= bandwidth < 1e12)
            or not (1e-9 <= duration <= LONGEST and node.isprintable())
            or math.isinf(frequency)
        ):
            return None
        score = np.frombuffer(frame, "<f4", size, body).reshape((count, -1) if wide else count)
        return cls(node, start, duration, frequency, score, bandwidth)

    @property
    def end(self) -> float:
        """In seconds."""
        return self.start * 1e-9 + len(self.score) * self.duration


def endpoint(address: str, keyed: bool) -> str:
    """ZeroMQ's name for PORT, HOST:PORT or tcp://HOST:PORT. Only loopback goes without keys."""
    match = re.fullmatch(r"(?:tcp://)?(?:(\[[^]]+]|[^:/;]*):)?([0-9]{1,5})", address)
    if not match or int(match[2]) > 65535:
        raise InputError(f"{address!r} is no address; write HOST:PORT, such as 127.0.0.1:5750.")
    host = "127.0.0.1" if match[1] in (None, "", "localhost") else match[1]
    try:
        local = ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        local = False
    if not (local or keyed):
        raise InputError(
            f"Reports beyond this host ({address}) need keys; make them with `flcss keys`, "
            "and give `sense` its --key and `fuse` its --keys."
        )
    return f"tcp://{host}:{match[2]}"


class ReportSender:
    """Sends a node's scores to a centre, and never waits: what finds no room is dropped.

    With a `key`, the centre knows the node by it, and takes no notice of `name`.
    """

    QUEUE = 1000  # reports
    RETRY = 1.0  # s, after a refusal

    def __init__(self, address: str, key: PathLike | None = None, name: str = "node") -> None:
        self._endpoint = endpoint(address, key is not None)
        if not (name and name.isprintable() and len(name.encode()) <= MAX_NAME):
            raise InputError(f"A node's name must be 1 to {MAX_NAME} bytes of printable text.")
        self._keys = None if key is None else node_keys(key)
        self._name = name
        self.dropped = 0  # windows
        self._stranded = 0  # windows that were queued while the link was down
        self._link = "never connected"
        self._retry_at = math.inf
        self._context = zmq.Context()
        try:
            self._connect()
        except zmq.ZMQError as error:
            self._context.destroy(0)
            raise InputError(f"Cannot report to {address}: {error.strerror}.") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Gives the last reports a moment to leave."""
        if not self._context.closed:
            self._watch()
            if self._stranded and self._events.poll(1000):  # A short run outpaces the handshake.
                self._watch()
            self._disconnect(linger=0 if self._stranded else 1000)
            self._context.term()

    def __str__(self) -> str:
        return f"centre {self._link}, {self.dropped:,} windows dropped"

    def write(self, scores: Scores) -> None:
        self._watch()
        for report in self._reports(scores):
            try:
                self._socket.send(report.pack(), zmq.NOBLOCK)
                self._stranded += 0 if self._link == CONNECTED else len(report.score)
            except zmq.Again:
                self.dropped += len(report.score)

    def _reports(self, scores: Scores) -> Iterator[Report]:
        if scores.time is None or scores.duration is None:
            raise InputError("Reports need times, and so the sample rate; pass --rate.")
        if scores.duration > LONGEST:
            raise InputError(f"A reported window may last {LONGEST:g} s; use a shorter one.")
        frequency = math.nan if scores.frequency is None else scores.frequency
        step, bandwidth = MAX_WINDOWS // math.prod(scores.score.shape[1:]), scores.bandwidth or 0
        for first in range(0, len(scores), step):
            start, part = int(scores.time[first]), scores.score[first : first + step]
            yield Report(self._name, start, scores.duration, frequency, part, bandwidth)

    def _connect(self) -> None:
        socket = self._socket = self._context.socket(zmq.PUSH)
        socket.sndhwm = self.QUEUE
        socket.ipv6 = "[" in self._endpoint
        # Left alone, TCP backs off for minutes during a partition.
        socket.tcp_maxrt, socket.connect_timeout, socket.handshake_ivl = 3000, 1000, 3000
        if self._keys:
            socket.curve_secretkey, socket.curve_serverkey = self._keys
            socket.curve_publickey = zmq.curve_public(self._keys[0])
        self._events = socket.get_monitor_socket(sum(_LINKS))
        socket.connect(self._endpoint)

    def _disconnect(self, linger: int) -> None:
        self._socket.disable_monitor()
        self._events.close(0)
        self._socket.close(linger)
        self.dropped += self._stranded
        self._stranded = 0

    def _watch(self) -> None:
        while self._events.poll(0):
            event = recv_monitor_message(self._events)["event"]
            if event != zmq.EVENT_DISCONNECTED or self._link == CONNECTED:
                self._link = _LINKS[event]
            if self._link == CONNECTED:
                self._stranded = 0
            if event in (zmq.EVENT_HANDSHAKE_FAILED_AUTH, zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL):
                self._retry_at = min(self._retry_at, time.monotonic() + self.RETRY)
        # ZeroMQ reconnects by itself, except after a refusal.
        if time.monotonic() > self._retry_at:
            self._retry_at = math.inf
            self._disconnect(linger=0)
            self._connect()


_LINKS: dict[int, str] = {
    zmq.EVENT_HANDSHAKE_SUCCEEDED: CONNECTED,
    zmq.EVENT_DISCONNECTED: "lost",
    zmq.EVENT_HANDSHAKE_FAILED_AUTH: "refuses this key",
    zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL: "disagrees on keys",
    zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL: "breaks off the handshake (is the key for another?)",
}
