"""What one visitor is looking at. Views read and write this, and never call each other."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import param

from dataloupe.arguments import with_flags
from dataloupe.foresight import foresight
from dataloupe.index import Index
from dataloupe.query import Query
from dataloupe.selecting import Result
from dataloupe.thumbnails import TILE_BOUNDS_PX
from dataloupe_loaders.images import Rows

TABS = ("samples", "splits", "audit", "map", "model")
NO_CAPTIONS = "none"
NO_ROWS: Rows = np.empty(0, np.intp)


class BrowserState(param.Parameterized):
    query = param.ClassSelector(class_=Query, default=Query(), doc="Active filters and order.")
    focus = param.Integer(default=None, allow_None=True, doc="Row open in the inspector.")
    selection = param.Array(default=NO_ROWS, doc="Selected rows, in ascending order.")
    tab: param.Selector[str] = param.Selector(objects=list(TABS))
    tile_px = param.Integer(default=56, bounds=TILE_BOUNDS_PX, doc="Side of a square tile.")
    captions = param.String(doc="The column shown under each tile.")
    notice = param.String(doc="Why the view is not quite what was asked for.")
    stage = param.Integer(doc="The index's, when this visitor last asked.")
    is_reviewing = param.Boolean(doc="Whether the Review dialog is open.")
    read_only = param.Boolean(None, allow_None=True, doc="None is so for anonymous visitors.")
    is_from_command = param.Boolean(doc="Whether advice should name flags, and not keywords.")
    colour = param.String(doc="The column that colours the map, or nothing for the usual one.")
    problem_count = param.Integer(doc="How many are known, which grows as images are decoded.")

    def __init__(self, index: Index, **params: Any) -> None:
        self.index = index
        index.sync()
        self.defaults = {
            "tile_px": index.thumbnails.default_tile_px,
            "captions": "label" if index.table["label"].notna().any() else "id",
            "colour": "",
        }
        super().__init__(**self.defaults | params, stage=index.stage)
        self.screenful, self.size_px = 0, 128
        """How many pictures the grid has room for, and the size that it wants them in."""
        self._answered: tuple[object, Result] | None = None

    @property
    def result(self) -> Result:
        """The samples that match `query`."""
        question = (self.query, self.stage)
        if self._answered is None or self._answered[0] != question:
            self._answered = question, self.index.select(self.query)
        return self._answered[1]

    @property
    def caption_choices(self) -> list[str]:
        return [*self.index.table.columns, NO_CAPTIONS]

    def worded(self, advice: Iterable[str]) -> list[str]:
        return [with_flags(line) if self.is_from_command else line for line in advice]

    def show(self, query: Query, focus: int | None = None) -> None:
        """Go to the grid of a query's samples."""
        self.param.update(query=self.index.without_unknown(query), tab="samples", focus=focus)

    def foresee(self, queries: Iterable[Query], *rows: Rows) -> None:
        """Have some rows' pictures ready, and then the first screen of each query."""
        index, count = self.index, self.screenful
        screens = chain(rows, (index.select(query).rows[:count] for query in queries))
        foresight.prepare(index.thumbnails, screens, self.size_px)

    def step_to(self, row: int) -> None:
        """Inspect another sample. If just the inspected one is selected, the selection follows."""
        follows = len(self.selection) == 1 and self.selection[0] == self.focus
        self.param.update(focus=row, **({"selection": np.array([row])} if follows else {}))

    def poll(self) -> None:
        awaited = self._answered[1].awaited if self._answered else None
        if self.stage != self.index.stage:
            self.stage = self.index.stage
        elif awaited and awaited.result is not None:  # such as this visitor's own sort
            self._answered = None
            self.param.trigger("stage")
        self.count_problems()

    def count_problems(self) -> None:
        self.problem_count = len(self.index.dataset.problems)
