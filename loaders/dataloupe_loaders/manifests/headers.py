"""From rows of cells to a table: where the header is, or what the columns are if there is none."""

from itertools import islice
from typing import Any

import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.columns import IMAGE_COLUMNS, LABEL_COLUMNS, SPLIT_COLUMNS, as_flags
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.manifests.delimited import NamesImage, Rows
from dataloupe_loaders.sources import is_image_name
from dataloupe_loaders.splits import SPLIT_NAMES
from dataloupe_loaders.wording import squashed

_KNOWN = frozenset((*IMAGE_COLUMNS, *LABEL_COLUMNS, *SPLIT_COLUMNS))
_MOST_TITLE_ROWS = 50
_FEWEST_COUNTED = 5
MAX_COLUMNS = 5000


def find_header(rows: Rows, names_image: NamesImage) -> int:
    """Return the header's line number, or 0 if there is none. Titles may stand above it."""
    top = {line: _filled(row) for line, row in islice(rows.items(), _MOST_TITLE_ROWS)}
    data = [line for line, cells in top.items() if any(map(names_image, cells))]
    if any(len(top[line]) > 1 for line in data):  # a lone number above them is a count, not an id
        data = [line for line in data if len(top[line]) > 1 or not top[line][0].isdecimal()]
    above = [line for line in top if not data or line < data[0]]
    known = {line: sum(squashed(cell) in _KNOWN for cell in top[line]) for line in above}
    least_width = min(2, max((len(top[line]) for line in data or top), default=0))
    named = [line for line in above if known[line] and len(top[line]) >= least_width]
    if named:
        return max(named, key=lambda line: (known[line], line))
    if not data:
        return max(above, key=lambda line: len(top[line]), default=0)
    # A data row's own unnamed index, as pandas writes it, makes it one wider than the header.
    above = [line for line in above if not top[line][0].startswith("#")]
    is_header = above and len(top[above[-1]]) >= max(least_width, len(top[data[0]]) - 1)
    return above[-1] if is_header and not _is_like(top[above[-1]], top[data[0]]) else 0


def as_table(
    name: str, rows: Rows, header: int, names_image: NamesImage, ledger: Ledger
) -> pd.DataFrame:
    """Return the rows below the header as text, indexed by line number."""
    if header and header not in rows:
        raise DatasetError(f"{name}: header_row={header} is empty or past the end.")
    rows = _aligned(rows, header) if header else rows
    titles = [cell.strip() for cell in rows[header]] if header else []
    repeated = None if "".join(titles).isdecimal() else rows.get(header)
    body = {line: row for line, row in rows.items() if line > header and row != repeated}
    if not header:
        body = _without_titles(body, names_image)
    width = len(titles) or _usual_width(body)
    if width > MAX_COLUMNS:
        raise DatasetError(f"{name}: it has {width:,} columns; the limit is {MAX_COLUMNS:,}.")
    if header and body and all(len(row) == width + 1 and row[-1].strip() for row in body.values()):
        titles, width = _with_row_names(titles, body), width + 1
    for line in [line for line, row in body.items() if "".join(row[width:]).strip()]:
        row = body.pop(line)
        ledger.problem(
            f"{name}, line {line}",
            f"has {len(row)} cells where {width} are expected, so it is not used: "
            f"{' | '.join(row)[:200]}",
        )
    cells = [row if len(row) == width else (row + [""] * width)[:width] for row in body.values()]
    table = pd.DataFrame(cells, index=list(body), columns=range(width), dtype="str")
    table = table.apply(lambda column: column.str.strip()) if len(table) else table
    table = table.mask(table == "")
    return _titled(table, titles) if header else _untitled(name, table, names_image, ledger)


