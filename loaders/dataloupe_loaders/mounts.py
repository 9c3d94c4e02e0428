"""A source whose archives count as folders, as with train.zip beside train.csv, or tar shards."""

from contextlib import AbstractContextManager
from typing import IO

from dataloupe_loaders.archives import open_source
from dataloupe_loaders.compression import as_file
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.sources import Folder, Listing, Source, Span


class Mounted(Source):
    """A member's name is its archive's, a slash and its own. Archives in those stay closed."""

    def __init__(self, outer: Source, archives: list[str]) -> None:
        self._outer = outer
        self._inner: dict[str, Source] = {}
        own, mounted = outer.listing, set(archives)
        names = [name for name in own.names if name not in mounted]
        listing = Listing(names, [*own.hidden], [*own.skipped], [*own.empty_folders])
        with reporting("Opening archives", len(archives), " archives") as report:
            for done, name in enumerate(archives, start=1):
                self._mount(name, listing)
                report(done)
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

    def _mount(self, name: str, listing: Listing) -> None:
        outer = self._outer
        path = outer.root / name if isinstance(outer, Folder) else as_file(outer, name)
        inner = self._inner[name] = open_source(path)
        if isinstance(inner, Folder):
            raise DatasetError(f"{outer.describe(name)}: it is not a zip or tar archive.")
        listing.names += [f"{name}/{each}" for each in inner.names]
        listing.hidden += [f"{name}/{each}" for each in inner.listing.hidden]
        for skipped in inner.listing.skipped:
            listing.skip(f"{name}/{skipped.path}", skipped.reason)

    def _locate(self, name: str) -> tuple[Source, str]:
        end = -1
        while (end := name.find("/", end + 1)) >= 0:
            if inner := self._inner.get(name[:end]):
                return inner, name[end + 1 :]
        return self._outer, name
