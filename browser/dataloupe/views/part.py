"""The base of every view: a script in the page, and a message channel to it."""

import json
import logging
from collections.abc import Callable, Coroutine
from typing import Any, ClassVar

import panel as pn
from panel.custom import JSComponent

from dataloupe.jobs import Job
from dataloupe.views import assets
from dataloupe.views.state import BrowserState

_log = logging.getLogger(__name__)


class Part(JSComponent):
    """Draws with ``page/<_module>.js``, whose message ``{type: "x", ...}`` calls ``_do_x(...)``.

    The page says "ready" whenever it is drawn anew, and `refresh` tells it all that it shows.
    """

    _module: ClassVar[str]
    __abstract = True

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if module := vars(cls).get("_module"):
            entry = f"export const render = renderWith(mount{module.title()});"
            cls._esm = assets.script("panel", module) + entry
            cls._stylesheets = [assets.styles(module)]

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"margin": 0} | params)

    def refresh(self) -> None:
        raise NotImplementedError

    def send(self, type: str, blob: bytes = b"", /, **fields: object) -> None:
        # One string and one buffer: Bokeh serialises nested values far more slowly than json.
        message = json.dumps({"type": type, **fields}, allow_nan=False, separators=(",", ":"))
        self._send_msg([message, blob] if blob else [message])

    def later(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Run a coroutine without holding up this visitor's other messages."""
        pn.state.execute(work)

    def _get_properties(self, doc: Any) -> dict[str, Any]:
        # A bundle is run as it is; anything else is first put through a TypeScript compiler.
        return super()._get_properties(doc) | {"bundle": f"dataloupe-{hash(self._esm)}"}

    def _do_ready(self) -> None:
        self.refresh()

    def _handle_msg(self, data: Any) -> None:
        try:
            fields = json.loads(data)
            handler = getattr(self, f"_do_{fields.pop('type')}")
            # Whatever the message causes leaves as one patch, and so lands in one frame.
            with pn.io.hold(policy="collect"):
                handler(**fields)
        except (AttributeError, LookupError, PermissionError, TypeError, ValueError):
            _log.exception("%s refused the message %.200r", type(self).__name__, data)


class StatePart(Part):
    """A part that is refreshed when any of the `_watched` parameters of its state changes."""

    _watched: ClassVar[tuple[str, ...]]
    __abstract = True

    def __init__(self, state: BrowserState, **params: Any) -> None:
        super().__init__(**params)
        self.state = state
        self.index = state.index
        state.param.watch(lambda *events: self.changed({e.name for e in events}), self._watched)

    def changed(self, names: set[str]) -> None:
        if self._models:
            self.refresh()


def job_status(job: Job[Any]) -> dict[str, object]:
    """Describe a job for `progressBar` in the page."""
    progress = vars(job.progress) if job.progress and job.is_running else None
    return {"isRunning": job.is_running, "progress": progress, "error": job.error}


def checked_position(value: object, count: int) -> int:
    if not isinstance(value, int) or not 0 <= value < count:
        raise IndexError(f"{value!r} is not a position among {count}")
    return value
