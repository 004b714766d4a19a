# SPDX-License-Identifier: GPL-3.0-or-later
"""The channels of a source, each as a source of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NoReturn

from ..blocks.channel_filter import filter_channel
from ..channels import USABLE, Channel, tunings
from ..errors import InputError
from ..receiver import Receiver
from .recordings.pipe import Pipe
from .source import Port, Source


class Selection:
    def __init__(self, source: Source, channel: Channel, tuning: float) -> None:
        self._source, self.live, self.channel = source, source.live, channel
        self.files = source.files
        self.receiver = replace(
            source.receiver,
            frequency=tuning,
            offset=channel.frequency - tuning,
            width=channel.width,
        )
        self.rate = band_of(self.receiver)[1] / self.receiver.decimation
        self.length = source.length and source.length // self.receiver.decimation

    def connect(self, top: Any) -> list[Port]:
        return filter_channel(top, self._source.connect(top), self.receiver)


def selections(source: Any, channels: Sequence[Channel], retune: bool) -> Iterator[Selection]:
    """Each channel that the source can hear. With `retune`, its radio is tuned to each in turn."""
    centre, rate = band_of(source.receiver)
    plan = tunings(channels, rate) if retune else dict.fromkeys(channels, centre)
    heard = [channel for channel in channels if channel.fits(plan[channel], rate)]
    if not heard:
        refuse_unheard(source.receiver)
    if len(heard) > 1 and isinstance(source, Pipe):
        raise InputError("'-' can be read for one channel only; save it with `flcss record` first.")
    for channel in heard:
        if retune:
            reached = source.tune(plan[channel]).frequency
            if not channel.is_at(reached + channel.frequency - plan[channel]):
                raise InputError(f"This radio cannot be tuned to {channel}; leave it out.")
        yield Selection(source, channel, plan[channel])


def band_of(receiver: Receiver) -> tuple[float, float]:
    """The centre frequency and the rate, without which no channel can be found."""
    if receiver.frequency is None or receiver.rate is None:
        raise InputError("Channels need the source's --frequency and --rate; give both.")
    return receiver.frequency, receiver.rate


def refuse_unheard(receiver: Receiver) -> NoReturn:
    raise InputError(
        f"No selected channel fits in the usable {USABLE:.0%} of {receiver.rate:.10g} S/s around "
        f"{receiver.frequency:.10g} Hz; check --select, --frequency and --rate."
    )
