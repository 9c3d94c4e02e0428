"""The folders that dataloupe writes to."""

import os
from pathlib import Path

import platformdirs


def downloads_folder() -> Path:
    return _disposable_root() / "downloads"


def cache_folder() -> Path:
    return _disposable_root() / "cache"


def reviews_folder() -> Path:
    """Return the place for users' decisions, which unlike the others cannot be made again."""
    return (_home() or platformdirs.user_data_path("dataloupe")) / "reviews"


def _home() -> Path | None:
    home = os.environ.get("DATALOUPE_HOME")
    return Path(home).expanduser().absolute() if home else None


def _disposable_root() -> Path:
    return _home() or platformdirs.user_cache_path("dataloupe")
