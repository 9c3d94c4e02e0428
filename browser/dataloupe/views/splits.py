"""The Splits tab. Label figures come at once, and pixel figures when their pass is done."""

import asyncio
import importlib
import weakref
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import panel as pn
from panel.viewable import Child

from dataloupe.jobs import in_pool
from dataloupe.query import Query
from dataloupe.stats.labels import LabelStats, label_stats
from dataloupe.stats.pixels import MOST_MEAN_IMAGES, PixelStats
from dataloupe.thumbnails import picture
from dataloupe.views.chart_theme import chart_theme
from dataloupe.views.palette import split_colours
from dataloupe.views.part import StatePart, job_status
from dataloupe.views.state import BrowserState

if TYPE_CHECKING:
    from dataloupe.views.charts import Chart

_CHARTS = ("sizes", "counts", "shares", "intensity", "brightness", "dimensions")


class Splits(StatePart):
    """Statistics of the whole dataset. Every count and bar leads to its samples."""

    sizes, counts, shares = Child(), Child(), Child()
    intensity, brightness, dimensions = Child(), Child(), Child()

    _module = "splits"
    _watched = ("is_measured", "theme", "tab")

    def __init__(self, state: BrowserState, *, in_tab: bool = False, **params: Any) -> None:
        # Filling a slot later leaves this part alone; swapping a child would draw it anew.
        slots = {name: pn.Column(sizing_mode="stretch_width", margin=0) for name in _CHARTS}
        super().__init__(state, **slots, **params)
        self._in_tab = in_tab
        self._drawn: dict[str, str] = {}
        """The theme that each chart was drawn in."""

    @cached_property
    def _labels(self) -> LabelStats:
        return label_stats(self.index.facets)

    def refresh(self) -> None:
        if self._in_tab and self.state.tab != "splits":
            return
        labels = self._labels
        self.send(
            "labels",
            column=labels.column,
            classes=len(labels.counts),
            reference=labels.reference,
            splits=[asdict(each) for each in labels.splits],
            colours=list(split_colours(self.index.dataset.splits).values()),
        )
        job = self.index.pixel_stats
        job.start()
        if job.result:
            self._send_pixels(job.result)
        else:
            self.send("measuring", job=job_status(job))
        self.later(self._draw_charts)

    def _do_poll(self) -> None:
        self.state.poll_measures()
        if not self.state.is_measured:
            self.send("measuring", job=job_status(self.index.pixel_stats))

    def _do_show(self, filters: dict[str, str]) -> None:
        query = self.index.without_unknown(Query().where(filters))
        self.state.param.update(query=query, tab="samples")

    def _send_pixels(self, stats: PixelStats) -> None:
        dataset = self.index.dataset
        present = self._labels.counts.to_numpy().sum(axis=1)
        shown = [code for code in range(len(stats.class_means)) if present[code]]
        means = [
            picture(stats.class_means[code], 64, raw_px=64 * (len(shown) <= 100)) for code in shown
        ]
        self.send(
            "pixels",
            b"".join(each.data for each in means),
            moments=[stats.mean_and_std(split) for split in range(len(dataset.splits))],
            unreadable=stats.unreadable,
            onlySize=_only_size(stats),
            meanLabels=[dataset.classes[code] for code in shown],
            meanHeaders=[each.header() for each in means],
            meanLimit=MOST_MEAN_IMAGES if len(dataset.classes) > MOST_MEAN_IMAGES else None,
        )

    async def _draw_charts(self) -> None:
        # HoloViews takes a third of a second to import, which the grid should never wait for.
        charts = await in_pool(importlib.import_module, "dataloupe.views.charts")
        labels, pixels = self._labels, self.index.pixel_stats.result
        makers: dict[str, Callable[[], Chart]] = {}
        if len(labels.splits) > 1:
            makers["sizes"] = lambda: charts.split_sizes(labels)
        if len(labels.counts):
            makers["counts"] = lambda: charts.label_counts(labels)
        if len(labels.counts) and len(labels.splits) > 1:
            makers["shares"] = lambda: charts.label_counts(labels, as_shares=True)
        if pixels and pixels.unreadable < len(self.index.table):
            makers["intensity"] = lambda: charts.intensity(self.index, pixels)
            makers["brightness"] = lambda: charts.brightness(self.index, pixels)
            if not _only_size(pixels):
                makers["dimensions"] = lambda: charts.image_sizes(self.index, pixels)
        for name, make in makers.items():
            if self._drawn.get(name) != self.state.theme:
                self._drawn[name] = self.state.theme
                getattr(self, name).objects = [self._pane(make())]
                await asyncio.sleep(0)  # other visitors get a turn between charts

    def _pane(self, chart: "Chart") -> pn.pane.HoloViews:
        from holoviews.streams import Tap

        # HoloViews keeps streams in a global registry, where they must not keep this page alive.
        show, filters_at = weakref.WeakMethod(self._do_show), chart.filters_at

        def tapped(x: float | None, y: float | None) -> None:
            method = show()
            if method and x is not None and y is not None and (filters := filters_at(x, y)):
                method(filters)

        Tap(source=chart.element).add_subscriber(tapped)
        theme = chart_theme(self.state.theme)
        return pn.pane.HoloViews(
            chart.element, backend="bokeh", theme=theme, linked_axes=False, margin=0
        )


def _only_size(stats: PixelStats) -> list[int] | None:
    sizes = stats.per_sample[~np.isnan(stats.per_sample[:, 0]), 1:]
    return sizes[0].astype(int).tolist() if len(sizes) and (sizes == sizes[0]).all() else None
