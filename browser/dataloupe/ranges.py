"""Numbers and dates as filters and as bars."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_MOST_BARS = 10
_TAIL = 0.01


def is_ordered(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind in "iufM"


def in_range(column: "pd.Series[Any]", value: str) -> NDArray[np.bool_]:
    """Match one value, or a range such as 0.2..0.4, which includes its start but not its end."""
    start, is_range, end = value.partition("..")
    parse: Any = pd.Timestamp if column.dtype.kind == "M" else _number
    try:
        matches = column.notna() if is_range else column == parse(value)
        matches &= column >= parse(start) if is_range and start else True
        matches &= column < parse(end) if is_range and end else True
    except (TypeError, ValueError):
        return np.zeros(len(column), bool)
    return matches.to_numpy(bool, na_value=False)


def binned(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return a few categories: the values themselves, round ranges, or years, months or days."""
    if column.dtype.kind == "M":
        return _periods(column)
    values = column.to_numpy(np.float64, na_value=np.nan)
    finite = values[np.isfinite(values)]
    if len(np.unique(finite[:1000])) <= _MOST_BARS and column.nunique() <= _MOST_BARS:
        return column.astype("category").cat.rename_categories(as_text)
    edges = _round_edges(finite, are_whole=column.dtype.kind != "f")
    below, above = (values < edges[0]).any(), (values >= edges[-1]).any()
    bounds = [""] * int(below) + [as_text(edge) for edge in edges] + [""] * int(above)
    codes = np.where(np.isnan(values), -1, np.searchsorted(edges, values, "right") - int(not below))
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(map("..".join, pairwise(bounds)))))


def as_text(value: Any) -> str:
    """Return a cell as people would write it, or "" if it is missing."""
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)


def _number(text: str) -> float:
    return (
        int(text) if text.removeprefix("-").isdecimal() and abs(int(text)) < 2**63 else float(text)
    )


def _round_edges(values: NDArray[np.float64], *, are_whole: bool) -> list[float]:
    """A few far-off values go in an open-ended bar, or they would squeeze the rest into one."""
    low, high = np.quantile(values, [_TAIL, 1 - _TAIL], method="inverted_cdf")
    if low == high or np.ptp(values) <= 2 * (high - low):
        low, high = values.min(), values.max()
    width = max(
        (high / 2 - low / 2) * 2 / (_MOST_BARS - 1), 1e-12 * max(abs(low), abs(high), 1e-280)
    )
    power = math.floor(math.log10(width))
    step = max(next(s for m in (1, 2, 5, 10) if (s := m * 10.0**power) >= width), are_whole)
    first, last = math.floor(low / step), math.floor(high / step) + 1
    return sorted({round(number * step, -power) for number in range(first, last + 1)})


def _periods(column: "pd.Series[Any]") -> "pd.Series[Any]":
    for unit in "DMY":
        periods = column.to_numpy().astype(f"datetime64[{unit}]")
        if len(present := np.unique(periods[~np.isnat(periods)])) <= _MOST_BARS + 2:
            break
    codes = np.where(np.isnat(periods), -1, present.searchsorted(periods))
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(present.astype(str))))
