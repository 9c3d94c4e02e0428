"""Timing what happens in the page, wherever it is shown."""

import os
import platform
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, sync_playwright

Figures = dict[str, list[float]]

FIRST_START, LATER_START = "First start to pictures (s)", "Later start to pictures (s)"
CLICK, OPEN = "Label click to repainted grid (ms)", "Open a sample (ms)"
MEMORY = "Server memory (MB)"
READY_GRID = "[role=grid][aria-busy=false]"
_REST_MS = 200  # as a person pauses between clicks


def script(name: str) -> str:
    """Return a file's one function, as Playwright takes it."""
    return Path(__file__).with_name(name).read_text().rstrip(";\n")


def environment(home: str) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return kept | {"DATALOUPE_HOME": home}


@contextmanager
def chromium_browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print(
            f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, "
            f"Panel {version('panel')}, Chromium {chromium.version}"
        )
        yield chromium


@contextmanager
def fresh_page(chromium: Browser) -> Iterator[Page]:
    """Yield a page that has nothing cached."""
    with chromium.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.wait_for_timeout(500)  # Chromium is still busy just after it opens a page
        yield page


def first_pictures_at(page: Page) -> float:
    # Playwright's own waiting polls ever more slowly, and would add up to half a second.
    find = """(ready) => {
        const inside = (root) => root && (root.querySelector(ready) ||
            [...root.querySelectorAll("*")].some((each) => inside(each.shadowRoot)));
        return inside(document) && Date.now() / 1000;
    }"""
    return float(page.wait_for_function(find, arg=READY_GRID, timeout=600_000).json_value())


def interactions(page: Page) -> Figures:
    """Click each of five labels, jump to its end, and open a sample. Nothing is seen twice."""
    grid, inspector = page.locator("[role=grid]"), page.locator("[aria-label=Inspector]")
    bars = page.locator("[data-facet=label] button.bar, [data-facet=character] button.bar")
    shown = float(grid.get_attribute("data-shown") or 0)
    clicks, jumps, opens = [], [], []
    for number in range(min(5, bars.count())):
        clicks.append(timed(grid, "data-epoch", aimed_click(bars.nth(number), 20, 10)))
        if grid.evaluate("grid => grid.scrollHeight > 2 * grid.clientHeight"):
            jumps.append(timed(grid, "data-first", partial(page.keyboard.press, "End")))
        opens.append(timed(inspector, "data-row", aimed_click(grid, 40, 40)))
        page.keyboard.press("Escape")
    return {
        CLICK: clicks,
        "Jump to the end (ms)": jumps,
        OPEN: opens,
        "Pictures on screen": [shown],
    }


def aimed_click(target: Locator, x: int, y: int) -> Callable[[], None]:
    """Move there now and click later. Locator.click would run its own checks in the page."""
    target.page.wait_for_timeout(_REST_MS)
    box = target.bounding_box()
    assert box
    target.page.mouse.move(box["x"] + x, box["y"] + y)
    return partial(target.page.mouse.click, box["x"] + x, box["y"] + y)


def timed(target: Locator, changing: str, act: Callable[[], object]) -> float:
    target.page.wait_for_timeout(_REST_MS)
    target.evaluate(script("interaction.js"), changing)
    act()
    return float(target.page.evaluate("window.interactionMs"))
