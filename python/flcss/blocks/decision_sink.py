# SPDX-License-Identifier: GPL-3.0-or-later
"""A score stream into a decision file."""

import weakref

from ..files import PathLike
from ..io.decisions import DecisionWriter
from .score_sink import score_sink


class decision_sink(score_sink):
    """Writes what `flcss sense --output` writes: JSON Lines or CSV, by the file's name."""

    def __init__(
        self, path: PathLike, pfa: float = 0.1, overwrite: bool = False, subbands: int = 1
    ) -> None:
        writer = DecisionWriter(path, pfa, overwrite)
        super().__init__(writer.write, subbands)
        # Not in stop(), which also runs when a flowgraph is rewired. Every batch is flushed.
        weakref.finalize(self, writer.close)
