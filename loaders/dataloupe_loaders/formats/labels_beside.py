"""A CSV of labels beside a file of pixels. Such images have no paths, so it goes by position."""

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.assembly import Part
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.fields import from_text
from dataloupe_loaders.manifests.sheets import read_sheets
from dataloupe_loaders.sources import Source
from dataloupe_loaders.splits import NO_SPLIT, split_of_path
from dataloupe_loaders.wording import words

_WORDS = {"label", "labels", "y", "targets"}


def add_labels(source: Source, parts: list[Part], ledger: Ledger) -> None:
    """Label each split that is one bare part from the one file of labels that is named for it."""
    source = source.surroundings()
    names = [n for n in source.ending_in(".csv", ".txt") if _WORDS & {*words(n.rpartition("/")[2])}]
    for part in parts:
        unused = (name for name in names if name not in ledger.used)
        own = [name for name in unused if (split_of_path(name) or NO_SPLIT) == part.split]
        is_whole_split = sum(each.split == part.split for each in parts) == 1
        if len(own) != 1 or len(part.table.columns) or not is_whole_split:
            continue
        [sheet] = read_sheets(source, own[0], bool, ledger, {"header_row": 0})
        table, count = sheet.table, len(part.images)
        if len(table) not in (count, count + 1) or len(table.columns) != 1:
            ledger.problem(own[0], f"is not one column of {count:,} labels, so it is not used")
            continue
        cells = table.iloc[:, 0]
        if len(table) > count and cells.iloc[0].isdecimal() and cells.iloc[0] != "0":
            raise DatasetError(f"{own[0]} has {count + 1:,} labels for {count:,} images.")
        part.table = from_text(cells.iloc[-count:], ledger, {}).to_frame("label")
        ledger.used.add(own[0])
        ledger.note(
            f'Labels are the rows of {own[0]}, in order. Pass labels="none" if they are not.'
        )
