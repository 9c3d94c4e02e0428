"""Which of the files beside the images are their manifests."""

import re
from collections.abc import Iterator

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.compression import read_head
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.manifests.matching import Files
from dataloupe_loaders.manifests.sheets import (
    DELIMITED,
    JSON,
    SUFFIXES,
    Reading,
    Sheet,
    read_sheets,
)
from dataloupe_loaders.sources import Source
from dataloupe_loaders.splits import split_in
from dataloupe_loaders.wording import words

_USUAL_WORDS = {"metadata", "meta", "labels", "label", "annotations", "manifest", "gt", "truth"}
_OTHER_WORDS = {
    *("submission", "submissions", "prediction", "predictions", "pred", "preds", "results"),
    *("boxes", "bbox", "bboxes", "landmarks", "embeddings", "features", "names", "map", "mapping"),
    *("readme", "license", "licence", "credits", "attribution", "sources", "urls", "notes", "log"),
    *("md", "sha", "checksums", "requirements"),
}
_PEEKED_BYTES = 2**16
_MOST_TRIED = 200
_CELL = re.compile(r"""[^\s,;|"'{}:]+""")
_BESIDE = "a table that was not taken for a manifest; name it with manifest= to use it"


def find_sheets(
    source: Source, files: Files, ledger: Ledger, reading: Reading, *, has_classes: bool
) -> list[Sheet]:
    """Read the tables that name these images. Class folders yield only to an evident manifest."""
    sheets = []
    for name in _candidates(source, files, ledger):
        try:
            found = read_sheets(source, name, files.knows, ledger, reading)
        except DatasetError as error:
            raise DatasetError(
                f'{error} To open the images without it, pass manifest="none".'
            ) from error
        for sheet in found:
            is_bare_list = len(sheet.table.columns) < 2 and not sheet.split
            if is_bare_list or (has_classes and not sheet.has_header and not is_usual(name)):
                ledger.ignore([name], _BESIDE)
            else:
                sheets.append(sheet)
    return sheets


def is_usual(name: str) -> bool:
    """Say whether a file is named as manifests are."""
    own = name.rpartition("/")[2]
    return bool(_USUAL_WORDS.intersection(words(own)) or split_in(own))


def _candidates(source: Source, files: Files, ledger: Ledger) -> Iterator[str]:
    tables = source.ending_in(*SUFFIXES)
    # A file named like an image is that image's own caption or annotation.
    tables = [name for name in tables if is_usual(name) or not files.has(name.rpartition(".")[0])]
    tables.sort(key=lambda name: (not is_usual(name), name.count("/")))
    for number, name in enumerate(tables):
        own = name.rpartition("/")[2]
        is_plain_json = own.lower().endswith(".json") and not is_usual(name)
        if own.startswith("~$") or is_plain_json or (number >= _MOST_TRIED and not is_usual(name)):
            continue
        is_other = not _OTHER_WORDS.isdisjoint(words(own))
        if name.lower().endswith((*DELIMITED, *JSON)) and not _mentions_images(source, name, files):
            if is_usual(name) and not is_other and not name.lower().endswith((".txt", ".json")):
                ledger.problem(name, "none of its first rows names an image that is here")
            continue
        if is_other:
            ledger.ignore([name] * (not name.lower().endswith(".txt")), _BESIDE)
        else:
            yield name


def _mentions_images(source: Source, name: str, files: Files) -> bool:
    """Look at a text file's start, whatever its encoding, before paying for the whole."""
    head = read_head(source, name, _PEEKED_BYTES).replace(b"\0", b"").decode(errors="replace")
    cells = (*_CELL.findall(head), *re.split(r"[\r\n,;|\t\"]", head))
    return any(map(files.knows, cells))
