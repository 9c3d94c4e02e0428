"""Showing a view as a cell's output, with no set-up call."""

import os
import sys
from dataclasses import dataclass
from html import escape
from importlib.util import find_spec
from typing import Any

import panel as pn
from panel.viewable import Viewable

Bundle = tuple[dict[str, Any], dict[str, Any]]

_NEEDS_EXTRA = (
    "The live view needs the notebook extra in VS Code and Colab. "
    "Run %pip install jupyter_bokeh, and restart the kernel."
)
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
    if _needs_widgets() and not find_spec("jupyter_bokeh"):
        return {
            "text/html": _noted(still, _NEEDS_EXTRA),
            "text/plain": f"{text}\n{_NEEDS_EXTRA}",
        }, {}
    stand_ins = {"text/html": _noted(still, _NOT_LIVE), "text/plain": text}
    if (run := _current_run()) is None:
        return stand_ins, {}
    _send_libraries(run)
    if pn.config.comms in ("vscode", "ipywidgets"):
        return _widget(view, run)._repr_mimebundle_() | stand_ins, {}
    data, metadata = view._repr_mimebundle_()
    html = _OUTPUT.format(still=stand_ins["text/html"], live=data["text/html"])
    return data | {"text/html": html, "text/plain": text}, metadata


def _needs_widgets() -> bool:
    return "google.colab" in sys.modules or bool({"VSCODE_CWD", "VSCODE_PID"} & set(os.environ))


def _current_run() -> _Run | None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel"):
        return None
    assert shell is not None
    request = shell.kernel.get_parent()
    cell = request.get("metadata", {}).get("cellId")
    return _Run(request.get("header", {}).get("session"), cell, shell.execution_count)


def _send_libraries(run: _Run) -> None:
    """Put BokehJS and Panel in this output, unless the page has them from one that still stands."""
    global _libraries_from
    last = _libraries_from
    if last is None or last.page != run.page or (last.cell == run.cell and last != run):
        pn.extension(inline=True)
        _libraries_from = run


def _widget(view: Viewable, run: _Run) -> Any:
    # Nothing tells a kernel that a widget's output is gone, but running its cell again does.
    for entry in list(_widgets):
        earlier, widget, shown = entry
        if run.cell and earlier.cell == run.cell and earlier != run:
            _widgets.remove(entry)
            pn.state._views.pop(widget._model.ref["id"], None)
            shown._cleanup(widget._model)
            widget.close()
    widget = pn.ipywidget(view)
    _widgets.append((run, widget, view))
    return widget


def _noted(still: str, note: str) -> str:
    return f"{still}<p><em>{escape(note)}</em></p>"
