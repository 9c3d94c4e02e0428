"""The Splits tab. Label figures come at once, and pixel figures when their pass is done."""

from functools import partial
from typing import Any

from dataloupe.facets import facets_of
from dataloupe.jobs import in_pool
from dataloupe.page import messages
from dataloupe.query import Query
from dataloupe.stats.labels import LabelStats, label_stats
from dataloupe.stats.pixels import PixelStats
from dataloupe.views.part import StatePart, awaited_status
from dataloupe.views.state import BrowserState


class Splits(StatePart):
    """Statistics of the whole dataset. Every count and bar leads to its samples."""

    _module = "splits"
    _watched = ("stage", "tab")

    def __init__(self, state: BrowserState, *, in_tab: bool = False, **params: Any) -> None:
        super().__init__(state, **params)
        self._in_tab = in_tab
        self._job: object = None
        self._kept = self.index.dataset
        self._has_labels = self._has_pixels = False

    def _do_ready(self) -> None:
        self._has_labels = self._has_pixels = False
        self.refresh()

    def refresh(self) -> None:
        if self._in_tab and self.state.tab != "splits":
            return
        index, job = self.index, self.index.kept_stats
        if job is not self._job:  # a decision changes the figures
            self._job, self._kept = job, index.dataset[index.standing.is_kept]
            self._has_labels = self._has_pixels = False
        if not self._has_labels:
            facets = facets_of(self._kept) if len(index.standing.excluded) else index.facets
            self._has_labels, labels = True, label_stats(facets)
            self.send("labels", **messages.labels(labels))
            self.later(partial(self._send_charts, labels))
        job.start()
        if (pixels := job.result) is None:
            self.send("measuring", job=awaited_status(job))
        elif not self._has_pixels:
            self._has_pixels = True
            self.later(partial(self._send_pixels, pixels))

    def _do_show(self, filters: dict[str, str]) -> None:
        self.state.show(Query().where(filters), self.state.focus)

    async def _send_pixels(self, stats: PixelStats) -> None:
        message, means = await in_pool(messages.pixels, self._kept, stats)
        self.send("pixels", means, **message)
        await self._send_charts(stats)

    async def _send_charts(self, stats: LabelStats | PixelStats) -> None:
        self.send("charts", **await in_pool(messages.charts, self._kept, stats))
