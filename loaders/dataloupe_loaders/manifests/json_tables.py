"""JSON as a table, whether it has a record for each line, a list, columns or a mapping."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from dataloupe_loaders.columns import IMAGE_COLUMNS, LABEL_COLUMNS, find_column
from dataloupe_loaders.errors import DatasetError

_NOT_SPACE = re.compile(r"\S")


def json_table(where: str, text: str) -> pd.DataFrame:
    records = dict(_records(where, text))
    table = pd.DataFrame(list(records.values()), index=list(records), dtype=object)
    is_text = {name: pd.api.types.infer_dtype(table[name]) == "string" for name in table}
    return table.astype({name: "str" for name in table if is_text[name]})


def _records(where: str, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield numbered records from JSON Lines, a list of records, or a mapping from paths."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    documents: list[tuple[int, Any]] = []
    while start := _NOT_SPACE.search(text, position):
        line += max(text.count("\n", position, start.start()), bool(documents))
        try:
            document, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise DatasetError(f"{where}: it is not valid JSON ({error}).") from error
        documents.append((line, document))
        line += text.count("\n", start.start(), position)
    if len(documents) == 1:
        [(_, whole)] = documents
        if isinstance(whole, list) or where.lower().endswith(".json"):
            documents = list(enumerate(_listed(whole), start=1))
    for number, record in documents:
        if not isinstance(record, dict):
            raise DatasetError(f"{where}: record {number} is not an object with named values.")
        yield number, record


def _listed(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(images := document.get("images"), list):
        return images
    if find_column(document, (*IMAGE_COLUMNS, *LABEL_COLUMNS)) is not None:
        are_columns = all(isinstance(each, dict | list) for each in document.values())
        if not are_columns:
            return [document]
        columns = {name: pd.Series(cells) for name, cells in document.items()}
        return pd.DataFrame(columns).to_dict("records")
    return [
        {"path": path} | (value if isinstance(value, dict) else {"label": value})
        for path, value in document.items()
    ]
