"""Named arrays, as in NPZ and HDF5 files: which are images, and which are their labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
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
from dataloupe_loaders.saved import ID_COLUMN
from dataloupe_loaders.splits import NO_SPLIT, split_in, split_of_path, split_order
from dataloupe_loaders.wording import abridged, words

IMAGE_WORDS = {"x", "xs", "images", "image", "img", "imgs", "data", "inputs", "pixels"}
LABEL_WORDS = {"y", "ys", "labels", "label", "lbls", "targets", "target", "class", "classes"}
_ROLE_WORDS = {*IMAGE_WORDS, *LABEL_WORDS, "mask", "masks", "arr", "noisy", "clean", "a", "b"}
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
    is_pickled: bool = False

    def __str__(self) -> str:
        return self.key or self.file

    @property
    def split(self) -> str | None:
        return split_of_path(self.key) or split_of_path(self.file)

    @property
    def words(self) -> list[str]:
        """Those of its name, without the split."""
        name = self.key.rpartition("/")[2] or self.file.rpartition("/")[2].rpartition(".")[0]
        split = self.split
        bare = (w.replace(split, "") if split and split_in(w) else w for w in words(name))
        return [word for word in bare if word]

    @property
    def title(self) -> str:
        """Its name as a column, which the splits share."""
        is_plain = self.key and not self.split and "/" not in self.key
        return self.key if is_plain else "_".join(self.words)

    def is_called(self, name: str) -> bool:
        own = (self.key, self.file, self.file.rpartition(".")[0])
        return name in own or words(name) == self.words

    @property
    def could_be_images(self) -> bool:
        is_named_as_labels = self.says(LABEL_WORDS, over=IMAGE_WORDS)
        if self.dtype.kind not in "biuf" or len(self.shape) < 2 or is_named_as_labels:
            return False
        if len(self.shape) == 2:
            is_flat_square = self.dtype == np.uint8 and folds_square(self.shape[1])
            return is_flat_square or self.says(IMAGE_WORDS)
        return bool(np.prod(self.shape[1:]) > 1)

    def says(self, wanted: set[str], *, over: set[str] | None = None) -> bool:
        """Say whether its name has such a word, later than any of over, as in image_labels."""
        telling = [word for word in self.words if word in wanted | (over or set())]
        return bool(telling) and telling[-1] in wanted


def parts_of_arrays(
    where: str, arrays: Sequence[NamedArray], ledger: Ledger, options: ArrayOptions
) -> tuple[list[Part], list[NamedArray]]:
    """Return a part for each split or shard, and the arrays that went into them."""
    by_class = _class_arrays(arrays) if options.get("images") is None else {}
    stacks = list(by_class) or _image_arrays(where, arrays, options.get("images"))
    listings = [each for each in arrays if _are_class_names(each, stacks)]
    others = [each for each in arrays if each not in stacks and each not in listings]
    parts, used, described = [], [*stacks, *listings], []
    splits = {each: (by_class[each][0] if by_class else each.split) or NO_SPLIT for each in stacks}
    for stack in sorted(stacks, key=lambda each: split_order(splits[each])):
        partners = [each for each in others if _belongs(each, stack, stacks, options)]
        names = min(listings, key=lambda each: each.file != stack.file, default=None)
        columns = _columns(where, stack, partners, names, options.get("labels"))
        in_table = [each for each, _ in columns.values()]
        used += in_table
        table = pd.DataFrame({name: values for name, (_, values) in columns.items()})
        if by_class:
            table = pd.DataFrame({"label": [by_class[stack][1]] * stack.shape[0]})
        images = stack_images(stack, ledger, options)
        parts.append(Part(images, table, splits[stack], has_pixels=True))
        described.append(f"{stack} with {in_table[0]}" if in_table else str(stack))
    ledger.layout.append(abridged(described, 6))
    if by_class:
        ledger.note("Each array is read as one class, by its name. To see one alone, pass images=.")
    if unused := [each for each in arrays if each not in used]:
        ledger.note(
            f"These arrays are left out: {abridged(unused)}. images= and labels= choose others."
        )
    return parts, used


def stack_images(stack: NamedArray, ledger: Ledger, options: Arranging) -> ImageSource:
    if stack.dtype.kind not in "biuf":
        raise DatasetError(f"{stack}: images must be numbers, not {stack.dtype}.")
    if len(stack.shape) < 2:
        raise DatasetError(f"{stack}: an array of shape {stack.shape} holds no images.")
    sample = partial(stack.values, slice(_SAMPLED))
    return stack.as_images(arrange(str(stack), stack.shape[1:], sample, ledger, options))


def without_roles(name_words: list[str]) -> list[str]:
    """Return the words that a name of images shares with that of their labels."""
    return [word for word in name_words if word not in IMAGE_WORDS | LABEL_WORDS]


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
        kinds = {(each.key, *(w for w in words(each.file) if not w.isdecimal())) for each in rivals}
        if len(kinds) > 1:
            listed = abridged((f"{each.file}: {each.key}".strip(": ") for each in rivals), 6)
            raise DatasetError(
                f"{where} has several arrays of images: {listed}. "
                f'Open one file, or choose as with images="{rivals[0]}".'
            )
        chosen += rivals
    return chosen


def _class_arrays(arrays: Sequence[NamedArray]) -> dict[NamedArray, tuple[str | None, str]]:
    """Return the split and class of each array, if they are like cat.npy and dog.npy."""
    if not all(each.could_be_images for each in arrays) or len({a.shape[1:] for a in arrays}) > 1:
        return {}
    places = {}
    for array in arrays:
        *above, name = f"{array.file.rpartition('.')[0]}/{array.key}".strip("/").split("/")
        if name.lower() in IMAGE_WORDS and above:
            name = above.pop()
        places[array] = split_of_path("/".join(above)), name
    names = {name for _, name in places.values()}
    named = [name for name in names if not split_in(name)]
    are_classes = 2 * len(named) >= len(names) and len({n.strip("0123456789_-") for n in names}) > 1
    is_marked = any(not _ROLE_WORDS.isdisjoint(words(name)) for name in names)
    return places if are_classes and not is_marked else {}


def _are_class_names(array: NamedArray, stacks: Sequence[NamedArray]) -> bool:
    """Tell a list of the classes from one that has each sample's class."""
    own = set(array.words)
    is_listing = "classes" in own or "classnames" in own or ("names" in own and own & LABEL_WORDS)
    if not is_listing or array.dtype.kind not in "SUO" or len(array.shape) != 1 or array.is_pickled:
        return False
    is_as_long = any(array.shape[0] == each.shape[0] for each in stacks)
    return not is_as_long or len(set(array.values(slice(None)))) == array.shape[0]


