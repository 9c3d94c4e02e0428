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

from benchmarks.features import page_features
from benchmarks.page import (
    FIRST_START,
    LATER_START,
    MEMORY,
    Figures,
    environment,
    first_pictures_at,
    fresh_page,
    interactions,
)


def measure_app(chromium: Browser, source: str) -> Figures:
    with tempfile.TemporaryDirectory() as home:
        with started(chromium, source, home) as (_, _, first_s):
            figures = {FIRST_START: [first_s]}
        with started(chromium, source, home) as (page, server, later_s):
            figures |= {LATER_START: [later_s]} | interactions(page)
            return figures | {MEMORY: [server.memory_info().rss / 1e6]}


def measure_features(chromium: Browser, source: str) -> Figures:
    with tempfile.TemporaryDirectory() as home, started(chromium, source, home) as (page, _, _):
        return page_features(page)


@contextmanager
def started(
    chromium: Browser, source: str, home: str, *options: str
) -> Iterator[tuple[Page, psutil.Process, float]]:
    command = [sys.executable, "-m", "dataloupe", source, *options, "--no-open"]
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
