"""Which image file a cell names. People write paths in many ways, but never mean a position."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from dataloupe_loaders.sources import is_image_name
from dataloupe_loaders.splits import same_split, split_of_path

Key = tuple[str, ...]
Candidates = list[list[int]]
"""For each cell, the numbers of the files that it may name."""

_ELSEWHERE = re.compile(r"/|~|\.\./|\w+:/")
_SAME_SUFFIX = {"jpeg": "jpg", "tiff": "tif"}


class Home(NamedTuple):
    """What a manifest's own name says about where its images are."""

    folder: str
    split: str | None


class Files:
    """Image files by name. splits has the split that each one's folder gives it."""

    def __init__(self, names: Sequence[str], splits: Sequence[str | None]) -> None:
        self.names = names
        self._splits = splits
        self._tails: dict[int, dict[Key, list[int]]] = {}

    def knows(self, cell: str) -> bool:
        """Say whether a cell reads as an image's name, or as the id of one of these."""
        return is_image_name(cell.strip()) or self.has(cell)

    def has(self, cell: str) -> bool:
        if not cell or cell in self._numbers:
            return bool(cell)
        return _key(_clean(cell))[-1] in self._stem_set

    def match(self, cells: Sequence[str], home: Home) -> Candidates:
        paths = [_clean(cell) for cell in cells]
        exact = [self._exact(path, home.folder) for path in paths]
        if all(found or not path for found, path in zip(exact, paths, strict=True)):
            return exact
        loose = [
            [] if found else self._by_ending(path) for found, path in zip(exact, paths, strict=True)
        ]
        if not any(exact) and not any(loose):
            loose = self._as_moved(paths)
        loose = self._near_home(loose, exact, home)
        if same_split(home.split or "", "test"):
            loose = [self._for_test(found, path) for found, path in zip(loose, paths, strict=True)]
        taken = {found[0] for found in exact if found}
        loose = [[file for file in found if file not in taken] for found in loose]
        return [a or b for a, b in zip(exact, self._best_spelled(loose, paths), strict=True)]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    @cached_property
    def _keys(self) -> list[Key]:
        pairs = zip(self.names, self._stems, strict=True)
        return [(*_composed(name).casefold().split("/")[:-1], stem) for name, stem in pairs]

    @cached_property
    def _stems(self) -> list[str]:
        return [
            _loose(_composed(name[name.rfind("/") + 1 : name.rfind(".")])) for name in self.names
        ]

    @cached_property
    def _stem_set(self) -> set[str]:
        return set(self._stems)

    def _ending_in(self, length: int) -> dict[Key, list[int]]:
        if length not in self._tails:
            tails = self._tails[length] = defaultdict(list)
            for number, key in enumerate(self._keys if length > 1 else zip(self._stems)):
                if len(key) >= length:
                    tails[key[-length:]].append(number)
        return self._tails[length]

    def _exact(self, path: str, folder: str) -> list[int]:
        joined = f"{folder}/{path}" if folder else path
        number = self._numbers.get(posixpath.normpath(joined) if ".." in path else joined)
        return [] if number is None else [number]

    def _by_ending(self, path: str) -> list[int]:
        """Match a path that lacks leading folders, or one that starts outside the source."""
        key = _key(path)
        found = self._ending_in(len(key)).get(key, []) if path else []
        if not found and _ELSEWHERE.match(path):
            for length in range(len(key) - 1, 0, -1):
                tail = self._ending_in(length).get(key[-length:], ())
                if found := [file for file in tail if len(self._keys[file]) == length]:
                    break
        if not is_image_name(path):
            return found
        return [file for file in found if _same_file_name(path, self.names[file])]

    def _as_moved(self, paths: Sequence[str]) -> Candidates:
        """Match paths none of which fits, as after the top folder or the extensions changed."""
        keys = [_key(path) for path in paths]
        own_top = _shared_folders(self._keys)
        their_top = _shared_folders([key for key in keys if key[-1]])
        found: Candidates = []
        for path, key in zip(paths, keys, strict=True):
            split = split_of_path(path.rpartition("/")[0])
            fitting: list[int] = []
            for length in range(len(key), 0, -1):
                fitting = fitting or [
                    file
                    for file in self._ending_in(length).get(key[-length:], ())
                    if length >= min(len(key) - their_top, len(self._keys[file]) - own_top)
                    and (not split or same_split(split, self._splits[file] or split))
                ]
            found.append(fitting)
        return found

    def _near_home(self, loose: Candidates, exact: Candidates, home: Home) -> Candidates:
        """If train.csv names files in train/, a missing one is not its namesake in test/."""
        tests: list[Callable[[int], bool]] = [
            lambda file: self.names[file].startswith(f"{home.folder}/"),
            lambda file: same_split(self._splits[file] or "?", home.split or ""),
        ]
        for is_near in compress(tests, home):
            if any(is_near(file) for found in (*exact, *loose) for file in found):
                loose = [[file for file in found if is_near(file)] for found in loose]
        return loose

    def _for_test(self, found: list[int], path: str) -> list[int]:
        """Test images are often numbered from 1 again, and their folder may be absent."""
        if not (found and _stem(path).isdecimal()):
            return found
        return [file for file in found if same_split(self._splits[file] or "test", "test")]

    def _best_spelled(self, loose: Candidates, paths: Sequence[str]) -> Candidates:
        """Where letter case or leading zeros are all that tells names apart, they count."""
        if len({file for found in loose for file in found[:1]}) == sum(map(len, loose)):
            return loose
        spelled = [
            [file for file in found if _stem(_composed(self.names[file])) == _stem(path)]
            for found, path in zip(loose, paths, strict=True)
        ]
        taken = {found[0] for found in spelled if len(found) == 1}
        return [
            best or [file for file in found if file not in taken]
            for best, found in zip(spelled, loose, strict=True)
        ]


def _clean(cell: str) -> str:
    path = _composed(cell.strip()).replace("\\", "/").removeprefix("file://")
    if "./" in path or "//" in path:
        return re.sub(r"/(\./|/)+", "/", path).removeprefix("./")
    return path


def _composed(name: str) -> str:
    return name if name.isascii() else unicodedata.normalize("NFC", name)


def _stem(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] if is_image_name(name) else name


def _key(path: str) -> Key:
    """Return a path's parts without what gets lost: letter case, the extension, leading zeros."""
    return (*path.casefold().split("/")[:-1], _loose(_stem(path)))


def _loose(stem: str) -> str:
    number = stem.removesuffix(".0")
    return (number.lstrip("0") or "0") if number.isdecimal() else stem.casefold()


def _same_file_name(path: str, name: str) -> bool:
    """A spreadsheet strips an id's zeros, but a name with an extension is meant as it is."""
    one, other = (each.lower().rpartition(".")[2] for each in (path, name))
    same_stem = _stem(path).casefold() == _stem(_composed(name)).casefold()
    return same_stem and _SAME_SUFFIX.get(one, one) == _SAME_SUFFIX.get(other, other)


def _shared_folders(keys: Sequence[Key]) -> int:
    return len(posixpath.commonprefix([key[:-1] for key in keys]))
