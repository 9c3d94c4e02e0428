"""Zip and tar archives as sources. Members are read in place and never become files."""

import errno
import io
import json
import os
import tarfile
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from dataloupe_loaders import cache
from dataloupe_loaders.compression import damage_reported, inflate
from dataloupe_loaders.errors import DatasetError, Problem, wrong_content
from dataloupe_loaders.sources import Folder, SingleFile, Source, Span, is_hidden

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # flags of a zip member


def open_source(path: Path) -> Source:
    """Open a folder, an archive or a single file, told apart by content."""
    if path.is_dir():
        return Folder(path)
    if not path.is_file():
        raise DatasetError(f"{path} is neither a file nor a folder.")
    with path.open("rb") as file:
        head = file.read(512)
    with damage_reported(str(path)):
        if head.startswith(b"PK\x03\x04"):
            return Zip(path)
        # tarfile takes any file that starts with zeros, such as black pixels, for an empty tar.
        if any(head) and tarfile.is_tarfile(path):
            return Tar(path)
        if not path.name.lower().endswith(ARCHIVE_SUFFIXES):
            return SingleFile(path)
        if head.startswith(_COMPRESSED) or head[257:262] == b"ustar":
            raise tarfile.ReadError("its first entry cannot be read")
    raise wrong_content(str(path), head, "a zip or tar archive")


class Zip(Source):
    def __init__(self, path: Path) -> None:
        self._local = threading.local()
        with zipfile.ZipFile(path) as archive:
            files = [info for info in archive.infolist() if not info.is_dir()]
        if any(info.flag_bits & _ENCRYPTED for info in files):
            raise DatasetError(f"{path}: the archive is encrypted. Unpack it and open the folder.")
        if any(info.compress_type not in _ZIP_METHODS for info in files):
            raise DatasetError(
                f"{path}: Python cannot read its compression. Unpack it and open the folder."
            )
        self._members = {name: info for info in files if (name := _visible_name(_zip_name(info)))}
        super().__init__(path, list(self._members), [])

    def open(self, name: str) -> IO[bytes]:
        # A forked worker shares its parent's file position, so it needs a handle of its own.
        if getattr(self._local, "pid", None) != os.getpid():
            self._local.archive, self._local.pid = zipfile.ZipFile(self.path), os.getpid()
        return cast(zipfile.ZipFile, self._local.archive).open(self._members[name])

    def size(self, name: str) -> int:
        return self._members[name].file_size

    def span(self, name: str) -> None:
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        return Zip, (self.path,)


class Tar(Source):
    """A tar has no index, and a compressed one cannot seek, so the cache supplies both."""

    def __init__(self, path: Path) -> None:
        self._stamp = cache.file_stamp(path)
        folder = cache.entry("tar", str(path), self._stamp, lambda staged: _index_tar(path, staged))
        index = json.loads((folder / "index.json").read_bytes())
        self._plain = folder / "plain.tar" if index["compressed"] else path
        self._members: dict[str, list[int]] = index["members"]
        problems = [Problem(name, "a link or a special file") for name in index["skipped"]]
        super().__init__(path, list(self._members), problems)

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        # In another version of the archive, the same offset may hold another class's image.
        if self._plain == self.path and cache.file_stamp(self.path) != self._stamp:
            raise OSError(errno.ESTALE, "the archive has changed; load it again")
        member = tarfile.TarInfo(name)
        member.offset_data, member.size = self._members[name]
        with tarfile.open(self._plain, "r:") as archive:
            yield cast(IO[bytes], archive.extractfile(member))

    def size(self, name: str) -> int:
        return self._members[name][1]

    def span(self, name: str) -> Span:
        return Span(self._plain, *self._members[name])


def _index_tar(path: Path, folder: Path) -> None:
    plain = path
    with path.open("rb") as raw, tarfile.open(fileobj=raw) as archive:
        if archive.fileobj is not raw:
            plain = folder / "plain.tar"
            stream = cast(io.BufferedIOBase, archive.fileobj)
            stream.seek(0)
            inflate(str(path), stream, plain, raw=raw, raw_size=path.stat().st_size)
    members, skipped = _list_tar(plain)
    index = {"compressed": plain != path, "members": members, "skipped": skipped}
    (folder / "index.json").write_text(json.dumps(index))


def _list_tar(plain: Path) -> tuple[dict[str, tuple[int, int]], list[str]]:
    members: dict[str, tuple[int, int]] = {}
    skipped = []
    with tarfile.open(plain, "r:") as archive:
        for info in archive:
            if info.isdir() or not (name := _visible_name(info.name)):
                continue
            if info.isfile() and not info.issparse():
                members[name] = (info.offset_data, info.size)
            elif info.islnk() and (target := _visible_name(info.linkname)) in members:
                members[name] = members[target]
            else:
                skipped.append(name)
        # tarfile takes a cut or damaged header for the end, which is really a block of zeros.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("the end-of-archive mark is missing")
    return members, skipped


def _zip_name(info: zipfile.ZipInfo) -> str:
    """Return a member's name. macOS writes UTF-8 without saying so, and zipfile assumes cp437."""
    if not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename


def _visible_name(member: str) -> str:
    """Return a member's relative POSIX path, or "" if it is hidden."""
    parts = [p for p in PurePosixPath(member.replace("\\", "/")).parts if p not in ("/", "..")]
    return "" if any(map(is_hidden, parts)) else "/".join(parts)
