"""The app that the command serves."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
from playwright.sync_api import Browser, Page

from benchmarks.page import Figures, environment, first_pictures_at, fresh_page, interactions


def measure_app(chromium: Browser, source: str) -> Figures:
    with tempfile.TemporaryDirectory() as home:
        with _started(chromium, source, home) as (_, _, first_s):
            figures = {"First start to pictures (s)": [first_s]}
        with _started(chromium, source, home) as (page, server, later_s):
            figures |= {"Later start to pictures (s)": [later_s]} | interactions(page)
            return figures | {"Server memory (MB)": [server.memory_info().rss / 1e6]}


@contextmanager
def _started(
    chromium: Browser, source: str, home: str
) -> Iterator[tuple[Page, psutil.Process, float]]:
    command = [sys.executable, "-m", "dataloupe", source, "--no-open"]
    with fresh_page(chromium) as page:
        start = time.time()
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=environment(home)
        ) as server:
            try:
                urls = (re.search(r"http\S+token=\S+", line) for line in server.stdout or ())
                page.goto(next(filter(None, urls))[0], wait_until="commit")
                yield page, psutil.Process(server.pid), first_pictures_at(page) - start
            finally:
                server.terminate()
