"""The command's token, tried against a real server."""

import asyncio
import re
from urllib.parse import urlsplit

import psutil
import pytest
import requests
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from tests import servers


@pytest.fixture(scope="module")
def server():
    with servers.command() as running:
        yield running


@pytest.fixture
def http():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def opens_socket(server, http, *, cookies, origin):
    page = http.get(server.url()).text
    session_token = re.search(r'"token":\s*"([^"]+)"', page)[1]
    headers = {"Origin": origin}
    if cookies:
        headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in http.cookies.items())

    async def connect():
        request = HTTPRequest(server.base.replace("http", "ws") + "ws", headers=headers)
        try:
            connection = await websocket_connect(request, subprotocols=["bokeh", session_token])
        except HTTPClientError:
            return False
        greeting = await connection.read_message()
        connection.close()
        return "ACK" in greeting

    return asyncio.run(connect())


def test_listens_on_loopback_only(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize("path", ["", "?token=wrong", "?token=", "ws", "autoload.js", "metadata"])
def test_nothing_is_served_without_the_token(server, http, path):
    response = http.get(server.base + path)
    assert response.status_code == 403
    assert "Captchas" not in response.text


def test_token_becomes_a_cookie_and_leaves_the_address(server, http):
    response = http.get(server.url("length=3"))
    assert response.url == server.base + "?length=3"
    assert "Captchas" in response.text
    cookie = response.history[0].headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert (
        server.token
        not in cookie + response.text + server.log.read_text().split(server.token, 1)[1]
    )


def test_socket_needs_the_cookie_and_its_own_origin(server, http):
    own = server.base.rstrip("/")
    assert opens_socket(server, http, cookies=True, origin=own)
    assert opens_socket(server, http, cookies=True, origin=own.replace("127.0.0.1", "localhost"))
    assert not opens_socket(server, http, cookies=False, origin=own)
    assert not opens_socket(server, http, cookies=True, origin="http://localhost:1")


def test_second_run_gets_its_own_port_and_token(server):
    with servers.command() as second:
        assert urlsplit(second.base).port != urlsplit(server.base).port
        assert second.token != server.token


def test_token_can_be_fixed_and_stays_off_the_browser_command_line(tmp_path):
    seen = tmp_path / "seen"
    browser = tmp_path / "browser"
    browser.write_text(
        f'#!/bin/sh\n{{ echo "$1"; cat "${{1#file://}}"; }} > {seen}.tmp; mv {seen}.tmp {seen}\n'
    )
    browser.chmod(0o700)
    with servers.command(
        open_browser=True, BROWSER=str(browser), DATALOUPE_TOKEN="sesame"
    ) as running:
        servers.wait_until(seen.exists)
    argument, content = seen.read_text().split("\n", 1)
    assert running.token == "sesame"
    assert "sesame" not in argument
    assert running.url() in content
