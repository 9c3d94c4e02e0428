"""One version of a file that is read in parts, on this machine or elsewhere."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol, Self

from dataloupe_loaders import cache


@dataclass(frozen=True)
class Url:
    """A remote file or folder, with what messages and titles need of a path."""

    text: str

    @property
    def name(self) -> str:
        return self.text.rpartition("/")[2]

    @property
    def parent(self) -> "Url":
        return Url(self.text.rpartition("/")[0])

    def __truediv__(self, name: str) -> "Url":
        return Url(f"{self.text}/{name}")

    def __str__(self) -> str:
        return self.text


class Seekable(Protocol):
    """In another version, the same place may hold another sample's image, so reading then fails."""

    @property
    def path(self) -> Path | Url: ...
    @property
    def size(self) -> int: ...
    @property
    def stamp(self) -> str: ...
    def open(self) -> IO[bytes]: ...
    def read_at(self, offset: int, size: int) -> bytes: ...


@dataclass(frozen=True)
class LocalFile:
    path: Path
    size: int
    stamp: str

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(path, path.stat().st_size, cache.file_stamp(path))

    def open(self) -> IO[bytes]:
        cache.check_unchanged(self.path, self.stamp)
        return self.path.open("rb")

    def read_at(self, offset: int, size: int) -> bytes:
        with self.open() as file:
            file.seek(offset)
            return file.read(size)
