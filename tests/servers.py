"""The two ways of serving, as real processes on loopback."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]


@dataclass
class Running:
    base: str
    token: str | None
    process: subprocess.Popen
    log: Path

    def url(self, search=""):
        parts = [f"token={self.token}"] * bool(self.token) + [search] * bool(search)
        return f"{self.base}?{'&'.join(parts)}" if parts else self.base


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


@contextmanager
def process(arguments, announcement, *, cwd=None, refuses=False, **environment):
    """Run Python until its output matches, and fail if it logs a fault in our code."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log"
        # The mirror is a closed port, so that no test can reach a real host.
        own = {"DATALOUPE_HOME": folder, "DATALOUPE_MIRROR": f"http://127.0.0.1:{free_port()}"}
        with log.open("w") as output:
            child = subprocess.Popen(
                [sys.executable, *map(str, arguments)],
                stdout=output,
                stderr=output,
                cwd=cwd or folder,
                env=os.environ | own | environment,
            )

        def announced():
            assert child.poll() is None, log.read_text()
            return re.search(announcement, log.read_text())

        try:
            yield child, wait_until(announced), log
        finally:
            child.terminate()
            child.wait(20)
        ours = r'File ".*/(browser|loaders|site-packages)/dataloupe(_loaders)?/'
        assert not re.search(f"{ours}|refused the message", log.read_text()) or refuses, (
            log.read_text()
        )


@contextmanager
def command(*arguments, open_browser=False, **environment):
    words = ["-m", "dataloupe", *arguments, *["--no-open"] * (not open_browser)]
    with process(words, r"(http://\S+)\?token=(\S+)\n", **environment) as (child, found, log):
        yield Running(found[1], found[2], child, log)


@contextmanager
def panel_serve(*arguments, script=ROOT / "apps/dashboard.py", options=()):
    port = free_port()
    words = ["-m", "panel", "serve", script, "--address", "127.0.0.1", "--port", port]
    words += ["--allow-websocket-origin", f"127.0.0.1:{port}", *options, "--args", *arguments]
    with process(words, "process id") as (child, _, log):
        yield Running(f"http://127.0.0.1:{port}/{Path(script).stem}", None, child, log)
