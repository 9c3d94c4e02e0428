"""The Model tab: how the predictions fare on the samples that match the filter."""

from typing import Any

import numpy as np
import pandas as pd

from dataloupe.predicting import scoring
from dataloupe.predicting.reading import PREDICTION
from dataloupe.views.part import StatePart, awaited_status
from dataloupe_loaders.images import Rows

_MOST_PAIRS = 24
_MOST_IN_MATRIX = 200
_MOST_CLASS_ROWS = 1000


class Model(StatePart):
    _module = "model"
    _watched = ("stage", "tab", "query")

    def refresh(self) -> None:
        index, state = self.index, self.state
        if state.tab != "model" or not scoring.has_predictions(index.dataset):
            return
        table, rows = index.table, state.result.rows
        groups = {"All": rows}
        report = index.audit.result
        if (
            report
            and "leak" not in report.skipped
            and (is_leak := report.flagged["leak"][rows]).any()
        ):
            groups |= {"Without leaks": rows[~is_leak], "Leaks alone": rows[is_leak]}
        if len(whole := np.flatnonzero(index.standing.is_kept)) > len(rows):
            groups["Unfiltered"] = whole
        details = _text_details if index.dataset.text_coding else _class_details
        search = [("search", [state.query.search])] if state.query.search else []
        could_leak = report is None and len(index.dataset.splits) > 1
        self.send(
            "model",
            accuracies=[[name, *scoring.accuracy(table, some)] for name, some in groups.items()],
            matching=len(rows),
            filters=[*state.query.filters, *search],
            audit=awaited_status(index.audit) if could_leak else None,
            **details(table, rows),
        )

    def _do_show(self, filters: dict[str, str]) -> None:
        query = self.state.query.where(filters)
        is_sortable = query.sort is None and query.like is None and "confidence" in self.index.table
        self.state.show(query.sorted_by("-confidence") if is_sortable else query)

    def _do_audit(self) -> None:
        self.index.audit.start()
        self.refresh()


def _class_details(table: pd.DataFrame, rows: Rows) -> dict[str, Any]:
    found = scoring.confusion(table, rows)
    mistakes = found.cells[found.cells["label"] != found.cells[PREDICTION]]
    commonest = mistakes.nlargest(_MOST_PAIRS, "count").to_numpy().tolist()
    pairs = [(found.classes[true], found.classes[said], count) for true, said, count in commonest]
    present = found.per_class[found.per_class[["precision", "recall"]].notna().any(axis=1)]
    if len(found.classes) > _MOST_PAIRS:
        present = present.sort_values("recall", kind="stable").head(_MOST_CLASS_ROWS)
    figures = present.astype(object).where(present.notna(), None)
    return {
        "classes": found.classes,
        "cells": found.cells.to_numpy().tolist() if len(found.classes) <= _MOST_IN_MATRIX else None,
        "pairs": [
            [f"{true} → {said}", count, {"label": true, PREDICTION: said}]
            for true, said, count in pairs
        ],
        "perClass": [
            [found.classes[code], *row]
            for code, row in zip(figures.index, figures.to_numpy().tolist(), strict=True)
        ],
    }


def _text_details(table: pd.DataFrame, rows: Rows) -> dict[str, Any]:
    confusions = scoring.character_confusions(table, rows)[: 2 * _MOST_PAIRS]
    return {
        "errorRate": scoring.character_error_rate(table, rows),
        "pairs": [[name, count, {scoring.CONFUSIONS: name}] for name, count in confusions],
    }
