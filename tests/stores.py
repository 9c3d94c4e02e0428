"""A real S3 server on loopback, and a proxy in front of it that counts bytes and can fail."""

import http.client
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import s3fs

from tests.servers import free_port, wait_until

KEYS = {"key": "test", "secret": "not-for-the-page"}


@contextmanager
def seaweed():
    """Yield the port of a server that has a bucket named data."""
    if not (weed := shutil.which("weed")):
        pytest.skip("SeaweedFS is not installed: conda install -c conda-forge seaweedfs")
    ports = {
        f"-{role}.port{kind}": free_port()
        for role in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    with tempfile.TemporaryDirectory() as folder:
        words = [weed, "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
        words += ["-master.telemetry=false", "-master.raftHashicorp", "-s3.port.iceberg=0"]
        words += ["-volume.max=20", "-master.volumeSizeLimitMB=64"]
        words += [f"-{role}.localSocket={folder}/{role}.sock" for role in ("filer", "s3")]
        words += [f"{flag}={port}" for flag, port in ports.items()]
        keys = {"AWS_ACCESS_KEY_ID": KEYS["key"], "AWS_SECRET_ACCESS_KEY": KEYS["secret"]}
        with subprocess.Popen(words, cwd=folder, env=keys, stderr=subprocess.DEVNULL) as server:
            try:
                wait_until(lambda: _listens(ports["-s3.port"]))
                client(ports["-s3.port"]).mkdir("data")
                yield ports["-s3.port"]
            finally:
                server.kill()


def options(port):
    return {**KEYS, "endpoint_url": f"http://127.0.0.1:{port}"}


def client(port):
    return s3fs.S3FileSystem(**options(port), use_listings_cache=False)


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


class _Relay(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream)
        upstream.request(self.command, self.path, headers=dict(self.headers))
        answer = upstream.getresponse()
        body = answer.read()
        upstream.close()
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name != "Transfer-Encoding":
                self.send_header(name, value)
        if not answer.getheader("Content-Length"):
            self.send_header("Content-Length", len(body))
        self.end_headers()
        if body and self.server.cuts and "?" not in self.path:
            self.server.cuts -= 1
            body, self.close_connection = body[: len(body) // 2], True
        self.server.sent += len(body)
        self.wfile.write(body)

    do_HEAD = do_GET


@contextmanager
def relay(upstream):
    """Yield a proxy, whose `sent` counts bytes and whose `cuts` breaks off so many answers."""
    ThreadingHTTPServer.request_queue_size = 128
    with ThreadingHTTPServer(("127.0.0.1", 0), _Relay) as proxy:
        proxy.upstream, proxy.sent, proxy.cuts = upstream, 0, 0
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        yield proxy
        proxy.shutdown()
