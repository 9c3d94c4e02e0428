"""Which folders are wrappers, which are splits and which are classes."""

from collections.abc import Collection
from dataclasses import dataclass

from dataloupe_loaders.tables import SPLIT_NAMES

Parts = tuple[str, ...]
_NOT_CLASSES = ("images", "image", "img", "imgs", "data", "samples", "photos")


@dataclass(frozen=True)
class Place:
    """What a folder says about the images in it."""

    split: str | None
    label: str | None


def interpret(folders: Collection[Parts], *, is_archive: bool) -> dict[Parts, Place]:
    """Give a place to each folder that holds images."""
    depth = _wrapper_depth(folders, is_archive)
    inner = {folder: folder[depth:] for folder in folders}
    if not _has_splits(inner.values()):
        return {
            folder: Place(None, _label(parts, inner.values())) for folder, parts in inner.items()
        }
    below: dict[Parts, list[Parts]] = {}
    for parts in inner.values():
        below.setdefault(parts[:1], []).append(parts[1:])
    return {
        folder: Place(parts[0].lower() if parts else None, _label(parts[1:], below[parts[:1]]))
        for folder, parts in inner.items()
    }


def _wrapper_depth(folders: Collection[Parts], is_archive: bool) -> int:
    """Count the leading folders that only hold one other folder."""
    depth = 0
    while len(names := {folder[depth : depth + 1] for folder in folders}) == 1:
        (name,) = names
        is_last = all(len(folder) == depth + 1 for folder in folders)
        # A last folder is a lone class, except at the top of an archive, where it is packaging.
        if not name or _is_split(name[0]) or (is_last and not (is_archive and depth == 0)):
            break
        depth += 1
    return depth


def _has_splits(folders: Collection[Parts]) -> bool:
    tops = {folder[0] for folder in folders if folder}
    named = {top for top in tops if _is_split(top)}
    if not named or len(named) * 2 < len(tops):
        return False
    # Beside bus and car, a train folder that holds images directly is a class.
    has_classes = any(len(folder) > 1 and folder[0] in named for folder in folders)
    return named == tops or len(named) > 1 or has_classes


def _label(parts: Parts, siblings: Collection[Parts]) -> str | None:
    if not parts:
        return None
    is_container = parts[0].lower() in _NOT_CLASSES and all(
        other[:1] in ((), parts[:1]) for other in siblings
    )
    if is_container:
        return parts[1] if len(parts) > 1 else None
    return parts[0]


def _is_split(name: str) -> bool:
    return name.lower() in SPLIT_NAMES
