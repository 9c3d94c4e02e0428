"""Text files as rows of cells, however they are encoded and separated."""

import codecs
import csv
import io
import re
from collections.abc import Callable
from typing import Any

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.sources import IMAGE_SUFFIXES, is_image_name
from dataloupe_loaders.splits import SPLIT_NAMES

Rows = dict[int, list[Any]]
"""Cells by line number, without empty rows."""
NamesImage = Callable[[str], bool]
"""Says whether a cell stands for an image, as no title does."""

SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_SAMPLE_CHARACTERS = 20_000
_WESTERN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_FEW_LETTERS = 4
_PATH_THEN_REST = re.compile(
    rf"""\s*"?(.*?(?:{"|".join(map(re.escape, IMAGE_SUFFIXES))}))"?([\s,;|:=]|$)(.*)""",
    re.IGNORECASE,
)


def guess_encoding(data: bytes) -> str:
    import chardet

    # A few accented letters fit every code page equally, and Western ones are the commonest.
    has_few = sum(bytes([byte]) in data for byte in range(128, 256)) <= _FEW_LETTERS
    guess = chardet.detect(
        data,
        max_bytes=max(len(data), 1),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        include_encodings=_WESTERN if has_few else None,
    )
    return guess["encoding"] or "utf-8"


def decoded(where: str, data: bytes, encoding: str, *, is_whole: bool = True) -> str:
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(data, is_whole)
    except (LookupError, UnicodeError) as error:
        raise DatasetError(
            f"{where}: it cannot be read as {encoding} text ({error}). "
            'Pass the right encoding, as with encoding="cp1252".'
        ) from error
    return text.removeprefix("\ufeff")


def guess_separator(text: str) -> str:
    """Return one of `SEPARATOR_NAMES`."""
    lines = text[:_SAMPLE_CHARACTERS].splitlines()
    lines = lines[:-1] if len(text) > _SAMPLE_CHARACTERS and len(lines) > 1 else lines
    after_paths = [found[2] for line in lines if (found := _PATH_THEN_REST.match(line))]
    is_list = 2 * sum(mark in (" ", ":", "=") for mark in after_paths) > len(after_paths)
    if is_list and not _pads_cells(lines):
        return " "
    filled = sum(map(bool, lines))
    present = [mark for mark in ",;\t|" if 2 * sum(mark in line for line in lines) >= filled]
    if len(present) < 2:
        return present[0] if present else " "

    import clevercsv  # a sixth of a second, so only where there is a choice

    dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=present)
    return (dialect and dialect.delimiter) or present[0]


def checked_separator(given: str | None) -> str | None:
    marks = {name: mark for mark, name in SEPARATOR_NAMES.items()} | {"\\t": "\t"}
    mark = marks.get(given, given) if isinstance(given, str) else given
    if mark is not None and not (isinstance(mark, str) and len(mark) == 1 and mark not in '"\r\n'):
        raise DatasetError(f'separator must be one character, "tab" or "space", not {given!r}.')
    return mark


def split_rows(where: str, text: str, separator: str, names_image: NamesImage) -> Rows:
    if separator == " " and not re.match(r'\s*"[^"\n]*" "', text):  # but as R quotes its cells
        return _list_rows(text, names_image)
    rows = _csv_rows(where, text, separator, csv.QUOTE_MINIMAL)
    if '"' not in text or not (line := _swallowing_line(rows, separator, names_image)):
        return rows
    if separator == "\t":
        return _csv_rows(where, text, separator, csv.QUOTE_NONE)  # as most TSV writers mean it
    raise DatasetError(f"{where}, line {line:,}: a quotation mark is not closed.")


def _swallowing_line(rows: Rows, separator: str, names_image: NamesImage) -> int | None:
    """Return the line of a quoted cell that has other images' rows inside it."""
    for line, row in rows.items():
        inner = (each for cell in row for each in cell.splitlines()[1:] if separator in each)
        if any(names_image(cell) for each in inner for cell in each.split(separator)):
            return line
    return None


def _pads_cells(lines: list[str]) -> bool:
    """Say whether the space after a path only comes before the real separator."""
    found = (_PATH_THEN_REST.match(line) for line in lines)
    return all(each[3].lstrip(" ")[:1] in tuple(",;|\t") for each in found if each and each[2])


def _csv_rows(where: str, text: str, separator: str, quoting: Any) -> Rows:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True)
    rows, line = {}, 1
    try:
        for row in reader:
            if "".join(row).strip():
                rows[line] = row
            line = reader.line_num + 1
    except csv.Error as error:
        raise DatasetError(
            f"{where}, line {line:,}: a quotation mark is not closed ({error})."
        ) from error
    return rows


def _list_rows(text: str, names_image: NamesImage) -> Rows:
    """Read `path label` lines, in which both parts may have spaces of their own."""
    numbered = enumerate(io.StringIO(text, newline=None), start=1)
    pairs = {
        number: _path_and_rest(line.strip(), names_image)
        for number, line in numbered
        if line.strip() and (line[0] != "#" or names_image(line.split()[0]))
    }
    rests = [pair[1].split() for pair in pairs.values() if len(pair) == 2 and names_image(pair[0])]
    if not _are_columns(rests):
        return pairs
    rows = {number: [pair[0], *" ".join(pair[1:]).split()] for number, pair in pairs.items()}
    # CelebA's header has no title over the paths.
    width = len(rests[0])
    lacks_one = [n for n, row in rows.items() if len(row) == width and not names_image(row[0])]
    return rows | {number: ["file", *rows[number]] for number in lacks_one[:1]}


def _path_and_rest(line: str, names_image: NamesImage) -> list[str]:
    found = _PATH_THEN_REST.match(line)
    if found and found[3].strip():
        return [found[1], re.sub(r"^\s*([-:=>]+\s)?", "", found[3]).strip()]
    first, *rest = line.split(maxsplit=1)
    is_label_first = rest and names_image(rest[0]) and (first.isdecimal() or not names_image(line))
    if is_image_name(line) and not is_label_first:
        return [line]
    return [first, *rest]


def _are_columns(rests: list[list[str]]) -> bool:
    if len({len(rest) for rest in rests}) != 1 or len(rests[0]) < 2:
        return False
    return any(
        all(cell.lower() in SPLIT_NAMES for cell in column)
        or (len(rests[0]) > 2 and all(re.fullmatch(r"-?[\d.]+", cell) for cell in column))
        for column in zip(*rests, strict=True)
    )
