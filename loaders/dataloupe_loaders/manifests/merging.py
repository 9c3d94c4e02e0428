"""One row for each image, from rows that may repeat or contradict each other."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dataloupe_loaders.account import Ledger
from dataloupe_loaders.assembly import stacked
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.labels import spelled
from dataloupe_loaders.manifests.joining import Joined
from dataloupe_loaders.manifests.sheets import Sheet
from dataloupe_loaders.wording import abridged

_FEWEST_LONG_FORM = 10


class _Claim(NamedTuple):
    """What one row says of an image."""

    sheet: Sheet
    line: int
    label: Any
    split: Any

    def __str__(self) -> str:
        return f"{self.sheet.title}, line {self.line}"


def merge(
    joins: Sequence[Joined], names: Sequence[str], ledger: Ledger, label_kind: str | None
) -> pd.DataFrame:
    """Return the rows, indexed by file number."""
    tables = [each.table.reset_index(drop=True) for each in joins]
    columns = dict.fromkeys(str(name) for table in tables for name in table)
    files = pd.Index(np.concatenate([each.files for each in joins]))
    rows = pd.DataFrame({name: stacked(tables, name) for name in columns}, range(len(files)))
    rows = rows.set_axis(files)
    if files.is_unique:
        return rows

    repeated = _repeated(joins, rows)
    merged = rows.groupby(level=0, sort=False).first() if columns else rows[~files.duplicated()]
    labels = {file: _distinct(claims, "label") for file, claims in repeated.items()}
    contested = {file: claims for file, claims in labels.items() if len(claims) > 1}
    _refuse_rivals(joins, repeated, contested, names)
    is_long_form = len(contested) >= max(_FEWEST_LONG_FORM, len(merged) / 3)
    if is_long_form and label_kind is None:
        ledger.note(
            "Many images have several rows, so each has all their classes. "
            'If those are mistakes, pass label_kind="classes" to list them.'
        )
    keeps_all = label_kind == "multi" or (is_long_form and label_kind is None)
    for file, claims in repeated.items():
        if reason := _complaint(claims, [] if keeps_all else contested.get(file, []), keeps_all):
            ledger.problem(names[file], reason)
    if contested:
        settled = {f: _all_labels(claims) if keeps_all else None for f, claims in contested.items()}
        pairs = zip(merged.index.tolist(), merged["label"], strict=True)
        merged["label"] = pd.Series([settled.get(f, own) for f, own in pairs], merged.index, object)
    return merged


def _repeated(joins: Sequence[Joined], rows: pd.DataFrame) -> dict[int, list[_Claim]]:
    places = [(each.sheet, line) for each in joins for line in each.table.index]
    cells = rows.reindex(columns=["label", "split"]).astype(object)
    cells = cells.where(cells.notna(), None)
    labels, splits = cells["label"].tolist(), cells["split"].tolist()
    claims = defaultdict(list)
    for row in np.flatnonzero(rows.index.duplicated(keep=False)).tolist():
        claims[int(rows.index[row])].append(_Claim(*places[row], labels[row], splits[row]))
    return claims


def _distinct(claims: Sequence[_Claim], about: str) -> list[_Claim]:
    said = {spelled(getattr(claim, about)): claim for claim in reversed(claims)}
    return [claim for claim in claims if any(claim is each for key, each in said.items() if key)]


def _all_labels(claims: Sequence[_Claim]) -> tuple[Any, ...]:
    cells = (claim.label if isinstance(claim.label, tuple) else (claim.label,) for claim in claims)
    return tuple(label for cell in cells for label in cell)


def _refuse_rivals(
    joins: Sequence[Joined],
    repeated: dict[int, list[_Claim]],
    contested: dict[int, list[_Claim]],
    names: Sequence[str],
) -> None:
    """Two versions of the labels, or several folds, cannot both be meant."""
    for file, (one, *others) in contested.items():
        for other in others:
            are_in_two_splits = one.split and other.split and one.split != other.split
            if one.sheet is not other.sheet and not are_in_two_splits:
                option = "sheet" if one.sheet.name == other.sheet.name else "manifest"
                raise DatasetError(
                    f"{one.sheet.title} and {other.sheet.title} disagree: {names[file]} is "
                    f"{one.label} in one and {other.label} in the other. Choose one, as with "
                    f'{option}="{one.sheet.tab if option == "sheet" else one.sheet.name}".'
                )
    named = [each.sheet.split for each in joins if each.sheet.split]
    torn = sum(len(_distinct(claims, "split")) > 1 for claims in repeated.values())
    if len(set(named)) < len(named) and 2 * torn > len(repeated) >= _FEWEST_LONG_FORM:
        raise DatasetError(
            f"{abridged(each.sheet.title for each in joins)} split the images in different ways. "
            "Name those that belong together with manifest=."
        )


def _complaint(claims: Sequence[_Claim], rivals: Sequence[_Claim], keeps_all: bool) -> str | None:
    if rivals:
        said = " and ".join(f"{claim.label} ({claim})" for claim in rivals[:3])
        return f'its rows disagree, so it is unlabelled: {said}. label_kind="multi" keeps them all'
    if len(splits := _distinct(claims, "split")) > 1:
        said = " and ".join(f"{claim.split} ({claim})" for claim in splits[:3])
        return f"it is listed in two splits, and shown in the first: {said}"
    if not keeps_all and len({id(claim.sheet) for claim in claims}) < len(claims):
        return f"it has several rows, and the first is used: {'; '.join(map(str, claims[:3]))}"
    return None
