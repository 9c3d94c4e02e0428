"""The library and the quick commands, with a warm cache."""

import subprocess
import sys
import time
from collections.abc import Callable

from playwright.sync_api import Browser

import dataloupe as dl
from benchmarks.page import Figures


def measure_python(chromium: Browser, source: str) -> Figures:
    dataset = dl.load(source)
    size = None if dataset.image_source.shape else (32, 32)

    def command(*words: str) -> None:
        subprocess.run([sys.executable, "-m", "dataloupe", *words], check=True, capture_output=True)

    def epoch() -> None:
        for _ in dataset.batches(128, "float32", shuffle=0, channels_first=True, size=size):
            pass

    return {
        "`dataloupe --help` (s)": _seconds(lambda: command("--help")),
        "`dataloupe info` (s)": _seconds(lambda: command("info", source)),
        "`dl.load` (s)": _seconds(lambda: dl.load(source)),
        "One shuffled epoch of float batches (s)": _seconds(epoch),
    }


def _seconds(work: Callable[[], object]) -> list[float]:
    start = time.perf_counter()
    work()
    return [time.perf_counter() - start]
