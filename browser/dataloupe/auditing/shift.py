"""Labels and pixel measures that differ between splits by more than chance."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dataloupe.stats.labels import LabelStats

_MEASURES = ("brightness", "contrast", "sharpness", "width", "height")
_FALSE_ALARM = 0.001
"""The chance that any one test of a whole audit fires on splits that were drawn at random."""
_LEAST_DISTANCE = 0.05
"""On a large set even a trifle is significant."""
_FEWEST_EXPECTED = 5


@dataclass(frozen=True)
class Shift:
    split: str
    reference: str
    measure: str
    distance: float
    """Total variation for labels, Kolmogorov and Smirnov's for the others."""
    p_value: float
    detail: str


def find_shifts(
    splits: "pd.Series[Any]", reference: str, labels: LabelStats, table: pd.DataFrame
) -> list[Shift]:
    """Compare every other split with the reference, in its labels and in the table's measures."""
    counts, tests = labels.counts, []
    for split in (str(each) for each in splits.unique() if each != reference):
        if len(counts) and counts[[reference, split]].sum().all():
            outcome = _of_counts(counts[reference], counts[split])
            tests.append(Shift(split, reference, labels.column, *outcome))
        for name in _MEASURES:
            usual = table[name][splits == reference].dropna().to_numpy(float)
            own = table[name][splits == split].dropna().to_numpy(float)
            if len(usual) and len(own):
                tests.append(Shift(split, reference, name, *_of_values(usual, own)))
    significant = (each for each in tests if each.p_value < _FALSE_ALARM / len(tests))
    return [each for each in significant if each.distance >= _LEAST_DISTANCE]


def _of_counts(usual: "pd.Series[int]", own: "pd.Series[int]") -> tuple[float, float, str]:
    """A chi-squared test, in which the classes that are too rare for it count as one."""
    from scipy.special import chdtrc

    counts = np.array([usual, own], float)
    shares = counts / counts.sum(axis=1, keepdims=True)
    is_rare = counts.sum(axis=0) * counts.sum(axis=1).min() / counts.sum() < _FEWEST_EXPECTED
    pooled = np.column_stack([counts[:, ~is_rare], counts[:, is_rare].sum(axis=1)])
    pooled = pooled[:, pooled.any(axis=0)]
    expected = np.outer(pooled.sum(axis=1), pooled.sum(axis=0)) / pooled.sum()
    p_value = chdtrc(max(pooled.shape[1] - 1, 1), ((pooled - expected) ** 2 / expected).sum())
    most = np.abs(shares[1] - shares[0]).argmax()
    detail = f"{usual.index[most]} is {shares[1, most]:.1%} against {shares[0, most]:.1%}"
    return float(np.abs(shares[1] - shares[0]).sum() / 2), float(p_value), detail


def _of_values(usual: Any, own: Any) -> tuple[float, float, str]:
    from scipy.special import kolmogorov  # scipy.stats would take half a second to import

    points = np.concatenate([usual, own])
    one, other = (np.sort(each).searchsorted(points, "right") / len(each) for each in (usual, own))
    distance = float(np.abs(one - other).max())
    p_value = kolmogorov(distance * np.sqrt(len(usual) * len(own) / len(points)))
    detail = "mean " + " against ".join(f"{x.mean():.3g} ± {x.std():.2g}" for x in (own, usual))
    return distance, float(p_value), detail
