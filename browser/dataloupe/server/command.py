"""The server that the `dataloupe` command runs."""

import html
import ipaddress
import logging
import os
import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from panel.io.server import get_server
from tornado.httputil import HTTPServerRequest

from dataloupe.library import Library
from dataloupe.server.access import Gate
from dataloupe.server.page import page
from dataloupe_loaders.about import Recipe
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError

USUAL_PORT = 8642


class Server:
    """Serves sources to those who have its token.

    origins are the host names of proxies in front of it. Visitors may open paths and start
    downloads only if there are none and it listens on loopback, as they are then this user.
    """

    def __init__(
        self,
        sources: Sequence[Recipe | Dataset],
        *,
        host: str = "127.0.0.1",
        port: int | None = None,
        origins: Sequence[str] = (),
    ) -> None:
        origins = _checked_origins(origins)
        self._is_private = _is_loopback(host) and not origins
        library = Library(sources, can_open=self._is_private)
        library.visit(library.default_key)
        self._server = _listen(library, host, port)
        self._token = os.environ.get("DATALOUPE_TOKEN") or secrets.token_urlsafe(24)
        self._host, self._port = host, self._server.port
        application = self._server._tornado
        self._origins: set[str] = application.websocket_origins
        self._origins.clear()
        self._origins.update(
            origins, (f"{name}:{self._port}" for name in ("127.0.0.1", "localhost"))
        )
        Gate(self._token, self._port, self._allow_own_origin).guard(application)

    @property
    def url(self) -> str:
        host = socket.gethostname() if self._host in ("0.0.0.0", "::") else self._host
        host = f"[{host}]" if ":" in host else host
        return f"http://{host}:{self._port}/?token={quote(self._token, safe='')}"

    def run(self, *, open_browser: bool) -> None:
        """Serve until interrupted."""
        signal.signal(signal.SIGTERM, lambda *_: self.stop())
        with tempfile.TemporaryDirectory(prefix="dataloupe-") as private:
            if open_browser:
                _open_privately(self.url, Path(private))
            self._server.start()
            self._server.io_loop.start()

    def stop(self) -> None:
        loop = self._server.io_loop.asyncio_loop
        loop.call_soon_threadsafe(loop.stop)

    def _allow_own_origin(self, request: HTTPServerRequest) -> None:
        """Let a page open its socket at the address that served it, such as an SSH tunnel's."""
        is_expected = _is_loopback(request.host_name) or not _is_loopback(self._host)
        if is_expected and "*" not in request.host:
            self._origins.add(
                request.host.lower() if ":" in request.host else f"{request.host.lower()}:80"
            )


def _listen(library: Library, host: str, port: int | None) -> Any:
    logging.getLogger("tornado.access").setLevel(logging.ERROR)  # it would log mistyped tokens
    failure = None
    for attempt in (USUAL_PORT, 0) if port is None else (port,):
        try:
            return get_server(
                {"/": lambda: page(library)},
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


def _checked_origins(origins: Sequence[str]) -> list[str]:
    from_environment = filter(None, os.environ.get("BOKEH_ALLOW_WS_ORIGIN", "").split(","))
    names = [each.lower().split("://")[-1].strip("/ ") for each in (*origins, *from_environment)]
    if any("*" in name for name in names):
        raise DatasetError("An allowed origin must name a host, since * would admit every website.")
    return [name if ":" in name else f"{name}:80" for name in names]


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _open_privately(url: str, private: Path) -> None:
    """Open the browser through a file, since every user can read a command line with the token."""
    launcher = private / "open.html"
    launcher.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(url)}">')
    threading.Thread(target=_open_graphical, args=[launcher.as_uri()], daemon=True).start()


def _open_graphical(url: str) -> None:
    # Without a display, webbrowser would start lynx or w3m in the user's terminal.
    os.environ.pop("TERM", None)
    webbrowser.open(url)
