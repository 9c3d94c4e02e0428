"""Downloads. A file reaches its place whole and verified, or not at all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

import pooch
import requests

from dataloupe_loaders import cache
from dataloupe_loaders.catalog import Entry, RemoteFile
from dataloupe_loaders.errors import DownloadError, explain_content
from dataloupe_loaders.home import downloads_folder
from dataloupe_loaders.progress import reporting

_TIMEOUT_S = (10, 60)  # to connect, and between bytes


def fetch_file(entry: Entry, file: RemoteFile) -> Path:
    """Return the verified local copy of a catalog file, downloading it if need be."""
    return _fetch(entry.urls(file), entry.path(file), file.sha256, file.size)


def fetch_url(url: str, sha256: str | None = None) -> Path:
    """Return the local copy of a URL, downloading it the first time."""
    name = PurePosixPath(unquote(urlsplit(url).path).replace("\\", "/")).name.lstrip(".")
    target = downloads_folder() / f"url-{cache.digest(url)}" / (name or "download")
    return _fetch([url], target, sha256 and sha256.lower(), size=0)


def _fetch(urls: Sequence[str], target: Path, sha256: str | None, size: int) -> Path:
    if _is_right(target, sha256):
        return target
    failures = []
    with cache.staging(target.parent) as staged:
        if _is_right(target, sha256):  # another process held the lock to download it
            return target
        for url in urls:
            try:
                _download(url, staged / target.name, sha256, size)
            except (requests.RequestException, ValueError) as error:
                failures.append(f"  {url}: {_cause(error)}")
            else:
                return (staged / target.name).replace(target)
    if target.exists():
        failures.insert(0, f"  {target}: the copy already there has the wrong checksum")
    raise DownloadError(
        "\n".join([f"Could not download {target.name}.", *failures])
        + f"\nTo work offline, get that file another way and save it as {target}"
    )


def _download(url: str, path: Path, sha256: str | None, size: int) -> None:
    pooch.get_logger().setLevel("WARNING")
    with reporting(f"Downloading {path.name}", size) as report:
        bar: Any = _Bar(report)
        downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16, timeout=_TIMEOUT_S)
        pooch.retrieve(url, sha256, fname=path.name, path=path.parent, downloader=downloader)
    with path.open("rb") as file:
        if cause := explain_content(file.read(512)):
            path.unlink()
            raise ValueError(cause)


def _is_right(path: Path, sha256: str | None) -> bool:
    if not path.is_file() or sha256 is None:
        return path.is_file()

    def build(folder: Path) -> None:
        (folder / "sha256").write_text(pooch.file_hash(str(path)))

    # Hashing a gigabyte at every start would take longer than all the rest.
    folder = cache.entry("checksum", str(path), cache.file_stamp(path), build)
    return (folder / "sha256").read_text() == sha256


def _cause(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut short"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "no connection"
    return "the checksum is wrong" if "SHA256 hash" in str(error) else str(error)


@dataclass
class _Bar:
    """The progress bar interface that pooch drives."""

    report: Callable[[int], object]
    total: int = 0
    done: int = 0

    def update(self, amount: int) -> None:
        self.done += amount
        self.report(min(self.done, self.total or self.done))

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        """`reporting` closes the real bar."""
