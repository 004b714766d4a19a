# SPDX-License-Identifier: GPL-3.0-or-later
"""What a fusion centre gives out."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Fused:
    """One row for each time slot and frequency."""

    # In the order of kernel::decision::cause.
    REASONS: ClassVar = ("", "no reports", "too little trust", "too many frequencies")

    time: NDArray[np.int64]  # ns, at each slot's start
    duration: NDArray[np.float64]  # s
    frequency: NDArray[np.float64]  # Hz, NaN if not known
    score: NDArray[np.float32]  # standard normal when idle, NaN when unknown
    state: NDArray[np.int8]  # scores.State
    reason: NDArray[np.int8]  # why a score is unknown, as an index of REASONS
    trust: NDArray[np.float32]  # [slots, nodes]: each node's share before it reported
    nodes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.score)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """One batch from several of the same nodes."""
        names = [field.name for field in fields(cls) if field.name != "nodes"]
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return cls(**arrays, nodes=parts[0].nodes)
