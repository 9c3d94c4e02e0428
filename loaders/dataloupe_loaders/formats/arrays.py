"""Images and labels as arrays in NPY, NPZ and HDF5 files."""

from pathlib import PurePosixPath
from typing import Unpack

from dataloupe_loaders.about import Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.assembly import assemble_tables
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.formats.array_files import HDF5, NUMPY, arrays_in
from dataloupe_loaders.named_arrays import IMAGE_WORDS, LABEL_WORDS, ArrayOptions, parts_of_arrays
from dataloupe_loaders.sources import SingleFile, Source
from dataloupe_loaders.wording import words

MAX_FILES = 2000


def detect(source: Source) -> bool:
    """Say whether source holds arrays, other than such as lie beside a set of image files."""
    return bool(source.ending_in(*NUMPY, *HDF5)) and not source.is_of_image_files


def read(source: Source, ledger: Ledger, **options: Unpack[ArrayOptions]) -> Dataset:
    """Index the samples. Pixels are memory-mapped where the file allows, or else read by chunk."""
    names = source.ending_in(*NUMPY, *HDF5)
    if len(names) > MAX_FILES:
        raise DatasetError(
            f"{source.path} has {len(names):,} files of arrays; the limit is {MAX_FILES:,}. Images "
            "must be "
            "the rows of a few. If each file is one image, load them with NumPy and pass the list "
            "to dl.load."
        )
    where = source.path
    if isinstance(source, SingleFile):
        source = source.surroundings()
        names += [
            name
            for name in source.ending_in(*NUMPY, *HDF5)
            if _has_labels_of(name, names[0], options.get("labels"))
        ]
    arrays = [array for name in names for array in arrays_in(source, name)]
    parts, used = parts_of_arrays(str(where), arrays, ledger, options)
    ledger.ignore(names, "holds neither the images nor their labels")
    ledger.used.update(array.file for array in used)
    return assemble_tables(parts, Credit(where.name), ledger, options)


def _has_labels_of(name: str, opened: str, given: object) -> bool:
    """Say whether a file is named like the opened one, as y_train is like x_train."""
    own, other = (words(PurePosixPath(each).stem) for each in (name, opened))
    own_rest, other_rest = (
        [w for w in each if w not in IMAGE_WORDS | LABEL_WORDS] for each in (own, other)
    )
    is_pair = own_rest == other_rest and not LABEL_WORDS.isdisjoint(own)
    return name != opened and (is_pair or (isinstance(given, str) and given == name))
