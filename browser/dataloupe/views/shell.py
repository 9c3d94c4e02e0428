"""The frame around the parts: header, tabs, search, and what is known of the dataset."""

from dataclasses import replace
from typing import Any

from panel.viewable import Child

from dataloupe.page import messages
from dataloupe.predicting.scoring import has_predictions
from dataloupe.views.audit import Audit
from dataloupe.views.exporter import Exporter
from dataloupe.views.grid import Grid
from dataloupe.views.histograms import Histograms
from dataloupe.views.inspector import Inspector
from dataloupe.views.map import MAP_SIZES, Map
from dataloupe.views.model import Model
from dataloupe.views.part import StatePart, job_status
from dataloupe.views.review import Review
from dataloupe.views.splits import Splits
from dataloupe.views.state import TABS, BrowserState
from dataloupe.views.toolbar import Toolbar

_LONGEST_SEARCH = 200


class Shell(StatePart):
    """The whole browser."""

    histograms, toolbar, grid = Child(), Child(), Child()
    inspector, splits, exporter = Child(), Child(), Child()
    audit, map, model, review = Child(), Child(), Child(), Child()
    picker = Child(doc="Stands in for the title on a server's page.")
    address = Child(doc="Present only when the browser has a page to itself.")

    _module = "shell"
    _watched = ("query", "tab", "focus", "problem_count", "stage")

    def __init__(self, state: BrowserState, **params: Any) -> None:
        super().__init__(
            state,
            grid=Grid(state, sizing_mode="stretch_both"),
            histograms=Histograms(state, sizing_mode="stretch_both"),
            toolbar=Toolbar(state, sizing_mode="stretch_width"),
            inspector=Inspector(state, sizing_mode="stretch_both"),
            splits=Splits(state, in_tab=True, sizing_mode="stretch_both"),
            audit=Audit(state, sizing_mode="stretch_both"),
            map=Map(state, sizing_mode="stretch_both"),
            model=Model(state, sizing_mode="stretch_both"),
            review=Review(state, sizing_mode="stretch_width"),
            exporter=Exporter(state),
            **params,
        )

    def refresh(self) -> None:
        dataset = self.index.dataset
        available = {
            "audit": len(dataset),
            "map": len(dataset) in MAP_SIZES,
            "model": has_predictions(dataset),
        }
        self.send(
            "shell",
            title=dataset.about.credit.title,
            ownsPage=self.address is not None,
            hasFacets=bool(messages.shown_facets(self.index.facets)),
            tab=self.state.tab if available.get(self.state.tab, True) else TABS[0],
            tabs=[tab for tab in TABS if available.get(tab, True)],
            search=self.state.query.search,
            isInspecting=self.state.focus is not None,
            problems=len(dataset.problems),
            notes=len(dataset.about.notes),
            ignored=dataset.about.account.ignored_count,
        )

    def _do_tab(self, tab: str) -> None:
        self.state.tab = tab

    def _do_review(self) -> None:
        self.state.is_reviewing = True

    def _do_close(self) -> None:
        self.state.focus = None

    def _do_search(self, text: str) -> None:
        query = replace(self.state.query, search=text[:_LONGEST_SEARCH])
        self.state.param.update(query=query, tab="map" if self.state.tab == "map" else "samples")

    def _do_about(self) -> None:
        self.send("about", **messages.about(self.index.dataset))
        self._do_account()

    def _do_check(self) -> None:
        self.index.check.start()
        self._do_account()

    def _do_account(self) -> None:
        status = job_status(self.index.check)
        account = messages.account(self.index.dataset)
        account["notes"] = self.state.worded(account["notes"])
        self.send("account", **account, job=status)
        self.state.count_problems()
