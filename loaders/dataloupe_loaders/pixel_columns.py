"""Which of a table's columns are the pixels of an image."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dataloupe_loaders.arrangement import folds_square
from dataloupe_loaders.errors import DatasetError

FEWEST_UNNAMED = 64
_FEWEST_NAMED = 4
_NUMBER = re.compile(r"[rgb]?[\W_]*\d+([\W_]*[rgb]$)?")  # with its channel, as in r12 or 12_r
_SPELLED_OUT = re.compile(r"\[?\s*(-?[\d.]+,?\s+){15,}-?[\d.]+\s*\]?")


def pixel_columns(titles: Iterable[Any]) -> list[Any]:
    """Return the largest family of titles such as pixel1, pixel2, in order, if it is an image."""
    families = defaultdict(list)
    for title in titles:
        families[_NUMBER.sub("#", str(title).strip().lower())].append(title)
    pattern, family = max(families.items(), key=lambda item: len(item[1]), default=("", []))
    is_named = ("pix" in pattern or "px" in pattern) and len(family) >= _FEWEST_NAMED
    is_square = folds_square(len(family)) or folds_square(len(family) - 1)  # one may be the label
    fits = len(family) >= FEWEST_UNNAMED and is_square
    return sorted(family, key=_numbers_in) if "#" in pattern and (is_named or fits) else []


def _numbers_in(title: Any) -> list[int]:
    return [*map(int, re.findall(r"\d+", str(title)))]


def is_spelled_out(cell: object) -> bool:
    """Say whether one cell holds a whole image as numbers with spaces, as FER2013's do."""
    return isinstance(cell, str) and bool(_SPELLED_OUT.fullmatch(cell[:2000].rpartition(" ")[0]))


def spelled_stack(where: str, cells: Sequence[str], done: int = 0) -> Any:
    rows = [np.array(cell.strip("[] ").replace(",", " ").split(), np.float32) for cell in cells]
    for number, row in enumerate(rows, start=done + 1):
        if len(row) != len(rows[0]):
            raise DatasetError(
                f"{where}: image {number:,} has {len(row):,} pixels, not {len(rows[0]):,}."
            )
    return np.array(rows)


def label_end(
    ends: Sequence[Sequence[Any]], values: int, given: Any, shape: Any
) -> tuple[str | None, str]:
    """Return which end of unnamed rows is a label, if either, and a note if that is a guess."""
    if isinstance(given, str) and given in ("first", "last"):
        return given, ""
    are_all_pixels = values % (shape[0] * shape[1]) == 0 if shape else folds_square(values)
    if are_all_pixels:
        return None, ""
    first, last = (_looks_like_pixel(column) for column in zip(*ends, strict=True))
    end, other = ("last", "first") if last < first else ("first", "last")
    return end, f'The {end} value of each row is its label. If not, pass labels="{other}".'


def _looks_like_pixel(cells: Sequence[Any]) -> tuple[int, ...]:
    """A corner pixel is a fraction, or has one value nearly always, or very many."""
    numbers = pd.to_numeric(pd.Series(cells, dtype="str").str.replace(",", "."), errors="coerce")
    if numbers.hasnans:
        return (False,)
    counts = numbers.value_counts()
    is_constant = counts.max() > 0.9 * len(numbers)
    return True, bool((numbers % 1).any()), bool(is_constant), len(counts) * int(numbers.max() > 64)
