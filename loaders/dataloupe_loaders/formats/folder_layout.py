"""Which folders are wrappers, which are splits and which are classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.archives import ARCHIVE_SUFFIXES
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.splits import SPLIT_NAMES, same_split, split_in
from dataloupe_loaders.wording import abridged, squashed, words

Parts = tuple[str, ...]

_CONTAINERS = ("images", "image", "img", "imgs", "jpegimages", "data", "samples", "photos", "jpg")
_FILLER = {*_CONTAINERS, "set", "dataset", "split", "files", "jpeg", "png", "v"}
_LESSER_SPLITS = (
    *("unlabeled", "unlabelled", "holdout"),
    *("eval", "evaluation", "predict", "prediction"),
)
_SHARD = re.compile(
    r"(.*(shard|part|batch|chunk|train|val|test|data|images).*?\d+|\d{5,}|.*z-\d{3})\W*(of\W*\d+)?"
)


@dataclass(frozen=True)
class Place:
    """What a folder says about the images in it."""

    split: str | None
    label: str | None


def interpret(
    folders: Collection[Parts], ledger: Ledger, *, is_archive: bool
) -> dict[Parts, Place]:
    """Give a place to each folder that holds images."""
    plain = {folder: _without_archives(folder) for folder in folders}
    depth = _wrapper_depth(plain.values(), is_archive or plain.keys() != set(plain.values()))
    inner = {folder: parts[depth:] for folder, parts in plain.items()}
    if nested := _nested_datasets(inner.values()):
        ledger.note(
            f"The splits inside {abridged(sorted(nested), 3)} are read as those of one dataset. "
            "To see one alone, open its folder."
        )
        lifted = {f: parts[1:] for f, parts in inner.items() if parts[:1] and parts[0] in nested}
        lifted |= {f: parts for f, parts in inner.items() if parts and _split_of(parts[0])}
        found = interpret(set(lifted.values()), ledger, is_archive=False)
        return {f: found[lifted[f]] if f in lifted else Place(None, None) for f in inner}
    if splits := _split_folders(set(inner.values()), ledger, wrappers="*/" * depth):
        places = _within_splits(inner, splits)
    elif _are_splits_within_classes(inner.values()):
        places = {
            folder: Place(parts[1].lower() if parts[1:] else None, parts[0] if parts else None)
            for folder, parts in inner.items()
        }
    else:
        labels = _labels(set(inner.values()), "")
        places = {folder: Place(None, labels[parts]) for folder, parts in inner.items()}
    _note_nesting(plain, places, ledger)
    return places


def follow(pattern: str, folders: Collection[Parts]) -> dict[Parts, Place]:
    """Give places by the user's pattern, such as "*/split/class"."""
    roles = [] if pattern == "flat" else str(pattern).strip("/").split("/")
    has_repeats = roles.count("split") > 1 or roles.count("class") > 1
    if has_repeats or not set(roles) <= {"split", "class", "*"}:
        raise DatasetError(
            'layout must be "flat", or name each level of folders as split, class or *, as in '
            f'"*/split/class". It is {pattern!r}.'
        )
    found = {folder: dict(zip(roles, map(_stem, folder), strict=False)) for folder in folders}
    return {
        f: Place(own.get("split", "").lower() or None, own.get("class")) for f, own in found.items()
    }


def is_container(name: str) -> bool:
    """Say whether a folder's name says no more than that it holds images."""
    return squashed(name).rstrip("0123456789") in _CONTAINERS


def _stem(name: str) -> str:
    lengths = [len(suffix) for suffix in ARCHIVE_SUFFIXES if name.lower().endswith(suffix)]
    return name[: -max(lengths)] if lengths else name


def _without_archives(folder: Parts) -> Parts:
    """An archive counts as a folder of its name, but a numbered shard only for its split."""
    parts: list[str] = []
    for number, name in enumerate(folder):
        stem = _stem(name)
        if stem != name and _SHARD.fullmatch(stem.lower()):
            parts += filter(None, [split_in(stem)])
        elif stem == name or folder[number + 1 : number + 2] != (stem,):
            parts.append(stem)
    return tuple(parts)


def _wrapper_depth(folders: Collection[Parts], is_archive: bool) -> int:
    """Count the leading folders that only hold other folders, and perhaps a stray picture."""
    depth = 0
    while len(names := {folder[depth] for folder in folders if len(folder) > depth}) == 1:
        (name,) = names
        below = {folder[depth + 1 :] for folder in folders if len(folder) > depth}
        has_strays = any(len(folder) <= depth for folder in folders)
        holds_splits = len({parts[0] for parts in below if parts and _split_of(parts[0])}) > 1
        if _split_of(name) and not holds_splits:
            break
        # A last folder is a lone class, except at the top of an archive, where it is packaging.
        if below == {()} and not (is_archive and depth == 0 and not has_strays):
            break
        if has_strays and (() in below or len(below) < 2):
            break
        depth += 1
    return depth


