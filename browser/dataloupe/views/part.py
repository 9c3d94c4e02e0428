"""The base of every view: a script in the page, and a message channel to it."""

import json
import logging
from collections.abc import Callable, Coroutine
from typing import Any, ClassVar

import msgspec
import panel as pn
import param
from panel.custom import JSComponent

from dataloupe.foresight import foresight
from dataloupe.jobs import Job
from dataloupe.page import assets
from dataloupe.views import transport
from dataloupe.views.state import BrowserState
from dataloupe.views.trust import is_anonymous
from dataloupe_loaders.errors import DatasetError

_CHUNK_BYTES = 2**20
_REFUSALS = (
    AttributeError,
    DatasetError,
    LookupError,
    PermissionError,
    RecursionError,
    TypeError,
    ValueError,
)
_log = logging.getLogger(__name__)


class Part(JSComponent):
    """Draws with ``page/web/<_module>.js``, whose message ``{type: "x", ...}`` calls ``_do_x``.

    A message is refused unless its fields have the types that the method declares.

    The page says "ready" whenever it is drawn anew, and `refresh` tells it all that it shows.
    """

    still = param.String(doc="HTML of ours to show until Python answers, as in a saved notebook.")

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
        self._file = "", b""

    def refresh(self) -> None:
        """Tell the page all that this part shows."""

    def send(self, type: str, blob: bytes = b"", /, **fields: object) -> None:
        # One string and one buffer: Bokeh serialises nested values far more slowly than json.
        message = json.dumps({"type": type, **fields}, allow_nan=False, separators=(",", ":"))
        transport.deliver(self, [message, blob] if blob else [message])

    def send_file(self, name: str, data: bytes) -> None:
        """Have the page save a file, which it then fetches chunk by chunk."""
        self._file = name, data
        self._do_more(0)

    def later(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Run a coroutine without holding up this visitor's other messages."""
        pn.state.execute(work)

    def _do_ready(self) -> None:
        self.refresh()

    def _do_more(self, offset: int) -> None:
        name, data = self._file
        end = checked_position(offset, len(data) + 1) + _CHUNK_BYTES
        if end >= len(data):
            self._file = "", b""
        if name:
            self.send("file", data[offset:end], name=name, offset=offset, size=len(data))

    def _handle_msg(self, data: Any) -> None:
        try:
            fields = msgspec.json.decode(data, type=dict[str, Any])
            handler = getattr(self, f"_do_{(kind := fields.pop('type'))}")
            types = handler.__annotations__
            fields = {name: msgspec.convert(value, types[name]) for name, value in fields.items()}
            if kind != "foresee":
                foresight.hold_back()
            with transport.one_patch():
                if kind == "ready":
                    transport.send_without_delay()
                    self.send("heard")  # or a part with nothing to show yet would ask again
                handler(**fields)
        except _REFUSALS as error:
            _log.warning("%s refused the message %.200r: %.200r", type(self).__name__, data, error)

    def _get_properties(self, doc: Any) -> dict[str, Any]:
        # A bundle is run as it is; anything else is first put through a TypeScript compiler.
        return super()._get_properties(doc) | {"bundle": f"dataloupe-{hash(self._esm)}"}


class StatePart(Part):
    """A part that, while it is on a page, is refreshed when its `_watched` parameters change."""

    _watched: ClassVar[tuple[str, ...]] = ()
    __abstract = True

    def __init__(self, state: BrowserState, **params: Any) -> None:
        super().__init__(**params)
        self.state = state
        self.index = state.index
        self.is_read_only = is_anonymous() if state.read_only is None else state.read_only
        self._watcher: Any = None

    def changed(self, names: set[str]) -> None:
        self.refresh()

    def _do_poll(self) -> None:
        self.state.poll()
        self.refresh()

    def _do_unfilter(self) -> None:
        self.state.query = self.state.query.unfiltered()

    def _do_open(self, row: int) -> None:
        self.state.step_to(checked_position(row, len(self.index.table)))

    def _get_model(self, *arguments: Any, **options: Any) -> Any:
        if self._watched and self._watcher is None:
            self._watcher = self.state.param.watch(
                lambda *events: self.changed({event.name for event in events}), self._watched
            )
        return super()._get_model(*arguments, **options)

    def _cleanup(self, root: Any = None) -> None:
        super()._cleanup(root)
        if self._watcher and not self._models:
            self.state.param.unwatch(self._watcher)
            self._watcher = None


class JobTab(StatePart):
    """A tab that starts a job which all visitors share, and shows its progress until it is done."""

    __abstract = True

    @property
    def _job(self) -> Job[Any]:
        raise NotImplementedError

    def _awaited(self) -> Any:
        """Return the job's result, or None after telling the page how far it is."""
        job = self._job
        if not job.is_cancelled:
            job.start()
        if (result := job.result) is None:
            self.send("working", job=awaited_status(job), isCancelled=job.is_cancelled)
        return result

    def _do_cancel(self) -> None:
        self._job.cancel()
        self.refresh()

    def _do_start(self) -> None:
        self._job.start()
        self.refresh()


def job_status(job: Job[Any]) -> dict[str, object]:
    """Describe a job for `progressBar` in the page."""
    progress = vars(job.progress) if job.progress and job.is_running else None
    return {"isRunning": job.is_running, "progress": progress, "error": job.error}


def awaited_status(job: Job[Any]) -> dict[str, object]:
    """Describe a job that had no result a moment ago. If it has one now, the page asks again."""
    status = job_status(job)
    return status | {"isRunning": status["isRunning"] or job.result is not None}


def checked_position(value: object, count: int) -> int:
    if not isinstance(value, int) or not 0 <= value < count:
        raise IndexError(f"{value!r} is not a position among {count}")
    return value
