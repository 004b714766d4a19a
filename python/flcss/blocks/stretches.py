# SPDX-License-Identifier: GPL-3.0-or-later
"""Cutting what has arrived at the tags."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

import pmt

REASON = pmt.intern("reason")


def stretches(block: Any, count: int) -> Iterator[tuple[list[Any], slice]]:
    """The first `count` items of input 0, as runs that have tags only on their first item."""
    first = block.nitems_read(0)
    tags = sorted(block.get_tags_in_window(0, 0, count), key=lambda tag: tag.offset)
    at = {index: list(each) for index, each in groupby(tags, lambda tag: tag.offset - first)}
    for start, stop in pairwise(sorted({0, *at, count})):
        yield at.get(start, []), slice(start, stop)
