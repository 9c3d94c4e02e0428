"""What is particular to TensorFlow's Flowers among folders of images."""

import re
from collections.abc import Collection, Sequence

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.catalog import catalog
from dataloupe_loaders.sources import Source

_CREDIT = re.compile(r"^(\S+) CC-BY by (.+?)\s*$", re.MULTILINE)


def is_flowers(source: Source, labels: Collection[str]) -> bool:
    names = {label.lower() for label in labels}
    is_named = "flower_photos" in source.describe(source.image_names[0])
    has_classes = names == set(catalog()["flowers"].options["classes"])
    return has_classes and (is_named or bool(_licence_files(source)))


def photographers(source: Source, names: Sequence[str], ledger: Ledger) -> list[str | None]:
    """Return each photo's credit, which its licence requires to go wherever the photo does."""
    ledger.used.update(_licence_files(source))
    text = "".join(source.read(name).decode(errors="replace") for name in _licence_files(source))
    credits = {path.lower(): credit for path, credit in _CREDIT.findall(text)}
    return [credits.get("/".join(name.lower().split("/")[-2:])) for name in names]


def _licence_files(source: Source) -> list[str]:
    return [name for name in source.other_names if name.endswith("LICENSE.txt")]
