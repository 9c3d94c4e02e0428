"""Listing a tree of folders. It imports nothing of ours, so a bare process can run it."""

import marshal
import os
import sys
from collections.abc import Callable

LITTER = frozenset(
    ("__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "Thumbs.db", "desktop.ini")
)
Found = tuple[list[str], list[str], list[tuple[str, str]], list[str]]
"""The files, the hidden ones, what was skipped and why, and the empty folders."""

_under_way: dict[str, Callable[[], bytes]] = {}


def is_hidden(name: str) -> bool:
    """Say whether one path component is left by a tool rather than put there by a person."""
    return name.startswith(".") or name in LITTER


def start_walking(folder: str) -> None:
    """List a folder on another core, for the next `walk` of it. Threads would only take turns."""
    import subprocess

    command = [sys.executable, "-I", "-S", "-X", f"utf8={sys.flags.utf8_mode}", __file__, folder]
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def output() -> bytes:
        listed, _ = child.communicate()
        return listed if child.returncode == 0 else b""

    _under_way[folder] = output


def walk(folder: str) -> Found:
    """Return all below a folder by relative POSIX path. Raises OSError if it cannot be listed."""
    if (output := _under_way.pop(folder, None)) and (listed := output()):
        return marshal.loads(listed)  # type: ignore[no-any-return]
    found: Found = [], [], [], []
    _walk(folder, "", (), found)
    found[0].sort()
    return found


def _walk(folder: str, prefix: str, ancestors: tuple[str, ...], found: Found) -> None:
    names, hidden, skipped, empty = found
    real = os.path.join(os.path.realpath(folder), "")
    if any(ancestor.startswith(real) for ancestor in ancestors):
        skipped.append((prefix[:-1], "a link to a folder that contains it; not followed"))
        return
    try:
        with os.scandir(folder) as scan:
            entries = list(scan)
    except OSError as error:
        if not prefix:
            raise
        skipped.append((prefix[:-1], f"cannot be listed: {error.strerror}"))
        return
    if prefix and all(is_hidden(entry.name) for entry in entries):
        empty.append(prefix[:-1])
    for entry in entries:
        name = prefix + entry.name
        try:
            if is_hidden(entry.name):
                hidden += _files_below(entry, name)
            elif entry.is_file():
                names.append(name)
            elif entry.is_dir():
                _walk(entry.path, f"{name}/", (*ancestors, real), found)
            else:
                raise FileNotFoundError
        except OSError:
            skipped.append((name, "a broken link or a special file"))


def _files_below(entry: os.DirEntry[str], name: str) -> list[str]:
    if not entry.is_dir(follow_symlinks=False):
        return [name]
    return [
        f"{name}{folder.removeprefix(entry.path).replace(os.sep, '/')}/{file}"
        for folder, _, files in os.walk(entry.path)
        for file in files
    ]


if __name__ == "__main__":
    sys.stdout.buffer.write(marshal.dumps(walk(sys.argv[1]), 2))  # 2 keeps no table of references
