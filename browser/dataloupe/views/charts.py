"""The split statistics as HoloViews objects, each able to say which samples a point stands for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
import pandas as pd

from dataloupe.index import Index
from dataloupe.stats.labels import LabelStats
from dataloupe.stats.pixels import PixelStats
from dataloupe.views.palette import split_colours

Filters = dict[str, str]

_MOST_TICKS = 100
_LONGEST_TICK = 16
_BRIGHTNESS_BINS = 40
_MOST_SIZES = 5000


@dataclass(frozen=True)
class Chart:
    element: Any
    filters_at: Callable[[float, float], Filters | None] = lambda x, y: None


def split_sizes(stats: LabelStats) -> Chart:
    names = [each.split for each in stats.splits]
    marks = pd.DataFrame({"split": names, "samples": [each.samples for each in stats.splits]})
    marks = marks.assign(x0=marks.index - 0.35, x1=marks.index + 0.35, y1=marks["samples"])
    element = _bars(marks, names, [("Split", "@split"), ("Samples", "@samples{0,0}")])
    element.opts(xticks=_ticks(names), ylabel="Samples", yformatter=_numerals("0,0"))
    return Chart(element, _under_bar(marks, {"split": "split"}))


def label_counts(stats: LabelStats, *, as_shares: bool = False) -> Chart:
    counts = stats.counts
    if len(counts) > _MOST_TICKS:
        # Too many to name, so rank them: the outline then shows the imbalance.
        counts = counts.loc[counts.sum(axis=1).sort_values(ascending=False, kind="stable").index]
    marks = _side_by_side(counts, stats.shares.loc[counts.index], np.arange(len(counts)), 0.84)
    marks["y1"] = marks["share" if as_shares else "samples"]
    element = _bars(marks, list(counts.columns), _tooltips(stats.column.capitalize()))
    element.opts(
        ylabel="Share of the split" if as_shares else "Samples",
        yformatter=_numerals("0.[0]%" if as_shares else "0,0"),
    )
    if len(counts) > _MOST_TICKS:
        element.opts(xlabel="Classes, largest first (drag to zoom)", **_ZOOMABLE)
    else:
        names = list(counts.index)
        crowded = len(names) * (max(map(len, names)) + 1) > 64
        element.opts(xticks=_ticks(names), xrotation=(90 if len(names) > 30 else 40) * crowded)
    return Chart(element, _under_bar(marks, {"split": "split", stats.column: "group"}))


def brightness(index: Index, stats: PixelStats) -> Chart:
    edges = np.linspace(0, 1, _BRIGHTNESS_BINS + 1).round(6)
    ranges = [f"{start:g}..{end:g}" for start, end in pairwise(edges[:-1])]
    ranges.append(f"{edges[-2]:g}..")
    values, splits = stats.measures["brightness"], index.table["split"]
    columns = {
        s: np.histogram(values[splits == s].dropna(), edges)[0] for s in index.dataset.splits
    }
    counts = pd.DataFrame(columns, index=ranges)
    centres = (edges[:-1] + edges[1:]) / 2
    marks = _side_by_side(counts, counts / counts.sum().clip(lower=1), centres, 0.88 * edges[1])
    marks = marks[marks["samples"] > 0].assign(y1=marks["share"])
    element = _bars(marks, list(counts.columns), _tooltips("Brightness"))
    element.opts(xlabel="Mean of an image's pixels", ylabel="Share of the split")
    element.opts(yformatter=_numerals("0.[0]%"))
    return Chart(element, _under_bar(marks, {"split": "split", "brightness": "group"}))


def intensity(index: Index, stats: PixelStats) -> Chart:
    totals = stats.histograms.sum(axis=1)
    shares = totals / totals.sum(axis=1, keepdims=True).clip(1)
    # A plain background, such as MNIST's, would flatten everything else.
    is_log = bool(shares.max(initial=0) > 0.15)
    colours = split_colours(index.dataset.splits)
    curves = [
        hv.Curve(
            (np.arange(256), np.where(row > 0, row, np.nan) if is_log else row), "level", "share"
        ).opts(color=colour, line_width=1.5, logy=is_log, backend="bokeh", **_PLAIN)
        for colour, row in zip(colours.values(), shares, strict=True)
    ]
    floor = shares[shares > 0].min(initial=1) / 2 if is_log else 0
    element = hv.Overlay(curves).opts(
        xlabel="Pixel value",
        ylabel="Share of pixels" + " (log scale)" * is_log,
        yformatter=_numerals("0.[0000]%"),
        ylim=(floor, shares.max(initial=0) * (2 if is_log else 1.05) or 1),
        backend="bokeh",
        **_PLAIN,
    )
    return Chart(element)


def image_sizes(index: Index, stats: PixelStats) -> Chart:
    sizes = stats.measures[["width", "height"]].assign(split=index.table["split"].astype(str))
    marks = sizes.value_counts().head(_MOST_SIZES).rename("samples").reset_index()
    marks["colour"] = marks["split"].map(split_colours(index.dataset.splits))
    marks["diameter"] = 5 + 19 * np.sqrt(marks["samples"] / marks["samples"].max())
    element = hv.Points(
        marks, ["width", "height"], ["split", "samples", "colour", "diameter"]
    ).opts(
        color="colour",
        size="diameter",
        alpha=0.6,
        line_color=None,
        padding=0.08,
        xlabel="Width (pixels)",
        ylabel="Height (pixels)",
        hover_tooltips=[
            ("Size", "@width×@height"),
            ("Split", "@split"),
            ("Samples", "@samples{0,0}"),
        ],
        backend="bokeh",
        **_PLAIN,
    )

    def nearest(x: float, y: float) -> Filters | None:
        spans = np.ptp(marks[["width", "height"]].to_numpy(), axis=0).clip(1)
        distances = np.hypot((marks["width"] - x) / spans[0], (marks["height"] - y) / spans[1])
        mark = marks.iloc[int(np.argmin(distances))]
        found = {"width": f"{mark['width']:.0f}", "height": f"{mark['height']:.0f}"}
        return found if distances.min() < 0.05 else None

    return Chart(element, nearest)


_PLAIN: dict[str, Any] = {
    "responsive": True,
    "height": 230,
    "toolbar": None,
    "default_tools": [],
    "active_tools": [],
    "shared_axes": False,
    "show_grid": True,
    "show_legend": False,
    # A page gets few WebGL contexts, and these charts are too small to need one.
    "backend_opts": {"plot.output_backend": "canvas"},
}
_ZOOMABLE = {
    "default_tools": ["xbox_zoom", "reset"],
    "active_tools": ["xbox_zoom"],
    "toolbar": "above",
}


def _side_by_side(
    counts: pd.DataFrame, shares: pd.DataFrame, centres: Any, group_width: float
) -> pd.DataFrame:
    """Lay out a bar for each group (rows) and split (columns)."""
    groups, splits = counts.shape
    width = group_width / splits
    starts = np.add.outer(centres - group_width / 2, np.arange(splits) * width).ravel()
    return pd.DataFrame(
        {
            "group": np.repeat(counts.index, splits),
            "split": np.tile(counts.columns, groups),
            "samples": counts.to_numpy().ravel(),
            "share": shares.to_numpy().ravel(),
            "x0": starts,
            "x1": starts + width,
        }
    )


def _bars(marks: pd.DataFrame, splits: Sequence[str], tooltips: list[tuple[str, str]]) -> Any:
    # Rectangles on a numeric axis stay fast at 1,000 classes, where nested categories do not.
    corners = ["x0", "y0", "x1", "y1"]
    marks = marks.assign(y0=0, colour=marks["split"].map(split_colours(splits)))
    return hv.Rectangles(marks, corners, [name for name in marks if name not in corners]).opts(
        color="colour",
        line_color=None,
        xlabel="",
        gridstyle={"xgrid_line_alpha": 0},
        padding=(0.01, (0, 0.05)),
        hover_tooltips=tooltips,
        backend="bokeh",
        **_PLAIN,
    )


def _under_bar(marks: pd.DataFrame, columns: Filters) -> Callable[[float, float], Filters | None]:
    """Match by x alone, so that the shortest bar is as easy to click as the tallest."""

    def filters_at(x: float, y: float) -> Filters | None:
        hit = marks[(marks["x0"] <= x) & (x <= marks["x1"])]
        return {name: hit[source].iat[0] for name, source in columns.items()} if len(hit) else None

    return filters_at


def _tooltips(group: str) -> list[tuple[str, str]]:
    amounts = [("Samples", "@samples{0,0}"), ("Share", "@share{0.00%}")]
    return [(group, "@group"), ("Split", "@split"), *amounts]


def _ticks(names: Sequence[str]) -> list[tuple[int, str]]:
    # Bokeh typesets what lies between TeX delimiters, which a zero-width space breaks.
    inert = str.maketrans({"$": "$\u200b", "\\": "\\\u200b"})
    short = (
        name if len(name) <= _LONGEST_TICK else name[: _LONGEST_TICK - 1] + "…" for name in names
    )
    return list(enumerate(name.translate(inert) for name in short))


def _numerals(format: str) -> Any:
    from bokeh.models import NumeralTickFormatter

    return NumeralTickFormatter(format=format)
