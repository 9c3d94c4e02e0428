"""Keeps the view in the page's URL, and holds the page's own controls."""

from typing import Any
from urllib.parse import parse_qsl, urlencode

from dataloupe.query import Pairs, Query, whole_number
from dataloupe.thumbnails import TILE_BOUNDS_PX
from dataloupe.views.part import StatePart
from dataloupe.views.state import TABS, BrowserState

_MOST_PAIRS = 2000


class Address(StatePart):
    _module = "address"
    _watched = ("query", "focus", "tab", "tile_px", "captions", "colour")

    def __init__(self, state: BrowserState, dataset_key: str | None, **params: Any) -> None:
        super().__init__(state, **params)
        self._fixed = [("dataset", dataset_key)] if dataset_key else []
        self._step = self._current_step()
        self._is_restoring = False

    def refresh(self) -> None:
        step, self._step = self._step, self._current_step()
        if self._is_restoring:
            return  # the URL has this view, and a late echo could overwrite the next history entry
        search = urlencode([*self._fixed, *to_pairs(self.state)], safe="/:")
        self.send("address", search=search, isNewStep=step != self._step)

    def _current_step(self) -> object:
        """What Back should undo. Typing on, resizing and stepping through samples only amend it."""
        query = self.state.query
        order = (query.sort, query.shuffle, query.like)
        return query.filters, order, bool(query.search), self.state.focus is None, self.state.tab

    def _do_navigate(self, search: str) -> None:
        self._is_restoring = True
        try:
            restore(self.state, search)
        finally:
            self._is_restoring = False


def parse(search: str) -> Pairs:
    return parse_qsl(search.removeprefix("?"), keep_blank_values=True)[:_MOST_PAIRS]


def to_pairs(state: BrowserState) -> Pairs:
    pairs = state.query.to_pairs()
    if state.focus is not None:
        pairs.append(("sample", state.index.dataset.id_of(state.focus)))
    if state.tab != TABS[0]:
        pairs.append(("tab", state.tab))
    for key, name in (("size", "tile_px"), ("captions", "captions"), ("colour", "colour")):
        if getattr(state, name) != state.defaults[name]:
            pairs.append((key, str(getattr(state, name))))
    return pairs


def restore(state: BrowserState, search: str) -> None:
    """Show the view that a URL's query string holds, and say what in it does not exist here."""
    pairs = parse(search)
    query, last = Query.from_pairs(pairs), dict(pairs)
    notices = [f"There is no column “{name}”." for name in state.index.unknown_columns(query)[:5]]
    focus = None
    if sample := last.get("sample"):
        try:
            focus = state.index.dataset.position(sample)
        except KeyError:
            notices.append(f"There is no sample “{sample}”.")
    size = whole_number(last.get("size", ""))
    captions = last.get("captions")
    smallest, largest = TILE_BOUNDS_PX
    state.param.update(
        query=state.index.without_unknown(query),
        focus=focus,
        tab=last["tab"] if last.get("tab") in TABS else TABS[0],
        tile_px=min(max(size, smallest), largest) if size else state.defaults["tile_px"],
        captions=captions if captions in state.caption_choices else state.defaults["captions"],
        colour=last.get("colour", ""),
        notice=" ".join(notices),
    )
