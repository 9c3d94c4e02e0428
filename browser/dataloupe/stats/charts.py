"""The split statistics as HoloViews objects.

A mark that stands for samples has a `filters` column: the JSON of the filters that select them.
"""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
import pandas as pd
from bokeh.models import NoOverlap, NumeralTickFormatter

from dataloupe.stats.labels import LabelStats, shares_of
from dataloupe.stats.palette import split_colours
from dataloupe.stats.pixels import PixelStats
from dataloupe_loaders.dataset import Dataset

_MOST_TICKS = 100
_LONGEST_TICK = 16
_BRIGHTNESS_BINS = 40
_MOST_SIZES = 5000
_SAMPLES = ("Samples", "@samples{0,0}")


def label_charts(stats: LabelStats) -> dict[str, Any]:
    """Return those of the charts that have something to show, by name."""
    has_labels, has_splits = len(stats.counts) > 0, len(stats.splits) > 1
    charts = {}
    if has_labels:
        charts["label_counts"] = _label_bars(stats, "samples")
    if has_labels and has_splits:
        charts["label_shares"] = _label_bars(stats, "share")
    if has_splits:
        charts["split_sizes"] = _split_sizes(stats)
    return charts


def pixel_charts(dataset: Dataset, stats: PixelStats) -> dict[str, Any]:
    if stats.unreadable == len(dataset):
        return {}
    charts = {"intensity": _intensity(dataset, stats), "brightness": _brightness(dataset, stats)}
    if stats.only_size is None:
        charts["image_sizes"] = _image_sizes(dataset, stats)
    return charts


def _split_sizes(stats: LabelStats) -> Any:
    names = [each.split for each in stats.splits]
    marks = pd.DataFrame({"split": names, "samples": [each.samples for each in stats.splits]})
    marks = marks.assign(x0=marks.index - 0.35, x1=marks.index + 0.35)
    marks["filters"] = _filters(marks, {"split": "split"})
    return _bars(marks, "samples", [("Split", "@split"), _SAMPLES], xticks=_ticks(names))


def _label_bars(stats: LabelStats, height: str) -> Any:
    counts, tooltips = stats.counts, _tooltips(stats.column.capitalize())
    if len(counts) > _MOST_TICKS:
        return _ranked_bars(stats, height, tooltips)
    names = list(counts.index)
    marks = _side_by_side(counts, np.arange(len(names)), 0.84)
    marks["filters"] = _filters(marks, {"split": "split", stats.column: "group"})
    is_crowded = len(names) * (max(map(len, names)) + 1) > 64
    slant = 90 if len(names) > 30 else 40
    margin = max(0.6, (7 - len(names)) / 2)  # a few classes should not become slabs
    return _bars(
        marks,
        height,
        tooltips,
        xticks=_ticks(names),
        xrotation=slant if is_crowded else 0,
        xlim=(-margin, len(names) - 1 + margin),
    )


def _ranked_bars(stats: LabelStats, height: str, tooltips: list[tuple[str, str]]) -> Any:
    """Rank classes that are too many to name, so that the outline shows their imbalance."""
    counts = stats.counts
    counts = counts.loc[counts.sum(axis=1).sort_values(ascending=False, kind="stable").index]
    marks = _side_by_side(counts, np.arange(len(counts)), 1)
    rank = marks.index // len(counts.columns)
    marks = marks.assign(x0=rank + 0.5, x1=rank + 1.5)
    marks["filters"] = _filters(marks, {stats.column: "group"})
    return _bars(
        marks,
        height,
        tooltips,
        alpha=0.6,
        xlabel="Classes, largest first. Point for a name, and drag to zoom.",
        default_tools=["xbox_zoom", "reset"],
        active_tools=["xbox_zoom"],
        toolbar="above",
    )


def _brightness(dataset: Dataset, stats: PixelStats) -> Any:
    edges = np.linspace(0, 1, _BRIGHTNESS_BINS + 1).round(6)
    ranges = [*(f"{start:g}..{end:g}" for start, end in pairwise(edges[:-1])), f"{edges[-2]:g}.."]
    values, splits = stats.measures["brightness"], dataset.table["split"]
    columns = {s: np.histogram(values[splits == s].dropna(), edges)[0] for s in dataset.splits}
    centres = (edges[:-1] + edges[1:]) / 2
    marks = _side_by_side(pd.DataFrame(columns, index=ranges), centres, 0.88 * edges[1])
    marks["filters"] = _filters(marks, {"split": "split", "brightness": "group"})
    return _bars(marks, "share", _tooltips("Brightness"), xlabel="Mean of an image's pixels")


