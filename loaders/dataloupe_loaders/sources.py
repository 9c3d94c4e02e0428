"""A file, folder or archive, seen as one list of named files."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, TypeVar

from dataloupe_loaders.cache import file_stamp
from dataloupe_loaders.errors import DatasetError, Problem
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.seekable import Seekable, Url
from dataloupe_loaders.walking import is_hidden, walk

T = TypeVar("T")

REMOTE_READERS = 24
_COMMONEST = (".jpg", ".png", ".JPEG")
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".jpe", ".jfif", ".mpo", ".apng", ".gif", ".bmp", ".webp", ".avif"),
    *(".tif", ".tiff", ".pbm", ".pgm", ".ppm", ".pnm", ".jp2", ".j2k", ".heic", ".heif", ".hif"),
)


@dataclass(frozen=True)
class Span:
    """Where a file's bytes lie on disk as they are, so that they can be memory-mapped."""

    path: Path
    offset: int
    size: int


@dataclass
class Listing:
    """All that was found in a folder or an archive, by relative POSIX path."""

    names: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)
    empty_folders: list[str] = field(default_factory=list)

    def skip(self, name: str, reason: str) -> None:
        self.skipped.append(Problem(name, reason))


class Source(ABC):
    """What a format reads from.

    Attributes
    ----------
    path
        The file or folder that the user named.
    names
        Sorted relative POSIX paths of the files in it, without hidden ones.
    listing
        Those names, and what was passed over.
    """

    is_single = False
    """Whether the user named one plain file."""
    is_archive = False
    readers = 0
    """How many threads should read at once, where reading is mostly waiting."""

    def __init__(self, path: Path | Url, listing: Listing) -> None:
        listing.names.sort()
        self.path = path
        self.names = listing.names
        self.listing = listing

    @cached_property
    def image_names(self) -> list[str]:
        return [name for name in self.names if name.endswith(_COMMONEST) or is_image_name(name)]

    @cached_property
    def other_names(self) -> list[str]:
        if len(self.image_names) == len(self.names):
            return []
        images = set(self.image_names)
        return [name for name in self.names if name not in images]

    @property
    def is_of_image_files(self) -> bool:
        """Whether its image files are more than a few figures beside some other data."""
        return len(self.image_names) > 3 or any("/" in name for name in self.image_names)

    def ending_in(self, *suffixes: str) -> list[str]:
        return [name for name in self.other_names if name.lower().endswith(suffixes)]

    @abstractmethod
    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """Open one file. Any thread or process may call this."""

    @abstractmethod
    def size(self, name: str) -> int: ...

    @abstractmethod
    def span(self, name: str) -> Span | None:
        """Locate the file's bytes, unless the container compresses them."""

    def read(self, name: str, limit: int = -1, *, refuse_over: int | None = None) -> bytes:
        if refuse_over and self.size(name) > refuse_over:
            raise DatasetError(f"{name} is over the limit of {refuse_over // 2**20:,} MB.")
        return self._read(name, limit)

    def _read(self, name: str, limit: int) -> bytes:
        with self.open(name) as file:
            return file.read(limit)

    def in_parallel(self, task: str, work: Callable[[str], T], names: list[str]) -> list[T]:
        """Do work for each of some large files: in turn, or together if they are remote."""
        results = []
        with (
            ThreadPoolExecutor(self.readers or 1) as pool,
            reporting(task, len(names), " files") as report,
        ):
            for result in (pool.map if self.readers else map)(work, names):
                results.append(result)
                report(len(results))
        return results

    def describe(self, name: str) -> str:
        """Return the file's full location, for messages and cache keys."""
        return str(self.path / name)

    @abstractmethod
    def stamp(self, name: str) -> str:
        """Return a value that changes whenever the file does."""

    def remote_file(self, name: str) -> Seekable | None:
        """Return the file, if it lies elsewhere and so should be read in parts."""
        return None

    def surroundings(self) -> "Source":
        """Return the source in which to look for a file's companions, such as its labels."""
        return self


class Folder(Source):
    """Files on disk: a whole tree, or the given names alone."""

    path: Path

    def __init__(self, path: Path, names: list[str] | None = None) -> None:
        listing = Listing(list(names or ()))
        if names is None:
            files, hidden, skipped, empty = walk(str(path))
            listing = Listing(files, hidden, [Problem(*each) for each in skipped], empty)
        super().__init__(path, listing)
        self.root = path

    def open(self, name: str) -> IO[bytes]:
        return open(self._located(name), "rb")  # noqa: PTH123

    def size(self, name: str) -> int:
        return os.stat(self._located(name)).st_size  # noqa: PTH116

    def read(self, name: str, limit: int = -1, *, refuse_over: int | None = None) -> bytes:
        with open(self._located(name), "rb", buffering=0) as file:  # noqa: PTH123
            if limit < 0 and (not refuse_over or os.fstat(file.fileno()).st_size <= refuse_over):
                return file.readall()  # with a third of the system calls
        return super().read(name, limit, refuse_over=refuse_over)

    def span(self, name: str) -> Span:
        return Span(self.root / name, 0, self.size(name))

    def describe(self, name: str) -> str:
        return str(self.root / name)

    def stamp(self, name: str) -> str:
        return file_stamp(self._located(name))

    def _located(self, name: str) -> str:
        # Building a Path costs as much as reading a small file.
        return os.path.join(self.root, name)  # noqa: PTH118


class SingleFile(Folder):
    is_single = True

    def __init__(self, path: Path) -> None:
        super().__init__(path.parent, [path.name])
        self.path = path

    def surroundings(self) -> Source:
        return Folder(self.root, sorted({*self.names, *files_in(self.root)}))


def files_in(folder: Path) -> list[str]:
    """Return the names of the visible files that lie directly in a folder."""
    with os.scandir(folder) as entries:
        return [entry.name for entry in entries if entry.is_file() and not is_hidden(entry.name)]


def common_folder(folders: Collection[str | Path]) -> Path:
    """Return the deepest folder that holds all of some absolute ones."""
    try:
        return Path(os.path.commonpath(folders))
    except ValueError as error:
        raise DatasetError(
            "The images lie on several drives, but need a folder in common. "
            "Load those of one drive at a time."
        ) from error


def is_image_name(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)
