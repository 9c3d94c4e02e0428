"""Running every check, and putting the results into columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dataloupe.audit_columns import FINDINGS, MEASURES, VERDICTS
from dataloupe.auditing import oddities
from dataloupe.auditing.analysis import Analysis
from dataloupe.auditing.label_check import FEWEST_IN_CLASS, Opinions, judge_labels, with_model
from dataloupe.auditing.oddities import FEWEST_TO_JUDGE, OUTLIER_FENCE
from dataloupe.auditing.shift import Shift, find_shifts
from dataloupe.auditing.twins import Twins, find_twins
from dataloupe.facets import Mask, facets_of
from dataloupe.predicting.scoring import probabilities_by_class
from dataloupe.scanning.records import are_readable
from dataloupe.stats.labels import label_stats
from dataloupe_loaders.class_sets import from_one_hot
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.images import Rows
from dataloupe_loaders.tables import classes_column
from dataloupe_loaders.wording import abridged

LABEL_THRESHOLD = 0.7
_FEWEST_FOR_OUTLIERS = 30
Columns = dict[str, Any]

_MODEL_ADVICE = '. For photos, install the vision extra and pass model="facebook/dinov2-small"'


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
    label_threshold = settings.label_threshold or LABEL_THRESHOLD

    if reason := _why_no_leak_check(dataset, is_training):
        skipped["leak"] = reason
    leak_scores, partners = twins.leaks.best(len(table))
    is_checked = ~is_training & are_readable(records) & ("leak" not in skipped)
    leak_scores = np.where(is_checked, _rounded(leak_scores), np.nan)
    opinions = _opinions(analysis, skipped, remarks) or Opinions.none(len(table))
    columns = {
        **_duplicate_columns(table, twins.duplicates, threshold),
        **_leak_columns(table, leak_scores, partners, threshold),
        **_label_columns(dataset, opinions, label_threshold),
        "outlier_score": _outlier_scores(analysis, skipped),
    }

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
    added = {name: columns[name] for name in VERDICTS}
    added |= {name: measures[name] for name in MEASURES if name not in table}
    shifts = _shifts(analysis, measures, skipped)
    return Report(
        analysis=analysis,
        dataset=dataset.with_columns(added),
        flagged=flagged,
        skipped=skipped,
        thresholds={"duplicate": threshold, "leak": threshold, "suspect label": label_threshold},
        duplicates=twins.duplicates,
        leak_partners=partners,
        is_judged=opinions.is_judged,
        shifts=shifts,
        remarks=remarks,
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
    scores, _ = twins.both_ways().best(len(table))
    return {
        "is_duplicate": groups >= 0,
        "duplicate_group": pd.arrays.IntegerArray(groups + 1, groups < 0),
        "duplicate_score": _rounded(scores),
        "is_label_conflict": disagreeing(groups, table["label"]),
    }


def _why_no_leak_check(dataset: Dataset, is_training: Mask) -> str | None:
    if len(dataset.splits) < 2:
        return "there is one split"
    if not is_training.any():
        return "there is no training split; train_splits= names one"
    return "every sample is in a training split" if is_training.all() else None


def _leak_columns(table: pd.DataFrame, scores: Any, partners: Rows, threshold: float) -> Columns:
    twins = table["id"].array.take(np.where(scores > 0, partners, -1), allow_fill=True)
    return {"is_leak": scores >= threshold, "leak_score": scores, "leak_of": twins}


def _opinions(analysis: Analysis, skipped: dict[str, str], remarks: list[str]) -> Opinions | None:
    """Judge the labels, and note in skipped and remarks where that falls short."""
    dataset = analysis.dataset
    if dataset.table["label"].isna().all():
        skipped["suspect label"] = skipped["label conflict"] = "there are no labels"
        return None
    if dataset.text_coding or dataset.is_multilabel:
        kind = "are text" if dataset.text_coding else "have several classes a sample"
        skipped["suspect label"] = f"the labels {kind}"
        return None
    codes = np.where(are_readable(analysis.records()), dataset.arrays(only="labels"), -1)
    if not (opinions := judge_labels(analysis.vectors(), codes, analysis.neighbours().rows)):
        skipped["suspect label"] = f"it takes two classes of {FEWEST_IN_CLASS} samples or more"
        return None

    if (probabilities := probabilities_by_class(dataset)) is not None:
        opinions = with_model(opinions, codes, probabilities)
        remarks.append("The attached probabilities count in the ranking of labels.")
    if not opinions.is_judged.any():
        has_model = bool(analysis.settings.model)
        advice = "" if has_model else _MODEL_ADVICE
        skipped["suspect label"] = (
            f"{analysis.feature_name} cannot separate the classes, "
            f"and get {opinions.accuracy:.0%} right{advice}"
        )
    elif len(unjudged := np.setdiff1d(codes[codes >= 0], codes[opinions.is_judged])):
        remarks.append(
            "Labels are not doubted in classes that are too small or too hard to recognise: "
            f"{abridged(dataset.classes[code] for code in unjudged)}."
        )
    return opinions


def _label_columns(dataset: Dataset, opinions: Opinions, threshold: float) -> Columns:
    scores = _rounded(opinions.scores)
    suggested = np.where(
        opinions.is_judged & (scores >= min(threshold, 0.5)), opinions.suggested, -1
    )
    return {
        "is_label_suspect": opinions.is_judged & (scores >= threshold),
        "label_score": scores,
        "suggested_label": classes_column(suggested, dataset.classes),
    }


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


def _rounded(scores: Any) -> Any:
    """Widen float32 first, or 0.7 would show as 0.699999988."""
    return scores.astype(float).round(4)
