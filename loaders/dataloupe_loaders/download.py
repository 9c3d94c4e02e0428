"""Downloads. A file reaches its place whole and verified, or not at all."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import requests

from dataloupe_loaders import cache
from dataloupe_loaders.catalog import Entry, RemoteFile
from dataloupe_loaders.errors import DownloadError, explain_content
from dataloupe_loaders.home import downloads_folder
from dataloupe_loaders.progress import reporting

_TIMEOUT_S = (10, 60)  # to connect, and between bytes
# Windows refuses these in a file's name, and takes a colon for the end of a drive's.
_RESERVED = re.compile(r'[<>:"|?*\x00-\x1f]')


def fetch_files(entry: Entry, files: Sequence[RemoteFile]) -> list[Path]:
    """Return the verified local copies of catalog files, downloading them if need be."""
    for number, file in enumerate(files):
        try:
            _fetch(entry.urls(file), entry.path(file), file.sha256, file.size)
        except DownloadError as error:
            if rest := [f.name for f in files[number + 1 :] if not entry.path(f).is_file()]:
                raise DownloadError(f"{error}\nThat folder also needs {', '.join(rest)}.") from None
            raise
    return [entry.path(file) for file in files]


def fetch_url(url: str, sha256: str | None = None) -> Path:
    """Return the local copy of a URL, downloading it the first time."""
    name = PurePosixPath(unquote(urlsplit(url).path).replace("\\", "/")).name
    name = _RESERVED.sub("_", name).lstrip(".")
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
    advice = f"To work offline, get that file another way and save it as {target}"
    raise DownloadError("\n".join([f"Could not download {target.name}.", *failures, advice]))


def _download(url: str, path: Path, sha256: str | None, size: int) -> None:
    with requests.get(url, stream=True, timeout=_TIMEOUT_S) as answer, path.open("w+b") as file:
        answer.raise_for_status()
        total = int(answer.headers.get("Content-Length") or size)
        with reporting(f"Downloading {path.name}", total) as report:
            for chunk in answer.iter_content(2**16):
                file.write(chunk)
                report(min(file.tell(), total or file.tell()))
        # Before the checksum, which would refuse a login page without saying what it is.
        file.seek(0)
        if cause := explain_content(file.read(512)):
            raise ValueError(cause)
    if sha256 and _checksum(path) != sha256:
        raise ValueError("the checksum is wrong")


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_right(path: Path, sha256: str | None) -> bool:
    if not path.is_file() or sha256 is None:
        return path.is_file()

    def build(folder: Path) -> None:
        (folder / "sha256").write_text(_checksum(path), encoding="utf-8")

    # Hashing a gigabyte at every start would take longer than all the rest.
    folder = cache.entry("checksum", str(path), cache.file_stamp(path), build)
    return (folder / "sha256").read_text(encoding="utf-8") == sha256


def _cause(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut short"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "no connection"
    return str(error)
