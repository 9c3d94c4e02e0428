"""Images that are unlike the rest of their own dataset, and the measures that show it."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dataloupe.auditing.neighbours import Neighbours
from dataloupe.facets import Mask
from dataloupe.scanning.records import LEVEL_BINS, MODES, Records, are_readable
from dataloupe.stats.pixels import brightness
from dataloupe_loaders.tables import classes_column

FEWEST_TO_JUDGE = 8
_NEARLY_ALL, _RARE = 0.9, 0.1
OUTLIER_FENCE = 3


def measures(records: Records) -> pd.DataFrame:
    """Return the columns that describe each image. An unreadable one has none."""
    is_unreadable = ~are_readable(records)
    numbers = {
        "brightness": brightness(records),
        "contrast": records["contrast"],
        "sharpness": records["sharpness"],
        "clipped": records["levels"][:, :, -1].mean(axis=1, dtype=np.float32),
    }
    table = pd.DataFrame(numbers).astype(float).round(4).mask(pd.Series(is_unreadable), axis=0)
    for side in ("width", "height"):
        table[side] = pd.arrays.IntegerArray(records[side].astype(np.int64), is_unreadable)
    names = [*MODES, *(f"deep {name}" for name in MODES)]
    modes = records["mode"].astype(int) + len(MODES) * ~records["is_eight_bit"]
    codes = np.where(is_unreadable, -1, modes)
    return table.assign(colour_mode=classes_column(codes, names).remove_unused_categories())


def odd_images(records: Records, table: pd.DataFrame) -> dict[str, Mask]:
    """Return, by kind, the images that are far from the usual, in spread and in plain terms too."""
    is_readable = are_readable(records)
    readable = records if is_readable.all() else records[is_readable]
    kinds = _odd_among(readable, table[is_readable]) if is_readable.any() else {}
    found = {"unreadable": ~is_readable}
    for kind, is_odd in kinds.items():
        found[kind] = np.zeros(len(records), bool)
        found[kind][is_readable] = is_odd
    return found


def outlier_scores(lengths: NDArray[np.float32], neighbours: Neighbours) -> NDArray[np.float64]:
    """Return the distance to the nearest neighbours, in interquartile ranges above the rest's."""
    rows, cosines = neighbours.rows[:, :10], neighbours.likeness[:, :10]
    own, theirs = lengths[:, None], lengths[rows]
    distances = np.sqrt((own**2 + theirs**2 - 2 * own * theirs * cosines).clip(0))
    is_judged = (rows >= 0).any(axis=1)
    scores = np.full(len(rows), np.nan)
    if is_judged.any():
        means = distances[is_judged].mean(axis=1, where=rows[is_judged] >= 0)
        low, high = np.quantile(means, [0.25, 0.75])
        scores[is_judged] = (means - high) / max(high - low, 0.08 * high, 1e-6)
    return scores.round(3)


def _odd_among(records: Records, table: pd.DataFrame) -> dict[str, Mask]:
    contrast = table["contrast"].to_numpy()
    is_one_colour = records["is_flat"] & (records["sharpness"] == 0)
    is_blank = is_one_colour | (contrast < 0.02 * np.median(contrast))
    if 2 * is_blank.sum() > len(records) >= FEWEST_TO_JUDGE:  # such as a set of plain colours
        is_blank[:] = False
    if len(records) < FEWEST_TO_JUDGE:
        return {"blank": is_blank}

    has_dim_highlights = _far_below(np.log2((records["highlights"] + 1) / LEVEL_BINS), 2, 1.3)
    is_dim = _far_below(np.log2(table["brightness"].to_numpy() + 0.002), 1.5, 1)
    is_clipped = _far_below(-table["clipped"].to_numpy(), 3, 0.4)
    is_blurry = _far_below(np.log2(table["sharpness"].to_numpy() + 0.01), 2, 0.7)
    widths, heights = records["width"].astype(np.int64), records["height"]
    modes = table["colour_mode"].cat.codes.to_numpy()
    mode_shares = np.bincount(modes) / len(modes)
    return {
        "blank": is_blank,
        "dark": has_dim_highlights & is_dim & ~is_blank,
        "blown out": is_clipped & ~records["is_cut_out"] & ~is_blank,
        "blurry": is_blurry & ~is_blank,
        "odd size": _far_out(np.log2(widths * heights), 2.5) | _strays(widths << 32 | heights),
        "odd shape": _far_out(np.log2(widths / heights), 1.2),
        "odd colour mode": (mode_shares[modes] <= _RARE) & (mode_shares.max() > 0.5) & ~is_blank,
    }


def _far_below(values: Any, fences: float, least_gap: float) -> Mask:
    """Mark what is fences interquartile ranges below the quartile, and well below the median."""
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75])
    return np.asarray(values < min(low - fences * (high - low), middle - least_gap))


def _far_out(values: Any, least_gap: float) -> Mask:
    return _far_below(values, 3, least_gap) | _far_below(-values, 3, least_gap)


def _strays(values: Any) -> Mask:
    """Mark all that differ, if nearly all are the same."""
    distinct, counts = np.unique(values, return_counts=True)
    is_uniform = counts.max() >= _NEARLY_ALL * len(values)
    return np.asarray((values != distinct[counts.argmax()]) & is_uniform)
