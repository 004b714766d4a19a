# SPDX-License-Identifier: GPL-3.0-or-later
"""What a command needs of a radio or a recording."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from ..receiver import Receiver

Port = tuple[Any, int]  # a block and one of its outputs


class Source(Protocol):
    @property
    def receiver(self) -> Receiver: ...

    @property
    def live(self) -> bool:
        """Whether samples come at a radio's pace, and are lost when nobody takes them."""

    @property
    def length(self) -> int | None:
        """The samples a channel that will come, if that is known."""

    @property
    def files(self) -> Sequence[Path]:
        """Those that it reads."""

    def connect(self, top: Any) -> list[Port]:
        """Adds the source to a top block, and gives one tagged complex stream for each channel."""
