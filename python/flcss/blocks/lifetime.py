# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping Python blocks alive while a flowgraph uses them."""

from typing import Any

from .._blocks import owners

_connected: dict[Any, int] = {}  # each block, and how many owned its C++ half before any flowgraph


class KeptAlive:
    """Lets a block be connected without a name. GNU Radio alone holds only the C++ half of a Python
    block, and crashes when the other half is collected."""

    gateway: Any

    def __init__(self, *arguments: Any) -> None:
        for block, own in list(_connected.items()):
            if owners(block.gateway) <= own:
                _connected.pop(block, None)
        super().__init__(*arguments)

    def to_basic_block(self) -> Any:
        _connected.setdefault(self, owners(self.gateway))
        return self.gateway.to_basic_block()
