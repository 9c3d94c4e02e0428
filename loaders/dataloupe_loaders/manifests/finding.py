"""Which of the files beside the images are their manifests."""

import re
from collections.abc import Collection, Iterator

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.compression import read_head
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.manifests.delimited import decoded, guess_encoding
from dataloupe_loaders.manifests.headers import counts_rows
from dataloupe_loaders.manifests.joining import paths_in
from dataloupe_loaders.manifests.matching import Files
from dataloupe_loaders.manifests.sheets import DELIMITED, JSON, Reading, Sheet, read_sheets
from dataloupe_loaders.sources import Source
from dataloupe_loaders.splits import split_in
from dataloupe_loaders.wording import words

_USUAL_WORDS = {"metadata", "meta", "labels", "label", "annotations", "manifest", "gt", "truth"}
_OTHER_WORDS = {
    *("prediction", "predictions", "pred", "preds", "results"),
    *("boxes", "box", "bbox", "bboxes", "landmarks", "embeddings", "history", "partition"),
    *("features", "names", "map", "mapping"),
    *("readme", "license", "licence", "credits", "attribution", "sources", "urls", "notes", "log"),
    *("md", "sha", "checksums", "requirements"),
}
_SUBMISSION = re.compile(r"submi|^sample\.", re.IGNORECASE)
_PEEKED_BYTES = 2**16
_MOST_TRIED = 200
_CELL = re.compile(r"""[^\s,;|"'{}:=]+""")
_BESIDE = "a table that was not taken for a manifest; name it with manifest= to use it"


def find_sheets(
    source: Source,
    tables: list[str],
    files: Files,
    ledger: Ledger,
    reading: Reading,
    *,
    classes: Collection[str],
) -> list[Sheet]:
    """Read the tables that name these images. Class folders yield only to an evident manifest."""
    sheets = []
    for name in _candidates(source, tables, files, ledger, reading):
        try:
            found = read_sheets(source, name, files.knows, ledger, reading)
        except DatasetError as error:
            if not is_usual(name) and not name.lower().endswith(DELIMITED):
                ledger.problem(name, f"may be a manifest, but cannot be read: {error}")
                continue
            advice = 'To open the images without it, pass manifest="none".'
            raise DatasetError(f"{error} {advice}") from error
        for sheet in found:
            is_bare_list = len(sheet.table.columns) < 2 and not sheet.split
            is_doubtful = len(classes) > 1 and not sheet.has_header and not is_usual(name)
            if is_bare_list or is_doubtful or _lists_classes(sheet, classes):
                ledger.ignore([name], _BESIDE)
            else:
                sheets.append(sheet)
    return sheets


def _lists_classes(sheet: Sheet, classes: Collection[str]) -> bool:
    """Say whether a table numbers the classes. Its 1 is then not the image 1.jpg."""
    table = sheet.table
    if len(table.columns) < 2 or not counts_rows(paths_in(table.iloc[:, 0])):
        return False
    names = paths_in(table.iloc[:, 1])
    is_called_so = not {"classes", "categories"}.isdisjoint(words(sheet.name))
    has_the_folders = len(classes) > 1 and set(names) == set(classes)
    return len(set(names)) == len(names) and (is_called_so or has_the_folders)


def is_usual(name: str) -> bool:
    """Say whether a file is named as manifests are."""
    own = name.rpartition("/")[2]
    return bool(_USUAL_WORDS.intersection(words(own)) or split_in(own))


def _candidates(
    source: Source, tables: list[str], files: Files, ledger: Ledger, reading: Reading
) -> Iterator[str]:
    # A file named like an image is that image's own caption or annotation.
    tables = [name for name in tables if is_usual(name) or not files.has(name.rpartition(".")[0])]
    tables.sort(key=lambda name: (not is_usual(name), name.count("/")))
    for number, name in enumerate(tables):
        own = name.rpartition("/")[2]
        is_plain_json = (
            own.lower().endswith(".json")
            and not is_usual(name)
            and (number >= _MOST_TRIED or source.read(name, 64).lstrip()[:1] != b"[")
        )
        if own.startswith("~$") or is_plain_json or (number >= _MOST_TRIED and not is_usual(name)):
            continue
        is_other = not _OTHER_WORDS.isdisjoint(words(own)) or bool(_SUBMISSION.search(own))
        is_text = name.lower().endswith((*DELIMITED, *JSON))
        if is_text and not _mentions_images(source, name, files, reading):
            if is_usual(name) and not is_other and not name.lower().endswith((".txt", ".json")):
                ledger.problem(name, "none of its first rows names an image that is here")
        elif not is_other:
            yield name
        elif not name.lower().endswith(".txt"):
            ledger.ignore([name], _BESIDE)


def _mentions_images(source: Source, name: str, files: Files, reading: Reading) -> bool:
    """Look at a text file's start before paying for the whole."""
    head = read_head(source, name, _PEEKED_BYTES)
    if encoding := reading.get("encoding"):
        text = decoded(name, head, encoding, is_whole=False)
    else:
        is_ascii = head.isascii() and b"\0" not in head  # UTF-16 has zeros between its letters
        text = head.decode("ascii" if is_ascii else guess_encoding(head), "replace")
    cells = (*_CELL.findall(text), *re.split(r"[\r\n,;|\t\"]", text))
    return bool(reading.get("separator")) or any(map(files.knows, cells))
