"""Which of a table's columns are the pixels of an image."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from natsort import natsorted

from dataloupe_loaders.arrangement import folds_square

FEWEST_UNNAMED = 64
_FEWEST_NAMED = 4
_SPELLED_OUT = re.compile(r"\[?\s*(-?[\d.]+,?\s+){15,}-?[\d.]+\s*\]?")


def pixel_columns(titles: Iterable[Any]) -> list[Any]:
    """Return the largest family of titles such as pixel1, pixel2, in order, if it is an image."""
    families = defaultdict(list)
    for title in titles:
        families[re.sub(r"\d+", "#", str(title).strip().lower())].append(title)
    pattern, family = max(families.items(), key=lambda item: len(item[1]), default=("", []))
    is_named = ("pix" in pattern or "px" in pattern) and len(family) >= _FEWEST_NAMED
    fits = len(family) >= FEWEST_UNNAMED and any(
        folds_square(len(family) - extra) for extra in (0, 1)
    )
    return natsorted(family, key=str) if "#" in pattern and (is_named or fits) else []


def is_spelled_out(cell: object) -> bool:
    """Say whether one cell holds a whole image as numbers with spaces, as FER2013's do."""
    return isinstance(cell, str) and bool(_SPELLED_OUT.fullmatch(cell[:2000].rpartition(" ")[0]))


def spelled_values(cell: str) -> Any:
    return np.array(cell.strip("[] ").replace(",", " ").split(), np.float32)


def label_end(rows: Any) -> int:
    """Return 0 or -1 for the end that is a label. A corner pixel has one value, or very many."""

    def doubt(column: Any) -> tuple[bool, bool, int]:
        values, counts = np.unique(column, return_counts=True)
        return (
            bool((values % 1).any()),
            counts.max() > 0.9 * len(column),
            len(values) * (values.max() > 64),
        )

    return -1 if doubt(rows[:, -1]) < doubt(rows[:, 0]) else 0
