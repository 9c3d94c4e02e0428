"""A source's other columns as typed fields: numbers, dates, truth values, categories or text."""

import warnings
from typing import Any, Literal, TypedDict

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.class_sets import holds_sets, sets_column
from dataloupe_loaders.errors import check_choice
from dataloupe_loaders.labels import factorize, natural_order, spelled
from dataloupe_loaders.tables import classes_column
from dataloupe_loaders.tensors import is_array, plain

Column = Any  # pandas' stubs cannot follow a Series through changes of type

_MOST_CATEGORIES = 1000
_ALWAYS_CATEGORIES = 12
_BLANKS = ("na", "n/a", "#n/a", "nan", "null", "none", "nil", "-", "--", "?", "<na>", "nat")
_TRUTHS = {"true": True, "false": False}
_MOST_DIGITS = 15  # a longer number is an id, which a float would round
_GROUPING = {".": "[ ,]", ",": "[ .]"}  # what may stand between thousands, by decimal mark
_ZONE = r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[+-]\d\d:?\d\d(?::\d\d)?)$"
_MONTH = r"[A-Za-z]{3,9}\.?"
_DATE = rf"\d{{1,4}}[-./]\d\d?[-./]\d\d?|\d\d?[- ]{_MONTH}[- ]\d\d|{_MONTH} \d\d?,? \d{{4}}"


class Spelling(TypedDict, total=False):
    """The options that settle how numbers and dates are written."""

    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy"] | None


def from_text(column: Column, ledger: Ledger, spelling: Spelling) -> Column:
    """Return text as numbers, truth values or dates if all of it reads so, or else as it is."""
    check_choice("decimal", spelling.get("decimal"), (".", ","))
    check_choice("date_order", spelling.get("date_order"), ("dmy", "mdy"))
    if not isinstance(column.dtype, pd.StringDtype):
        return column
    filled = column[column.notna() & ~column.str.lower().isin(_BLANKS)]
    if not len(filled):
        return column
    for reader in (_numbers, _truths, _dates):
        if (typed := reader(filled, ledger, spelling)) is not None:
            return _with_gaps(typed, column.index)
    return column


def as_field(column: Column) -> Column | None:
    """Return a column in one of the types that filter and sort, or None if it has no such form."""
    if holds_sets(column):
        return column
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.rename_categories(str)
    if column.dtype == object or isinstance(column.dtype, pd.ArrowDtype):
        column = _from_objects(column.astype(object))
    if column is None or column.dtype.kind == "c":
        return None
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None)  # the time on the clock there
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    if column.dtype.kind == "f":
        return column.astype("float32" if column.dtype == np.float32 else "float64")
    if column.dtype.kind in "biu" or holds_sets(column):
        return column
    return _categories_if_few(column.astype("str"))


def _from_objects(column: Column) -> Column | None:
    if is_array(next(iter(column.dropna()), None)):
        column = column.map(lambda cell: plain(cell) if is_array(cell) and not cell.shape else cell)
    filled = column.dropna()
    kind = pd.api.types.infer_dtype(filled)
    if kind in ("integer", "boolean"):
        return _with_gaps(filled.infer_objects(), column.index)
    if kind in ("floating", "mixed-integer-float", "decimal"):
        return pd.to_numeric(column.where(column.notna(), np.nan)).astype("float64")
    if kind in ("date", "datetime"):
        texts = filled.map(lambda cell: cell.isoformat()).astype("str")
        return _parsed(texts, "ISO8601").reindex(column.index)
    if all(pd.api.types.is_scalar(cell) and not isinstance(cell, bytes) for cell in filled):
        return column.astype("str")
    if not all(_is_list_of_text(cell) for cell in filled):
        return None
    codes, lists = factorize(column)
    sets = [[name for each in cell if (name := spelled(each))] for cell in lists]
    classes = natural_order({name for each in sets for name in each})
    if len(classes) > _MOST_CATEGORIES or not classes:
        return pd.Series(pd.array([*map(", ".join, sets), None], "str").take(codes), column.index)
    return pd.Series(sets_column(codes, sets, classes), column.index)


def _is_list_of_text(cell: object) -> bool:
    return isinstance(cell, list | tuple | np.ndarray) and all(isinstance(x, str) for x in cell)


