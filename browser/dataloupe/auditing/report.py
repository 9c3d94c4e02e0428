"""Running every check, and putting the results into columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dataloupe.audit_columns import FINDINGS, MEASURES, VERDICTS
from dataloupe.auditing import oddities
from dataloupe.auditing.analysis import Analysis
from dataloupe.auditing.label_check import FEWEST_IN_CLASS, judge_labels, with_model
from dataloupe.auditing.oddities import FEWEST_TO_JUDGE, OUTLIER_FENCE, Mask
from dataloupe.auditing.shift import Shift, find_shifts
from dataloupe.auditing.twins import Twins, find_twins
from dataloupe.facets import facets_of
from dataloupe.predicting.scoring import probabilities_by_class
from dataloupe.stats.labels import label_stats
from dataloupe_loaders.class_sets import from_one_hot
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.images import Rows
from dataloupe_loaders.tables import classes_column
from dataloupe_loaders.wording import abridged

LABEL_THRESHOLD = 0.7
_FEWEST_FOR_OUTLIERS = 30
Columns = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Report:
    analysis: Analysis
    dataset: Dataset
    """With the audit's columns."""
    flagged: dict[str, Mask]
    """By the kind's name in the column of findings."""
    skipped: dict[str, str]
    """Why a check does not apply."""
    thresholds: dict[str, float]
    duplicates: Twins
    leak_partners: Rows
    is_judged: Mask
    """Whether a sample's label could be flagged."""
    shifts: list[Shift]
    remarks: list[str]


def make_report(analysis: Analysis) -> Report:
    dataset, settings, records = analysis.dataset, analysis.settings, analysis.records()
    table, skipped, remarks = dataset.table, dict[str, str](), list[str]()
    measures = oddities.measures(records)
    is_training = table["split"].isin(analysis.train_splits).to_numpy()
    twins = find_twins(analysis.survey(), analysis.edges(), is_training)
    threshold = settings.duplicate_threshold or twins.threshold
    thresholds = {
        "duplicate": threshold,
        "leak": threshold,
        "suspect label": settings.label_threshold or LABEL_THRESHOLD,
    }

    leak_scores, partners = twins.leaks.best(len(table))
    if len(dataset.splits) < 2:
        skipped["leak"] = "there is one split"
    elif not is_training.any():
        skipped["leak"] = "there is no training split; train_splits= names one"
    elif is_training.all():
        skipped["leak"] = "every sample is in a training split"
    columns = _duplicate_columns(table, twins.duplicates, threshold)
    is_checked = ~is_training & (records["width"] > 0) & ("leak" not in skipped)
    columns |= _leak_columns(
        table, np.where(is_checked, leak_scores.astype(float).round(4), np.nan), partners, threshold
    )
    label_columns, is_judged = _label_columns(
        analysis, thresholds["suspect label"], skipped, remarks
    )
    columns |= label_columns | {"outlier_score": _outlier_scores(analysis, skipped)}

    odd = oddities.odd_images(records, measures)
    if len(table) < FEWEST_TO_JUDGE:
        skipped["odd image"] = f"it takes {FEWEST_TO_JUDGE} images to tell what is usual"
    flagged = {
        "leak": columns["is_leak"],
        "duplicate": columns["is_duplicate"],
        "label conflict": columns["is_label_conflict"],
        "suspect label": columns["is_label_suspect"],
        **odd,
        "outlier": (columns["outlier_score"] > OUTLIER_FENCE) & ~odd.get("blank", np.False_),
    }
    present = {kind: mask for kind, mask in flagged.items() if mask.any()} or flagged
    columns[FINDINGS] = from_one_hot(np.column_stack([*present.values()]), [*present])
    added = {name: columns[name] for name in VERDICTS} | {
        n: measures[n] for n in MEASURES if n not in table
    }
    shifts = _shifts(analysis, measures, skipped)
    return Report(
        analysis,
        dataset.with_columns(added),
        flagged,
        skipped,
        thresholds,
        twins.duplicates,
        partners,
        is_judged,
        shifts,
        remarks,
    )


