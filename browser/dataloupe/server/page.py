"""One visitor's page, under the `dataloupe` command and under `panel serve` alike."""

from collections.abc import Sequence
from functools import cache
from typing import Any, cast

import panel as pn
from panel.viewable import Viewable

from dataloupe.arguments import parse_sources
from dataloupe.library import Library
from dataloupe.views import address, assets
from dataloupe.views.browser import Browser
from dataloupe.views.picker import Picker
from dataloupe.views.state import BrowserState

_PATIENCE_S = 1.0
"""How long a page waits for its dataset before it shows the progress instead."""


def dashboard(arguments: Sequence[str]) -> Viewable:
    """Return the page for `panel serve`. Visitors get the sources in arguments and no others."""
    return page(_named_library(tuple(arguments)))


def page(library: Library) -> Viewable:
    """Build the current session's page, in the view that its URL asks for."""
    search = pn.state.location.search if pn.state.location else ""
    asked = dict(address.parse(search)).get("dataset")
    key = asked or library.default_key
    shelf = library.visit(key)
    if shelf and shelf.job.is_running:
        shelf.job.wait(_PATIENCE_S)
    index = shelf.job.result if shelf else None
    _dress_document(shelf.title if shelf else "")
    if index is None:
        return Picker(library, key, is_alone=True, sizing_mode="stretch_both")
    state = BrowserState(index)
    address.restore(state, search)
    parts = {"picker": Picker(library, key), "address": address.Address(state, asked)}
    return Browser(state, sizing_mode="stretch_both", **parts).__panel__()


@cache
def _named_library(arguments: tuple[str, ...]) -> Library:
    return Library(parse_sources(arguments), can_open=False)


def _dress_document(title: str) -> None:
    if document := pn.state.curdoc:
        document.template_variables["dataset_title"] = title
        document.template = cast(Any, assets.read("template.html"))  # Bokeh also takes text
        document.on_event("document_ready", _send_without_delay)


def _send_without_delay(event: object) -> None:
    """Turn off Nagle's algorithm, which holds the end of each reply back for 40 ms.

    `panel serve` has no setting for this before Panel 1.12, and leaves it on by default.
    """
    context = pn.state.curdoc and pn.state.curdoc.session_context
    for connection in getattr(getattr(context, "session", None), "_subscribed_connections", ()):
        if getattr(connection._socket, "ws_connection", None):
            connection._socket.set_nodelay(True)