def _categories_if_few(texts: Column) -> Column:
    texts = texts.mask(texts == "")
    names = texts.dropna().unique()
    repeats = len(names) * 2 <= texts.count() or len(names) < min(_ALWAYS_CATEGORIES, texts.count())
    if not repeats or not 0 < len(names) <= _MOST_CATEGORIES:
        return texts
    ordered = natural_order(names)
    return pd.Series(classes_column(pd.Index(ordered).get_indexer(texts), ordered), texts.index)


def _with_gaps(filled: Column, index: "pd.Index[Any]") -> Column:
    if len(filled) < len(index) and filled.dtype.kind in "bi":
        filled = filled.astype("boolean" if filled.dtype.kind == "b" else "Int64")
    return filled.reindex(index)


def _numbers(texts: Column, ledger: Ledger, spelling: Spelling) -> Column | None:
    texts = texts.str.replace("\N{MINUS SIGN}", "-").str.replace(r"[\s'’]", " ", regex=True)  # noqa: RUF001
    if texts.str.fullmatch(rf"[+-]?(0|[1-9][0-9]{{0,{_MOST_DIGITS - 1}}})").all():
        return texts.str.removeprefix("+").astype("int64")
    wanted = spelling.get("decimal")
    marks = [mark for mark in wanted or ".," if texts.str.fullmatch(_number_pattern(mark)).all()]
    if len(marks) == 2 and texts.str.contains("[.,]").any():
        example = texts[texts.str.contains("[.,]")].iloc[0]
        outcome = "kept as text" if "," in example else "read with a decimal point"
        ledger.note(
            f"In {texts.name}, {example} could be a fraction or thousands, and is {outcome}. "
            'Pass decimal="." or decimal="," to settle it.'
        )
        marks = [] if "," in example else marks
    if not marks:
        return None
    ungrouped = texts.str.replace(_GROUPING[marks[0]], "", regex=True)
    return pd.to_numeric(ungrouped.str.replace(",", "."))


def _number_pattern(mark: str) -> str:
    """Codes with leading zeros, such as 00123, are not numbers."""
    grouping = _GROUPING[mark]
    whole = rf"0|[1-9][0-9]{{0,{_MOST_DIGITS - 1}}}|[1-9][0-9]{{0,2}}({grouping}[0-9]{{3}})+"
    return rf"[+-]?((({whole})([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][+-]?[0-9]{{1,3}})?|[Ii]nf)"


def _truths(texts: Column, ledger: Ledger, spelling: Spelling) -> Column | None:
    lowered = texts.str.lower()
    return lowered.map(_TRUTHS).astype(bool) if lowered.isin(list(_TRUTHS)).all() else None


def _dates(texts: Column, ledger: Ledger, spelling: Spelling) -> Column | None:
    if not texts.str.match(_DATE).all():
        return None
    if texts.str.match(r"\d{4}").all() or not texts.str.match(r"\d+[-./]\d").any():
        return _first(_parsed(texts, form) for form in ("ISO8601", "mixed"))
    wanted = spelling.get("date_order")
    readings = [
        dates
        for order in ((wanted,) if wanted else ("dmy", "mdy"))
        if (dates := _parsed(texts, _date_format(texts.iloc[0], order))) is not None
    ]
    if len(readings) == 2 and not readings[0].equals(readings[1]):
        ledger.note(
            f"In {texts.name}, {texts[readings[0] != readings[1]].iloc[0]} could have the day or "
            'the month first, and is kept as text. Pass date_order="dmy" or date_order="mdy".'
        )
        return None
    return _first(readings)


def _date_format(example: str, order: str) -> str:
    """Return the format for a date such as 03/04/2024 10:30, in the given order."""
    date, _, time = example.partition(" ")
    mark = next((c for c in date if not c.isdigit()), "/")
    year = "%Y" if len(date.rpartition(mark)[2]) == 4 else "%y"
    with warnings.catch_warnings(action="ignore"):
        clock = (guess_datetime_format(f"2000-01-31 {time}".strip()) or "")[len("%Y-%m-%d") :]
    return mark.join(("%d", "%m", year) if order == "dmy" else ("%m", "%d", year)) + clock


def _parsed(texts: Column, form: str) -> Column:
    try:
        return pd.to_datetime(texts.str.replace(_ZONE, r"\1", regex=True), format=form)
    except ValueError:
        return None


def _first(candidates: Any) -> Column | None:
    return next((each for each in candidates if each is not None), None)
