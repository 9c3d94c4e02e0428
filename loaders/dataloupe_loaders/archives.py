"""Zip and tar archives as sources. Members are read in place and never become files."""

import io
import json
import os
import re
import struct
import tarfile
import threading
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar, cast

from dataloupe_loaders import cache
from dataloupe_loaders.compression import EXEMPT_BYTES, check_expansion, damage_reported, inflate
from dataloupe_loaders.errors import DatasetError, wrong_content
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.seekable import LocalFile, Seekable
from dataloupe_loaders.sources import (
    REMOTE_READERS,
    Folder,
    Listing,
    SingleFile,
    Source,
    Span,
    is_image_name,
)
from dataloupe_loaders.walking import LITTER, is_hidden

T = TypeVar("T")

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
_ZIPPED_DOCUMENTS = (".xlsx", ".xlsm", ".ods", ".npz")
# zipfile inflates bzip2 and LZMA without a bound, whatever size the member claims.
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_LOCAL_HEADER_BYTES = 30
_LARGEST_COPIED_BYTES = 2**14
_UNUSUAL = re.compile(rf"(^|/)([./]|$|{'|'.join(map(re.escape, LITTER))})")
_EXITS = re.compile(r"(\.\./)+")
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # flags of a zip member


def open_source(path: Path) -> Source:
    """Open a folder, an archive or a single file, told apart by content."""
    if path.is_dir():
        return Folder(path)
    if not path.is_file():
        raise DatasetError(f"{path} is neither a file nor a folder.")
    return open_archive(LocalFile.at(path)) or SingleFile(path)


def open_archive(file: Seekable) -> Source | None:
    """Return None for a file that neither is an archive nor is named as one."""
    name = file.path.name.lower()
    if name.endswith(_ZIPPED_DOCUMENTS):
        return None
    with damage_reported(str(file.path)), file.open() as stream:
        head = stream.read(512)
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return Zip(file)
        stream.seek(0)
        # tarfile takes any file that starts with zeros, such as black pixels, for an empty tar.
        if any(head) and tarfile.is_tarfile(stream):
            return Tar(file)
        if not name.endswith(ARCHIVE_SUFFIXES):
            return None
        if head.startswith(_COMPRESSED) or head[257:262] == b"ustar":
            raise tarfile.ReadError("its first entry cannot be read")
    raise wrong_content(str(file.path), head, "a zip or tar archive")


class _Archive(Source):
    is_archive = True

    def __init__(self, file: Seekable, listing: Listing) -> None:
        super().__init__(file.path, listing)
        self._file = file
        self.readers = 0 if isinstance(file, LocalFile) else REMOTE_READERS

    def stamp(self, name: str) -> str:
        return self._file.stamp


class Zip(_Archive):
    def __init__(self, file: Seekable) -> None:
        self._local, path = threading.local(), file.path
        with file.open() as stream, zipfile.ZipFile(stream) as archive:
            entries = archive.infolist()
        files = [info for info in entries if not _zip_name(info).endswith("/")]
        if any(info.flag_bits & _ENCRYPTED for info in files):
            raise DatasetError(f"{path}: the archive is encrypted. Unpack it and open the folder.")
        if any(info.compress_type not in _ZIP_METHODS for info in files):
            raise DatasetError(
                f"{path}: its compression cannot be read in place. Unpack it and open the folder."
            )
        # Members can share their bytes. One that is too large by itself is refused when opened.
        total = sum(info.file_size for info in files if info.file_size <= EXEMPT_BYTES)
        check_expansion(str(path), packed_bytes=file.size, unpacked_bytes=total)
        self._members, listing = _sort_out([(_zip_name(info), info) for info in entries])
        super().__init__(file, listing)

    def open(self, name: str) -> IO[bytes]:
        info = self._members[name]
        check_expansion(name, packed_bytes=info.compress_size, unpacked_bytes=info.file_size)
        # A forked worker shares its parent's file position, so it needs a handle of its own.
        if getattr(self._local, "pid", None) != os.getpid():
            place = self.path if isinstance(self.path, Path) else self._file.open()
            self._local.archive, self._local.pid = zipfile.ZipFile(place), os.getpid()
        return cast(zipfile.ZipFile, self._local.archive).open(info)

    def size(self, name: str) -> int:
        return self._members[name].file_size

    def span(self, name: str) -> Span | None:
        info = self._members[name]
        if info.compress_type != zipfile.ZIP_STORED or not isinstance(self.path, Path):
            return None
        with self.open(name), self.path.open("rb") as file:  # opening checks the local header
            file.seek(info.header_offset + _LOCAL_HEADER_BYTES - 4)
            name_bytes, extra_bytes = struct.unpack("<HH", file.read(4))
            return Span(self.path, file.tell() + name_bytes + extra_bytes, info.file_size)

    def __reduce__(self) -> tuple[Any, ...]:
        return Zip, (self._file,)


