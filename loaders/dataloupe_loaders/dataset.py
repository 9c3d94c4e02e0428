"""The one type that every format returns: a table plus an image source."""

import copy
import operator
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal, Self, overload

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from dataloupe_loaders.about import About
from dataloupe_loaders.class_sets import (
    classes_of,
    holds_sets,
    multi_hot,
    set_members,
    without_unused,
)
from dataloupe_loaders.errors import DatasetError, ImageError, Problem
from dataloupe_loaders.images import WORKERS, ImageSource, Rows
from dataloupe_loaders.pixels import Pixels
from dataloupe_loaders.progress import reporting
from dataloupe_loaders.tables import in_one_piece
from dataloupe_loaders.text import TextCoding
from dataloupe_loaders.training import Layout

Selector = slice | Sequence[int] | Sequence[bool] | Sequence[str] | NDArray[Any] | pd.Series
Label = int | str | NDArray[np.int64] | None
Sample = tuple[Pixels, Label]
Only = Literal["images", "labels"] | None

_CHECKED_AT_ONCE = 256


class Dataset:
    """Samples with an id, a split, a label and an image that is read on demand.

    Get one from `dataloupe.load`. Indexing with a position or an id gives an ``(image, label)``
    pair, where the label is the class index (-1 if unlabelled), the text, or with several
    classes a sample a row of 0 and 1. A slice, a mask or a list of positions or ids gives a
    subset, which reads no pixels.

    Examples
    --------
    >>> import dataloupe as dl
    >>> ds = dl.load("captcha", count=100)
    >>> image, text = ds[0]
    >>> image.shape, len(ds[10:20]), ds.splits
    ((60, 160, 3), 10, ('all',))
    """

    def __init__(
        self, table: pd.DataFrame, images: ImageSource, about: About, *, alphabet: str | None = None
    ) -> None:
        if len(table) != len(images):
            raise DatasetError(f"The table has {len(table):,} rows for {len(images):,} images.")
        self.about = about
        self.image_source = images
        self._table = in_one_piece(table)
        self._rows: Rows | None = None
        self._indices: Rows | None = None
        is_text = not isinstance(table["label"].dtype, pd.CategoricalDtype)
        self.text_coding = TextCoding.of(table["label"], alphabet) if is_text else None

    def __len__(self) -> int:
        return len(self._table)

    @property
    def table(self) -> pd.DataFrame:
        """A row per sample: id, split, label and other fields. Editing it changes nothing here."""
        return self._table.copy(deep=False)

    @property
    def indices(self) -> Rows:
        """Where these samples are in the dataset as it was loaded, such as a PyTorch dataset."""
        return np.arange(len(self)) if self._indices is None else self._indices.copy()

    @property
    def classes(self) -> tuple[str, ...]:
        """Class names in index order, the same in every subset. Empty for text labels."""
        return () if self.text_coding else tuple(classes_of(self._table["label"]))

    @property
    def is_multilabel(self) -> bool:
        """Whether a sample may have several classes. Its label is then a tuple of their names."""
        return holds_sets(self._table["label"])

    @property
    def splits(self) -> tuple[str, ...]:
        """Names of the splits that have samples."""
        counts = self._table["split"].value_counts(sort=False)
        return tuple(counts.index[counts > 0])

    @property
    def alphabet(self) -> str | None:
        """The characters of text labels. In arrays, character i has the code i + 1."""
        return self.text_coding.alphabet if self.text_coding else None

    @property
    def problems(self) -> list[Problem]:
        """What could not be used, including the images that have failed to decode so far."""
        return [*self.about.problems, *self.image_source.problems()]

    @property
    def unchecked(self) -> int:
        """How many of these images have not been decoded yet, and so could still be problems."""
        return 0 if self.image_source.is_stacked else len(self._unchecked_rows())

    def check(self) -> list[Problem]:
        """Decode the images that are still unchecked, and return `problems`."""

        def decode(row: int) -> None:
            with suppress(ImageError):
                self.image_source.read(row, at_least_px=16)

        rows = self._unchecked_rows().tolist()
        with (
            ThreadPoolExecutor(self.image_source.readers or WORKERS) as pool,
            reporting("Checking images", len(rows), " images") as report,
        ):
            for start in range(0, len(rows), _CHECKED_AT_ONCE):
                list(pool.map(decode, rows[start : start + _CHECKED_AT_ONCE]))
                report(min(start + _CHECKED_AT_ONCE, len(rows)))
        return self.problems

    def readable(self) -> Self:
        """Return the samples whose images can be read, which takes a `check`."""
        self.check()
        return self[~self.image_source.failed()[self.source_rows(np.arange(len(self)))]]

    def image(self, sample: int | str) -> Pixels:
        """Return the upright H×W or H×W×C pixels, as stored, for a position or an id."""
        return self.image_source.read(self.source_row(self.position(sample)))

    def position(self, sample: int | str) -> int:
        """Return the row of the table for an id, or for a position that may be negative."""
        if isinstance(sample, str):
            matches = np.flatnonzero(self._table["id"] == sample)
            if not len(matches):
                raise KeyError(f"No sample has the id {sample!r}.")
            return int(matches[0])
        position = operator.index(sample)
        if not -len(self) <= position < len(self):
            raise IndexError(f"Sample {position} is out of range for {len(self):,} samples.")
        return position % len(self)

    def positions(self, key: Selector) -> Rows:
        """Return the rows of the table for a slice, a mask, or a list of positions or ids."""
        if isinstance(key, slice):
            return np.arange(*key.indices(len(self)))
        if isinstance(key, pd.Series) and pd.api.types.is_bool_dtype(key.dtype):
            key = _plain_mask(key)
        chosen = np.asarray(key)
        if chosen.ndim != 1:
            raise IndexError("Choose samples with a slice, a mask, or a list of positions or ids.")
        if not chosen.size and chosen.dtype != bool:
            return np.empty(0, np.intp)
        if chosen.dtype.kind not in "OU":
            return np.asarray(np.arange(len(self))[chosen])
        ids = self._table["id"].drop_duplicates()  # a subset may hold a sample twice
        found = pd.Index(ids).get_indexer(pd.Index(chosen))
        if (found < 0).any():
            raise KeyError(f"No sample has the id {str(chosen[found.argmin()])!r}.")
        return np.asarray(ids.index[found])

    def id_of(self, position: int) -> str:
        return str(self._table["id"].iat[position])

    def source_row(self, position: int) -> int:
        """Return where a sample lies in `image_source`, which subsets share."""
        return position if self._rows is None else int(self._rows[position])

    def source_rows(self, positions: Rows) -> Rows:
        return positions if self._rows is None else self._rows[positions]

    def split(self, *names: str) -> Self:
        """Return the samples of the named splits."""
        wanted = [name.lower() for name in names]
        if unknown := [name for name in wanted if name not in self.splits]:
            raise DatasetError(f"No split {unknown[0]!r}. The splits are {', '.join(self.splits)}.")
        return self[self._table["split"].isin(wanted)]

    def renumbered(self) -> Self:
        """Return these samples as a whole of their own, whose `indices` count from 0."""
        whole = copy.copy(self)
        whole._indices = None
        return whole

    def with_columns(self, columns: Mapping[str, Any]) -> Self:
        """Return these samples with more fields, each with a value for every row."""
        if fixed := [name for name in columns if name in ("id", "split", "label")]:
            raise DatasetError(f"The column {fixed[0]} cannot be replaced.")
        extended = self[:]
        for name, values in columns.items():
            extended._table[name] = values
        return extended

    def without_columns(self, names: Sequence[str]) -> Self:
        narrowed = self[:]
        narrowed._table = narrowed._table.drop(columns=list(names))
        return narrowed

    def with_labels(self, labels: Any) -> Self:
        """Return these samples with another column of labels, as categories or as text."""
        changed = self[:]
        changed._table["label"] = labels
        if self.text_coding:
            used = set("".join(changed._table["label"].dropna())) - set(self.text_coding.alphabet)
            alphabet = self.text_coding.alphabet + "".join(sorted(used))
            changed.text_coding = TextCoding.of(changed._table["label"], alphabet)
        return changed

    def without_empty_classes(self) -> Self:
        """Return these samples with only the classes that they use, which renumbers the rest."""
        narrowed = self[:]
        for name in narrowed._table.select_dtypes("category"):
            narrowed._table[name] = without_unused(narrowed._table[name])
        return narrowed

    @overload
    def __getitem__(self, key: int | np.integer[Any] | str) -> Sample: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, key: Selector) -> Self: ...
    def __getitem__(self, key: int | np.integer[Any] | str | Selector) -> Sample | Self:
        if isinstance(key, int | np.integer | str):
            position = self.position(key if isinstance(key, str) else int(key))
            return self.image(position), self._label(position)
        positions = self.positions(key)
        subset = copy.copy(self)
        subset._table = self._table.take(positions).reset_index(drop=True)
        subset._rows = self.source_rows(positions)
        # Usually the two are one, and ten million of them take 80 MB.
        subset._indices = subset._rows if self._indices is self._rows else self.indices[positions]
        vars(subset).pop("_label_array", None)
        vars(subset).pop("_set_members", None)
        return subset

    def __iter__(self) -> Iterator[Sample]:
        return (self[position] for position in range(len(self)))

    def arrays(
        self,
        dtype: DTypeLike = "uint8",
        *,
        only: Only = None,
        flatten: bool = False,
        channels_first: bool = False,
        size: tuple[int, int] | None = None,
    ) -> Any:
        """Return all images as one array, and their labels as integers.

        Parameters
        ----------
        dtype
            ``uint8`` for 0..255, or a float type for 0..1.
        only
            ``"images"`` or ``"labels"`` to get that array alone. Labels alone read no pixels.
        flatten
            Make each image one row.
        channels_first
            Give N×C×H×W. Grey images get one channel.
        size
            Scale and centre-crop to (width, height), for images that differ in size.

        Returns
        -------
        images, labels
            Labels are class indices, with -1 for unlabelled. Text labels are rows of
            alphabet index + 1, padded with 0 to the whole dataset's longest label. With
            several classes a sample, they are rows of 0 and 1, with a column for each class.

        Examples
        --------
        >>> import dataloupe as dl
        >>> images, labels = dl.load("captcha", count=8).arrays("float32", channels_first=True)
        >>> images.shape, labels.shape
        ((8, 3, 60, 160), (8, 4))
        """
        layout = Layout(dtype, flatten, channels_first, size)
        return self._gather(np.arange(len(self)), layout, only)

    def batches(
        self,
        batch_size: int,
        dtype: DTypeLike = "uint8",
        *,
        shuffle: int | bool | None = None,
        drop_last: bool = False,
        only: Only = None,
        flatten: bool = False,
        channels_first: bool = False,
        size: tuple[int, int] | None = None,
    ) -> Iterator[Any]:
        """Yield what `arrays` returns, reading one batch at a time.

        ``shuffle`` is a seed, or True for a new order on each call. ``drop_last`` leaves out a
        final short batch.

        Examples
        --------
        >>> import dataloupe as dl
        >>> [len(images) for images, labels in dl.load("captcha", count=10).batches(4)]
        [4, 4, 2]
        """
        if batch_size < 1:
            raise DatasetError(f"batch_size must be at least 1, not {batch_size}.")
        layout = Layout(dtype, flatten, channels_first, size)
        order = np.arange(len(self))
        if shuffle is not None and shuffle is not False:
            np.random.default_rng(None if shuffle is True else int(shuffle)).shuffle(order)
        stop = len(self) - len(self) % batch_size if drop_last else len(self)
        starts = range(0, stop, batch_size)
        return (self._gather(order[start : start + batch_size], layout, only) for start in starts)

    def __repr__(self) -> str:
        from dataloupe_loaders.summary import describe

        return describe(self)

    def _repr_html_(self) -> str:
        from dataloupe_loaders.summary_html import describe_as_html

        return describe_as_html(self)

    @cached_property
    def _label_array(self) -> NDArray[np.int64]:
        labels = self._table["label"]
        if self.text_coding:
            return self.text_coding.encode(labels)
        return np.asarray(labels.cat.codes, np.int64)

    @cached_property
    def _set_members(self) -> tuple[NDArray[np.int32], int]:
        return set_members(self._table["label"]), len(self.classes)

    def _labels(self, positions: Rows) -> NDArray[np.int64]:
        labels = self._label_array[positions]
        if not self.is_multilabel:
            return labels
        members, class_count = self._set_members
        return multi_hot(members[labels], class_count)

    def _unchecked_rows(self) -> Rows:
        rows = self.source_rows(np.arange(len(self)))
        return rows[~self.image_source.checked()[rows]]

    def _label(self, position: int) -> Label:
        if self.is_multilabel:
            return np.asarray(self._labels(np.array([position]))[0])
        if not self.text_coding:
            return int(self._label_array[position])
        text = self._table["label"].iat[position]
        return text if isinstance(text, str) else None

    def _gather(self, positions: Rows, layout: Layout, only: Only) -> Any:
        if only not in (None, "images", "labels"):
            raise DatasetError(f'only must be "images" or "labels", not {only!r}.')
        if only == "labels":
            return self._labels(positions)
        images = layout.stack(self.image_source, self.source_rows(positions))
        return images if only == "images" else (images, self._labels(positions))


def _plain_mask(mask: "pd.Series[bool]") -> NDArray[np.bool_]:
    """Refuse a mask from a sorted table: pandas would go by its index and NumPy by its order."""
    if mask.index.dtype.kind == "i" and not mask.index.is_monotonic_increasing:
        raise IndexError(
            "The mask comes from a reordered table. Pass mask.sort_index() to select by its "
            "index, or mask.to_numpy() to select by position."
        )
    return mask.to_numpy(bool, na_value=False)
