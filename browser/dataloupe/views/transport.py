"""Getting messages to the page quickly. This is where Panel's internals are relied on."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import panel as pn
from panel.custom import JSComponent
from panel.io.notebook import push
from panel.models.esm import ESMEvent

# A kernel runs cells and comms on different threads, and one message is several frames.
_sending = threading.RLock()
_thread = threading.local()


@contextmanager
def one_patch() -> Iterator[None]:
    """Send together all that is delivered meanwhile, so that it lands in one frame."""
    unpushed = _thread.unpushed = dict[Any, Any]()
    try:
        # Outside a server, Panel would keep what it held for a connection that never comes.
        is_served = pn.state.curdoc and pn.state.curdoc.session_context
        with pn.io.hold(policy="collect") if is_served else nullcontext():
            yield
    finally:
        _thread.unpushed = None
        with _sending:
            for document, comm in unpushed.items():
                push(document, comm)


def deliver(component: JSComponent, data: object) -> None:
    """Send data to every place where a component is shown."""
    unpushed = getattr(_thread, "unpushed", None)
    models = {ref: model for ref, (model, _) in component._models.copy().items() if model.document}
    is_served = all(model.document.session_context for model in models.values())
    if is_served and unpushed is None and len(models) == 1:
        # Bokeh 3.10 runs handlers on threads. Taking the document's lock keeps a coroutine's
        # message behind those of the handler that started it.
        [model] = models.values()
        model.document.add_next_tick_callback(partial(_deliver_alone, component, data))
        return
    with _sending:
        if is_served:
            component._send_msg(data)
            return
        # In a notebook, Panel would push each message by itself, and send a widget's to a
        # document that is not the widget's.
        for ref, model in models.items():
            model.document.callbacks.send_event(ESMEvent(model=model, data=data))
            if comm := pn.state._views[ref][3] if ref in pn.state._views else None:
                if unpushed is None:
                    push(model.document, comm)
                else:
                    unpushed[model.document] = comm


def _deliver_alone(component: JSComponent, data: object) -> None:
    with one_patch():
        deliver(component, data)


def send_without_delay() -> None:
    """Turn off Nagle's algorithm, which holds the end of each reply back for 40 ms.

    `panel serve` has no setting for this before Panel 1.12, and leaves it on by default.
    """
    context = pn.state.curdoc and pn.state.curdoc.session_context
    for connection in getattr(getattr(context, "session", None), "_subscribed_connections", ()):
        if getattr(connection._socket, "ws_connection", None):
            connection._socket.set_nodelay(True)
