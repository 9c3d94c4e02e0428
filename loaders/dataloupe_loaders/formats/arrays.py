"""Images and labels as arrays in NPY, NPZ and HDF5 files."""

from pathlib import PurePosixPath
from typing import Unpack

from dataloupe_loaders.about import Credit
from dataloupe_loaders.account import Ledger
from dataloupe_loaders.arrangement import is_one_colour_image
from dataloupe_loaders.assembly import Part, assemble_tables
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.formats.array_files import HDF5, NUMPY, NpyFiles, arrays_in
from dataloupe_loaders.formats.image_files import told_by_folders
from dataloupe_loaders.formats.labels_beside import add_labels
from dataloupe_loaders.named_arrays import LABEL_WORDS, ArrayOptions, parts_of_arrays, without_roles
from dataloupe_loaders.sources import Source
from dataloupe_loaders.tables import file_ids
from dataloupe_loaders.wording import words

MAX_FILES = 2000
_MOST_PROBED = 8


def detect(source: Source) -> bool:
    """Say whether source holds arrays, other than such as lie beside a set of image files."""
    return bool(source.ending_in(*NUMPY, *HDF5)) and not source.is_of_image_files


def read(source: Source, ledger: Ledger, **options: Unpack[ArrayOptions]) -> Dataset:
    """Index the samples. Pixels are memory-mapped where the file allows, or else read by chunk."""
    names = source.ending_in(*NUMPY, *HDF5)
    if options.get("images") is None and _are_single_images(source, names):
        return _one_image_a_file(source, names, ledger, options)
    if len(names) > MAX_FILES:
        raise DatasetError(
            f"{source.path} has {len(names):,} files of arrays; the limit is {MAX_FILES:,}."
        )
    where = source.path
    if source.is_single:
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
    if options.get("labels") is None:
        add_labels(source, parts, ledger)
    return assemble_tables(parts, Credit(where.name), ledger, options)


def _are_single_images(source: Source, names: list[str]) -> bool:
    if not all(name.lower().endswith(".npy") for name in names):
        return False
    arrays = [arrays_in(source, name)[0] for name in names[:: max(1, len(names) // _MOST_PROBED)]]

    def is_single(shape: tuple[int, ...]) -> bool:
        is_square = len(shape) in (2, 3) and shape[-1] == shape[-2] > 4
        is_planar = is_square and (len(shape) == 2 or shape[0] in (1, 3))
        return is_one_colour_image(shape) or (is_planar and len(names) > 2)

    return all(is_single(each.shape) and not each.says(LABEL_WORDS) for each in arrays)


def _one_image_a_file(
    source: Source, names: list[str], ledger: Ledger, options: ArrayOptions
) -> Dataset:
    ledger.used.update(names)
    ledger.defines_indices = False
    ledger.layout.append("an image in each NPY file")
    ledger.note("Each NPY file is read as one image. If its rows are images, name it with images=.")
    images = NpyFiles(source, names, {"channels": options.get("channels")})
    part = Part(images, told_by_folders(source, names), ids=file_ids(names), has_pixels=True)
    return assemble_tables([part], Credit(source.path.name), ledger, options)


def _has_labels_of(name: str, opened: str, given: object) -> bool:
    """Say whether a file is named like the opened one, as y_train is like x_train."""
    own, other = (words(PurePosixPath(each).stem) for each in (name, opened))
    is_pair = without_roles(own) == without_roles(other) and not LABEL_WORDS.isdisjoint(own)
    return name != opened and (is_pair or (isinstance(given, str) and given == name))
