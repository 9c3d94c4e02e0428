"""Which member of the MNIST family some IDX files are. Three of them share their file names."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from string import ascii_lowercase, ascii_uppercase, digits

from dataloupe_loaders.catalog import catalog, find_entry
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.pixels import Pixels
from dataloupe_loaders.sources import Source


@dataclass(frozen=True)
class Variant:
    classes: Sequence[str]
    is_transposed: bool = False
    first: int = 0
    """The stored label of the first class."""


_CLOTHES = (
    *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
    *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
)
# The other small letters look like their capitals, and are merged into them.
_MERGED = digits + ascii_uppercase + "abdefghnqrt"

VARIANTS = {
    "mnist": Variant(digits),
    "fashion-mnist": Variant(_CLOTHES),
    "kmnist": Variant(("o", "ki", "su", "tsu", "na", "ha", "ma", "ya", "re", "wo")),
    "emnist-balanced": Variant(_MERGED, is_transposed=True),
    "emnist-bymerge": Variant(_MERGED, is_transposed=True),
    "emnist-byclass": Variant(digits + ascii_uppercase + ascii_lowercase, is_transposed=True),
    "emnist-letters": Variant(ascii_lowercase, is_transposed=True, first=1),
    "emnist-digits": Variant(digits, is_transposed=True),
    "emnist-mnist": Variant(digits, is_transposed=True),
}

# SHA-256 of each split's first image and of its first 32 labels, so that a copy is recognised
# however it was packed, renamed or shortened.
_OPENING_LABELS = 32
_OPENINGS = {
    "23ceaef5eb61f0e7": "mnist",
    "47a7dcb743631000": "mnist",
    "8f6a418c9a639f9e": "mnist",
    "1fc7f2fa2c7854be": "mnist",
    "5bd44e331a6d6998": "fashion-mnist",
    "6fbf8acad34aa1bd": "fashion-mnist",
    "ffc7351ed0f8bae5": "fashion-mnist",
    "3d1a0dcc5570666a": "fashion-mnist",
}

Clues = Mapping[str, str | None]
"""For each file, the variant that its content belongs to, if any."""


def spelled(variant: str) -> str:
    """Return the variant as the catalog spells it. Other names are prefixes of the user's files."""
    entry = find_entry(str(variant)) or find_entry(f"emnist-{variant}")
    return entry.name if entry else str(variant).lower()


def recognise(values: Pixels, source: Source, copies: Sequence[str]) -> str | None:
    """Name the variant of an images or labels file, which may be there both packed and not."""
    opening = values[:_OPENING_LABELS] if values.ndim == 1 else values[0]
    if variant := _OPENINGS.get(hashlib.sha256(opening.tobytes()).hexdigest()[:16]):
        return variant
    # For KMNIST only the checksums of the published .gz files are known.
    published = {file.size: file.sha256 for file in catalog()["kmnist"].files}
    for name in copies:
        checksum = published.get(source.size(name))
        if checksum and checksum == hashlib.sha256(source.read(name)).hexdigest():
            return "kmnist"
    return None


def settle(clues: Clues, claimed: str | None) -> str | None:
    """Return the variant that the content and the claim agree on, or refuse a mixture."""
    found = {variant: path for path, variant in clues.items() if variant}
    if len(found) > 1:
        mixture = " but ".join(f"{path} is {_title(variant)}" for variant, path in found.items())
        raise DatasetError(f"{mixture}. They share file names; keep each in its own folder.")
    for variant, path in found.items():
        if claimed not in (None, variant):
            raise DatasetError(f"{path} is {_title(variant)}, not {_title(str(claimed))}.")
    return claimed or next(iter(found), None)


def doubts(clues: Clues, variant: str | None) -> tuple[str, ...]:
    """Say what could not be confirmed by content."""
    if not variant:
        return (
            "These IDX files are no dataset that is known by content, so classes are shown as "
            'numbers. If they are, say, KMNIST, pass variant="kmnist".',
        )
    strangers = [PurePath(path).name for path, found in clues.items() if not found]
    if strangers and (len(strangers) < len(clues) or variant in _OPENINGS.values()):
        return (f"Read as {_title(variant)}, but not as published: {', '.join(strangers)}.",)
    return ()


def _title(variant: str) -> str:
    return catalog()[variant].credit.title
