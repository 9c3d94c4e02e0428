"""A source whose archives count as folders, as with train.zip beside train.csv, or tar shards."""

from contextlib import AbstractContextManager
from typing import IO

from dataloupe_loaders.archives import open_archive
from dataloupe_loaders.compression import as_seekable
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.seekable import LocalFile, Seekable
from dataloupe_loaders.sources import Folder, Listing, Source, Span


class Mounted(Source):
    """A member's name is its archive's, a slash and its own. Archives in those stay closed."""

    is_archive = True

    def __init__(self, outer: Source, archives: list[str]) -> None:
        self._outer = outer
        own, mounted = outer.listing, set(archives)
        names = [name for name in own.names if name not in mounted]
        listing = Listing(names, [*own.hidden], [*own.skipped], [*own.empty_folders])
        self.readers = outer.readers
        opened = outer.in_parallel("Opening archives", self._open_archive, archives)
        self._inner = dict(zip(archives, opened, strict=True))
        for name, inner in self._inner.items():
            listing.names += [f"{name}/{each}" for each in inner.names]
            listing.hidden += [f"{name}/{each}" for each in inner.listing.hidden]
            for skipped in inner.listing.skipped:
                listing.skip(f"{name}/{skipped.path}", skipped.reason)
        super().__init__(outer.path, listing)

    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        source, own_name = self._locate(name)
        return source.open(own_name)

    def size(self, name: str) -> int:
        source, own_name = self._locate(name)
        return source.size(own_name)

    def span(self, name: str) -> Span | None:
        source, own_name = self._locate(name)
        return source.span(own_name)

    def stamp(self, name: str) -> str:
        source, own_name = self._locate(name)
        return source.stamp(own_name)

    def remote_file(self, name: str) -> Seekable | None:
        source, own_name = self._locate(name)
        return source.remote_file(own_name)

    def _read(self, name: str, limit: int) -> bytes:
        source, own_name = self._locate(name)
        return source.read(own_name, limit)

    def _open_archive(self, name: str) -> Source:
        outer = self._outer
        if isinstance(outer, Folder):
            file: Seekable = LocalFile.at(outer.root / name)
        else:
            file = as_seekable(outer, name)
        if (inner := open_archive(file)) is None:
            raise DatasetError(f"{outer.describe(name)}: it is not a zip or tar archive.")
        return inner

    def _locate(self, name: str) -> tuple[Source, str]:
        end = -1
        while (end := name.find("/", end + 1)) >= 0:
            if inner := self._inner.get(name[:end]):
                return inner, name[end + 1 :]
        return self._outer, name
