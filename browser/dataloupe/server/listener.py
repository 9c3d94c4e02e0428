"""Our own server: on loopback unless told otherwise, and only for those who have its token."""

import asyncio
import contextlib
import ipaddress
import logging
import os
import secrets
import socket
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any
from urllib.parse import quote

from panel.io.server import get_server
from panel.viewable import Viewable
from tornado.httputil import HTTPServerRequest
from tornado.websocket import WebSocketClosedError

from dataloupe.server.access import Gate
from dataloupe.views.trust import behind_token
from dataloupe_loaders.errors import DatasetError

USUAL_PORT = 8642
LOOPBACK = "127.0.0.1"


class Server:
    """Serves a page on a thread of its own. origins are the names of proxies in front of it."""

    def __init__(
        self, *, host: str = LOOPBACK, port: int | None = None, origins: Sequence[str] = ()
    ) -> None:
        self._host, self._port = host, port
        self._origins = _checked_origins(origins)
        self._token = os.environ.get("DATALOUPE_TOKEN") or secrets.token_urlsafe(24)
        self._stopped = threading.Event()
        self.is_private = _is_loopback(host) and not self._origins
        """Whether every visitor is the user who started it."""

    @property
    def url(self) -> str:
        host = socket.gethostname() if self._host in ("0.0.0.0", "::") else self._host
        host = f"[{host}]" if ":" in host else host
        return f"http://{host}:{self._port}/?token={quote(self._token, safe='')}"

    def start(self, page: Callable[[], Viewable]) -> None:
        """Return once it listens. page is called for each visitor."""
        listening: Future[None] = Future()

        def run() -> None:
            try:
                asyncio.run(self._serve(page, listening))
            finally:
                self._stopped.set()

        threading.Thread(target=run, daemon=True).start()
        listening.result()

    def wait(self) -> None:
        """Serve until Ctrl+C or `stop`."""
        with contextlib.suppress(KeyboardInterrupt):
            while not self._stopped.wait(0.5):
                pass  # on Windows, Ctrl+C cannot end a wait without a limit
        self.stop()

    def stop(self) -> None:
        if not self._stopped.is_set():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._stopped.wait(5)

    async def _serve(self, page: Callable[[], Viewable], listening: Future[None]) -> None:
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        self._loop.set_exception_handler(_log_unless_a_tab_closed)
        try:
            server = _listen(page, self._host, self._port)
        except Exception as error:
            listening.set_exception(error)
            return
        self._port = port = server.port
        self._allowed: set[str] = server._tornado.websocket_origins
        self._allowed.clear()
        self._allowed.update(self._origins, (f"{name}:{port}" for name in (LOOPBACK, "localhost")))
        Gate(self._token, port, self._allow_own_origin).guard(server._tornado)
        server.start()
        listening.set_result(None)
        await self._stopping.wait()
        server.unlisten()
        for session in server.get_sessions():
            for connection in list(session._subscribed_connections):
                connection._socket.close()
        await asyncio.sleep(0.1)  # replies on their way out would otherwise end in tracebacks

    def _allow_own_origin(self, request: HTTPServerRequest) -> None:
        """Let a page open its socket at the address that served it, such as an SSH tunnel's."""
        is_expected = _is_loopback(request.host_name) or not _is_loopback(self._host)
        if is_expected and "*" not in request.host:
            self._allowed.add(_with_port(request.host.lower()))


def _listen(page: Callable[[], Viewable], host: str, port: int | None) -> Any:
    logging.getLogger("tornado.access").setLevel(logging.ERROR)  # it would log mistyped tokens
    logging.getLogger("bokeh.server.views.ws").setLevel(logging.ERROR)  # and each closed tab
    failure = None

    def guarded_page() -> Viewable:
        mark = behind_token.set(True)
        try:
            return page()
        finally:
            behind_token.reset(mark)

    for attempt in (USUAL_PORT, 0) if port is None else (port,):
        try:
            return get_server(
                {"/": guarded_page},
                address=host,
                port=attempt,
                # Bokeh copies these into the page, where scripts could read the cookie.
                include_cookies=[],
                include_headers=["Host"],
            )
        except (OSError, OverflowError) as error:
            failure = getattr(error, "strerror", None) or error
    where = host if port is None else f"{host}:{port}"
    raise DatasetError(f"Cannot listen on {where}: {failure}. Try another --port or --host.")


def _log_unless_a_tab_closed(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    if not isinstance(context.get("exception"), WebSocketClosedError):
        loop.default_exception_handler(context)


def _checked_origins(origins: Sequence[str]) -> list[str]:
    from_environment = filter(None, os.environ.get("BOKEH_ALLOW_WS_ORIGIN", "").split(","))
    names = [each.lower().split("://")[-1].strip("/ ") for each in (*origins, *from_environment)]
    if any("*" in name for name in names):
        raise DatasetError("An allowed origin must name a host, since * would admit every website.")
    return [_with_port(name) for name in names]


def _with_port(host: str) -> str:
    """Bokeh takes an origin without a port for port 80, whatever its scheme."""
    return host if ":" in host else f"{host}:80"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
