"""The browser and its parts as Panel objects, for notebooks and for people's own layouts."""

from collections.abc import Mapping
from functools import partial
from typing import Any
from weakref import WeakSet

import numpy as np
import panel as pn
import param
from panel.viewable import Viewable, Viewer

from dataloupe.index import Index
from dataloupe.notebook import output
from dataloupe.notebook.cells import prepare_cell
from dataloupe.query import Query
from dataloupe.server.launch import open_privately
from dataloupe.server.listener import Server
from dataloupe.server.page import own_page
from dataloupe.views import grid, histograms, inspector, shell, splits, toolbar
from dataloupe.views.state import BrowserState
from dataloupe_loaders.dataset import Dataset, Selector
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import Loadable, load


class View(Viewer):
    """Something to show, over a state that other views can share.

    Parameters
    ----------
    source
        Another view, to share its filters and selection, or anything that `load` takes.
    height
        In pixels. The width is that of the notebook or layout.
    read_only
        Whether the page refuses decisions and uploads. By default it does under a Panel server
        with no login.
    **options
        Those of `load`.
    """

    query = param.ClassSelector(class_=Query, default=Query(), doc="The filters and the order.")
    filtered = param.ClassSelector(
        class_=Dataset, constant=True, doc="The samples that match, in the grid's order."
    )
    selected = param.ClassSelector(class_=Dataset, constant=True, doc="The selected samples.")

    _default_height = 560
    _state: BrowserState
    _peers: "WeakSet[View]"

    def __init__(
        self,
        source: "View | Loadable",
        *,
        height: int | None = None,
        read_only: bool | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        if not isinstance(source, View):
            self._state = BrowserState(Index(load(source, **options)))
            # Held weakly, so that a state that lives on does not keep every view that shared it.
            self._peers = WeakSet()
            names = ["query", "stage", "selection"]
            self._state.param.watch(partial(_tell, self._peers), names, precedence=1)
        elif options:
            raise DatasetError(
                f"A view's dataset is loaded already; leave out {', '.join(options)}."
            )
        else:
            self._state, self._peers = source._state, source._peers
        self._peers.add(self)
        if read_only is not None:
            self._state.read_only = read_only
        self._size: dict[str, Any] = {
            "height": height or self._default_height,
            "sizing_mode": "stretch_width",
        }
        self._follow()
        self.param.watch(self._apply_query, "query")

    @property
    def dataset(self) -> Dataset:
        return self._state.index.dataset

    def filter(self, filters: Mapping[str, Any] | None = None, /, **by_name: Any) -> None:
        """Show the samples with these values, in place of the current filters. None shows all."""
        self.query = self.query.unfiltered().where(filters, **by_name)

    def select(self, samples: Selector | Dataset) -> None:
        """Select samples of `dataset`: a subset of it, or by position, id or mask."""
        if isinstance(samples, Dataset):
            samples = samples.table["id"]
        self._state.selection = np.unique(self.dataset.positions(samples))

    def attach(self, data: Any, **options: Any) -> None:
        """Add predictions or other columns, as `dataloupe.attach` does."""
        self._state.index.attach(data, **options)
        self._state.poll()

    def refresh(self) -> None:
        """Show the decisions that were made elsewhere, such as through `dataloupe.review`."""
        self._state.index.sync()
        self._state.poll()

    def inspect(self, sample: int | str | None) -> None:
        """Open a sample of `dataset` in the inspector, or close it with None."""
        self._state.focus = None if sample is None else self.dataset.position(sample)

    def show(  # type: ignore[override]
        self, *, port: int | None = None, open: bool = True, threaded: bool = False
    ) -> Server:
        """Serve this view on loopback with a token, until Ctrl+C or, if threaded, `stop()`."""
        server = Server(port=port)
        server.start(self._own_page)
        print(f"Open {server.url}", flush=True)
        if open:
            open_privately(server.url)
        if not threaded:
            server.wait()
        return server

    def __panel__(self) -> Viewable:
        prepare_cell()
        view = self._build()
        output.give_still(view, self._still)
        return view

    def __repr__(self) -> str:
        return f"{type(self).__name__} of {self.filtered!r}"

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> output.Bundle:
        prepare_cell()
        return output.bundle(self._build(), self._still(), repr(self))

    def _still(self) -> str:
        return self.dataset[self._state.result.rows]._repr_html_()

    def _build(self) -> Viewable:
        raise NotImplementedError

    def _column(self, width: int) -> dict[str, Any]:
        """A fixed width leaves the rest of a row to the grid."""
        return self._size | {"width": width, "sizing_mode": "fixed"}

    def _own_page(self) -> Viewable:
        view = self._build()
        view.param.update(height=None, sizing_mode="stretch_both", width=None)
        return view

    def _follow(self, *events: param.parameterized.Event) -> None:
        state, names = self._state, {event.name for event in events}
        changes: dict[str, object] = {}
        if names != {"selection"}:
            changes |= {"query": state.query, "filtered": self.dataset[state.result.rows]}
        if not names or names & {"selection", "stage"}:
            changes["selected"] = self.dataset[state.selection]
        with param.edit_constant(self):
            self.param.update(changes)

    def _apply_query(self, event: param.parameterized.Event) -> None:
        state, query = self._state, self.query
        if query == state.query:
            return
        try:
            state.index.select_now(query)
        except DatasetError:
            self.query = state.query
            raise
        state.poll()
        state.query = query


class Browser(View):
    """The whole browser. See `browse`."""

    _default_height = 620

    def _build(self) -> Viewable:
        return shell.Shell(self._state, **self._size)

    def _own_page(self) -> Viewable:
        return own_page(self._state)


class Grid(View):
    """The samples that match, with the strip that sorts and sizes them."""

    def _build(self) -> Viewable:
        return pn.Column(
            toolbar.Toolbar(self._state, sizing_mode="stretch_width"),
            grid.Grid(self._state, sizing_mode="stretch_both"),
            margin=0,
            **self._size,
        )


class Histograms(View):
    """The count bars of splits and labels, which filter on click."""

    def _build(self) -> Viewable:
        return histograms.Histograms(self._state, **self._column(230))


class SplitStats(View):
    """The statistics of every split."""

    def _build(self) -> Viewable:
        return splits.Splits(self._state, **self._size)


class Inspector(View):
    """One sample in full. With a state of its own, it starts on the first."""

    _default_height = 620

    def __init__(self, source: View | Loadable, **options: Any) -> None:
        super().__init__(source, **options)
        if not isinstance(source, View) and len(self.dataset):
            self.inspect(0)

    def _build(self) -> Viewable:
        return inspector.Inspector(self._state, **self._column(320))


def browse(source: View | Loadable, *, height: int | None = None, **options: Any) -> Browser:
    """Return the browser: it shows inline in a notebook, and has `.servable()` and `.show()`.

    Examples
    --------
    >>> import dataloupe as dl
    >>> view = dl.browse("captcha", count=100)
    >>> view.filter(length=3)
    >>> set(view.filtered.table["label"].str.len())
    {3}
    """
    return Browser(source, height=height, **options)


def _tell(peers: WeakSet[View], *events: param.parameterized.Event) -> None:
    for view in list(peers):
        view._follow(*events)
