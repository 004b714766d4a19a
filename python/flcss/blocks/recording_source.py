# SPDX-License-Identifier: GPL-3.0-or-later
"""A recording as a source block."""

from collections.abc import Sequence
from typing import Any

from ..files import PathLike
from ..io.recordings import open_recording


def recording_source(paths: PathLike | Sequence[PathLike], **options: Any) -> Any:
    """A block with one tagged complex output a channel. The options are open_recording's."""
    return open_recording(paths, **options).block()
