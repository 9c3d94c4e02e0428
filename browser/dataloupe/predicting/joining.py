"""Which row of a table belongs to each sample."""

from typing import Any

import numpy as np
import pandas as pd

from dataloupe.predicting.reading import INDEX
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.columns import IMAGE_COLUMNS, find_column
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.images import Rows
from dataloupe_loaders.manifests.joining import paths_in
from dataloupe_loaders.manifests.matching import Files, Home
from dataloupe_loaders.sources import is_image_name
from dataloupe_loaders.splits import split_in
from dataloupe_loaders.wording import abridged, plural, squashed

_KEYS = ("id", "sample", "sampleid", *IMAGE_COLUMNS)


def rows_for(
    dataset: Dataset, table: pd.DataFrame, name: str, ledger: Ledger, split: str | None
) -> tuple[pd.DataFrame, Rows]:
    """Return the rows that match, without their key, and each sample's place in them or -1."""
    keys = [t for t in table if squashed(str(t)) in _KEYS or _names_samples(table[t], dataset)]
    if INDEX in table and INDEX not in keys:
        numbers, table = pd.to_numeric(table[INDEX], errors="coerce"), table.drop(columns=INDEX)
        if not keys and not numbers.is_monotonic_increasing:
            raise DatasetError(
                f"{name} is reordered, or its index names no samples. "
                "Sort it by its index, or give it a column of ids."
            )
    if not split:
        # Rows that go by position, and cannot be for all samples, are for the split in their name.
        is_hinted = not keys and len(table) != len(dataset) and split_in(name) in dataset.splits
        split = split_in(name) if is_hinted else None
    scope = np.arange(len(dataset))
    if split is not None:
        scope = np.flatnonzero(dataset.table["split"] == dataset.split(split).splits[0])
    rows = np.full(len(dataset), -1)
    if not keys:
        _check_length(dataset, name, len(table), len(scope), split)
        whole = f"the {split} split" if split else "the samples"
        ledger.note(f"{name} goes with {whole} by position.")
        rows[scope] = np.arange(len(table))
        return table, rows

    samples = dataset.table.take(scope)
    matches = {key: _match(paths_in(table[key]), samples) for key in keys}
    key = max(keys, key=lambda each: (matches[each] >= 0).sum())
    found, cells = matches[key], paths_in(table[key])
    if not (found >= 0).any():
        raise DatasetError(
            f"{name}: no value of its column {key} ({abridged(cells, 2)}) names one sample, "
            f"whose ids are like {samples['id'].iat[0]}. If several splits have that file, "
            "pass split=. To go by position, leave the column out."
        )
    is_repeated = (found >= 0) & pd.Series(found).duplicated(keep=False).to_numpy()
    for row in np.flatnonzero((found < 0) | is_repeated).tolist():
        fault = "has several rows" if is_repeated[row] else "names no one sample, though it is"
        ledger.problem(cells[row] or f"row {row + 1}", f"{fault} in {name}, so nothing is attached")
    is_used = (found >= 0) & ~is_repeated
    rows[scope[found[is_used]]] = np.arange(is_used.sum())
    ledger.note(
        f"{name} is joined on {key}: {is_used.sum():,} of its {plural(len(table), 'row')} match, "
        f"and {plural(int((rows < 0).sum()), 'sample has', 'samples have')} no row."
    )
    return table.drop(columns=key)[is_used].reset_index(drop=True), rows


def _names_samples(column: "pd.Series[Any]", dataset: Dataset) -> bool:
    cells = [cell for cell in column.head(50) if isinstance(cell, str)]
    return any(map(is_image_name, cells)) or bool(cells and dataset.table["id"].isin(cells).any())


def _match(cells: list[str], samples: pd.DataFrame) -> Rows:
    """Match ids as they are, or else as paths of the files or of their original names."""
    ids = pd.Index(samples["id"])
    found = ids.get_indexer(pd.Index(cells)) if ids.is_unique else np.full(len(cells), -1)
    for column in filter(None, ("id", find_column(samples, ["filename"]))):
        names = samples[column].astype("str").fillna("").tolist()
        if (found < 0).any() and is_image_name(names[0]):
            loose = Files(names, [None] * len(names)).match(cells, Home("", None))
            unambiguous = [each[0] if len(each) == 1 else -1 for each in loose]
            found = np.where(found < 0, unambiguous, found)
    return np.asarray(found, np.intp)


def _check_length(dataset: Dataset, name: str, count: int, wanted: int, split: str | None) -> None:
    if count == wanted:
        return
    sizes = dataset.table["split"].value_counts()
    fitting = " or ".join(f'split="{each}"' for each in dataset.splits if sizes[each] == count)
    advice = f"Pass {fitting} if they are for that." if fitting else "Give it a column of ids."
    whole = f"the {split} split" if split else "the dataset"
    raise DatasetError(
        f"{name} has {plural(count, 'row')} and no ids, "
        f"but {whole} has {wanted:,} samples. {advice}"
    )
