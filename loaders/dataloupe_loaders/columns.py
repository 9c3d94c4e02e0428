"""The titles that a table's columns go by, and finding a column however it is spelled."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.labels import TEXT_COLUMNS, Labelling, spelled
from dataloupe_loaders.wording import abridged, squashed

NO_LABELS = "none"
# Each in order of preference, and as `squashed` spells them.
IMAGE_COLUMNS = (
    *("filename", "filepath", "filepaths", "imagepath", "imgpath", "path", "file", "image", "img"),
    *("imagename", "imgname", "imagefile", "imagefilename", "fname", "filenames", "paths", "files"),
    *("images", "imageid", "imgid", "imageindex", "photo", "picture", "fileid", "idcode", "id"),
    "name",
)
PIXEL_COLUMNS = ("image", "img", "images", "pixel_values", "pixels", "x")
_CLASS_COLUMNS = (
    *("label", "labels", "finelabel", "classname", "labelname", "class", "classes", "category"),
    *("categories", "target", "targets", "tags", "tag", "cls", "y", "classid", "labelid"),
    *("categoryid", "classindex", "findinglabels", "species", "breed", "diagnosis", "dx"),
    "emotion",
)
LABEL_COLUMNS = (*_CLASS_COLUMNS, *TEXT_COLUMNS)
SPLIT_COLUMNS = ("split", "subset", "set", "usage", "partition", "phase", "dataset", "traintest")
_HOT = {"0": False, "-1": False, "false": False, "": False, "1": True, "true": True}
_HOT |= {"0.0": False, "-1.0": False, "1.0": True}


class TableOptions(Labelling, total=False):
    """The options that name a table's columns."""

    images: str | None
    labels: Any
    split_column: str | None


def find_column(columns: Iterable[Any], wanted: Iterable[str]) -> Any | None:
    """Return the column with the first of the wanted names, however either is spelled."""
    listed = list(columns)
    loose = {squashed(str(column)): column for column in reversed(listed)}
    found = (name if name in listed else loose.get(squashed(str(name))) for name in wanted)
    return next((column for column in found if column is not None), None)


def named_column(columns: Iterable[Any], option: str, name: str) -> Any:
    listed = list(dict.fromkeys(columns))
    if (column := find_column(listed, [name])) is None:
        raise DatasetError(
            f"{option}={name!r} names no column. There are {abridged(listed, 20) or 'none'}."
        )
    return column


def image_column(holding: Sequence[Any], given: str | None, ledger: Ledger) -> Any:
    """Choose among the columns that hold images."""
    if given is not None:
        return named_column(holding, "images", given)
    chosen = find_column(holding, ("image", "img", *IMAGE_COLUMNS))
    chosen = holding[0] if chosen is None else chosen
    if others := [name for name in holding if name != chosen]:
        ledger.note(f'The images are those of {chosen}. For others, pass images="{others[0]}".')
    return chosen


def as_flags(column: "pd.Series[Any]") -> Any | None:
    """Return a column of 0 and 1, however it spells them, as truth values. Otherwise None."""
    if not column.head(50).map(pd.api.types.is_scalar).astype(bool).all():
        return None
    codes, uniques = pd.factorize(column)
    if not 0 < len(uniques) <= len(_HOT):
        return None
    truths = [_HOT.get(spelled(value).lower()) for value in uniques.tolist()]
    return None if None in truths else np.array([*truths, False])[codes]
