"""From labels as a source holds them to one column: classes, text, or several classes a sample."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.class_sets import classes_of, sets_column
from dataloupe_loaders.errors import DatasetError, check_choice
from dataloupe_loaders.label_lists import as_lists
from dataloupe_loaders.tables import classes_column
from dataloupe_loaders.tensors import as_numpy, is_array, plain
from dataloupe_loaders.wording import abridged, squashed

LabelKind = Literal["classes", "text", "multi"]
TEXT_COLUMNS = (
    *("text", "caption", "transcription", "transcript", "words", "word", "sentence"),
    *("prompt", "txt", "gt", "groundtruth", "solution", "plate"),
)
_FLAGS = {"0": 0, "0.": 0, "0.0": 0, "False": 0, "1": 1, "1.": 1, "1.0": 1, "True": 1}
_FEWEST_FOR_TEXT = 20
_TEXT_SHARE = 0.8
_SHORTEST_CASELESS = 3  # a and A, or Co and CO, may well be two classes


class Labelling(TypedDict, total=False):
    """The options of every source that has labels of its own."""

    classes: Sequence[str] | None
    label_kind: LabelKind | None
    alphabet: str | None


def settle_labels(
    raw: "pd.Series[Any]", declared: Sequence[str], ledger: Ledger, options: Labelling
) -> Any:
    """Return the label column. declared has the class names that the source lists, in order."""
    kind, given = options.get("label_kind"), _checked_classes(options.get("classes"))
    check_choice("label_kind", kind, ("classes", "text", "multi"))
    codes, uniques = factorize(raw)
    cells = [each if isinstance(each, tuple) else (each,) for each in uniques]
    are_lists = any(isinstance(each, tuple) for each in uniques)
    are_texts = not (are_lists or declared) and _whole_numbers(cells) is None
    if kind is None and not (given or declared):
        distinct_texts = len(cells) if are_texts else 0
        kind = _text_or_none(str(raw.name), codes, distinct_texts, ledger, options)
    if kind == "text":
        texts = [" / ".join(map(spelled, cell)) or None for cell in cells]
        return pd.array([*texts, None], dtype="str").take(codes)

    if kind != "classes" and not are_lists and (are_texts or kind):
        lists = as_lists([spelled(cell[0]) for cell in cells], str(raw.name), kind, ledger)
        cells = [*map(tuple, lists)] if lists else cells
    if not declared and (width := one_hot_width(cells)):
        cells = [*map(hot_indices, cells)]
        declared = () if given else [*map(str, range(width))]
    if (numbers := _whole_numbers(cells)) is not None:
        names, declared = _name_numbers(numbers, given, declared, ledger)
        sets = [[names[int(value)] for value in cell if int(value) in names] for cell in cells]
    else:
        sets = [[name for value in cell if (name := spelled(value))] for cell in cells]
    if given:
        sets = _in_given(sets, given)
    elif not declared:
        sets = _one_spelling(sets, np.bincount(codes[codes >= 0], minlength=len(sets)), ledger)
    is_numbered = (numbers is not None or bool(declared)) and ledger.defines_indices is not False
    ledger.defines_indices = bool(given) or is_numbered
    present = {name for each in sets for name in each}
    classes = given or [*declared, *natural_order(present - set(declared))]
    return _as_column(codes, sets, classes, kind)


def _as_column(
    codes: Any, sets: list[list[str]], classes: list[str], kind: LabelKind | None
) -> pd.Categorical:
    several = next((each for each in sets if len(set(each)) > 1), None)
    if kind == "multi" or (kind is None and several):
        return sets_column(codes, sets, classes)
    if several:
        raise DatasetError(f'A sample has the classes {several}. Pass label_kind="multi".')
    index = {name: code for code, name in enumerate(classes)}
    recoded = np.array([*(index[each[0]] if each else -1 for each in sets), -1], np.int32)
    return classes_column(recoded[codes], classes)


def declared_classes(columns: Iterable["pd.Series[Any]"]) -> list[str]:
    """Return the names that categorical columns list, in the order of their first mention."""
    listed = (c for c in columns if isinstance(c.dtype, pd.CategoricalDtype))
    return list(dict.fromkeys(spelled(name) for c in listed for name in classes_of(c)))


def factorize(column: "pd.Series[Any]") -> tuple[Any, list[Any]]:
    """Return each row's number among the distinct values, or -1, and those. Lists become tuples."""
    if column.dtype == object:
        column = column.map(_hashable)
    try:
        codes, uniques = pd.factorize(column)
    except TypeError as error:
        raise DatasetError(
            f"{column.name} holds nested values, which cannot be labels. Choose another with "
            'labels=, or pass labels="none".'
        ) from error
    return codes, uniques.tolist()


def natural_order(names: Iterable[str]) -> list[str]:
    listed = sorted(names)
    if all(name.removeprefix("-").replace(".", "", 1).isdecimal() for name in listed):
        return sorted(listed, key=float)
    from natsort import natsorted, ns  # which numbers do not have to wait for

    return natsorted(listed, alg=ns.IGNORECASE)


def spelled(value: object) -> str:
    """Return a cell as text, without the differences that nobody sees."""
    if value is None or value is pd.NA or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    elif isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    return unicodedata.normalize("NFC", str(value)).strip()