def disagreeing(groups: Rows, labels: "pd.Series[Any]") -> Mask:
    """Mark the members of the groups that have more than one label."""
    members = np.flatnonzero(groups >= 0)
    codes = pd.Series(pd.factorize(labels.take(members))[0])
    counts = codes.mask(codes < 0).groupby(groups[members]).transform("nunique")
    is_marked = np.zeros(len(groups), bool)
    is_marked[members] = counts > 1
    return is_marked


def _duplicate_columns(table: pd.DataFrame, twins: Twins, threshold: float) -> Columns:
    groups = twins.groups(len(table), threshold)
    return {
        "is_duplicate": groups >= 0,
        "duplicate_group": pd.arrays.IntegerArray(groups + 1, groups < 0),
        "duplicate_score": twins.both_ways().best(len(table))[0].astype(float).round(4),
        "is_label_conflict": disagreeing(groups, table["label"]),
    }


def _leak_columns(table: pd.DataFrame, scores: Any, partners: Rows, threshold: float) -> Columns:
    twins = table["id"].array.take(np.where(scores > 0, partners, -1), allow_fill=True)
    return {"is_leak": scores >= threshold, "leak_score": scores, "leak_of": twins}


def _label_columns(
    analysis: Analysis, threshold: float, skipped: dict[str, str], remarks: list[str]
) -> tuple[Columns, Mask]:
    dataset, opinions = analysis.dataset, None
    scores, suggested = np.full(len(dataset), np.nan), np.full(len(dataset), -1)
    is_judged = np.zeros(len(dataset), bool)
    if dataset.table["label"].isna().all():
        skipped["suspect label"] = skipped["label conflict"] = "there are no labels"
    elif dataset.text_coding or dataset.is_multilabel:
        kind = "are text" if dataset.text_coding else "have several classes a sample"
        skipped["suspect label"] = f"the labels {kind}"
    else:
        codes = np.where(analysis.records()["width"] > 0, dataset.arrays(only="labels"), -1)
        if not (opinions := judge_labels(analysis.vectors(), codes, analysis.neighbours().rows)):
            skipped["suspect label"] = f"it takes two classes of {FEWEST_IN_CLASS} samples or more"
        if opinions and (probabilities := probabilities_by_class(dataset)) is not None:
            opinions = with_model(opinions, codes, probabilities)
            remarks.append("The attached probabilities count in the ranking of labels.")
    if opinions:
        scores, suggested = opinions.scores.astype(float).round(4), opinions.suggested
        is_judged = opinions.is_judged
        unjudged = [
            dataset.classes[code] for code in np.setdiff1d(codes[codes >= 0], codes[is_judged])
        ]
        if not is_judged.any():
            advice = ". Naming a pretrained model with model= may help" * (
                not analysis.settings.model
            )
            skipped["suspect label"] = (
                f"{analysis.feature_name} cannot separate the classes, and get "
                f"{opinions.accuracy:.0%} right{advice}"
            )
        elif unjudged:
            remarks.append(
                "Labels are not doubted in classes that are too small or too hard to recognise: "
                f"{abridged(unjudged)}."
            )
    columns = {
        "is_label_suspect": is_judged & (scores >= threshold),
        "label_score": scores,
        "suggested_label": classes_column(
            np.where(scores >= min(threshold, 0.5), suggested, -1), dataset.classes
        ),
    }
    return columns, is_judged


def _outlier_scores(analysis: Analysis, skipped: dict[str, str]) -> Any:
    if len(analysis.dataset) < _FEWEST_FOR_OUTLIERS:
        skipped["outlier"] = f"it takes {_FEWEST_FOR_OUTLIERS} images to tell what is usual"
        return np.full(len(analysis.dataset), np.nan)
    return oddities.outlier_scores(analysis.lengths(), analysis.neighbours())


def _shifts(analysis: Analysis, measures: pd.DataFrame, skipped: dict[str, str]) -> list[Shift]:
    dataset = analysis.dataset
    if len(dataset.splits) < 2:
        skipped["shift"] = "there is one split"
        return []
    reference = (analysis.train_splits or dataset.splits)[0]
    return find_shifts(dataset.table["split"], reference, label_stats(facets_of(dataset)), measures)
