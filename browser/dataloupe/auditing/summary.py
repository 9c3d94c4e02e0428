"""An audit in plain words, which the app, the terminal and Python all show."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from dataloupe.audit_columns import FINDINGS
from dataloupe.auditing.report import Report
from dataloupe.auditing.shift import Shift
from dataloupe.query import Query
from dataloupe_loaders.wording import plural, printable

ODD_KINDS = {
    "unreadable": ("cannot be read", None),
    "blank": ("blank", "contrast"),
    "dark": ("much darker than the rest", "brightness"),
    "blown out": ("blown out", "-clipped"),
    "blurry": ("much blurrier than the rest", "sharpness"),
    "odd size": ("odd in size", "width"),
    "odd shape": ("odd in shape", "width"),
    "odd colour mode": ("odd in colour mode", "colour_mode"),
    "outlier": ("unlike all the others", "-outlier_score"),
}
"""How each kind is put in words, and the order that shows the worst first."""
_ORDERS = {
    "leak": "-leak_score",
    "duplicate": "duplicate_group",
    "label conflict": "duplicate_group",
    "suspect label": "-label_score",
    **{kind: order for kind, (_, order) in ODD_KINDS.items()},
}


@dataclass(frozen=True)
class Finding:
    kind: str
    count: int
    subject: str
    """The samples, as in "3 images"."""
    text: str
    """The rest of the sentence."""
    query: Query

    def __str__(self) -> str:
        return f"{self.subject} {self.text}"


def query_for(kind: str) -> Query:
    return Query(sort=_ORDERS[kind]).where({FINDINGS: kind})


def findings(report: Report) -> list[Finding]:
    """Return a sentence for all that was found, the gravest first."""
    table, flagged, found = report.dataset.table, report.flagged, []

    def add(kind: str, mask: Any, noun: str, one: str, many: str, **filters: str) -> None:
        if count := int(np.count_nonzero(mask)):
            text, query = one if count == 1 else many, query_for(kind).where(filters)
            found.append(Finding(kind, count, plural(count, noun), text, query))

    inside = " or ".join(report.analysis.train_splits)
    for split in report.dataset.splits:
        leaks = flagged["leak"][table["split"] == split]
        rest = f"a twin in {inside}: {_share(leaks.mean())} of the split."
        add("leak", leaks, f"{split} sample", f"has {rest}", f"have {rest}", split=split)
    groups, exact = table["duplicate_group"], int((table["duplicate_score"] == 1).sum())
    for kind, what in (("duplicate", ""), ("label conflict", " whose labels disagree")):
        rest = f"are duplicates{what}, in {plural(groups[flagged[kind]].nunique(), 'group')}"
        rest += f"; {exact:,} of them are exact copies." if exact and not what else "."
        add(kind, flagged[kind], "sample", rest, rest)
    rest = "worth a second look."
    add("suspect label", flagged["suspect label"], "label", f"is {rest}", f"are {rest}")
    for kind, (words, _) in ODD_KINDS.items():
        one, many = ("", "") if kind == "unreadable" else ("is ", "are ")
        add(kind, flagged.get(kind, 0), "image", f"{one}{words}.", f"{many}{words}.")
    for split in dict.fromkeys(each.split for each in report.shifts):
        shifts = [each for each in report.shifts if each.split == split]
        details = "; ".join(map(_shift_text, shifts))
        text = f"differs from {shifts[0].reference} by more than chance, in {details}."
        query = Query().where(split=split)
        found.append(Finding("shift", len(shifts), f"The {split} split", text, query))
    return found


def passed(report: Report) -> str:
    """Name the checks that ran and found nothing."""
    present = {kind for kind, mask in report.flagged.items() if mask.any()}
    has_found = {
        **{kind: kind in present for kind in ("leak", "duplicate", "suspect label")},
        "odd image": not present.isdisjoint(ODD_KINDS),
        "shift": bool(report.shifts),
    }
    clean = [kind for kind in has_found if not has_found[kind] and kind not in report.skipped]
    listed = " or ".join(", ".join(map(_title, clean)).lower().rsplit(", ", 1))
    return f"Found no {listed}." if clean else ""


def caveats(report: Report) -> list[str]:
    skipped = [f"{_title(kind)}: not checked, as {why}." for kind, why in report.skipped.items()]
    return [*skipped, *report.remarks]


def as_text(report: Report) -> str:
    dataset = report.dataset
    heading = f"Audit of {dataset.about.credit.title}: {plural(len(dataset), 'sample')}"
    lines = [*map(str, findings(report)), passed(report), *caveats(report)]
    return printable("\n  ".join([heading, *filter(None, lines)]))


def as_json(report: Report) -> dict[str, Any]:
    ids = report.dataset.table["id"]
    return {
        "dataset": report.dataset.about.credit.title,
        "samples": len(ids),
        "features": report.analysis.feature_name,
        "thresholds": report.thresholds,
        "summary": [*map(str, findings(report))],
        "counts": {kind: int(mask.sum()) for kind, mask in report.flagged.items()},
        "not_checked": report.skipped,
        "shifts": [*map(asdict, report.shifts)],
        "ids": {kind: ids[mask].tolist() for kind, mask in report.flagged.items() if mask.any()},
    }


def _title(kind: str) -> str:
    return "Split shift" if kind == "shift" else f"{kind.capitalize()}s"


def _share(share: float) -> str:
    return f"{share:.1%}" if share >= 0.0005 else "under 0.1%"


def _shift_text(shift: Shift) -> str:
    name = f"{shift.measure}s" if shift.measure in ("label", "character") else shift.measure
    return f"{name} ({shift.detail})"
