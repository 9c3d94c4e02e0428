"""Finding what is wrong with a dataset."""

import os
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from dataloupe.auditing import remedies, summary
from dataloupe.auditing.analysis import Analysis, Settings
from dataloupe.auditing.report import Report, make_report
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import Loadable, load


class Audited(Dataset):
    """A dataset with an audit's columns, which prints as its summary. Its subsets do not."""

    def __init__(self, report: Report) -> None:
        vars(self).update(vars(report.dataset))
        self.report = report

    @property
    def findings(self) -> list[summary.Finding]:
        """What was found. Each has a ``kind``, a ``count``, and a ``query`` for its samples."""
        return summary.findings(self.report)

    @property
    def not_checked(self) -> dict[str, str]:
        """The checks that do not apply, with the reason for each."""
        return dict(self.report.skipped)

    @property
    def spare_copies(self) -> Dataset:
        """The samples to exclude so that one of each group of duplicates is left."""
        return self.report.dataset[remedies.spare_copies(self.table, np.ones(len(self), bool))]

    def __getitem__(self, key: Any) -> Any:
        return self.report.dataset[key]

    def __repr__(self) -> str:
        return summary.as_text(self.report)

    def _repr_html_(self) -> str:
        look = 'class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap"'
        return f"<pre {look}>{escape(repr(self))}</pre>"


def audit(
    source: Loadable,
    *,
    model: str | os.PathLike[str] | None = None,
    embeddings: Any = None,
    train_splits: str | Sequence[str] | None = None,
    duplicate_threshold: float | None = None,
    label_threshold: float | None = None,
    scheduler: Any = None,
    **options: Any,
) -> Audited:
    """Look for duplicates, leaks, suspect labels, odd images and shifted splits.

    Parameters
    ----------
    source
        A dataset, or anything that `load` takes.
    model
        A pretrained model on the Hugging Face hub or in a folder, for judging labels, outliers
        and likeness. It needs the ``vision`` extra.
    embeddings
        Your own features in its place: an array or an NPY file with a row for each sample.
    train_splits
        The splits that others must not leak into. By default train, training and extra.
    duplicate_threshold, label_threshold
        The scores from which duplicates and leaks, and labels, are flagged.
    scheduler
        A Dask client, or the address of a scheduler, whose workers then read the images. It
        needs the ``cluster`` extra.
    **options
        Those of `load`.

    Returns
    -------
    Audited
        The dataset with the audit's columns. It prints as a summary of its ``findings``.

    Examples
    --------
    >>> import dataloupe as dl
    >>> ds = dl.load("captcha", count=40)
    >>> audited = dl.audit({"train": ds[:30], "test": ds[29:]})
    >>> audited[audited.table["is_leak"]].table["leak_of"].tolist()
    ['train_000029']
    """
    settings = Settings(
        model=None if model is None else os.fspath(model),
        embeddings=embeddings,
        train_splits=train_splits,
        duplicate_threshold=duplicate_threshold,
        label_threshold=label_threshold,
        scheduler=scheduler,
    )
    if not len(dataset := load(source, **options)):
        raise DatasetError("There are no samples to audit.")
    return Audited(make_report(Analysis(dataset, settings)))
