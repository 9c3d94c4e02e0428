"""Time dataloupe on the given sources, and print Markdown tables of the medians."""

import argparse
import statistics
from pathlib import Path

from benchmarks.app import measure_app, measure_features
from benchmarks.features import measure_python
from benchmarks.gallery import measure_gallery
from benchmarks.notebook import measure_notebook
from benchmarks.page import Figures, chromium_browser

INTERFACES = {
    "app": measure_app,
    "notebook": measure_notebook,
    "features": measure_features,
    "gallery": measure_gallery,
    "python": measure_python,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path, help="local files, folders or archives")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=INTERFACES, action="append")
    parsed = parser.parse_args()
    with chromium_browser() as chromium:
        for name in parsed.only or INTERFACES:
            runs = {
                source.name: [
                    INTERFACES[name](chromium, str(source.resolve())) for _ in range(parsed.runs)
                ]
                for source in parsed.sources
            }
            _print_table(name.capitalize(), runs)


def _print_table(title: str, runs: dict[str, list[Figures]]) -> None:
    print(f"\n| {title} | {' | '.join(runs)} |\n|---|{'--:|' * len(runs)}")
    for step in next(iter(runs.values()))[0]:
        digits = 2 if step.endswith("(s)") else 0
        columns = ([value for run in each for value in run[step]] for each in runs.values())
        cells = (
            f"{statistics.median(values):,.{digits}f}" if values else "–" for values in columns
        )
        print(f"| {step} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
