# SPDX-License-Identifier: GPL-3.0-or-later
"""The networks of a wideband centre. Both take the nodes' rows [n, nodes, subbands]."""

import numpy as np
import torch
from torch import nn

from ..simulation.wideband import occupancy, paper_patterns

VIEWS, WIDTH = 4, 24
LIMIT = 30.0  # of a score that is judged


def _tamed(rows: torch.Tensor) -> torch.Tensor:
    """Leaves noise nearly as it is, and keeps a strong signal within bounds."""
    rows = rows.clamp(-4, LIMIT)
    return rows / (1 + rows / 16)


def _along_band(inputs: int, outputs: int, size: int, dilation: int = 1) -> nn.Conv2d:
    padding = 0, size // 2 * dilation
    return nn.Conv2d(inputs, outputs, (1, size), padding=padding, dilation=(1, dilation))


class SubbandNetwork(nn.Module):
    """One logit a sub-band, for any number of nodes, sub-bands and transmitters.

    The nodes come in the order of NodeRanking. From a node's row and its rank, the network judges
    how well the node hears what is around each sub-band. It combines the nodes with those weights,
    and then reads along the band for the signals' edges.
    """

    row_shape = ("nodes", "subbands")

    def __init__(self) -> None:
        super().__init__()
        self.listen, self.rank = _along_band(1, 8, 17), _along_band(1, 8, 1)
        self.weigh = _along_band(8, VIEWS, 1)
        self.read = _along_band(2 * VIEWS + 2, WIDTH, 5)
        self.widen = nn.ModuleList(_along_band(WIDTH, WIDTH, 3, step) for step in (1, 3, 6))
        self.decide = _along_band(WIDTH, 1, 1)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        count, nodes, subbands = rows.shape
        rows = _tamed(rows)[None]
        # All rows form one tall image, which is convolved much faster than many small ones.
        ranks = torch.ones_like(rows[..., :1]).cumsum(dim=2).log().reshape(1, 1, -1, 1)
        heard = self.listen(rows.reshape(1, 1, -1, subbands)) + self.rank(ranks)
        weights = self.weigh(torch.relu(heard)).reshape(-1, count, nodes, subbands)
        weights = torch.relu(weights + 1) ** 2 + 0.01
        norms = (weights * weights).sum(dim=2).sqrt()
        root = torch.ones_like(rows).sum(dim=2).sqrt()
        combined = (weights * rows).sum(dim=2) / norms
        views = torch.cat([combined, norms.log(), rows.sum(dim=2) / root, root.log()])
        hidden = self.read(views[None])
        for layer in self.widen:
            hidden = hidden + layer(torch.relu(hidden))
        return self.decide(torch.relu(hidden)).reshape(count, subbands)


class PatternCnn(nn.Module):
    """The wideband paper's CNN, which names one transmitter's pattern or none.

    That the third convolution spans its whole input, as in LeNet, is a reconstruction. The output
    is each sub-band's logit, summed over the patterns, and then the likeliest pattern's first
    sub-band and width.
    """

    patterns: torch.Tensor
    taken: torch.Tensor

    def __init__(
        self,
        nodes: int,
        subbands: int,
        filters: tuple[int, int, int] = (16, 32, 128),
        size: int = 3,
        pooling: type[nn.AvgPool2d | nn.MaxPool2d] = nn.AvgPool2d,
    ) -> None:
        super().__init__()
        self.row_shape = nodes, subbands
        patterns = np.vstack([(0, 0), paper_patterns(subbands)])
        self.register_buffer("patterns", torch.tensor(patterns).float())
        self.register_buffer("taken", torch.tensor(occupancy(patterns, subbands)).float())
        height, width = -(-nodes // 4), -(-subbands // 4)
        self.classify = nn.Sequential(
            nn.Unflatten(1, (1, nodes)),
            nn.Conv2d(1, filters[0], size, padding=size // 2),
            nn.ReLU(),
            pooling(2, padding=(nodes % 2, subbands % 2)),
            nn.Conv2d(filters[0], filters[1], size, padding=size // 2),
            nn.ReLU(),
            pooling(2, padding=(-(-nodes // 2) % 2, -(-subbands // 2) % 2)),
            nn.Flatten(),
            nn.Linear(filters[1] * height * width, filters[2]),
            nn.ReLU(),
            nn.Linear(filters[2], len(patterns)),
        ).to(memory_format=torch.channels_last)
        for layer in self.classify:
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight)  # With the default, SGD is slow to start.

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        classes = self.classify(_tamed(rows))
        chances = classes.softmax(dim=1) + 1e-30
        logits = (chances @ self.taken).log() - (chances @ (1 - self.taken)).log()
        return torch.cat([logits, self.patterns[classes.argmax(dim=1)]], dim=1)

    def classes_of(self, busy: torch.Tensor) -> torch.Tensor:
        """The number of the pattern that each row of `busy` shows."""
        return ((2 * busy - 1) @ (2 * self.taken - 1).T).argmax(dim=1)

    def loss(self, rows: torch.Tensor, busy: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(self.classify(_tamed(rows)), self.classes_of(busy))
