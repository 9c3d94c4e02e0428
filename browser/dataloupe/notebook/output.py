"""The MIME bundle of a view: live where it can be, and a still picture where not."""

from collections.abc import Callable
from html import escape
from typing import Any, cast

import panel as pn
from bokeh.document import Document
from bokeh.models.ui import UIElement
from panel.io.notebook import patch_inline_stylesheets
from panel.viewable import Viewable

from dataloupe.notebook.kernel import kernel_shell, lacks_widgets
from dataloupe.views.grid import Grid
from dataloupe.views.shell import Shell

Bundle = tuple[dict[str, Any], dict[str, Any]]

_NEEDS_EXTRA = (
    "The live view needs dataloupe's notebook extra in VS Code and Colab. "
    "Run %pip install jupyter_bokeh, and restart the kernel."
)
_NOT_LIVE = "This is a still picture. Run the cell for the live view."
# The still gives way once the kernel has answered; a saved notebook has none, and keeps it.
_OUTPUT = """<div class="dataloupe-output"><style>
.dataloupe-live:not(:has([data-dataloupe-live])) {{ height: 0; overflow: hidden }}
.dataloupe-output:has([data-dataloupe-live]) > .dataloupe-still {{ display: none }}
</style><div class="dataloupe-still">{still}</div><div class="dataloupe-live">{live}</div></div>"""


def bundle(view: Viewable, still: str, text: str) -> Bundle:
    """Return the output for a view, with still (HTML) and text to stand in for it."""
    if lacks_widgets():
        return {
            "text/html": _noted(still, _NEEDS_EXTRA),
            "text/plain": f"{text}\n{_NEEDS_EXTRA}",
        }, {}
    stand_ins = {"text/html": _noted(still, _NOT_LIVE), "text/plain": text}
    if kernel_shell() is None:
        return stand_ins, {}
    if pn.config.comms in ("vscode", "ipywidgets"):
        return _widget(view)._repr_mimebundle_() | stand_ins, {}
    data, metadata = view._repr_mimebundle_()
    html = _OUTPUT.format(still=stand_ins["text/html"], live=data["text/html"])
    return data | {"text/html": html, "text/plain": text}, metadata


def give_still(view: Viewable, still: Callable[[], str]) -> None:
    """In someone's own layout the output is not ours, so the part itself carries the stand-in."""
    if kernel_shell() and (parts := view.select(Shell) or view.select(Grid)):
        cast(Shell | Grid, parts[0]).still = _noted(still(), _NOT_LIVE)


def _widget(view: Viewable) -> Any:
    from jupyter_bokeh.widgets import BokehModel

    root = view.get_root(Document())
    # pn.ipywidget would leave Panel's style sheets to its CDN, and let queued messages be dropped.
    for model in root.select({"type": UIElement}):
        patch_inline_stylesheets(cast(UIElement, model))
    return BokehModel(root)


def _noted(still: str, note: str) -> str:
    return f"{still}<p><em>{escape(note)}</em></p>"
