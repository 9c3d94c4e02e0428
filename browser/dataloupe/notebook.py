"""Showing a view as a cell's output, with no set-up call."""

import os
import re
import sys
from dataclasses import dataclass
from html import escape
from importlib.util import find_spec
from typing import Any, cast

import panel as pn
from bokeh.document import Document
from bokeh.models.ui import UIElement
from panel.io.notebook import patch_inline_stylesheets
from panel.viewable import Viewable

Bundle = tuple[dict[str, Any], dict[str, Any]]

_NEEDS_EXTRA = (
    "The live view needs the notebook extra in VS Code and Colab. "
    "Run %pip install jupyter_bokeh, and restart the kernel."
)
_DELAYED_LOAD = "setTimeout(load_or_wait, 100)\n}(window))"
_NOT_LIVE = "This is a still picture. Run the cell for the live view."
# The still gives way once the kernel has answered; a saved notebook has none, and keeps it.
_OUTPUT = """<div class="dataloupe-output"><style>
.dataloupe-live:not(:has([data-dataloupe-live])) {{ height: 0; overflow: hidden }}
.dataloupe-output:has([data-dataloupe-live]) > .dataloupe-still {{ display: none }}
</style><div class="dataloupe-still">{still}</div><div class="dataloupe-live">{live}</div></div>"""


@dataclass(frozen=True)
class _Run:
    """One execution of a cell."""

    page: str | None
    cell: str | None
    number: int


_libraries_from: _Run | None = None
_widgets: list[tuple[_Run, Any, Viewable]] = []


def output(view: Viewable, still: str, text: str) -> Bundle:
    """Return the MIME bundle for a view, with still (HTML) and text where it cannot be live."""
    if _lacks_widgets():
        return {
            "text/html": _noted(still, _NEEDS_EXTRA),
            "text/plain": f"{text}\n{_NEEDS_EXTRA}",
        }, {}
    stand_ins = {"text/html": _noted(still, _NOT_LIVE), "text/plain": text}
    if (run := _current_run()) is None:
        return stand_ins, {}
    if pn.config.comms in ("vscode", "ipywidgets"):
        return _widget(view, run)._repr_mimebundle_() | stand_ins, {}
    data, metadata = view._repr_mimebundle_()
    html = _OUTPUT.format(still=stand_ins["text/html"], live=data["text/html"])
    return data | {"text/html": html, "text/plain": text}, metadata


def _lacks_widgets() -> bool:
    is_needed = "google.colab" in sys.modules or {"VSCODE_CWD", "VSCODE_PID"} & set(os.environ)
    return bool(is_needed) and not find_spec("jupyter_bokeh")


def _current_run() -> _Run | None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel"):
        return None
    assert shell is not None
    request = shell.kernel.get_parent()
    cell = request.get("metadata", {}).get("cellId")
    return _Run(request.get("header", {}).get("session"), cell, shell.execution_count)


def send_libraries() -> None:
    """Put BokehJS and Panel in this output, unless the page has them from one that still stands."""
    global _libraries_from
    last, run = _libraries_from, _current_run()
    if run is None or _lacks_widgets():
        return
    if last is None or last.page != run.page or (last.cell == run.cell and last != run):
        from IPython.display import publish_display_data
        from IPython.utils.capture import capture_output

        with capture_output(stdout=False, stderr=False) as captured:
            pn.extension(inline=True)
        for each in captured.outputs:
            publish_display_data(_adjusted(each.data), each.metadata)
        _libraries_from = run


def _adjusted(data: dict[str, Any]) -> dict[str, Any]:
    """Fit what pn.extension publishes, which expects a cell of its own, to sharing the view's."""
    script = data.get("application/javascript", "")
    if _DELAYED_LOAD in script:
        # A widget would be drawn before a delayed load. One copy of these 3 MB is enough, too.
        return {
            "application/javascript": script.replace(_DELAYED_LOAD, "load_or_wait()\n}(window))")
        }
    if "text/html" in data:
        # Behind a path prefix Panel 1.12 wrongly warns of an endpoint, which we never use.
        return data | {
            "text/html": re.sub(
                r'<div id="[^"]*" role="alert" hidden></div>', "", data["text/html"]
            )
        }
    return data


def _widget(view: Viewable, run: _Run) -> Any:
    from jupyter_bokeh.widgets import BokehModel

    # Nothing tells a kernel that a widget's output is gone, but running its cell again does.
    for entry in list(_widgets):
        earlier, widget, shown = entry
        if run.cell and earlier.cell == run.cell and earlier != run:
            _widgets.remove(entry)
            pn.state._views.pop(widget._model.ref["id"], None)
            shown._cleanup(widget._model)
            widget.close()
    root = view.get_root(Document())
    # pn.ipywidget would leave Panel's style sheets to its CDN.
    for model in root.select({"type": UIElement}):
        patch_inline_stylesheets(cast(UIElement, model))
    widget = BokehModel(root)
    _widgets.append((run, widget, view))
    return widget


def _noted(still: str, note: str) -> str:
    return f"{still}<p><em>{escape(note)}</em></p>"