def _intensity(dataset: Dataset, stats: PixelStats) -> Any:
    totals = stats.histograms.sum(axis=1)
    shares = totals / totals.sum(axis=1, keepdims=True).clip(1)
    # A plain background, such as MNIST's, would flatten everything else.
    is_log = bool(shares.max() > 0.15)
    limits = (shares[shares > 0].min() / 2, 1) if is_log else (0, shares.max() * 1.05)
    curves = {
        split: _styled(
            hv.Curve((np.linspace(0, 255, len(row)), row.clip(limits[0])), "level", "share"),
            color=colour,
            line_width=3 if split == dataset.splits[0] else 1.25,  # alike curves cover each other
            logy=is_log,
        )
        for (split, colour), row in zip(split_colours(dataset.splits).items(), shares, strict=True)
    }
    return _styled(
        hv.NdOverlay(curves, "split", sort=False),
        xlabel="Pixel value",
        ylabel="Share of pixels (log scale)" if is_log else "Share of pixels",
        yformatter=NumeralTickFormatter(format="0.[0000]%"),
        xlim=(-4, 259),
        ylim=limits,
        logy=is_log,
    )


def _image_sizes(dataset: Dataset, stats: PixelStats) -> Any:
    sizes = stats.measures[["width", "height"]].assign(split=dataset.table["split"].astype(str))
    marks = sizes.value_counts().head(_MOST_SIZES).rename("samples").reset_index()
    marks = marks.astype({"width": int, "height": int})
    marks["colour"] = marks["split"].map(split_colours(dataset.splits))
    marks["diameter"] = 5 + 19 * np.sqrt(marks["samples"] / marks["samples"].max())
    marks["filters"] = _filters(marks, {name: name for name in ("split", "width", "height")})
    return _styled(
        hv.Points(marks, ["width", "height"], list(marks.columns[2:])),
        color="colour",
        size="diameter",
        alpha=0.6,
        line_color=None,
        padding=0.08,
        xlabel="Width (pixels)",
        ylabel="Height (pixels)",
        hover_tooltips=[("Size", "@width×@height"), ("Split", "@split"), _SAMPLES],
    )


def _side_by_side(counts: pd.DataFrame, centres: Any, group_width: float) -> pd.DataFrame:
    """Lay out a bar for each group (rows) and split (columns)."""
    groups, splits = counts.shape
    width = group_width / splits
    starts = np.add.outer(centres - group_width / 2, np.arange(splits) * width).ravel()
    return pd.DataFrame(
        {
            "group": np.repeat(counts.index, splits),
            "split": np.tile(counts.columns, groups),
            "samples": counts.to_numpy().ravel(),
            "share": shares_of(counts).to_numpy().ravel(),
            "x0": starts,
            "x1": starts + width,
        }
    )


def _bars(marks: pd.DataFrame, height: str, tooltips: list[tuple[str, str]], **options: Any) -> Any:
    # Rectangles on a numeric axis stay fast at 1,000 classes, where nested categories do not.
    corners = ["x0", "y0", "x1", "y1"]
    colours = split_colours(list(marks["split"].unique()))
    marks = marks.assign(y0=0, y1=marks[height], colour=marks["split"].map(colours))
    is_share = height == "share"
    return _styled(
        hv.Rectangles(marks, corners, [name for name in marks if name not in corners]),
        color="colour",
        line_color=None,
        ylabel="Share within the split" if is_share else "Samples",
        yformatter=NumeralTickFormatter(format="0.[000]%" if is_share else "0,0.[0]"),
        gridstyle={"xgrid_line_alpha": 0},
        padding=(0.01, (0, 0.05)),
        hover_tooltips=tooltips,
        **{"xlabel": ""} | options,
    )


def _styled(element: Any, **options: Any) -> Any:
    plain: dict[str, Any] = {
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
    if options.get("xrotation") == 90:
        plain["backend_opts"]["xaxis.major_label_policy"] = NoOverlap()
    return element.opts(backend="bokeh", **plain | options)


def _filters(marks: pd.DataFrame, sources: dict[str, str]) -> list[str]:
    rows = marks[list(sources.values())].astype(str).to_numpy()
    return [json.dumps(dict(zip(sources, row, strict=True))) for row in rows]


def _tooltips(group: str) -> list[tuple[str, str]]:
    return [(group, "@group"), ("Split", "@split"), _SAMPLES, ("Share", "@share{0.00%}")]


def _ticks(names: Sequence[str]) -> list[tuple[int, str]]:
    # Bokeh typesets what lies between TeX delimiters, which a zero-width space breaks.
    inert = str.maketrans({"$": "$\u200b", "\\": "\\\u200b"})
    short = (n if len(n) <= _LONGEST_TICK else n[: _LONGEST_TICK - 1] + "…" for n in names)
    return list(enumerate(name.translate(inert) for name in short))
