"""A file, folder or archive, seen as one list of named files."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from dataloupe_loaders.cache import file_stamp
from dataloupe_loaders.errors import DatasetError, Problem

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".jfif", ".mpo", ".gif", ".bmp", ".webp", ".avif"),
    *(".tif", ".tiff", ".pbm", ".pgm", ".ppm", ".pnm", ".jp2", ".heic", ".heif"),
)


@dataclass(frozen=True)
class Span:
    """Where a file's bytes lie on disk as they are, so that they can be memory-mapped."""

    path: Path
    offset: int
    size: int


class Source(ABC):
    """What a format reads from.

    Attributes
    ----------
    path
        The file or folder that the user named.
    names
        Sorted relative POSIX paths of the files in it, without hidden ones.
    problems
        Entries that could not be listed.
    """

    def __init__(self, path: Path, names: list[str], problems: list[Problem]) -> None:
        self.path = path
        self.names = sorted(names)
        self.problems = problems

    @cached_property
    def image_names(self) -> list[str]:
        return [name for name in self.names if name.lower().endswith(IMAGE_SUFFIXES)]

    @cached_property
    def other_names(self) -> list[str]:
        images = set(self.image_names)
        return [name for name in self.names if name not in images]

    @abstractmethod
    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """Open one file. Any thread or process may call this."""

    @abstractmethod
    def size(self, name: str) -> int: ...

    @abstractmethod
    def span(self, name: str) -> Span | None:
        """Locate the file's bytes, unless the container compresses them."""

    def read(self, name: str, limit: int = -1) -> bytes:
        with self.open(name) as file:
            return file.read(limit)

    def describe(self, name: str) -> str:
        """Return the file's full location, for messages and cache keys."""
        return str(self.path / name)

    def stamp(self, name: str) -> str:
        """Return a value that changes whenever the file does."""
        return file_stamp(self.path)

    def surroundings(self) -> "Source":
        """Return the source in which to look for a file's companions, such as its labels."""
        return self


class Folder(Source):
    """Files on disk: a whole tree, or the given names alone."""

    def __init__(self, path: Path, names: list[str] | None = None) -> None:
        problems: list[Problem] = []
        if names is None:
            names = list(_walk(path, "", frozenset(), problems))
        super().__init__(path, names, problems)
        self._root = path

    def open(self, name: str) -> IO[bytes]:
        return (self._root / name).open("rb")

    def size(self, name: str) -> int:
        return (self._root / name).stat().st_size

    def span(self, name: str) -> Span:
        return Span(self._root / name, 0, self.size(name))

    def describe(self, name: str) -> str:
        return str(self._root / name)

    def stamp(self, name: str) -> str:
        return file_stamp(self._root / name)


class SingleFile(Folder):
    def __init__(self, path: Path) -> None:
        super().__init__(path.parent, [path.name])
        self.path = path

    def surroundings(self) -> Source:
        names = {file.name for file in self._root.iterdir() if file.is_file()}
        return Folder(self._root, [n for n in names if n in self.names or not is_hidden(n)])


def is_hidden(name: str) -> bool:
    """Say whether one path component is left by a tool rather than put there by a person."""
    return name.startswith(".") or name == "__MACOSX"


def _walk(
    folder: Path, prefix: str, ancestors: frozenset[Path], problems: list[Problem]
) -> Iterator[str]:
    real = folder.resolve()
    if any(ancestor.is_relative_to(real) for ancestor in ancestors):
        problems.append(Problem(prefix[:-1], "a link to a folder that contains it; not followed"))
        return
    try:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not is_hidden(entry.name)]
    except OSError as error:
        if not prefix:
            raise DatasetError(f"{folder}: {error.strerror}.") from error
        problems.append(Problem(prefix[:-1], f"cannot be listed: {error.strerror}"))
        return
    for entry in entries:
        if entry.is_file():
            yield prefix + entry.name
        elif entry.is_dir():
            below = f"{prefix}{entry.name}/"
            yield from _walk(folder / entry.name, below, ancestors | {real}, problems)
        else:
            problems.append(Problem(prefix + entry.name, "a broken link or a special file"))
