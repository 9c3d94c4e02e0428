"""Disposable results of slow work, written once and never seen half-written."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.home import cache_folder

# Raise this when the content of any entry changes meaning.
_VERSION = "3"
_SEALED_PLACES = 16
_MANIFEST = "entry.json"


def digest(*parts: str | bytes) -> str:
    """Return a short name that stands for parts."""
    hasher = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        hasher.update(len(data).to_bytes(8) + data)
    return hasher.hexdigest()[:20]


def file_stamp(path: Path | str) -> str:
    """Return a value that changes whenever the file does."""
    status = os.stat(path)  # noqa: PTH116
    # ctime catches a replacement that kept the size and the modification time.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def check_unchanged(path: Path, stamp: str) -> None:
    """In another version of a file, the same place may hold another sample's image."""
    if file_stamp(path) != stamp:
        raise OSError(errno.ESTALE, f"{path.name} has changed; load it again")


def entry(kind: str, subject: str, stamp: str, build: Callable[[Path], object]) -> Path:
    """Return the folder that build filled for this version of subject, building it if need be.

    A new stamp gets a new folder, so a pickled dataset never maps another version's pixels.
    """
    versions = cache_folder() / f"{kind}-{digest(subject)}"
    folder = versions / digest(_VERSION, stamp)
    if _is_whole(folder):
        return folder
    with staging(versions) as staged:
        if not _is_whole(folder):
            build(staged)
            (staged / _MANIFEST).write_text(json.dumps(_seals(staged)), encoding="utf-8")
            for outdated in set(versions.iterdir()) - {staged}:
                shutil.rmtree(outdated, ignore_errors=True)
            staged.rename(folder)
    return folder


def locked(name: str) -> AbstractContextManager[object]:
    """Return a lock that all of this user's processes share, or none if it cannot be had."""
    from filelock import FileLock

    try:
        cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(cache_folder() / f"{name}.lock").acquire()
    except OSError:
        return nullcontext()


@contextmanager
def staging(parent: Path) -> Iterator[Path]:
    """Yield an empty folder inside parent, which one process at a time may hold."""
    from filelock import FileLock

    staged = parent / ".partial"
    try:
        # Cached pixels are as private as the dataset they came from.
        parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(parent.with_name(f"{parent.name}.lock")):
            shutil.rmtree(staged, ignore_errors=True)  # left by a killed process
            staged.mkdir(parents=True)
            try:
                yield staged
            finally:
                shutil.rmtree(staged, ignore_errors=True)
    except OSError as error:
        if _is_elsewhere(error.filename, parent.parent):
            raise
        raise DatasetError(
            f"Cannot write to {parent.parent}: {error.strerror or error}. "
            "Free some space, or set DATALOUPE_HOME to a folder that you can write to."
        ) from error


def _is_elsewhere(filename: object, root: Path) -> bool:
    """Say whether an error is about some other file than the cache's, such as the source."""
    if not isinstance(filename, str | Path):
        return False
    return not (Path(filename).is_relative_to(root) or root.is_relative_to(filename))


def _seals(folder: Path) -> dict[str, str]:
    return {file.name: _seal(file) for file in folder.iterdir() if file.name != _MANIFEST}


def _seal(path: Path) -> str:
    """Notice a later write, or the zeros that a power cut leaves, without reading gigabytes."""
    status, parts = path.stat(), []
    with path.open("rb", buffering=0) as file:
        for place in range(_SEALED_PLACES + 1):
            file.seek(max(0, status.st_size - 4096) * place // _SEALED_PLACES)
            parts.append(file.read(4096))
    return digest(f"{status.st_size}:{status.st_mtime_ns}", *parts)


def _is_whole(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _MANIFEST).read_bytes()) == _seals(folder))
    except (OSError, ValueError):
        return False
