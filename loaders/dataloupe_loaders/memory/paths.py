"""A list of image files, which keeps its order and its length whatever is missing on disk."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.assembly import Part
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.formats.image_files import told_by_folders
from dataloupe_loaders.lazy_images import FileImages
from dataloupe_loaders.memory.options import MemoryOptions
from dataloupe_loaders.sources import Folder, common_folder
from dataloupe_loaders.tables import file_ids


def from_paths(
    paths: Sequence[Any], table: pd.DataFrame, ledger: Ledger, options: MemoryOptions
) -> Part:
    """Index files below their common folder. Failing other columns, folders give the labels."""
    start = Path(options.get("root") or ".").expanduser().absolute()
    full = [os.path.normpath(os.path.join(start, os.path.expanduser(path))) for path in paths]  # noqa: PTH111, PTH118
    missing = [row for row, path in enumerate(full) if not os.path.isfile(path)]  # noqa: PTH113
    if len(missing) == len(full):
        raise DatasetError(
            f"None of the files exists, such as {full[0]}. "
            "Pass the folder that the paths start from as root=."
        )
    top = common_folder({os.path.dirname(path) for path in full})  # noqa: PTH120
    is_relative = not any(map(os.path.isabs, paths)) and top.is_relative_to(start)
    top = start if is_relative else top
    names = [path[len(str(top)) :].lstrip(os.sep).replace(os.sep, "/") for path in full]
    source = Folder(top, names)
    images = FileImages(source, names)
    images.fail(missing, "no such file")
    ledger.layout.append("a list of image files")
    if not len(table.columns) and options.get("labels") is None:
        table = told_by_folders(source, names)
        if "label" in table:
            ledger.defines_indices = False
            ledger.note(
                'Labels are the names of the files\' folders. Pass labels="none" if they are not.'
            )
    return Part(images, table, ids=file_ids(names))