def _filled(row: list[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _is_like(row: list[str], data: list[str]) -> bool:
    """Say whether a row is data too, for a file that is missing: its id is made like the next."""
    return any(map(str.isdigit, row[0])) and len(row[0]) == len(data[0])


def _without_titles(body: Rows, names_image: NamesImage) -> Rows:
    first = next((line for line, row in body.items() if any(map(names_image, _filled(row)))), 0)
    model = _filled(body.get(first, []))
    return {
        line: row
        for line, row in body.items()
        if line >= first or (len(_filled(row)) == len(model) and _is_like(_filled(row), model))
    }


def _usual_width(body: Rows) -> int:
    widths = pd.Series([len(row) for row in body.values()] or [0])
    # In a list, a path may stand alone, so rows of one cell say nothing of the width.
    return int((widths[widths > 1] if widths.max() > 1 else widths).mode().max())


def _with_row_names(titles: list[str], body: Rows) -> list[str]:
    """R writes no title over the row names. Otherwise, it is the last title that is missing."""
    has_names = counts_rows([row[0] for row in body.values()]) or all(
        row[0].isdecimal() and any(map(is_image_name, row)) for row in body.values()
    )
    return ["", *titles] if has_names else [*titles, ""]


def counts_rows(cells: list[str]) -> bool:
    """Say whether cells are 0, 1, 2 or 1, 2, 3, and so on."""
    return any(cells == [*map(str, range(start, start + len(cells)))] for start in (0, 1))


def _aligned(rows: Rows, header: int) -> Rows:
    """Take out the empty cells of a file whose columns were lined up with extra tabs."""
    titles = rows[header]
    if all(titles) or not (titles[0] and titles[-1]):
        return rows
    is_ragged = len({len(row) for line, row in rows.items() if line >= header}) > 1
    width = len(_filled(titles))
    fits = all(len(_filled(row)) <= width for line, row in rows.items() if line > header)
    return {line: _filled(row) for line, row in rows.items()} if is_ragged and fits else rows


def _titled(table: pd.DataFrame, titles: list[str]) -> pd.DataFrame:
    names: dict[int, str] = {}
    for number, title in enumerate(titles):
        is_nameless = not title or title.startswith("Unnamed: ")
        could_be_index = is_nameless and number == 0 and _has_paths(titles)
        is_index = could_be_index and table[0].str.isdecimal().all()
        if not (is_index or (is_nameless and table[number].isna().all())):
            name = f"column_{number + 1}" if is_nameless else title
            names[number] = f"{name}_{number + 1}" if name in names.values() else name
    return table[list(names)].rename(columns=names)


def _has_paths(titles: list[str]) -> bool:
    return any(squashed(title) in IMAGE_COLUMNS for title in titles)


def _untitled(
    name: str, table: pd.DataFrame, names_image: NamesImage, ledger: Ledger
) -> pd.DataFrame:
    table = table.dropna(axis=1, how="all")
    if not len(table.columns):
        return table
    head: Any = table.head(200).fillna("")

    def images_named(column: Any) -> tuple[int, int]:
        return sum(map(is_image_name, head[column])), sum(map(names_image, set(head[column])))

    path: Any = max(table, key=images_named)
    names = {column: f"column_{int(column) + 1}" for column in table} | {path: "path"}  # type: ignore[call-overload]
    others = []
    for column in table.columns.drop(path):
        if head[column].str.lower().isin(SPLIT_NAMES).all():
            names[column] = "split"
        elif column > path or not _is_counter(table[column]):
            others.append(column)
    are_one_hot = len(others) > 1 and all(as_flags(table[column]) is not None for column in others)
    if others and not are_one_hot:
        if len(others) > 1:
            ledger.note(
                f"{name} has no header, so its column {int(others[0]) + 1} is taken for the "
                f'labels. Choose another, as with labels="{names[others[1]]}".'
            )
        names[others[0]] = "label"
    return table.rename(columns=names)


def _is_counter(column: "pd.Series[str]") -> bool:
    is_long = len(column) >= _FEWEST_COUNTED
    return is_long and column.is_unique and bool(column.str.isdecimal().all())
