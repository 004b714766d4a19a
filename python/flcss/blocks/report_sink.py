# SPDX-License-Identifier: GPL-3.0-or-later
"""A node's end of the link to a centre."""

from ..files import PathLike
from ..io.reports import ReportSender
from .score_sink import score_sink


class report_sink(score_sink):
    """Sends a timed score stream to a report_source or `flcss fuse --listen`. It never waits."""

    def __init__(
        self, address: str, key: PathLike = "", name: str = "node", subbands: int = 1
    ) -> None:
        self._settings = address, key or None, name
        self.sender = ReportSender(*self._settings)
        self._stopped = False
        super().__init__(lambda scores: self.sender.write(scores), subbands)

    def start(self) -> bool:
        if self._stopped:  # lock() and unlock() stop and start every block
            self.sender = ReportSender(*self._settings)
        self._stopped = False
        return True

    def stop(self) -> bool:
        self.sender.close()
        self._stopped = True
        return True