def _split_of(name: str, shared: Collection[str] = ()) -> str | None:
    """Return the split in a name such as Train, train2017 or test_images, but not bullet_train."""
    split = split_in(name)
    rest = {word for word in words(name) if not word.isdecimal() and not split_in(word)}
    return split if rest <= _FILLER | set(shared) else None


def _split_folders(folders: Collection[Parts], ledger: Ledger, wrappers: str) -> dict[str, str]:
    """Return the split of each top folder, or nothing if they are classes."""
    tops = {folder[0] for folder in folders if folder}
    uses = Counter(word for top in tops if split_in(top) for word in set(words(top)))
    shared = [word for word, count in uses.items() if count > 1]  # as in seg_train and seg_test
    named = {top: split for top in tops if (split := _split_of(top, shared))}
    others = {top for top in tops - named.keys() if top.lower() not in _LESSER_SPLITS}
    nested = {folder[0] for folder in folders if len(folder) > 1}
    if not named:
        return {}
    if nested & named.keys():
        are_splits = len(named) > 1 or len(others & nested) <= 1
    else:
        # Beside bus and car, a train folder that holds images directly is a class.
        are_splits = not others or len(named) >= max(2, len(others))
    if others:
        kind, other = ("splits", "class") if are_splits else ("classes", "split/class")
        ledger.note(
            f"The folders {abridged([*sorted(named), *sorted(others)], 5)} are read as {kind}. "
            f'If they are not, pass layout="{wrappers}{other}".'
        )
    taken = Counter(named.values())
    unique = {top: split for top, split in named.items() if taken[split] == 1}
    return {top: unique.get(top, top.lower()) for top in tops} if are_splits else {}


def _within_splits(inner: Mapping[Parts, Parts], splits: Mapping[str, str]) -> dict[Parts, Place]:
    below = defaultdict(set)
    for parts in inner.values():
        below[parts[:1]].add(parts[1:])
    labels = {top: _labels(folders, "".join(top)) for top, folders in below.items()}
    return {
        folder: Place(splits[parts[0]] if parts else None, labels[parts[:1]][parts[1:]])
        for folder, parts in inner.items()
    }


def _nested_datasets(folders: Collection[Parts]) -> set[str]:
    """Return the top folders that have several splits of their own, with classes in them."""
    splits = defaultdict(set)
    for parts in folders:
        if len(parts) > 2 and parts[1].lower() in SPLIT_NAMES and not _split_of(parts[0]):
            splits[parts[0]].add(parts[1])
    return {top for top, own in splits.items() if len(own) > 1}


def _are_splits_within_classes(folders: Collection[Parts]) -> bool:
    seconds = {folder[1].lower() for folder in folders if len(folder) > 1}
    return len(seconds) > 1 and seconds <= set(SPLIT_NAMES)


def _labels(folders: Collection[Parts], parent: str) -> dict[Parts, str | None]:
    """The class is the first folder that neither repeats its parent nor only says images."""
    depth = 0
    while len(names := {folder[depth] for folder in folders if len(folder) > depth}) == 1:
        (name,) = names
        repeats = name == parent or same_split(_split_of(name) or "?", split_in(parent) or "")
        if not (is_container(name) or repeats):
            break
        depth += 1
    unnumbered = {squashed(name).strip("0123456789") for name in names}
    if len(unnumbered) == 1 and all(map(is_container, names)):
        return _labels_below(folders, depth + 1)  # images_001, images_002
    return {folder: folder[depth] if len(folder) > depth else None for folder in folders}


def _labels_below(folders: Collection[Parts], depth: int) -> dict[Parts, str | None]:
    labels = _labels({folder[depth:] for folder in folders}, "")
    return {folder: labels[folder[depth:]] for folder in folders}


def _note_nesting(
    plain: Mapping[Parts, Parts], places: Mapping[Parts, Place], ledger: Ledger
) -> None:
    """Say so if images lie below their class folder, since the inner one may be the real class."""
    for folder, place in places.items():
        if not place.label:
            continue
        last = plain[folder][-1]
        if last != place.label and not is_container(last) and last.lower() != place.split:
            roles = [
                "split" if place.split and split_in(name) == place.split else "*"
                for name in folder[:-1]
            ]
            layout = "/".join([*roles, "class"])
            ledger.note(
                f"Images in {'/'.join(folder)} have the label {place.label}. "
                f'If the inner folders are the classes, pass layout="{layout}".'
            )
            return
