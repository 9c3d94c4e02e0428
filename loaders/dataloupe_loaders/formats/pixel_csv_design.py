"""What the first lines of a CSV file say of it: whether its rows are pixels, and which cells."""

import csv
from dataclasses import dataclass, replace

from dataloupe_loaders.compression import read_head
from dataloupe_loaders.manifests import delimited
from dataloupe_loaders.manifests.headers import counts_rows
from dataloupe_loaders.manifests.sheets import Reading
from dataloupe_loaders.named_arrays import ArrayOptions
from dataloupe_loaders.pixel_columns import FEWEST_UNNAMED, is_spelled_out, label_end, pixel_columns
from dataloupe_loaders.sources import Source

_PEEKED_BYTES = 2**19
_PEEKED_LINES = 200
_MOST_TITLE_ROWS = 50
Row = list[str]


class PixelOptions(Reading, ArrayOptions, total=False):
    pass


@dataclass(frozen=True)
class Design:
    encoding: str
    separator: str
    decimal: str
    skipped_lines: int = 0
    titles: tuple[str, ...] = ()
    """Those that start with a space stand for cells that have no title and no use."""
    pixels: tuple[str, ...] = ()
    """The columns of pixels in order, or the one that spells out a whole image."""
    note: str = ""


def design_of(source: Source, name: str, options: PixelOptions) -> Design | None:
    head = read_head(source, name, _PEEKED_BYTES)
    encoding = options.get("encoding") or delimited.guess_encoding(head)
    encoding = "utf-8" if encoding == "ascii" else encoding  # the rest of the file is unseen
    lines = delimited.decoded(name, head, encoding, is_whole=False).splitlines()
    lines = (lines[:-1] if len(head) == _PEEKED_BYTES and len(lines) > 1 else lines)[:_PEEKED_LINES]
    separator = delimited.checked_separator(options.get("separator")) or _separator(lines)
    try:
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator)]
    except csv.Error:
        return None
    has_commas = separator != "," and any("," in c and _is_number(c) for row in rows for c in row)
    design = Design(encoding, separator, "," if has_commas else ".")
    wanted = options.get("header_row")
    for line, row in enumerate(rows[:_MOST_TITLE_ROWS], start=1):
        below = [each for each in rows[line:] if any(each)]
        if wanted and line != wanted:
            continue
        if _are_numbers(row):
            is_header = bool(wanted) or (wanted is None and _is_counting(row))
            data = below if is_header else [row, *below]
            after = replace(design, skipped_lines=line if is_header else line - 1)
            return _unnamed(after, data, is_header and not row[0], options) if data else None
        if below and (named := _named(replace(design, skipped_lines=line), row, below[0])):
            return named
    return None


def _separator(lines: list[str]) -> str:
    """Return the mark that the longest lines have. A comma comes last, as numbers may have one."""
    longest = sorted(filter(None, lines), key=len)[-20:]
    for mark in ";\t|":
        counts = [line.count(mark) for line in longest]
        if 2 * sum(map(bool, counts)) >= len(counts) and max(counts, default=0) > 1:
            return mark
    return ","


def _is_number(cell: str) -> bool:
    return cell.lstrip("+-").replace(",", ".").replace(".", "", 1).partition("e")[0].isdecimal()


def _are_numbers(row: Row) -> bool:
    """Say whether a long row is all numbers, but perhaps for a label that is no column's title."""
    if sum(map(bool, row)) < FEWEST_UNNAMED:
        return False
    words = [cell for cell in row if cell and not _is_number(cell)]
    return not words or (len(words) == 1 and not _is_counting([c for c in row if c != words[0]]))


def _is_counting(row: Row) -> bool:
    return counts_rows([cell for cell in row if cell])


def _named(design: Design, header: Row, first: Row) -> Design | None:
    titles = tuple(cell or f" {number}" for number, cell in enumerate(header))
    if len(first) != len(titles) or len(set(titles)) != len(titles):
        return None
    spelled = [title for title, cell in zip(titles, first, strict=True) if is_spelled_out(cell)]
    pixels = pixel_columns(filter(None, header)) or spelled[:1]
    return replace(design, titles=titles, pixels=tuple(pixels)) if pixels else None


def _unnamed(design: Design, rows: list[Row], has_index: bool, options: PixelOptions) -> Design:
    """Name the columns of a file without titles, in which one end may be the label."""
    count = sum(map(bool, rows[0]))
    titles = [f"pixel{n}" if has_index <= n < count else f" {n}" for n in range(len(rows[0]))]
    ends = [(row[has_index], row[count - 1]) for row in rows if len(row) >= count]
    end, note = label_end(ends, count - has_index, options.get("labels"), options.get("shape"))
    if end:
        titles[has_index if end == "first" else count - 1] = "label"
    pixels = tuple(title for title in titles if title.startswith("pixel"))
    return replace(design, titles=tuple(titles), pixels=pixels, note=note)
