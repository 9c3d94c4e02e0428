"""Named arrays, as in NPZ and HDF5 files: which are images, and which are their labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.arrangement import Arrangement, Arranging, Shape, arrange, folds_square
from dataloupe_loaders.assembly import Part
from dataloupe_loaders.columns import NO_LABELS, TableOptions
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.given_labels import array_column
from dataloupe_loaders.huggingface import named_classes
from dataloupe_loaders.images import ImageSource
from dataloupe_loaders.labels import spelled
from dataloupe_loaders.splits import NO_SPLIT, split_in, split_of_path, split_order
from dataloupe_loaders.wording import abridged, words

IMAGE_WORDS = {"x", "xs", "images", "image", "img", "imgs", "data", "inputs", "pixels"}
LABEL_WORDS = {"y", "ys", "labels", "label", "lbls", "targets", "target", "class", "classes"}
_SAMPLED = 64


class ArrayOptions(Arranging, TableOptions, total=False):
    """Here, images and labels name arrays."""


@dataclass(eq=False)
class NamedArray:
    file: str
    key: str
    """Empty if the array has the file to itself."""
    shape: Shape
    dtype: np.dtype[Any]
    values: Callable[[slice], Any]
    as_images: Callable[[Arrangement], ImageSource]

    def __str__(self) -> str:
        return self.key or self.file

    @property
    def split(self) -> str | None:
        return split_of_path(self.key) or split_of_path(self.file)

    @property
    def words(self) -> list[str]:
        """Those of its name, without the split."""
        name = self.key.rpartition("/")[2] or self.file.rpartition("/")[2].rpartition(".")[0]
        return [
            bare
            for word in words(name)
            if (bare := word.replace(self.split, "") if self.split and split_in(word) else word)
        ]

    def is_called(self, name: str) -> bool:
        own = (self.key, self.file, self.file.rpartition(".")[0])
        return name in own or words(name) == self.words

    @property
    def could_be_images(self) -> bool:
        if (
            self.dtype.kind not in "biuf"
            or len(self.shape) < 2
            or self.says(LABEL_WORDS, over=IMAGE_WORDS)
        ):
            return False
        if len(self.shape) == 2:
            return self.says(IMAGE_WORDS) or (
                self.dtype == np.uint8 and folds_square(self.shape[1])
            )
        return bool(np.prod(self.shape[1:]) > 1)

    def says(self, wanted: set[str], *, over: set[str] | None = None) -> bool:
        """Say whether its name has such a word, later than any of over, as in image_labels."""
        telling = [word for word in self.words if word in wanted | (over or set())]
        return bool(telling) and telling[-1] in wanted


def parts_of_arrays(
    where: str, arrays: Sequence[NamedArray], ledger: Ledger, options: ArrayOptions
) -> tuple[list[Part], list[NamedArray]]:
    """Return a part for each split or shard, and the arrays that went into them."""
    stacks = _image_arrays(where, arrays, options.get("images"))
    others = [each for each in arrays if each not in stacks]
    names = next((each for each in others if _are_class_names(each, stacks)), None)
    parts, used = [], [*stacks, *filter(None, [names])]
    for stack in sorted(stacks, key=lambda each: split_order(each.split or NO_SPLIT)):
        partners = [
            each for each in others if each is not names and _belongs(each, stack, stacks, options)
        ]
        columns = _columns(where, stack, partners, names, options.get("labels"))
        used += [each for each, _ in columns.values()]
        table = pd.DataFrame({name: values for name, (_, values) in columns.items()})
        parts.append(
            Part(
                stack_images(stack, ledger, options),
                table,
                stack.split or NO_SPLIT,
                has_pixels=True,
            )
        )
        ledger.layout.append(
            " with ".join(filter(None, [str(stack), abridged(a for a, _ in columns.values())]))
        )
    ledger.layout[:] = [abridged(ledger.layout, 6)]
    if unused := [each for each in arrays if each not in used]:
        ledger.note(
            f"These arrays are left out: {abridged(unused)}. Name one with images= or labels= to "
            "use it."
        )
    return parts, used


def stack_images(stack: NamedArray, ledger: Ledger, options: Arranging) -> ImageSource:
    if stack.dtype.kind not in "biuf":
        raise DatasetError(f"{stack}: images must be numbers, not {stack.dtype}.")
    if len(stack.shape) < 2:
        raise DatasetError(f"{stack}: an array of shape {stack.shape} holds no images.")
    return stack.as_images(
        arrange(str(stack), stack.shape[1:], lambda: stack.values(slice(_SAMPLED)), ledger, options)
    )


def _image_arrays(where: str, arrays: Sequence[NamedArray], given: str | None) -> list[NamedArray]:
    if given is not None:
        if not (named := [each for each in arrays if each.is_called(given)]):
            raise DatasetError(
                f"{where}: images={given!r} names no array. There are {abridged(arrays, 20)}."
            )
        return named
    stacks = [each for each in arrays if each.could_be_images]
    if not stacks and len(arrays) <= 2:
        stacks = [each for each in arrays if len(each.shape) == 2 and each.dtype.kind in "iuf"][:1]
    stacks = [each for each in stacks if len(each.shape) > 2] or stacks
    if not stacks:
        found = abridged((f"{each} {each.shape}" for each in arrays), 6) or "no arrays"
        raise DatasetError(f"{where}: no images found. It holds {found}. Name them with images=.")
    chosen = []
    for split in dict.fromkeys(each.split for each in stacks):
        rivals = [each for each in stacks if each.split == split]
        rivals = [each for each in rivals if each.says(IMAGE_WORDS)] or rivals
        # Shards have one name but for their numbers.
        kinds = Counter(
            (each.key, *(w for w in words(each.file) if not w.isdecimal())) for each in rivals
        )
        if len(kinds) > 1:
            listed = abridged((f"{each.file}: {each.key}".strip(": ") for each in rivals), 6)
            raise DatasetError(
                f"{where} has several arrays of images: {listed}. Open one file, or choose as with "
                f'images="{rivals[0]}".'
            )
        chosen += rivals
    return chosen


def _are_class_names(array: NamedArray, stacks: Sequence[NamedArray]) -> bool:
    is_text = array.dtype.kind in "SUO" and len(array.shape) == 1
    own = set(array.words)
    if not is_text or not (
        "classes" in own or ("names" in own and own & LABEL_WORDS) or own == {"classnames"}
    ):
        return False
    return "names" in own or all(
        len(each.shape) and array.shape[0] != each.shape[0] for each in stacks
    )


def _belongs(
    array: NamedArray, stack: NamedArray, stacks: Sequence[NamedArray], options: ArrayOptions
) -> bool:
    if array.split != stack.split and not (len(stacks) == 1 and array.split is None):
        return False
    if array.file == stack.file or (
        isinstance(given := options.get("labels"), str) and given == array.file
    ):
        return True
    if any(array.file == each.file for each in stacks):
        return False
    roles = IMAGE_WORDS | LABEL_WORDS
    is_alone = sum(each.split == stack.split for each in stacks) == 1
    return is_alone or [w for w in array.words if w not in roles] == [
        w for w in stack.words if w not in roles
    ]


def _columns(
    where: str,
    stack: NamedArray,
    partners: Sequence[NamedArray],
    names: NamedArray | None,
    given: Any,
) -> dict[str, tuple[NamedArray, Any]]:
    if isinstance(given, str) and given != NO_LABELS:
        labels = [each for each in partners if each.is_called(given)]
    else:
        labels = [each for each in partners if each.says(LABEL_WORDS) and "names" not in each.words]
        labels = [each for each in labels if set(each.words) <= LABEL_WORDS] or labels
    columns = {}
    for array in partners:
        is_label = labels == [array] and not (isinstance(given, str) and given == NO_LABELS)
        is_row = len(array.shape) == 2 and array.shape[0] == 1  # as MATLAB writes a vector
        count = array.shape[1] if is_row and stack.shape[0] > 1 else next(iter(array.shape), 0)
        if is_label and count != stack.shape[0]:
            raise DatasetError(
                f"{where}: {array} has {count:,} labels, but {stack} has {stack.shape[0]:,} "
                "images. "
                'Name the right array with labels=, or pass labels="none".'
            )
        is_narrow = np.prod(array.shape) == count or (is_label and len(array.shape) == 2)
        if count == stack.shape[0] and is_narrow:
            name = (
                (given if isinstance(given, str) else "label")
                if is_label
                else "_".join(array.words)
            )
            values = array.values(slice(None))
            if (
                column := array_column(name, np.ravel(values) if is_row and count > 1 else values)
            ) is not None:
                columns[name] = array, _with_names(column, names) if is_label and names else column
    return columns


def _with_names(column: "pd.Series[Any]", names: NamedArray) -> Any:
    listed = [spelled(name) for name in names.values(slice(None))]
    if isinstance(column.dtype, pd.CategoricalDtype):  # one-hot, whose classes are numbered so far
        column = column.astype(object).map(lambda cell: tuple(map(int, cell)), na_action="ignore")
    return pd.Series(named_classes(column, listed))
