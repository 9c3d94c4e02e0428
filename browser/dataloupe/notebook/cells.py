"""Gives a cell the libraries that its views need, and frees those views when it runs again."""

import re
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import panel as pn
from panel.viewable import Viewable, Viewer
from pyviz_comms import CommManager

from dataloupe.notebook.kernel import kernel_shell, lacks_widgets
from dataloupe.views.part import Part

_DELAYED_LOAD = "setTimeout(load_or_wait, 100)\n}(window))"
_ENDPOINT_ALERT = re.compile(r'<div id="[^"]*" role="alert" hidden></div>')


def prepare_cell() -> None:
    """Call this before a view is shown. Outside a notebook it does nothing."""
    if kernel_shell() and not lacks_widgets():
        _cells().send_libraries()


class _Output(NamedTuple):
    cell: str | None
    ref: str
    root: Any
    comms: Sequence[Any]
    listeners: Sequence[Any]
    """Those of its document, among which is its widget if it has one."""
    history_number: int | None
    """Where IPython's `Out` holds the view, if it was the cell's value."""

    def release(self) -> None:
        if view := pn.state._views.pop(self.ref, None):
            view[0]._cleanup(self.root)
        pn.state._handles.pop(self.ref, None)
        names = kernel_shell().user_ns
        for holder in (names, kernel_shell().user_ns_hidden):
            holder.pop(f"_{self.history_number}", None)
        names["_oh"].pop(self.history_number, None)
        # Panel's location and timers can outlive the view with its models, which point back at it.
        for model in self.root.references():
            model._callbacks = {}
        # Panel closes comms but leaves them registered, where they hold on to the view.
        for comm in self.comms:
            comm._on_msg = comm._on_error = comm._on_stdout = comm._on_open = None
            CommManager._comms.pop(comm.id, None)
        for listener in self.listeners:
            if hasattr(listener, "render_bundle"):
                # jupyter_bokeh's own close raises when garbage collection then calls it again.
                sys.modules["ipywidgets"].Widget.close(listener)


class _Cells:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._outputs: list[_Output] = []
        self._before = set(pn.state._views)
        self._libraries_in: tuple[str | None, str | None] | None = None
        """The page and cell whose output has the libraries."""
        shell.events.register("pre_run_cell", self._begin)
        shell.events.register("post_run_cell", self._end)

    def send_libraries(self) -> None:
        """Put BokehJS and Panel in this output, unless one that still stands has them."""
        from IPython.display import publish_display_data
        from IPython.utils.capture import capture_output

        request = self._shell.kernel.get_parent()
        page = request.get("header", {}).get("session")  # new whenever the page is reloaded
        if self._libraries_in and self._libraries_in[0] == page:
            return
        # Panel would add a view of its own to report on the browser, and never free it.
        browser_info, pn.config.browser_info = pn.config.browser_info, False
        with capture_output(stdout=False, stderr=False) as captured:
            pn.extension(inline=True)
        pn.config.browser_info = browser_info
        for output in captured.outputs:
            publish_display_data(_adjusted(output.data), output.metadata)
        self._libraries_in = page, request.get("metadata", {}).get("cellId")

    def _begin(self, info: Any) -> None:
        if self._libraries_in and self._libraries_in[1] == info.cell_id:
            self._libraries_in = None
        # Front ends do not reliably say that an output is gone, but running its cell again does.
        for output in list(self._outputs):
            if output.ref not in pn.state._views or (info.cell_id and output.cell == info.cell_id):
                self._outputs.remove(output)
                output.release()
        self._before = set(pn.state._views)

    def _end(self, result: Any) -> None:
        for ref, (shown, root, document, _) in pn.state._views.copy().items():
            # A view that `show` serves belongs to its visitor, not to the cell.
            is_new = result and ref not in self._before and not document.session_context
            if is_new and isinstance(shown, Viewable) and shown.select(Part):
                listeners = list((root.document or document).callbacks._change_callbacks)
                is_value = isinstance(result.result, Viewable | Viewer)
                number = result.execution_count if is_value else None
                comms = shown._comms.get(ref, ())
                self._outputs.append(
                    _Output(result.info.cell_id, ref, root, comms, listeners, number)
                )


@cache
def _cells() -> _Cells:
    return _Cells(kernel_shell())


def _adjusted(data: dict[str, Any]) -> dict[str, Any]:
    """Fit what pn.extension publishes, which expects a cell of its own, to sharing the view's."""
    script = data.get("application/javascript", "")
    if _DELAYED_LOAD in script:
        # A widget would be drawn before a delayed load. One copy of these 3 MB is enough, too.
        return {"application/javascript": script.replace(_DELAYED_LOAD, "load_or_wait()}(window))")}
    if "text/html" in data:
        # Behind a path prefix, Panel 1.12 wrongly warns of an endpoint that we never use.
        return data | {"text/html": _ENDPOINT_ALERT.sub("", data["text/html"])}
    return data
