"""One visitor's page, under the `dataloupe` command and under `panel serve` alike."""

from collections.abc import Sequence
from functools import cache
from typing import Any, cast

import panel as pn
from panel.viewable import Viewable

from dataloupe.arguments import attachments, audit_options, parse_sources, recipes
from dataloupe.library import Library
from dataloupe.page import assets
from dataloupe.predicting import with_attachments
from dataloupe.server.memory import release_soon
from dataloupe.views import address
from dataloupe.views.picker import Picker
from dataloupe.views.shell import Shell
from dataloupe.views.state import BrowserState
from dataloupe_loaders.about import Recipe
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.loading import load

_PATIENCE_S = 1.0
"""How long a page waits for its dataset before it shows the progress instead."""


def dashboard(arguments: Sequence[str]) -> Viewable:
    """Return the page for `panel serve`. Visitors get the sources in arguments and no others."""
    return page(_named_library(tuple(arguments)), parse_sources(arguments).read_only)


def page(library: Library, read_only: bool | None) -> Viewable:
    """Build the current session's page, in the view that its URL asks for."""
    search = pn.state.location.search if pn.state.location else ""
    asked = dict(address.parse(search)).get("dataset")
    key = asked or library.default_key
    shelf = library.visit(key)
    if shelf and shelf.job.is_running:
        shelf.job.wait(_PATIENCE_S)
    index = shelf.job.result if shelf else None
    if index is None:
        _dress_document(shelf.title if shelf else "")
        return Picker(library, key, is_alone=True, sizing_mode="stretch_both")
    state = BrowserState(index, read_only=read_only, is_from_command=True)
    address.restore(state, search)
    return own_page(state, dataset_key=asked, picker=Picker(library, key))


def own_page(
    state: BrowserState, *, dataset_key: str | None = None, picker: Picker | None = None
) -> Viewable:
    """Return the browser as the current session's whole page."""
    _dress_document(state.index.dataset.about.credit.title)
    link = address.Address(state, dataset_key)
    return Shell(state, picker=picker, address=link, sizing_mode="stretch_both")


@cache
def _named_library(arguments: tuple[str, ...]) -> Library:
    parsed = parse_sources(arguments)
    sources: list[Recipe | Dataset] = [*recipes(parsed.sources, parsed)]
    if parsed.attach and isinstance(first := sources[0], Recipe):
        sources[0] = with_attachments(load(first.source, **first.options), attachments(parsed))
    return Library(sources, can_open=False, auditing=audit_options(parsed))


def _dress_document(title: str) -> None:
    if document := pn.state.curdoc:
        document.template = cast(Any, assets.read("template.html"))  # Bokeh also takes text
        document.template_variables.update(dataset_title=title, head=assets.read("head.html"))
        document.on_session_destroyed(lambda _: release_soon())
