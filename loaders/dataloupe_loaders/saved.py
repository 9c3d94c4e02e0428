"""What lets a dataset that dataloupe saved load back as it was: its ids, order and classes."""

import json
from typing import Any

import numpy as np

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.sources import Source

DESCRIPTION_FILE = "dataloupe.json"
ID_COLUMN, ROW_COLUMN = "dataloupe_id", "dataloupe_row"
FIELD_PREFIX = "dataloupe_field_"
"""For a field whose name would mean something else to a reader."""
_VERSION = 1


def description_of(dataset: Dataset, entries: list[str]) -> str:
    """entries are the names at the top of the saved folder, which alone may be overwritten."""
    kind = "text" if dataset.text_coding else "multi" if dataset.is_multilabel else "classes"
    options = {"label_kind": kind, "classes": dataset.classes or None, "alphabet": dataset.alphabet}
    description = {"format_version": _VERSION, "entries": entries, "options": options}
    return json.dumps(description, ensure_ascii=False, indent=1)


def saved_options(source: Source, ledger: Ledger) -> dict[str, Any]:
    """Return the options that a description in the source asks for."""
    names = [name for name in source.other_names if name.rpartition("/")[2] == DESCRIPTION_FILE]
    if len(names) != 1:
        return {}
    try:
        description = json.loads(source.read(names[0], refuse_over=2**26))
        if description["format_version"] > _VERSION:
            raise DatasetError(f"{source.path} was saved by a newer dataloupe. Upgrade to open it.")
        options = {
            name: description["options"][name] for name in ("label_kind", "classes", "alphabet")
        }
    except (LookupError, TypeError, ValueError) as error:
        raise DatasetError(
            f"{source.describe(names[0])} is damaged ({error!r}). Remove it to go on."
        ) from error
    ledger.used.add(names[0])
    return {name: value for name, value in options.items() if value}


def as_saved(dataset: Dataset) -> Dataset:
    """Give the samples the ids and order that they were saved with. Newer files come last."""
    table = dataset.table
    if ID_COLUMN not in table:
        return dataset
    ids = table.pop(ID_COLUMN).astype("str").fillna(table["id"])
    order = np.arange(len(table), dtype=float)
    if ROW_COLUMN in table:
        order = table.pop(ROW_COLUMN).to_numpy(float, na_value=np.inf)
    table["id"] = ids if ids.is_unique else table["id"]
    table = table.rename(columns=lambda name: name.removeprefix(FIELD_PREFIX))
    restored = Dataset(table, dataset.image_source, dataset.about, alphabet=dataset.alphabet)
    return restored[np.argsort(order, kind="stable")]
