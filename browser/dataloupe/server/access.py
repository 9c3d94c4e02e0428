"""The token that keeps other users of the machine out. It guards every route, sockets too."""

import hashlib
import hmac
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, urlencode

from tornado.httputil import HTTPServerRequest, parse_cookie
from tornado.routing import Matcher, Rule
from tornado.web import Application, RequestHandler

from dataloupe.page import assets

_COOKIE_DAYS = 30


class Gate:
    def __init__(
        self, token: str, port: int, on_admit: Callable[[HTTPServerRequest], None]
    ) -> None:
        self.token = token
        # Browsers share cookies between ports, so each server needs a name of its own.
        self.cookie_name = f"dataloupe-{port}"
        self.cookie_value = hashlib.sha256(f"{port}:{token}".encode()).hexdigest()
        self._on_admit = on_admit

    def guard(self, application: Application) -> None:
        """Put the gate before every route that application has."""
        application.add_handlers(".*", [Rule(_Stopped(self), _GateHandler, {"gate": self})])

    def admits(self, request: HTTPServerRequest) -> bool:
        cookie = parse_cookie(request.headers.get("Cookie", "")).get(self.cookie_name, "")
        if "token" in request.arguments or not _same(cookie, self.cookie_value):
            return False
        self._on_admit(request)
        return True


class _Stopped(Matcher):
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        return None if self._gate.admits(request) else {}


class _GateHandler(RequestHandler):
    """Exchanges the token for a cookie and drops it from the address, or refuses."""

    def initialize(self, gate: Gate) -> None:
        self._gate = gate

    def prepare(self) -> None:
        gate = self._gate
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "no-referrer")
        pairs = parse_qsl(self.request.query, keep_blank_values=True)
        if not _same(dict(pairs).get("token", "").strip(), gate.token):
            self.set_status(403)
            self.finish(assets.read("locked.html"))
            return
        self.set_cookie(
            gate.cookie_name,
            gate.cookie_value,
            expires_days=_COOKIE_DAYS,
            path="",  # the browser then keeps it to a proxy's prefix, away from its other users
            httponly=True,
            samesite="Lax",
        )
        rest = urlencode([pair for pair in pairs if pair[0] != "token"], safe="/:")
        # Relative, so that it also holds behind a proxy's path prefix.
        self.redirect(f"./?{rest}" if rest else "./")


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))
