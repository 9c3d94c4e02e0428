"""The strip above the grid: active filters, counts, order and tile settings."""

import random
from dataclasses import replace

import numpy as np

from dataloupe.thumbnails import TILE_BOUNDS_PX
from dataloupe.views.part import StatePart, awaited_status
from dataloupe.views.state import NO_ROWS

MOST_COPIED_IDS = 100_000


class Toolbar(StatePart):
    _module = "toolbar"
    _watched = ("query", "stage", "selection", "tile_px", "captions", "notice")

    def refresh(self) -> None:
        state, query = self.state, self.state.query
        count = len(state.result.rows)
        self.send(
            "toolbar",
            filters=query.filters,
            search=query.search,
            sort=query.sort,
            shuffle=query.shuffle,
            sortable=self.index.sortable,
            count=count,
            total=len(self.index.table),
            selected=len(state.selection),
            canCopy=len(state.selection) <= MOST_COPIED_IDS,
            tilePx=state.tile_px,
            tileBoundsPx=TILE_BOUNDS_PX,
            captions=state.captions,
            captionChoices=state.caption_choices,
            notice=state.notice,
            like=query.like,
            measuring=awaited_status(job) if (job := state.result.awaited) else None,
        )

    def _do_remove(self, name: str, value: str) -> None:
        query = self.state.query
        self.state.query = query.where({name: [v for v in query.values(name) if v != value]})

    def _do_unsearch(self) -> None:
        self.state.query = replace(self.state.query, search="")

    def _do_sort(self, sort: str | None) -> None:
        self.state.query = self.index.without_unknown(self.state.query.sorted_by(sort))

    def _do_shuffle(self, isOn: bool) -> None:
        seed = random.randrange(1, 10_000) if isOn else None
        self.state.query = replace(self.state.query, shuffle=seed, like=None)

    def _do_resize(self, tilePx: int) -> None:
        self.state.tile_px = tilePx

    def _do_captions(self, column: str) -> None:
        if column in self.state.caption_choices:
            self.state.captions = column

    def _do_select(self, isAll: bool) -> None:
        self.state.selection = np.sort(self.state.result.rows) if isAll else NO_ROWS

    def _do_copy(self) -> None:
        ids = self.index.table["id"].take(self.state.selection[:MOST_COPIED_IDS])
        self.send("clipboard", text="\n".join(ids))

    def _do_dismiss(self) -> None:
        self.state.notice = ""
