"""How labels are spread over the splits."""

from dataclasses import dataclass

import pandas as pd

from dataloupe.facets import CHARACTER, LENGTH, Counts, Facet
from dataloupe.query import UNLABELLED


@dataclass(frozen=True)
class SplitBalance:
    split: str
    samples: int
    unlabelled: int
    missing: tuple[str, ...]
    """Classes with no sample here. Empty if the whole split is unlabelled."""
    imbalance: float | None
    """The largest class over the smallest one that is present."""
    distance: float | None
    """Total variation distance from the first labelled split: 0 is equal shares, 1 no overlap."""


@dataclass(frozen=True, eq=False)
class LabelStats:
    column: str
    """What is counted: label, or character for text labels."""
    counts: pd.DataFrame
    """Samples for each class (rows) and split (columns)."""
    splits: list[SplitBalance]

    @property
    def reference(self) -> str | None:
        """The split that distances are measured from."""
        return next((each.split for each in self.splits if each.imbalance is not None), None)


def label_stats(facets: dict[str, Facet]) -> LabelStats:
    splits = facets["split"]
    facet = facets.get("label") or facets.get(CHARACTER)
    columns: dict[str, Counts | list[int]] = {
        split: facet.counts(splits.mask([split])) if facet else [] for split in splits.categories
    }
    everything = pd.DataFrame(columns, index=facet.categories if facet else [], dtype="int64")
    counts = everything.drop(index=UNLABELLED, errors="ignore")
    labelling = facets.get("label") or facets.get(LENGTH)
    lacking = splits.counts(labelling.mask([UNLABELLED])) if labelling else splits.totals
    unlabelled = dict(zip(splits.categories, lacking.tolist(), strict=True))
    shares = shares_of(counts.loc[:, counts.sum() > 0])

    def balance(split: str, samples: int) -> SplitBalance:
        if split not in shares:
            return SplitBalance(split, samples, unlabelled[split], (), None, None)
        present = counts[split][counts[split] > 0]
        distance = float((shares[split] - shares.iloc[:, 0]).abs().sum() / 2)
        return SplitBalance(
            split,
            samples,
            unlabelled[split],
            missing=tuple(counts.index[counts[split] == 0]),
            imbalance=float(present.max() / present.min()),
            distance=None if split == shares.columns[0] else distance,
        )

    balances = map(balance, splits.categories, splits.totals.tolist())
    return LabelStats(facet.name if facet else "label", counts, list(balances))


def shares_of(counts: pd.DataFrame) -> pd.DataFrame:
    return counts / counts.sum().clip(lower=1)
