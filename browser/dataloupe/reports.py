"""What `dataloupe list` and `dataloupe cache` print."""

import shutil
from pathlib import Path

from tqdm import tqdm

from dataloupe_loaders.catalog import Entry, catalog
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.home import cache_folder, downloads_folder


def catalog_text() -> str:
    rows = [("NAME", "SAMPLES", "DOWNLOAD", "")]
    rows += [
        (entry.name, f"{entry.samples:,}", _download(entry), entry.credit.description)
        for entry in catalog().values()
    ]
    return "\n".join("{:<16} {:>8} {:>9}  {}".format(*row).rstrip() for row in rows)


def storage_text() -> str:
    folders = {"downloads": downloads_folder(), "cache": cache_folder()}
    return "\n".join(
        f"{name:<10} {_size(_used_bytes(path)):>8}  {path}" for name, path in folders.items()
    )


def clear(folder: Path) -> None:
    try:
        if folder.exists():
            shutil.rmtree(folder)
    except OSError as error:
        raise DatasetError(f"Cannot remove {error.filename}: {error.strerror}.") from error


def _download(entry: Entry) -> str:
    if not entry.files:
        return "none"
    return "on disk" if entry.is_local else _size(entry.download_bytes)


def _used_bytes(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file())


def _size(size_bytes: int) -> str:
    return tqdm.format_sizeof(size_bytes, "B") if size_bytes else "0"
