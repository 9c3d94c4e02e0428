"""Behind nginx, behind Panel's logins, and through restarts."""

import asyncio
import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
import requests
from bokeh.util.token import generate_jwt_token
from playwright.sync_api import expect
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from tests import servers
from tests.sockets import Visitor


@contextmanager
def nginx(folder, port, upstream):
    """Run the configuration that the manual gives."""
    if not (program := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        pytest.skip("nginx is not installed")
    manual = (servers.ROOT / "docs/serving.md").read_text()
    location = manual.partition("```nginx")[2].partition("```")[0].replace("8642", str(upstream))
    places = "".join(
        f"{kind}_temp_path {folder};"
        for kind in ("client_body", "fastcgi", "uwsgi", "scgi", "proxy")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log off; {places} server {{ listen 127.0.0.1:{port}; {location} }} }}"
    )
    with subprocess.Popen([program, "-c", folder / "nginx.conf", "-e", folder / "log"]) as process:
        try:
            servers.wait_until((folder / "pid").exists)
            yield f"http://127.0.0.1:{port}/loupe/"
        finally:
            process.terminate()


def test_behind_nginx_the_view_returns_after_a_restart(visit, swatches, tmp_path):
    public, own = servers.free_port(), servers.free_port()
    words = [swatches, "--port", own, "--allow-origin", f"127.0.0.1:{public}"]
    with nginx(tmp_path, public, own) as url:
        with servers.command(*words, DATALOUPE_TOKEN="fixed"):
            expect(visit(url).page.get_by_role("grid")).to_have_count(0)
            screen = visit(f"{url}?token=fixed&split=train").showing(4000)
            assert [each["path"] for each in screen.page.context.cookies()] == ["/loupe"]
            screen.bar("cat").click()
            screen.showing(400).grid.press("End")
            expect(screen.page).to_have_url(f"{url}?split=train&label=cat")
            first = screen.showing(400).number("data-first")
        expect(screen.page.get_by_role("alert")).to_contain_text("connection to the server is lost")
        with servers.command(*words, DATALOUPE_TOKEN="fixed"):
            expect(screen.page.get_by_text("connection to the server is lost")).to_be_hidden()
            assert screen.showing(400).number("data-first") == first > 0
            screen.open_tab("Splits")
            expect(screen.page.get_by_label("Label counts").locator(".bk-Figure")).to_be_visible()


class Provider(BaseHTTPRequestHandler):
    """An OAuth provider that knows one user."""

    def do_GET(self):
        asked = parse_qs(urlsplit(self.path).query)
        if "redirect_uri" not in asked:
            return self.answer({"email": "ada@example.org"})
        self.send_response(302)
        self.send_header(
            "Location",
            f"{asked['redirect_uri'][0]}?{urlencode({'code': 'c', 'state': asked['state'][0]})}",
        )
        return self.end_headers()

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer({"access_token": "t", "expires_in": 3600})

    def answer(self, content):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@pytest.fixture
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def opens_without_login(running):
    async def connect():
        origin = {"Origin": running.base.rpartition("/")[0]}
        request = HTTPRequest(running.base.replace("http", "ws") + "/ws", headers=origin)
        try:
            return await (
                await websocket_connect(request, subprotocols=["bokeh", generate_jwt_token("s")])
            ).read_message()
        except HTTPClientError:
            return None

    with requests.Session() as http, ThreadPoolExecutor(1) as aside:
        http.trust_env = False
        return (
            http.get(running.base, allow_redirects=False).status_code == 200
            or aside.submit(asyncio.run, connect()).result()
        )


@pytest.mark.parametrize("login", ["password", "oauth"])
def test_panels_logins_guard_the_page_and_allow_decisions(visit, swatches, provider, login):
    urls = {f"{name}_URL": f"{provider}/{name}" for name in ("AUTHORIZE", "TOKEN", "USER")}
    options = ["--basic-auth", "sesame"]
    if login == "oauth":
        options = [
            "--oauth-provider=generic",
            "--oauth-key=k",
            "--oauth-secret=s",
            f"--oauth-extra-params={urls}",
        ]
    with servers.panel_serve(swatches, options=[*options, "--cookie-secret=crumbs"]) as running:
        assert not opens_without_login(running)
        screen = visit(running.url("label=cat"), refused="https://")  # the login page's fonts
        if login == "password":
            screen.page.locator("[name=username]").fill("ada")
            screen.page.locator("[name=password]").fill("sesame")
            screen.page.keyboard.press("Enter")
        screen.showing(500).click_tile(0)
        screen.page.keyboard.press("x")
        screen.showing(499)


def test_read_only_server_takes_nothing_from_a_socket_and_names_no_path(swatches, home):
    async def meddle(url):
        visitor = await Visitor.arrive(url)
        for part in ("Grid", "Inspector"):
            visitor.say(part, "ready")
        visitor.say("Grid", "pick", epoch=1, position=0, range=[0, 0], how="click")
        code = (await visitor.hear("image"))["sample"]["code"]
        visitor.say("Review", "decide", kind="exclude")
        visitor.say("Review", "keep", name="mine", isKept=True)
        visitor.say("Review", "attach", name="../../x.csv", size=0, split="", classes="")
        visitor.say("Picker", "path", text="/")
        visitor.say("Picker", "ready")
        heard = await visitor.hear("shelves")
        visitor.leave()
        return code, heard["review"]["error"], len(heard["shelves"]["shelves"])

    with (
        servers.command(swatches, "--read-only", refuses=True, DATALOUPE_HOME=str(home)) as running,
        ThreadPoolExecutor(1) as aside,
    ):
        code, error, shelves = aside.submit(asyncio.run, meddle(running.url())).result(60)
    assert (str(swatches.parent) in code, "read-only" in error, shelves) == (False, True, 1)
    assert not (home / "reviews").exists()
