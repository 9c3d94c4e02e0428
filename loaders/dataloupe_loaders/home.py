"""The folders that dataloupe writes to."""

import os
from pathlib import Path

import platformdirs


def downloads_folder() -> Path:
    return _disposable_root() / "downloads"


def cache_folder() -> Path:
    return _disposable_root() / "cache"


def _disposable_root() -> Path:
    home = os.environ.get("DATALOUPE_HOME")
    return Path(home).expanduser().absolute() if home else platformdirs.user_cache_path("dataloupe")
