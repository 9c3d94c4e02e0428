"""Compressed files, inflated once into the cache so that they can be memory-mapped."""

import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from dataloupe_loaders import cache
from dataloupe_loaders.errors import DatasetError, damaged
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.seekable import LocalFile, Seekable
from dataloupe_loaders.sources import Source, Span

# Real image data shrinks 2 to 20 times. Small files are exempt, since blank images shrink more.
MAX_EXPANSION = 200
EXEMPT_BYTES = 256 * 2**20

_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_GZIP_MAGIC = b"\x1f\x8b\x08"
_Stream = IO[bytes] | io.BufferedIOBase


@contextmanager
def damage_reported(path: str) -> Iterator[None]:
    """Turn a decompressor's complaint into an error that names the file."""
    try:
        yield
    except _DAMAGE as error:
        # gzip and bz2 complain with an OSError, which unlike the system's has no number.
        if isinstance(error, OSError) and error.errno is not None:
            raise
        raise damaged(path, error) from error


def read_head(source: Source, name: str, size: int) -> bytes:
    """Return the first bytes of a file, looking through gzip."""
    with damage_reported(source.describe(name)), source.open(name) as raw:
        return _through_gzip(raw).read(size)


def unpacked(source: Source, name: str) -> Span:
    """Locate a file's uncompressed bytes: in place if they lie there, otherwise in the cache."""
    span = source.span(name)
    if span and source.read(name, len(_GZIP_MAGIC)) != _GZIP_MAGIC:
        return span
    path = _cached_copy(source, name)
    return Span(path, 0, path.stat().st_size)


def as_file(source: Source, name: str) -> Path:
    """Return a file on disk with a file's uncompressed bytes, for libraries that take a path."""
    span = unpacked(source, name)
    return span.path if span.offset == 0 else _cached_copy(source, name)


def as_seekable(source: Source, name: str) -> Seekable:
    return source.remote_file(name) or LocalFile.at(as_file(source, name))


def inflate(where: str, stream: _Stream, target: Path, *, raw: IO[bytes], raw_size: int) -> None:
    """Copy stream, which decompresses raw, to target."""
    task = f"Unpacking {Path(where).name}"
    with damage_reported(where), target.open("wb") as out, reporting(task, raw_size) as report:
        while chunk := stream.read(2**20):
            out.write(chunk)
            report(raw.tell())
            check_expansion(where, packed_bytes=raw.tell(), unpacked_bytes=out.tell())


def check_expansion(where: str, *, packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(EXEMPT_BYTES, MAX_EXPANSION * packed_bytes):
        raise DatasetError(
            f"{where}: it expands more than {MAX_EXPANSION} times, which image data "
            "does not. If you trust it, unpack it yourself and open the result."
        )


def _cached_copy(source: Source, name: str) -> Path:
    where = source.describe(name)

    def build(folder: Path) -> None:
        with source.open(name) as raw:
            inflate(where, _through_gzip(raw), folder / "data", raw=raw, raw_size=source.size(name))

    return cache.entry("unpacked", where, source.stamp(name), build) / "data"


def _through_gzip(raw: IO[bytes]) -> _Stream:
    is_gzip = raw.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
    raw.seek(0)
    return gzip.GzipFile(fileobj=raw) if is_gzip else raw
