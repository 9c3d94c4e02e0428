"""What `dataloupe info` prints, for people and for programs."""

from dataclasses import asdict
from typing import Any

from dataloupe.arguments import with_flags
from dataloupe.facets import facets_of
from dataloupe.stats.labels import label_stats
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.summary import describe
from dataloupe_loaders.wording import printable

_MOST_LINES = 50


def info(dataset: Dataset) -> dict[str, Any]:
    stats, account = label_stats(facets_of(dataset)), dataset.about.account
    return {
        **asdict(dataset.about.credit),
        "format": dataset.about.format,
        "samples": len(dataset),
        "splits": {each.split: each.samples for each in stats.splits},
        "classes": dataset.classes,
        "alphabet": dataset.alphabet,
        "shape": dataset.image_source.shape,
        "fields": list(dataset.table.columns),
        f"{stats.column}_counts": stats.counts.to_dict(),
        "account": {
            "layout": account.layout,
            "seen": account.seen,
            "indexed": account.indexed,
            "ignored": account.ignored_count,
            "ignored_by_reason": account.ignored,
            "unlisted": account.unlisted,
            "unchecked": dataset.unchecked,
        },
        "notes": dataset.about.notes,
        "problems": [asdict(problem) for problem in dataset.problems],
    }


def info_text(dataset: Dataset) -> str:
    stats = label_stats(facets_of(dataset))
    sections = [with_flags(describe(dataset, most=_MOST_LINES))]
    if len(stats.counts):
        counts = stats.counts.map("{:,}".format).rename_axis(columns=stats.column)
        sections.append(counts.to_string(max_rows=2 * _MOST_LINES))
    facts = {"format": dataset.about.format, **asdict(dataset.about.credit)}
    shown = ("format", "homepage", "licence", "citation")
    sections.append("\n".join(f"{name:<9} {facts[name]}" for name in shown if facts[name]))
    return printable("\n\n".join(sections))
