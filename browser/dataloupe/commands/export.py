"""`dataloupe export`"""

import argparse
from pathlib import Path

from dataloupe.arguments import add_load_options, name_and_value, recipes, source_parser
from dataloupe.query import Query
from dataloupe_loaders.errors import DatasetError


def run(words: list[str]) -> None:
    parsed = _parser().parse_args(words)
    if parsed.descending and not parsed.sort:
        raise DatasetError("--descending needs --sort COLUMN.")
    [recipe] = recipes([parsed.source], parsed)

    from dataloupe.exporting import SHEET_COUNT, write
    from dataloupe.index import Index
    from dataloupe_loaders.loading import load

    dataset = load(recipe.source, **recipe.options)
    rows = Index(dataset).select_now(_query(parsed)).rows
    if not len(rows):
        raise DatasetError("No samples match those filters.")
    total = len(rows)
    is_sheet = parsed.out.lower().endswith(".png")
    if parsed.sort and not parsed.everything:
        # Whoever sorts and limits wants the first ones, not a random sample.
        rows = rows[: parsed.count or (SHEET_COUNT if is_sheet else total)]
    limits = {name: getattr(parsed, name) for name in ("everything", "max_mb", "count", "font")}
    path = Path(parsed.out).expanduser()
    count = write(dataset[rows], path, **limits)
    size_mb = path.stat().st_size / 1e6
    print(f"Wrote {count:,} of {total:,} samples to {path} ({size_mb:.2f} MB).")
    if count < len(rows):
        more = "--count sets how many." if is_sheet else "--everything exports them all."
        print(f"They are spread evenly across splits and labels. {more}")


def _query(parsed: argparse.Namespace) -> Query:
    filters = {"split": [split.lower() for split in parsed.split], "label": parsed.label}
    for name, value in parsed.where:
        filters.setdefault(name, []).append(value)
    sort = parsed.sort and "-" * parsed.descending + parsed.sort
    return Query(search=parsed.search, sort=sort, shuffle=parsed.shuffle).where(filters)


def _parser() -> argparse.ArgumentParser:
    parser = source_parser("export", "Write a dataset as one file.")
    parser.add_argument(
        "out", metavar="OUT", help=".html for a gallery, .png for a contact sheet, .csv or .parquet"
    )
    add = parser.add_argument_group("which samples (repeat a filter for more values)").add_argument
    add("--split", action="append", default=[])
    add("--label", action="append", default=[])
    add(
        "--where",
        metavar="COLUMN=VALUE",
        type=name_and_value,
        action="append",
        default=[],
        help="any filter of the app, such as coarse_label=fish or brightness=0..0.2",
    )
    add("--search", metavar="TEXT", default="")
    add("--sort", metavar="COLUMN")
    add("--descending", action="store_true", help="reverse --sort")
    add("--shuffle", metavar="SEED", type=int)
    add = parser.add_argument_group("how many").add_argument
    add("--everything", "--all", action="store_true", help="never sample")
    add("--max-mb", type=float, help="the size that a gallery stays under (default: 25)")
    add("--count", type=int, help="the most samples to include (default for a sheet: 100)")
    parser.add_argument("--font", metavar="FILE", help="a TrueType font for a sheet's captions")
    add_load_options(parser)
    return parser
