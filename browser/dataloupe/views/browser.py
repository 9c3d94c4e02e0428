"""The whole browser, as one Panel object."""

from typing import Any

from panel.viewable import Viewable, Viewer

from dataloupe.index import Index
from dataloupe.views.grid import Grid
from dataloupe.views.histograms import Histograms
from dataloupe.views.inspector import Inspector
from dataloupe.views.shell import Shell
from dataloupe.views.splits import Splits
from dataloupe.views.state import BrowserState
from dataloupe.views.toolbar import Toolbar
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.loading import Loadable, load


class Browser(Viewer):
    """Grid, histograms, inspector and split statistics over one `state`. Get one from `browse`."""

    def __init__(self, state: BrowserState, **shell: Any) -> None:
        super().__init__()
        self.state = state
        self._shell = Shell(
            state,
            grid=Grid(state, sizing_mode="stretch_both"),
            histograms=Histograms(state, sizing_mode="stretch_both"),
            toolbar=Toolbar(state, sizing_mode="stretch_width"),
            inspector=Inspector(state, sizing_mode="stretch_both"),
            splits=Splits(state, in_tab=True, sizing_mode="stretch_both"),
            **shell,
        )

    @property
    def filtered(self) -> Dataset:
        """The samples that match the filters, in the grid's order."""
        return self.state.index.dataset[self.state.result.rows]

    @property
    def selected(self) -> Dataset:
        return self.state.index.dataset[self.state.selection]

    def __panel__(self) -> Viewable:
        return self._shell


def browse(source: Loadable, *, height: int = 640, **options: Any) -> Browser:
    """Return a browser to place in a Panel layout. Options are those of `load`.

    Examples
    --------
    >>> import dataloupe as dl
    >>> view = dl.browse("captcha", count=100)
    >>> view.state.query = dl.Query().where(length=3)
    >>> set(view.filtered.table["label"].str.len())
    {3}
    """
    state = BrowserState(Index(load(source, **options)))
    return Browser(state, height=height, sizing_mode="stretch_width")
