"""The samples to exclude so that an audit's duplicates, leaks or unreadable images are gone."""

import numpy as np
import pandas as pd

from dataloupe.audit_columns import FINDINGS
from dataloupe.facets import Mask, Sets
from dataloupe_loaders.images import Rows


def spare_copies(table: pd.DataFrame, is_kept: Mask) -> Rows:
    """Return all but one of each group of duplicates, among those not yet excluded.

    The one that stays is in the earliest split, so that no leak is left, and then the largest.
    A group whose labels disagree stays whole: which label is right is for a person to say.
    """
    members = table[is_kept].dropna(subset="duplicate_group")
    members = members[members.groupby("duplicate_group")["label"].transform("nunique") < 2]
    width, height = (pd.to_numeric(members[side], errors="coerce") for side in ("width", "height"))
    ordered = members.assign(area=-(width * height)).sort_values(["split", "area"], kind="stable")
    return np.sort(ordered.index[ordered["duplicate_group"].duplicated()].to_numpy(np.intp))


def leaked(table: pd.DataFrame, is_kept: Mask) -> Rows:
    """Return the samples outside training whose group still has a member inside it."""
    kept = table[is_kept]
    in_training = kept["duplicate_group"][kept["leak_score"].isna()].dropna()
    is_leak = kept["is_leak"] & kept["duplicate_group"].isin(in_training)
    return np.asarray(kept.index[is_leak], np.intp)


def unreadable(table: pd.DataFrame, is_kept: Mask) -> Rows:
    return np.flatnonzero(Sets(FINDINGS, table[FINDINGS]).mask(["unreadable"]) & is_kept)
