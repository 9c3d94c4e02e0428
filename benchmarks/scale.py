"""The large inputs that benchmarks.generate wrote, many visitors, and long scrolling."""

import argparse
import resource
import secrets
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil
from playwright.sync_api import Browser, expect

import dataloupe as dl
from benchmarks.app import measure_app, started
from benchmarks.crowd import repaints_ms
from benchmarks.page import READY_GRID, chromium_browser, fresh_page, interactions, script

Lines = Iterator[tuple[str, str]]
_SAMPLE, _VISITORS = 20_000, 20


def main() -> None:
    parts = {
        "open": _opening,
        "audit": _audit,
        "map": _map,
        "visitors": _visitors,
        "scroll": _scroll,
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=parts, action="append")
    parsed = parser.parse_args()
    with chromium_browser() as chromium:
        for name in parsed.only or parts:
            with (
                tempfile.TemporaryDirectory() as home,
                patch.dict("os.environ", DATALOUPE_HOME=home),
            ):
                for line in parts[name](chromium, parsed.folder.resolve(), home):
                    print("| {} | {} |".format(*line), flush=True)


def _opening(chromium: Browser, folder: Path, home: str) -> Lines:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        yield "Converting the .mat", fresh.submit(_converted, folder / "extra_32x32.mat").result()
    for name in ("extra_32x32.mat", "files", "ten-million"):
        figures = measure_app(chromium, str(folder / name))
        yield name, "; ".join(f"{step}: {np.median(each):.3g}" for step, each in figures.items())
    with started(chromium, str(folder / "ten-million"), home) as (page, server, _):
        grid = page.locator("[role=grid]")
        grid.evaluate("grid => grid.scrollTop = grid.scrollHeight")
        page.wait_for_timeout(500)
        first, shown = (int(grid.get_attribute(f"data-{each}") or 0) for each in ("first", "shown"))
        grid.press("End")
        expect(page.get_by_role("gridcell")).to_contain_text("all_9999999")
        yield (
            "ten-million",
            f"the scrollbar reaches {first + shown:,}; {_private_mb(server)} MB private",
        )


def _converted(path: Path) -> str:
    start = time.perf_counter()
    raw_mb = len(dl.load(path)) * 3072 / 1e6
    return f"{time.perf_counter() - start:.1f} s; {_peak_mb():,} MB for {raw_mb:,.0f} MB raw"


def _audit(chromium: Browser, folder: Path, home: str) -> Lines:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        yield "Audit of a million", fresh.submit(_audited, folder / "million").result()


def _audited(path: Path) -> str:
    start, dataset = time.perf_counter(), dl.load(path)
    groups = dl.audit(dataset).table["duplicate_group"]
    cost = f"{time.perf_counter() - start:.0f} s; {_peak_mb():,} MB"
    exact = dl.audit(dataset[:_SAMPLE]).table.dropna(subset="duplicate_group")
    members = exact.assign(found=groups).reset_index()[["index", "duplicate_group", "found"]]
    pairs = members.merge(members, on="duplicate_group").query("index_x < index_y")
    kept = (pairs["found_x"] == pairs["found_y"]).fillna(False).mean()
    return f"{cost}; {kept:.1%} of the {len(pairs)} pairs that exact search finds in {_SAMPLE:,}"


def _map(chromium: Browser, folder: Path, home: str) -> Lines:
    with started(chromium, str(folder / "million"), home) as (page, _, _):
        start, canvas = time.perf_counter(), page.locator("canvas[data-points='1000000']")
        page.get_by_role("tab", name="Map").click()
        canvas.wait_for(timeout=900_000)
        ready_s, rate = time.perf_counter() - start, canvas.evaluate(script("frames.js"), 5)
        yield "Map of a million", f"{ready_s:.0f} s; pans at {rate:.0f} frames a second"


def _visitors(chromium: Browser, folder: Path, home: str) -> Lines:
    with (
        patch.dict("os.environ", DATALOUPE_TOKEN=(token := secrets.token_hex())),
        started(chromium, str(folder / "million"), home) as (page, server, _),
        ProcessPoolExecutor(1, get_context("spawn")) as others,
    ):
        before, clicks = _private_mb(server), []
        crowd = others.submit(repaints_ms, f"{page.url}?token={token}", _VISITORS, 30)
        page.wait_for_timeout(8000)
        while not crowd.done():
            page.reload()
            page.locator(READY_GRID).wait_for()
            during, figures = _private_mb(server), interactions(page)
            clicks += [each for name in figures if name.endswith("(ms)") for each in figures[name]]
        times = crowd.result()
        yield (
            f"{_VISITORS} visitors",
            f"95% of {len(times)} screens within {np.quantile(times, 0.95):.0f} ms",
        )
        yield (
            "A real page among them",
            f"95% of {len(clicks)} repaints within {np.quantile(clicks, 0.95):.0f} ms",
        )
        time.sleep(40)  # Bokeh keeps a session for a while after its page has closed
        yield "Private MB before, during and after", f"{before}, {during}, {_private_mb(server)}"


def _scroll(chromium: Browser, folder: Path, home: str) -> Lines:
    with fresh_page(chromium) as page:
        page.set_content("<canvas id=plain width=1440 height=900></canvas>")
        yield (
            "A plain canvas",
            f"{page.locator('canvas').evaluate(script('frames.js'), 5):.0f} frames a second",
        )
    with started(chromium, str(folder / "million"), home) as (page, server, _):
        tools = page.context.new_cdp_session(page)
        for minute in range(1, 11):
            rate = page.locator("[role=grid]").evaluate(script("frames.js"), 60)
            tools.send("HeapProfiler.collectGarbage")
            heap_mb = tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6
            yield (
                f"Scrolling, minute {minute}",
                f"{rate:.0f} frames a second; page {heap_mb:.1f} MB; server {_private_mb(server)} "
                "MB",
            )


def _private_mb(process: psutil.Process) -> int:
    memory = process.memory_info()
    return int(memory.rss - memory.shared) // 10**6


def _peak_mb() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 // 10**6


if __name__ == "__main__":
    main()
