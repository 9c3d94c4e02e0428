"""`dataloupe cache`"""

import argparse
import shutil
from pathlib import Path

from tqdm import tqdm

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.home import cache_folder, downloads_folder, reviews_folder


def run(words: list[str]) -> None:
    description = "Show or free the disk space in use."
    parser = argparse.ArgumentParser(prog="dataloupe cache", description=description)
    parser.add_argument("--clear", action="store_true", help="remove converted data and statistics")
    parser.add_argument("--clear-downloads", action="store_true", help="remove downloaded files")
    parsed = parser.parse_args(words)
    for folder, clears in (
        (downloads_folder(), parsed.clear_downloads),
        (cache_folder(), parsed.clear),
    ):
        if clears and folder.exists():
            _remove(folder)
        used = sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file())
        print(f"{folder.name:<10} {tqdm.format_sizeof(used, 'B') if used else 0:>8}  {folder}")
    print(f"Your reviews are in {reviews_folder()}, and are never removed.")


def _remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except OSError as error:
        raise DatasetError(f"Cannot remove {error.filename}: {error.strerror}.") from error