class Tar(_Archive):
    """A tar has no index, and a compressed one cannot seek, so the cache supplies both."""

    def __init__(self, file: Seekable) -> None:
        folder = cache.entry("tar", str(file.path), file.stamp, partial(_index_tar, file))
        index = json.loads((folder / "index.json").read_bytes())
        self._plain = LocalFile.at(folder / "plain.tar") if index["compressed"] else file
        self._copies = folder / "copies"
        self._members: dict[str, list[int]]
        self._members, listing = _sort_out(index["members"])
        super().__init__(file, listing)

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        member = tarfile.TarInfo(name)
        member.offset_data, member.size, *_ = self._members[name]
        with self._plain.open() as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
            yield cast(IO[bytes], archive.extractfile(member))

    def _read(self, name: str, limit: int) -> bytes:
        offset, size, *_ = self._members[name]
        return self._plain.read_at(offset, size if limit < 0 else min(size, limit))

    def size(self, name: str) -> int:
        return self._members[name][1]

    def span(self, name: str) -> Span | None:
        offset, size, *copied_at = self._members[name]
        if isinstance(self._plain.path, Path):
            return Span(self._plain.path, offset, size)
        return Span(self._copies, copied_at[0], size) if copied_at else None


def _index_tar(file: Seekable, folder: Path) -> None:
    plain = file
    with file.open() as raw, tarfile.open(fileobj=raw) as archive:
        if archive.fileobj is not raw:
            stream = cast(io.BufferedIOBase, archive.fileobj)
            stream.seek(0)
            inflate(str(file.path), stream, folder / "plain.tar", raw=raw, raw_size=file.size)
            plain = LocalFile.at(folder / "plain.tar")
    with (folder / "copies").open("wb") as copies:
        members = list(_tar_members(plain, file.path.name, copies))
    index = {"compressed": plain is not file, "members": members}
    (folder / "index.json").write_text(json.dumps(index), encoding="utf-8")


def _tar_members(
    plain: Seekable, title: str, copies: IO[bytes]
) -> Iterator[tuple[str, list[int] | None]]:
    """Yield each member's name with its offset and size, or with None if it has no bytes.

    A remote tar's labels and fields go into copies on the way, at a third number.
    """
    files: dict[str, list[int]] = {}
    with (
        plain.open() as stream,
        tarfile.open(fileobj=stream, mode="r:") as archive,
        reporting(f"Listing {title}", plain.size) as report,
    ):
        for info in archive:
            report(archive.offset)
            if not info.isfile() or info.issparse():
                target = files.get(info.linkname) if info.islnk() else None
                yield f"{info.name}/" if info.isdir() else info.name, target
                continue
            files[info.name] = [info.offset_data, info.size]
            is_small = info.size <= _LARGEST_COPIED_BYTES and not is_image_name(info.name)
            if is_small and not isinstance(plain, LocalFile):
                files[info.name].append(copies.tell())
                stream.seek(info.offset_data)
                copies.write(stream.read(info.size))
            yield info.name, files[info.name]
        # tarfile takes a cut or damaged header for the end, which is really a block of zeros.
        stream.seek(archive.offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("the end-of-archive mark is missing")


def _zip_name(info: zipfile.ZipInfo) -> str:
    """Return a member's name. macOS writes UTF-8 without saying so, and zipfile assumes cp437."""
    name = info.filename.replace("\\", "/")
    if not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return name.encode("cp437").decode()
    return name


def _sort_out(entries: Sequence[tuple[str, T | None]]) -> tuple[dict[str, T], Listing]:
    """Return the usable members by relative path, and a listing of all."""
    members: dict[str, T] = {}
    listing, folders = Listing(), set()
    shared_exit = _shared_exit([name for name, _ in entries])
    for stored, member in entries:
        if member and stored not in members and not _UNUSUAL.search(stored):
            members[stored] = member
            continue
        parts = [p for p in stored.removeprefix(shared_exit).split("/") if p not in ("", ".")]
        name = "/".join(parts)
        if stored.endswith("/") or not name:
            if name and not any(map(is_hidden, parts)):
                folders.add(name)
        elif ".." in parts:
            listing.skip(name, "its path leads out of the archive")
        elif any(map(is_hidden, parts)):
            listing.hidden.append(name)
        elif member is None:
            listing.skip(name, "a link or a special file")
        else:
            if name in members:
                listing.skip(name, "the archive has a later file of this name, which is used")
            members[name] = member
    listing.names = list(members)
    parents = {name.rpartition("/")[0] for name in (*members, *folders)}
    listing.empty_folders = sorted(folders - parents)
    return members, listing


def _shared_exit(names: list[str]) -> str:
    """An archive that was made of ../data has ../ before every name, and means nothing by it."""
    return min((found[0] if (found := _EXITS.match(name)) else "" for name in names), default="")