def _belongs(
    array: NamedArray, stack: NamedArray, stacks: Sequence[NamedArray], options: ArrayOptions
) -> bool:
    if array.split != stack.split and not (len(stacks) == 1 and array.split is None):
        return False
    given = options.get("labels")
    if array.file == stack.file or (isinstance(given, str) and given == array.file):
        return True
    if any(array.file == each.file for each in stacks):
        return False
    is_alone = sum(each.split == stack.split for each in stacks) == 1
    return is_alone or without_roles(array.words) == without_roles(stack.words)


def _columns(
    where: str,
    stack: NamedArray,
    partners: Sequence[NamedArray],
    names: NamedArray | None,
    given: Any,
) -> dict[str, tuple[NamedArray, Any]]:
    chosen, columns = _label_array(partners, given), {}
    for array in partners:
        is_label, count = array is chosen, stack.shape[0]
        is_row = len(array.shape) == 2 and array.shape[0] == 1 < count  # as MATLAB writes a vector
        length = array.shape[is_row] if array.shape else 0
        if is_label and length != count:
            raise DatasetError(
                f"{where}: {array} has {length:,} labels, but {stack} has {count:,} images. "
                'Name the right array with labels=, or pass labels="none".'
            )
        is_field = np.prod(array.shape) == length == count and not array.is_pickled
        if not (is_field or (is_label and (len(array.shape) == 2 or array.is_pickled))):
            continue
        name = (given if isinstance(given, str) else "label") if is_label else array.title
        values = array.values(slice(None))
        if (column := array_column(name, np.ravel(values) if is_row else values)) is not None:
            columns[name] = array, _with_names(column, names) if is_label and names else column
        elif is_label:
            raise DatasetError(
                f'{where}: {array} is not one-hot, so it gives no classes. Pass labels="none".'
            )
    return columns


def _label_array(partners: Sequence[NamedArray], given: Any) -> NamedArray | None:
    if given is not None:
        is_name = isinstance(given, str) and given != NO_LABELS
        return next((each for each in partners if is_name and each.is_called(given)), None)
    if any(each.key == ID_COLUMN for each in partners):  # we saved it
        return next((each for each in partners if each.key == "labels"), None)
    named = [each for each in partners if each.says(LABEL_WORDS)]
    for rule in (lambda own: "names" in own, lambda own: own <= LABEL_WORDS):
        named = [each for each in named if rule(set(each.words)) and not each.is_pickled] or named
    return named[0] if len(named) == 1 else None


def _with_names(column: "pd.Series[Any]", names: NamedArray) -> Any:
    listed = [spelled(name) for name in names.values(slice(None))]
    if isinstance(column.dtype, pd.CategoricalDtype):  # one-hot, whose classes are numbered so far
        column = column.astype(object).map(lambda cell: tuple(map(int, cell)), na_action="ignore")
    return pd.Series(named_classes(column, listed))
