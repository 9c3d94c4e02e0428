"""Choosing samples when not all of them fit."""

import numpy as np

from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.images import Rows


def fair_order(dataset: Dataset) -> Rows:
    """Order rows so that any first few are spread evenly across splits and labels.

    Each split and label gives one row in turn, until it has none left.
    """
    groups = ["split"] if dataset.text_coding else ["split", "label"]
    # The legacy generator is frozen, so an export is the same in any NumPy.
    shuffled = dataset.table[groups].take(np.random.RandomState(0).permutation(len(dataset)))
    turns = shuffled.groupby(groups, observed=True, dropna=False).cumcount()
    # Within a turn, every label gets a row before any gets one from a second split.
    repeats = shuffled.assign(turn=turns).groupby(["turn", groups[-1]], observed=True, dropna=False)
    return shuffled.index.to_numpy(np.intp)[np.lexsort((repeats.cumcount(), turns))]
