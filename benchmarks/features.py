"""Every other feature, from Python and the command line, and in a page."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from playwright.sync_api import Browser, Locator, Page

import dataloupe as dl
from benchmarks.page import Figures, aimed_click, timed
from dataloupe.index import Index

_MOST_SAVED = 10_000
_PATIENCE_S = 600


def measure_python(chromium: Browser, source: str) -> Figures:
    with tempfile.TemporaryDirectory() as home, patch.dict("os.environ", DATALOUPE_HOME=home):
        dataset = dl.load(source)
        index, some, review = Index(dataset), dataset[:_MOST_SAVED], dl.review(dataset)
        size = None if dataset.image_source.shape else (32, 32)
        logits = np.random.default_rng(0).normal(size=(len(dataset), len(dataset.classes)))
        batches = partial(
            dataset.batches, 128, "float32", shuffle=0, channels_first=True, size=size
        )
        work: dict[str, Callable[[], object]] = {
            "`import dataloupe`": partial(_python, "-c", "import dataloupe"),
            **{
                f"`dataloupe {words[0]}`": partial(_python, "-m", "dataloupe", *words)
                for words in (["--help"], ["list"], ["cache"], ["info", source], ["review", source])
            },
            "`dl.load`": partial(dl.load, source),
            "One shuffled epoch of float batches": lambda: sum(1 for _ in batches()),
            "Search": partial(index.select, dl.Query(search="123")),
            "Sort by id": partial(index.select, dl.Query(sort="-id")),
            "Pixel statistics": index.pixel_stats.wait,
            "Features and similar samples": partial(
                index.select_now, dl.Query(like=dataset.id_of(0))
            ),
            "Map, after that": index.places.wait,
            "Audit, after that": index.audit.wait,
            "`dl.attach` of logits": partial(dl.attach, dataset, logits, classes=dataset.classes),
            "Tag every sample": partial(review.tag, slice(None), "seen"),
            "Reopen that review and apply it": lambda: dl.review(dataset).apply(),
            **{
                f"`dl.export` as {kind}": partial(dl.export, dataset, Path(home, f"out.{kind}"))
                for kind in ("png", "csv", "parquet")
            },
            **{
                f"`dl.save` of 10,000 as {form}": partial(
                    dl.save, some, Path(home, form), format=form
                )
                for form in ("folder", "jsonl", "parquet")
            },
        }
        figures = {f"{name} (s)": _seconds(each) for name, each in work.items()}
        as_npz = partial(dl.save, some, Path(home, "out.npz"))
        return figures | {"`dl.save` of 10,000 as npz (s)": [] if size else _seconds(as_npz)}


def page_features(page: Page) -> Figures:
    """Use each feature once, in the app or in a notebook."""
    grid, search = page.locator("[role=grid]"), page.get_by_label("Search by id or text")
    for chip in page.get_by_role("button", name="Remove the filter").all():
        chip.click()
    repaint = partial(timed, grid, "data-epoch")
    shuffle = page.get_by_role("button", name="Shuffle")
    figures = {"Shuffle (ms)": [repaint(aimed_click(shuffle, 8, 8)) for _ in range(4)]}
    search.focus()
    figures["Search, a key (ms)"] = [repaint(partial(page.keyboard.press, key)) for key in "12"]
    search.fill("")
    page.wait_for_timeout(1000)
    grid.click(position={"x": 40, "y": 40})
    figures["Decide by key (ms)"] = [repaint(partial(page.keyboard.press, key)) for key in "kxkx"]
    grid.press("ControlOrMeta+a")
    saved = page.get_by_text("Saved: Tagged")
    figures["Tag the whole filter (s)"] = _until(saved, partial(page.keyboard.type, "tseen\n"))
    for title, tab, result in (
        (
            "Splits: label figures (s)",
            "Splits",
            page.get_by_label("Label counts").locator(".bk-Figure"),
        ),
        ("Splits: pixel figures, after that (s)", "Splits", page.get_by_text("mean=").first),
        ("Map, after that (s)", "Map", page.locator("canvas[data-points]")),
        ("Audit, after that (s)", "Audit", page.get_by_role("heading", name="Audit of")),
    ):
        figures[title] = _until(result, page.get_by_role("tab", name=tab, exact=True).click)
    return figures


def _until(result: Locator, act: Callable[[], object]) -> list[float]:
    start = time.perf_counter()
    act()
    while not result.is_visible() and time.perf_counter() < start + _PATIENCE_S:
        result.page.wait_for_timeout(30)
    return [time.perf_counter() - start]


def _python(*words: str) -> None:
    subprocess.run([sys.executable, *words], check=True, capture_output=True)


def _seconds(work: Callable[[], object]) -> list[float]:
    start = time.perf_counter()
    work()
    return [time.perf_counter() - start]
