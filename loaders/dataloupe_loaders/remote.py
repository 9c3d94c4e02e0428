"""Folders and files in object stores, through fsspec. Only the parts that are needed are read."""

import errno
import io
import os
import posixpath
import re
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import IO, Any, TypeVar

from cachetools import LRUCache, cached

from dataloupe_loaders.errors import DatasetError, needs_extra
from dataloupe_loaders.seekable import Url
from dataloupe_loaders.sources import REMOTE_READERS, Listing, Source
from dataloupe_loaders.walking import is_hidden

T = TypeVar("T")

_URL = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)
_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs"}
_TAG_KEYS, _TIME_KEYS = ("ETag", "etag"), ("mtime", "LastModified", "last_modified", "created")
_PAUSES_S = (0.1, 0.5, 2)
_FEWEST_BYTES, _MOST_BYTES, _NEAR_BYTES = 2**12, 2**22, 2**14


def protocol_of(text: str) -> str | None:
    return found[1].lower() if (found := _URL.match(text)) else None


class Remote(Source):
    """All that lies below a URL, or the one file that it names."""

    readers = REMOTE_READERS

    def __init__(self, url: Url, system: Any, root: str, found: Mapping[str, Any]) -> None:
        self._system, self._root, self._facts, listing = system, root, {}, Listing()
        self.is_single = list(found) == [system._strip_protocol(url.text)] != [root]
        self._base = url.parent if self.is_single else url
        for path, details in found.items():
            name = path.removeprefix(root).lstrip("/")
            if details["type"] != "file" or not name or name.endswith("/"):
                continue  # a folder's marker
            if any(map(is_hidden, name.split("/"))):
                listing.hidden.append(name)
            else:
                listing.names.append(name)
                self._facts[name] = details["size"], _stamp(details)
        super().__init__(url, listing)

    def open(self, name: str) -> IO[bytes]:
        return self.remote_file(name).open()

    def _read(self, name: str, limit: int) -> bytes:
        if limit >= 0:
            return self.remote_file(name).read_at(0, limit)
        return bytes(_retried(self._system.cat_file, f"{self._root}/{name}"))

    def size(self, name: str) -> int:
        return int(self._facts[name][0])

    def span(self, name: str) -> None:
        return None

    def stamp(self, name: str) -> str:
        return self._facts[name][1]

    def describe(self, name: str) -> str:
        return str(self._base / name)

    def remote_file(self, name: str) -> "RemoteFile":
        size, stamp = self._facts[name]
        return RemoteFile(self._base / name, size, stamp, self._system, f"{self._root}/{name}")

    def surroundings(self, *, depth: int | None = 1) -> Source:
        if not self.is_single:
            return self
        found = _retried(self._system.find, self._root, maxdepth=depth, detail=True)
        return Remote(self._base, self._system, self._root, found)


def open_remote(text: str, storage_options: Mapping[str, Any] | None) -> Remote:
    with needs_extra(_EXTRAS.get(protocol_of(text) or "", "s3"), text):
        import fsspec

        try:
            system, root = fsspec.url_to_fs(text, **storage_options or {})
        except (TypeError, ValueError) as error:
            raise DatasetError(f"{text}: {error}.") from error
        except ImportError as error:
            if protocol_of(text) in _EXTRAS:
                raise
            raise DatasetError(f"{text}: {error}.") from error
    url, root = Url(text.rstrip("/")), root.rstrip("/")
    system.invalidate_cache()  # files that were added since the last listing must show up
    if not (found := _retried(system.find, root, detail=True)):
        raise DatasetError(f"{text}: there is nothing at this URL.")
    return Remote(url, system, posixpath.dirname(root) if list(found) == [root] else root, found)


@dataclass(frozen=True)
class RemoteFile:
    path: Url
    size: int
    stamp: str
    system: Any = field(repr=False, compare=False)
    key: str

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Ranges(self), _FEWEST_BYTES)

    def read_at(self, offset: int, size: int) -> bytes:
        def fetch() -> bytes:
            handle = _handle(self, threading.get_ident())
            handle.seek(offset)
            data = bytes(handle.read(size))
            if len(data) < min(size, self.size - offset):
                raise OSError(errno.EIO, "the answer was cut short")
            return data

        return _retried(fetch) if size else b""


@cached(LRUCache(4096), lock=threading.Lock())
def _handle(file: RemoteFile, thread: int) -> Any:
    """Return a handle for one thread. Those of S3 and GCS go on asking for the same version."""
    details = file.system.info(file.key)
    # A listing may spell times differently, so only the size and the tag are compared.
    if not file.stamp.startswith(_stamp(details).rpartition("|")[0]):
        raise OSError(errno.ESTALE, "another version")
    return file.system.open(file.key, cache_type="none")


class _Ranges(io.RawIOBase):
    """Reads ahead ever further while it is read in order, and next to nothing after a jump.

    Listing a tar therefore skips over its photos, but streams past tiny images.
    """

    def __init__(self, file: RemoteFile) -> None:
        self._file, self._position = file, 0
        self._start, self._data, self._ahead = 0, b"", _FEWEST_BYTES

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        start = self._position - self._start
        if not 0 <= start < len(self._data) and self._position < self._file.size:
            is_near = 0 <= start - len(self._data) < _NEAR_BYTES
            self._ahead = min(2 * self._ahead, _MOST_BYTES) if is_near else _FEWEST_BYTES
            self._data = self._file.read_at(self._position, max(len(buffer), self._ahead))
            self._start, start = self._position, 0
        part = self._data[start : start + len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)


def _stamp(details: Mapping[str, Any]) -> str:
    tag, date = (next(filter(None, map(details.get, keys)), "") for keys in (_TAG_KEYS, _TIME_KEYS))
    return f"{details['size']}|{tag}|{'' if tag else date}"


def _retried(work: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Try again after a passing fault, and raise OSError for a lasting one."""
    for pause_s in (*_PAUSES_S, None):
        try:
            return work(*arguments, **options)
        except (FileNotFoundError, PermissionError) as error:
            number = errno.EACCES if isinstance(error, PermissionError) else errno.ENOENT
            raise OSError(number, f"{os.strerror(number)} ({error})") from error
        except Exception as error:  # each store's client has its own kinds
            if getattr(error, "errno", None) in (errno.ESTALE, errno.EBUSY):  # as s3fs says it
                raise OSError(errno.ESTALE, "the file has changed; load it again") from error
            if pause_s is None:
                cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
                raise OSError(errno.EIO, cause) from error
            time.sleep(pause_s)
    raise AssertionError
