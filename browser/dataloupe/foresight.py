"""Decoding the screens that a visitor is likely to ask for next, while nobody asks for anything."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from dataloupe.thumbnails import Thumbnails
from dataloupe_loaders.images import Rows

_QUIET_S = 0.06
_PATIENCE_S = 3


class _Foresight:
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, thread_name_prefix="dataloupe-ahead")
        self._latest: object = None
        self._quiet_from = 0.0

    def hold_back(self) -> None:
        """Leave the processor to a real request."""
        self._quiet_from = time.monotonic() + _QUIET_S

    def prepare(self, thumbnails: Thumbnails, screens: Iterable[Rows], size_px: int) -> None:
        """Take these in place of any earlier guess. They are worked out only when reached."""
        if thumbnails.is_worth_preparing:
            self._latest = screens
            self._pool.submit(self._work, thumbnails, screens, size_px)

    def _work(self, thumbnails: Thumbnails, screens: Iterable[Rows], size_px: int) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        for row in (row for screen in screens for row in screen.tolist()):
            while (pause_s := self._quiet_from - time.monotonic()) > 0 and self._latest is screens:
                time.sleep(pause_s)
            if self._latest is not screens or time.monotonic() > deadline:
                break
            thumbnails.keep(row, size_px)
        if self._latest is screens:
            self._latest = None


foresight = _Foresight()
