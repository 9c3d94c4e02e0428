"""Time dataloupe on the given sources, and print a Markdown table."""

import argparse
import os
import platform
import shutil
from importlib.metadata import version
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.app import measure_app

AIMS = {
    "First start to pictures (s)": "2.3",
    "Label click to repainted grid (ms)": "33",
    "Jump to the end (ms)": "33",
    "Open a sample (ms)": "30",
    "Pictures on screen": "200",
    "Server memory (MB)": "300",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="a local file, folder or archive"
    )
    parser.add_argument("--runs", type=int, default=3, help="starts to take the median of")
    parsed = parser.parse_args()
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        columns = {
            Path(source).name: measure_app(chromium, source, parsed.runs)
            for source in parsed.sources
        }
        print(
            f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, "
            f"Panel {version('panel')}, Chromium {chromium.version}, {parsed.runs} runs\n"
        )
    print(f"| Step | {' | '.join(columns)} | Aim |\n|---|{'--:|' * (len(columns) + 1)}")
    for step in next(iter(columns.values())):
        cells = [
            f"{figures[step]:.{2 if step.endswith('(s)') else 0}f}" for figures in columns.values()
        ]
        print(f"| {step} | {' | '.join(cells)} | {AIMS.get(step, '')} |")


if __name__ == "__main__":
    main()
