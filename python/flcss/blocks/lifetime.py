# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping blocks alive while a flowgraph uses them, and no longer."""

import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gnuradio import gr

from .._blocks import owners

# For the C++ half of each block: its owners when no flowgraph has it, and what to keep until then.
_kept: dict[Any, tuple[int, Callable[[], object]]] = {}


def _release_unused() -> None:
    for half, (own, release) in list(_kept.items()):
        if owners(half) <= own and _kept.pop(half, None):
            release()


class KeptAlive:
    """Lets a block be connected without a name. GNU Radio alone holds only the C++ half of a Python
    block, and crashes when the other half is collected."""

    gateway: Any

    def __init__(self, *arguments: Any) -> None:
        _release_unused()
        super().__init__(*arguments)

    def to_basic_block(self) -> Any:
        _kept.setdefault(self.gateway, (owners(self.gateway), lambda: self))
        return self.gateway.to_basic_block()


def forward_messages(
    outer: gr.hier_block2, inner: Any, inward: tuple[str, ...] = (), outward: tuple[str, ...] = ()
) -> None:
    """Gives a hierarchical block the message ports of one inside it. Call it once, and last.

    Such a link makes the outer block own itself, so that its buffers would never be freed.
    """
    half, block = outer._impl, inner.to_basic_block()
    links = [(half, port, block, port) for port in inward]
    links += [(block, port, half, port) for port in outward]
    for port in inward:
        outer.message_port_register_hier_in(port)
    for port in outward:
        outer.message_port_register_hier_out(port)
    for link in links:
        half.primitive_msg_connect(*link)

    def unlink() -> None:
        for link in links:
            # GNU Radio drops the link, and only then fails to find the outer block's port.
            with suppress(RuntimeError):
                half.primitive_msg_disconnect(*link)
        half.disconnect_all()

    weakref.finalize(outer, _kept.__setitem__, half, (owners(half), unlink))