def _hashable(cell: Any) -> Any:
    cell = plain(cell) if is_array(cell) and not cell.shape else cell
    if is_array(cell):
        return tuple(as_numpy(cell).tolist())
    return tuple(cell) if isinstance(cell, list | set) else cell


def one_hot_width(lists: Sequence[Sequence[Any]]) -> int:
    """Return the length of lists that are all rows of 0 and 1, or else 0."""
    lengths = {len(each) for each in lists if len(each)}
    are_flags = all(spelled(value) in _FLAGS for each in lists for value in each)
    return max(lengths) if len(lengths) == 1 and max(lengths) > 1 and are_flags else 0


def hot_indices(row: Sequence[Any]) -> tuple[int, ...]:
    return tuple(index for index, value in enumerate(row) if _FLAGS[spelled(value)])


def _checked_classes(given: Sequence[str] | None) -> list[str]:
    if given is None:
        return []
    names = [] if isinstance(given, str) or not np.iterable(given) else [*map(spelled, given)]
    if not names or len(set(names)) != len(names) or isinstance(given, dict | set):
        raise DatasetError(f"classes must be a list of distinct names, not {given!r}.")
    return names


def _whole_numbers(cells: Sequence[tuple[Any, ...]]) -> set[int] | None:
    values = {value for cell in cells for value in cell}
    are_whole = all(
        isinstance(value, int | float | np.number)
        and not isinstance(value, bool)
        and float(value).is_integer()
        for value in values
    )
    return {int(value) for value in values} if values and are_whole else None


def _name_numbers(
    numbers: set[int], given: Sequence[str], declared: Sequence[str], ledger: Ledger
) -> tuple[dict[int, str], Sequence[str]]:
    """Return the class of each number that has one, and all classes in order."""
    own_names = {number: str(number) for number in sorted(numbers)}
    if declared:
        return own_names, declared
    if numbers == {-1, 1} or min(numbers) < -1:
        is_renamed = len(given) == len(numbers) and not set(own_names.values()) <= set(given)
        names = given if is_renamed else own_names.values()
        return dict(zip(own_names, names, strict=True)), ()
    own_names.pop(-1, None)
    highest = max(numbers)
    if highest >= len(given) > 0 and set(own_names.values()) <= set(given):
        return own_names, ()
    if given:
        if highest >= len(given):
            raise DatasetError(
                f"A sample has the label {highest}, but classes= names only 0 to {len(given) - 1}."
            )
        return dict(enumerate(given)), ()
    if highest < 2 * len(own_names):
        # Numbers that were skipped stay as empty classes, so that an index is the stored label.
        return own_names, [str(number) for number in range(highest + 1)]
    ledger.note(
        f"The labels {abridged(own_names, 5)} are far apart, so arrays() numbers them from 0 in "
        "that order. To keep the numbers, pass classes= with a name for each from 0."
    )
    return own_names, ()


def _text_or_none(
    column: str, codes: Any, distinct: int, ledger: Ledger, options: Labelling
) -> LabelKind | None:
    if options.get("alphabet") or (squashed(column) in TEXT_COLUMNS and (codes >= 0).any()):
        return "text"
    labelled = np.count_nonzero(codes >= 0)
    if labelled < _FEWEST_FOR_TEXT or distinct <= _TEXT_SHARE * labelled:
        return None
    ledger.note(
        "Nearly every sample has a label of its own, so the labels are read as text. "
        'If they are classes, pass label_kind="classes".'
    )
    return "text"


def _in_given(sets: list[list[str]], given: Sequence[str]) -> list[list[str]]:
    """Match labels to the user's classes: by name, or if all are numbers, by index."""
    present = {name for each in sets for name in each}
    names = {name.casefold(): name for name in given} | {name: name for name in given}
    if present.isdisjoint(given):
        names |= {str(index): name for index, name in enumerate(given)}
        names |= dict(zip(("false", "true"), given, strict=False))
    found = {name: names.get(name) or names.get(name.casefold(), "") for name in present}
    if strangers := sorted(name for name in present if not found[name]):
        raise DatasetError(f"The source has the class {strangers[0]!r}, which classes= lacks.")
    return [[found[name] for name in each] for each in sets]


def _one_spelling(sets: list[list[str]], counts: Any, ledger: Ledger) -> list[list[str]]:
    """Merge classes that differ only in letter case into their commonest spelling."""
    uses: Counter[str] = Counter()
    for each, count in zip(sets, counts.tolist(), strict=True):
        uses.update(dict.fromkeys(each, count))
    usual: dict[str, str] = {}
    merged = {}
    for name in sorted(uses, key=lambda name: (uses[name], name), reverse=True):
        if len(name) >= _SHORTEST_CASELESS and usual.setdefault(name.casefold(), name) != name:
            merged[name] = usual[name.casefold()]
    if merged:
        pairs = abridged((f"{rare} as {common}" for rare, common in merged.items()), 3)
        ledger.note(
            f"Labels that differ only in letter case are one class: {pairs}. "
            "To keep them apart, list them all in classes=."
        )
    return [[merged.get(name, name) for name in each] for each in sets]
