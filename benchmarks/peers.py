"""Time dataloupe beside its peers in one run, and print each step's ratio to the best of them."""

import argparse
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, Locator, Page

from benchmarks import page as steps
from benchmarks.app import measure_app
from benchmarks.page import Figures, aimed_click, chromium_browser, environment, fresh_page, script
from tests.servers import free_port

AUDIT = "Audit, cold (s)"
_CLEANVISION = "import sys, cleanvision; cleanvision.Imagelab(data_path=sys.argv[1]).find_issues()"


@dataclass(frozen=True)
class Peer:
    pictures: str
    bars: Callable[[Page, list[str]], Iterable[Locator]]
    """Opens the labels' filter, and returns what to click for each label."""
    sample: str | None = None
    """What to click to open a sample, whose picture is then `opened`."""
    opened: str = ""
    shows_none_at_first: bool = False
    advert: str = ""
    """The text that closes one."""


def _fiftyone_bars(page: Page, labels: list[str]) -> Iterator[Locator]:
    page.locator("[data-cy=sidebar-field-arrow-enabled-ground_truth]").click()
    for label in labels[1:]:
        page.locator("[data-cy='selector-sidebar-search-ground_truth.label']").click()
        page.keyboard.type(label)
        page.wait_for_timeout(1000)
        yield page.locator("[data-cy^=selector-result-]").last
        page.locator(f"[data-cy='checkbox-{label}']").click()  # or the next would be added to it


def _spotlight_bars(page: Page, labels: list[str]) -> list[Locator]:
    page.get_by_text("Histogram", exact=True).first.click()
    return [page.locator("rect.interactiveArea").nth(number) for number in range(1, len(labels))]


def _atlas_bars(page: Page, labels: list[str]) -> list[Locator]:
    return [page.locator(f"button[title='{label}']") for label in labels[1:]]


_PEERS = {
    "fiftyone": Peer(
        "[data-cy=looker] canvas",
        _fiftyone_bars,
        "[data-cy=looker]",
        "[data-cy=modal-looker-container] canvas",
        advert="Dismiss",
    ),
    "spotlight": Peer(
        "img[alt=picture]",
        _spotlight_bars,
        "[class*=CategoricalCell]",
        "img[alt=picture]",
        shows_none_at_first=True,
    ),
    "atlas": Peer("img[src^='data:image'], img[src^='blob:']", _atlas_bars),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument(
        "sources", nargs="+", type=Path, help="folders of class folders, or of train and test"
    )
    for name in (*_PEERS, "cleanvision"):
        parser.add_argument(f"--{name}", metavar="PYTHON", help="that of its own environment")
    parsed = parser.parse_args()
    with chromium_browser() as chromium:
        for source in (each.resolve() for each in parsed.sources):
            runs = [measure_app(chromium, str(source)) for _ in range(3)]
            results = {
                "dataloupe": {step: [x for run in runs for x in run[step]] for step in runs[0]}
            }
            for name in _PEERS:
                if python := getattr(parsed, name):
                    results[name] = _measure(chromium, name, python, source)
            if parsed.cleanvision:
                results["dataloupe"][AUDIT] = _cold_s(
                    sys.executable, "-m", "dataloupe", "audit", str(source)
                )
                results["cleanvision"] = {
                    AUDIT: _cold_s(parsed.cleanvision, "-c", _CLEANVISION, str(source))
                }
            _print_table(source.name, results)


def _measure(chromium: Browser, name: str, python: str, source: Path) -> Figures:
    peer, labels = _PEERS[name], sorted({each.parent.name for each in source.rglob("*/*.*g")})
    with tempfile.TemporaryDirectory() as home:
        with _started(chromium, name, python, source, home) as (_, _, first_s):
            figures = {steps.FIRST_START: [first_s], steps.OPEN: [], steps.CLICK: []}
        with _started(chromium, name, python, source, home) as (page, server, later_s):
            if peer.advert:
                page.get_by_text(peer.advert).click()
            for number in range(2, 7) if peer.sample else ():
                figures[steps.OPEN].append(
                    _timed(page.locator(str(peer.sample)).nth(number), peer.opened)
                )
                page.keyboard.press("Escape")
            for bar in peer.bars(page, labels[:6]):
                figures[steps.CLICK].append(_timed(bar, peer.pictures))
            memory = sum(each.memory_info().rss for each in (server, *server.children(True)))
            return figures | {steps.LATER_START: [later_s], steps.MEMORY: [memory / 1e6]}


@contextmanager
def _started(
    chromium: Browser, name: str, python: str, source: Path, home: str
) -> Iterator[tuple[Page, psutil.Process, float]]:
    peer, port = _PEERS[name], free_port()
    command = [
        python,
        str(Path(__file__).with_name("launchers") / f"run_{name}.py"),
        str(source),
        home,
        str(port),
    ]
    with fresh_page(chromium) as page:
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        start, quiet = time.time(), subprocess.DEVNULL
        server = psutil.Popen(command, stdout=quiet, stderr=quiet, env=environment(home))
        try:
            while server.poll() is None and not _listens(port):
                time.sleep(0.02)
            page.goto(f"http://127.0.0.1:{port}", wait_until="commit")
            if peer.shows_none_at_first:
                page.locator(str(peer.sample)).nth(1).click(timeout=120_000)
            find = "(selector) => document.querySelector(selector) && Date.now() / 1000"
            shown_at = page.wait_for_function(find, arg=peer.pictures, timeout=120_000).json_value()
            yield page, server, shown_at - start
        finally:
            processes = [server, *server.children(True)]
            for ending in (psutil.Process.terminate, psutil.Process.kill):
                for each in processes:
                    with suppress(psutil.NoSuchProcess):
                        ending(each)
                processes = psutil.wait_procs(processes, 5)[1]


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _timed(target: Locator, pictures: str) -> float:
    target.page.wait_for_timeout(1000)
    box = target.bounding_box()
    assert box
    click = aimed_click(target, int(box["width"] / 2), int(box["height"] / 2))
    target.page.evaluate(script("pictures.js"), pictures)
    click()
    return float(target.page.evaluate("window.interactionMs"))


def _cold_s(*command: str) -> list[float]:
    with tempfile.TemporaryDirectory() as home:
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=environment(home))
        return [time.perf_counter() - start]


def _print_table(title: str, results: dict[str, Figures]) -> None:
    print(
        f"\n| {title} | {' | '.join(results)} | Best peer ÷ ours "
        f"|\n|---|{'--:|' * (len(results) + 1)}"
    )
    for step in results["dataloupe"]:
        ours, *theirs = medians = [
            np.nanmedian(each[step]) if each.get(step) else None for each in results.values()
        ]
        cells = [
            "–" if each is None else f"{each:,.{2 * step.endswith('(s)')}f}" for each in medians
        ]
        best = min(filter(None, theirs), default=None)
        print(
            f"| {step} | {' | '.join(cells)} | {f'{best / ours:.1f}' if best and ours else '–'} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
