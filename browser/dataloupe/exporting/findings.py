"""An audit as a file: JSON, a table of every sample, or a gallery of what was found."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from dataloupe.auditing import summary
from dataloupe.auditing.cases import cases_of
from dataloupe.auditing.report import Report
from dataloupe.exporting import write
from dataloupe.files import check_target, write_atomically
from dataloupe_loaders.dataset import Dataset


def check_targets(targets: Sequence[Path], dataset: Dataset) -> None:
    for target in targets:
        check_target(target, [dataset])


def write_findings(report: Report, target: Path) -> str:
    """Write the file that the extension names, and say what it holds."""
    dataset, suffix = report.dataset, target.suffix.lower()
    if suffix == ".json":
        text = json.dumps(summary.as_json(report), indent=2)
        write_atomically(target, text.encode(), outside=[dataset])
        return f"Wrote {target}."
    if suffix == ".html":
        dataset = _flagged(report)
        if not len(dataset):
            return f"No sample is flagged, so there is no gallery to write to {target}."
    return f"Wrote {write(dataset, target):,} of {len(dataset):,} samples to {target}."


def _flagged(report: Report) -> Dataset:
    """Return the flagged samples, with twins side by side, described by the summary."""
    is_leak, groups = report.flagged["leak"], cases_of(report, "duplicate").members
    leaking_first = sorted(groups, key=lambda rows: not is_leak[rows].any())
    others = (
        cases_of(report, kind).members
        for kind in report.flagged
        if kind not in ("leak", "duplicate", "label conflict")
    )
    rows = np.concatenate([*leaking_first, *others, np.flatnonzero(is_leak)])
    subset = report.dataset[pd.unique(rows.astype(np.intp))]
    description = " ".join([*map(str, summary.findings(report)), *summary.caveats(report)])
    credit = replace(subset.about.credit, description=description)
    subset.about = replace(subset.about, credit=credit)
    return subset
