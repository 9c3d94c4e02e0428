"""Findings as cases to look at: a sample, and the others that argue for the finding."""

from dataclasses import dataclass

import numpy as np

from dataloupe.auditing.analysis import Analysis
from dataloupe.auditing.report import Report, disagreeing
from dataloupe.auditing.summary import query_for
from dataloupe.query import Query
from dataloupe_loaders.images import Rows

SCORES = {"leak": "leak_score", "duplicate": "duplicate_score", "suspect label": "label_score"}
"""The kinds that have a threshold."""
_MOST_SHOWN = 4
_WITNESSES = 3


@dataclass(frozen=True)
class Case:
    rows: list[int]
    caption: str


@dataclass(frozen=True)
class Cases:
    """All cases of a kind, worst first. Each is put together only when it is shown."""

    report: Report
    kind: str
    samples: int
    members: "list[Rows] | Rows"
    query: Query

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, number: int) -> Case:
        table, rows = self.report.dataset.table, np.atleast_1d(self.members[number]).tolist()
        if self.kind == "leak":
            twin = int(self.report.leak_partners[rows[0]])
            return Case([*rows, twin], _score_text(table["leak_score"].iat[rows[0]]))
        if self.kind == "suspect label":
            sample = table.iloc[rows[0]]
            change = f"{sample['label']} → {sample['suggested_label']}?"
            caption = f"{change}  {sample['label_score']:.2f}"
            return Case([*rows, *_witnesses(self.report, rows[0])], caption)
        if len(rows) == 1:
            return Case(rows, "")
        # One of each label and split comes first, so that a conflict shows even in a large group.
        own = table.take(rows)
        repeats = own["label"].duplicated().astype(int) + own["split"].duplicated()
        rows = repeats.sort_values(kind="stable").index.tolist()
        score = _score_text(table["duplicate_score"].take(rows).min())
        return Case(rows[:_MOST_SHOWN], f"{len(rows):,} samples, {score}")


def cases_of(report: Report, kind: str, threshold: float | None = None) -> Cases:
    """Return the cases of a kind, at the audit's own threshold unless another is given."""
    table, query = report.dataset.table, query_for(kind)
    mask = report.flagged[kind]
    if threshold is not None and threshold != report.thresholds[kind]:
        mask = (table[SCORES[kind]] >= threshold).to_numpy()
        query = query.unfiltered().where({SCORES[kind]: f"{threshold:g}.."})
        if kind == "suspect label" and not report.is_judged[mask].all():
            mask = mask & report.is_judged
            query = query.where(label=table["label"][report.is_judged].unique())
    if kind not in ("duplicate", "label conflict"):
        flagged = table[mask]
        if column := query.sort_column:
            flagged = flagged.sort_values(column, ascending=query.sort == column, kind="stable")
        return Cases(report, kind, len(flagged), flagged.index.to_numpy(np.intp), query)
    groups = report.duplicates.groups(len(table), threshold or report.thresholds["duplicate"])
    if kind == "label conflict":
        groups = np.where(disagreeing(groups, table["label"]), groups, -1)
    rows = np.flatnonzero(groups >= 0)
    rows = rows[np.argsort(groups[rows], kind="stable")]
    members = np.split(rows, np.flatnonzero(np.diff(groups[rows])) + 1) if len(rows) else []
    return Cases(report, kind, len(rows), members, query)


def _witnesses(report: Report, row: int) -> list[int]:
    """Return the nearest samples that have the label which is suggested for this one."""
    table = report.dataset.table
    others = np.flatnonzero(table["label"].cat.codes == table["suggested_label"].cat.codes.iat[row])
    vectors = report.analysis.vectors()
    nearest_first = np.argsort(-(vectors[others] @ vectors[row]), kind="stable")
    return [int(each) for each in others[nearest_first[:_WITNESSES]]]


def related(
    analysis: Analysis, report: Report | None, row: int, count: int
) -> dict[str, list[int]]:
    """Return the samples that go with one in the inspector, by heading."""
    found = {}
    if report:
        table = report.dataset.table
        if report.flagged["leak"][row]:
            found["Twin in training"] = [int(report.leak_partners[row])]
        if report.flagged["duplicate"][row]:
            group = table["duplicate_group"]
            is_member = (group == group.iat[row]).to_numpy(bool, na_value=False)
            members = np.flatnonzero(is_member).tolist()
            shown = {row, *found.get("Twin in training", [])}
            found["Duplicates"] = [each for each in members if each not in shown][:count]
        if report.flagged["suspect label"][row]:
            found[f"Nearest {table['suggested_label'].iat[row]}"] = _witnesses(report, row)
    likeness = analysis.likeness_to(row)
    nearest = np.argpartition(-likeness, min(count, len(likeness) - 1))[: count + 1]
    ranked = nearest[np.lexsort((nearest, -likeness[nearest]))].tolist()
    found["Similar"] = [each for each in ranked if each != row and likeness[each] > 0][:count]
    return {heading: rows for heading, rows in found.items() if rows}


def _score_text(score: float) -> str:
    return "exact" if score == 1 else f"{min(score, 0.99):.2f}"
