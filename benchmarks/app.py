"""The served app, timed in Chromium."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Locator, Page

READY_GRID = "[role=grid][aria-busy=false]"
_TIMER = Path(__file__).with_name("interaction.js").read_text().rstrip(";\n")
_REST_MS = 150  # as a person pauses between clicks


def measure_app(chromium: Browser, source: str, runs: int) -> dict[str, float]:
    """Return each step's median over so many runs."""
    samples: dict[str, list[float]] = {}
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as home:
            with _started(chromium, source, home) as (_page, _server, first_s):
                pass
            with _started(chromium, source, home) as (page, server, later_s):
                steps = {
                    "First start to pictures (s)": [first_s],
                    "Later start to pictures (s)": [later_s],
                }
                steps |= interactions(page)
                steps["Pictures on screen"] = [_pictures_on_screen(page)]
                steps["Server memory (MB)"] = [psutil.Process(server.pid).memory_info().rss / 1e6]
        for name, values in steps.items():
            samples.setdefault(name, []).extend(values)
    return {name: statistics.median(values) for name, values in samples.items()}


def interactions(page: Page) -> dict[str, list[float]]:
    """Click each of five labels, jump to its end, and open a sample. Nothing is seen twice."""
    grid, inspector = page.locator("[role=grid]"), page.locator("[aria-label=Inspector]")
    bars = page.locator("[data-facet=label] button.bar, [data-facet=character] button.bar")
    clicks, jumps, opens = [], [], []
    for number in range(min(5, bars.count())):
        clicks.append(_timed(grid, "data-epoch", _aimed_click(bars.nth(number), 20, 10)))
        if grid.evaluate("grid => grid.scrollHeight > 2 * grid.clientHeight"):
            grid.focus()
            jumps.append(_timed(grid, "data-first", partial(page.keyboard.press, "End")))
        opens.append(_timed(inspector, "data-row", _aimed_click(grid, 40, 40)))
        page.keyboard.press("Escape")
    return {
        "Label click to repainted grid (ms)": clicks,
        "Jump to the end (ms)": jumps or [float("nan")],
        "Open a sample (ms)": opens,
    }


def _aimed_click(target: Locator, x: int, y: int) -> Callable[[], None]:
    """Move there now and click later. Locator.click would run its own checks in the page."""
    target.page.wait_for_timeout(_REST_MS)
    box = target.bounding_box()
    assert box
    target.page.mouse.move(box["x"] + x, box["y"] + y)
    return partial(target.page.mouse.click, box["x"] + x, box["y"] + y)


def _timed(target: Locator, changing: str, act: Callable[[], object]) -> float:
    target.page.wait_for_timeout(_REST_MS)
    target.evaluate(_TIMER, changing)
    act()
    return float(target.page.evaluate("window.interactionMs"))


def _pictures_on_screen(page: Page) -> float:
    page.get_by_role("button", name="Clear", exact=True).click()
    page.wait_for_timeout(_REST_MS)
    return float(page.locator(READY_GRID).get_attribute("data-shown") or 0)


@contextmanager
def _started(
    chromium: Browser, source: str, home: str
) -> Iterator[tuple[Page, "subprocess.Popen[str]", float]]:
    """Run the command and open its URL in a browser that has nothing cached."""
    environment = {**os.environ, "DATALOUPE_HOME": home}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-m", "dataloupe", source, "--no-open"]
    with chromium.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.wait_for_timeout(500)  # Chromium is still busy just after it opens a page
        start = time.time()
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=environment
        ) as server:
            try:
                assert server.stdout
                url = next(
                    found[0]
                    for line in server.stdout
                    if (found := re.search(r"http\S+token=\S+", line))
                )
                page.goto(url, wait_until="commit")
                yield page, server, _first_pictures_at(page) - start
            finally:
                server.terminate()


def _first_pictures_at(page: Page) -> float:
    # Playwright's own waiting polls ever more slowly, and would add up to half a second.
    find = """() => {
        const inside = (root) => root && (root.querySelector("%s") ||
            [...root.querySelectorAll("*")].some((each) => inside(each.shadowRoot)));
        return inside(document) && Date.now() / 1000;
    }"""
    return float(page.wait_for_function(find % READY_GRID, timeout=600_000).json_value())
