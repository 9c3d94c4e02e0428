"""`dataloupe list`"""

import argparse
from collections.abc import Sequence

from tqdm import tqdm

from dataloupe_loaders.catalog import Entry, catalog


def run(words: Sequence[str]) -> None:
    description = "List the datasets that load by name."
    argparse.ArgumentParser(prog="dataloupe list", description=description).parse_args(words)
    rows = [("NAME", "SAMPLES", "DOWNLOAD", "")]
    rows += [
        (entry.name, f"{entry.samples:,}", _download(entry), entry.credit.description)
        for entry in catalog().values()
    ]
    print("\n".join("{:<16} {:>8} {:>9}  {}".format(*row).rstrip() for row in rows))


def _download(entry: Entry) -> str:
    if not entry.files:
        return "none"
    return "on disk" if entry.is_local else tqdm.format_sizeof(entry.download_bytes, "B")
