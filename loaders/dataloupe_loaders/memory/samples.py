"""One sample as people write it: an image, an (image, label) pair, or a record."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dataloupe_loaders.columns import find_column
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.memory.values import IMAGE_TITLES, is_image
from dataloupe_loaders.tensors import is_array, plain
from dataloupe_loaders.wording import abridged

Record = dict[str, Any]


def take_apart(sample: Any, key: str | None) -> tuple[Any, Record]:
    """Return a sample's image, and its label and fields by name."""
    image, record = sample, Record()
    if isinstance(sample, Mapping) and not is_image(sample):
        image, record = _from_record(sample, key)
    elif isinstance(sample, tuple) or (isinstance(sample, list) and sample and is_image(sample[0])):
        image, *rest = sample or [None]
        record = {f"field_{number}": value for number, value in enumerate(rest[1:], start=2)}
        if rest:
            target = dict(rest[0]) if isinstance(rest[0], Mapping) else {"label": rest[0]}
            record = target | record
    if isinstance(image, list):
        image = np.asarray(image)
    if not (image is None or is_image(image) or is_array(image) or isinstance(image, str | bytes)):
        raise DatasetError(
            "A sample must be an image or (image, label), "
            f"but one starts with {type(image).__name__}."
        )
    return image, record


def kept(record: Record) -> Record:
    """Return plain copies of a record's values, without masks and other pictures."""
    values = {name: plain(value) for name, value in record.items()}
    return {
        name: (value.copy() if value.ndim == 1 else {}) if isinstance(value, np.ndarray) else value
        for name, value in values.items()
    }


def table_of(records: Sequence[Record]) -> pd.DataFrame:
    return pd.DataFrame(records, dtype=object).infer_objects()


def _from_record(sample: Mapping[Any, Any], key: str | None) -> tuple[Any, Record]:
    holding = [name for name, value in sample.items() if is_image(value)]
    title = key or find_column(holding or sample, IMAGE_TITLES) or next(iter(holding), None)
    if title not in sample:
        raise DatasetError(
            f"A sample has {abridged(sample)}, but no image. Name its key with images=."
        )
    return sample[title], {str(name): value for name, value in sample.items() if name != title}
