"""The Map tab: every sample as a point, beside the grid of those that match."""

from functools import partial
from typing import Any

import numpy as np

from dataloupe.facets import Ranges, facet_of
from dataloupe.index import LASSO
from dataloupe.jobs import Job
from dataloupe.lasso import as_filter
from dataloupe.query import UNLABELLED
from dataloupe.stats.palette import category_colours, ramp_colours, split_colours
from dataloupe.views.part import JobTab, checked_position
from dataloupe.views.state import BrowserState
from dataloupe.views.strips import samples_message

MAP_SIZES = range(10, 2_000_001)
"""How many samples a dataset may have to get a map."""
_MOST_COLOURS = 2000


class Map(JobTab):
    _module = "map"
    _watched = ("stage", "tab", "query", "colour", "focus")

    def __init__(self, state: BrowserState, **params: Any) -> None:
        super().__init__(state, **params)
        self._sent: dict[str, object] = {}

    def _do_ready(self) -> None:
        self._sent = {}
        self.refresh()

    @property
    def _job(self) -> Job[Any]:
        return self.index.places

    def refresh(self) -> None:
        state = self.state
        is_shown = state.tab == "map" and len(self.index.table) in MAP_SIZES
        if not is_shown or (places := self._awaited()) is None:
            return
        if self._is_news("places", True):
            self.send("places", np.rint(places * 65535).astype("<u2").tobytes())
        if self._is_news("colour", (state.colour, state.stage)):
            self._send_colours()
        if self._is_news("result", state.result):
            matches = np.zeros(len(places), bool)
            matches[state.result.rows] = True
            self.send(
                "matches",
                np.packbits(matches, bitorder="little").tobytes(),
                lasso=state.query.values(LASSO),
            )
        self.send("focus", row=state.focus)

    def _is_news(self, name: str, value: object) -> bool:
        is_news, self._sent[name] = self._sent.get(name) != value, value
        return is_news

    def _send_colours(self) -> None:
        index, name = self.index, self.state.colour
        choices = index.colourable
        name = name if name in choices else choices[0]
        column = index.column(name) if name in index.sortable else None
        facet = index.facets.get(name) or (None if column is None else facet_of(name, column))
        assert facet is not None
        names = facet.categories[:_MOST_COLOURS]
        present = [each for each in names if each != UNLABELLED]
        if name == "split":
            colours = list(split_colours(present).values())
        else:
            palette = ramp_colours if isinstance(facet, Ranges) else category_colours
            colours = palette(len(present))
        codes = facet.members()[:, 0].clip(max=len(present)).astype("<u2")
        self.send(
            "colours",
            codes.tobytes(),
            column=name,
            choices=choices,
            names=names,
            colours=colours,
            totals=facet.totals[:_MOST_COLOURS].tolist(),
        )

    def _do_colour(self, column: str) -> None:
        if column in self.index.colourable:
            self.state.colour = column

    def _do_toggle(self, column: str, value: str, keepOthers: bool) -> None:
        query = self.state.query.toggled(column, value, keep_others=keepOthers)
        self.state.query = self.index.without_unknown(query)

    def _do_lasso(self, corners: list[list[float]]) -> None:
        self.state.query = self.state.query.where({LASSO: as_filter(corners) if corners else ()})

    def _do_hover(self, row: int) -> None:
        self.later(partial(self._send_sample, checked_position(row, len(self.index.table))))

    async def _send_sample(self, row: int) -> None:
        blob, samples = await samples_message(self.index, [row])
        self.send("sample", blob, samples=samples)
