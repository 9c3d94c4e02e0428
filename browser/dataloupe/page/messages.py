"""The content of the messages that a live page and a gallery both need."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any

from dataloupe.audit_columns import FINDINGS
from dataloupe.facets import CHARACTER, LENGTH, POSITION, Facet, Positions
from dataloupe.query import UNLABELLED
from dataloupe.stats.labels import LabelStats
from dataloupe.stats.palette import split_colours
from dataloupe.stats.pixels import MOST_MEAN_IMAGES, PixelStats
from dataloupe.thumbnails import picture
from dataloupe_loaders.dataset import Dataset
from dataloupe_loaders.splits import NO_SPLIT
from dataloupe_loaders.summary import describe_files, describe_images, describe_labels

Message = dict[str, Any]

_POINTLESS: tuple[list[str], ...] = ([], [UNLABELLED], [NO_SPLIT])
_MOST_FACETS = 24
_MOST_PATHS = 200
_plotting = threading.Lock()  # HoloViews keeps its options in global state


def shown_facets(facets: Mapping[str, Facet]) -> list[Facet]:
    shown = [facet for facet in facets.values() if facet.categories not in _POINTLESS]
    # Coarse groupings go above the labels, which may take all the height that is left.
    leading = {
        "review": -2,
        "is_correct": -1,
        FINDINGS: -1,
        "split": 0,
        "coarse_label": 1,
        "label": 2,
        LENGTH: 2,
        CHARACTER: 2,
        POSITION: 2,
    }
    return sorted(shown, key=lambda facet: leading.get(facet.name, 3))[:_MOST_FACETS]


def facet(facet: Facet) -> Message:
    is_split = facet.name == "split"
    return {
        "name": facet.name,
        "title": facet.title,
        "categories": facet.categories,
        "totals": facet.totals.tolist(),
        "colours": list(split_colours(facet.categories).values()) if is_split else None,
        "alphabet": list(facet.alphabet) if isinstance(facet, Positions) else None,
    }


def about(dataset: Dataset) -> Message:
    facts = {
        "Samples": f"{len(dataset):,}",
        "Labels": describe_labels(dataset),
        "Images": describe_images(dataset),
        "Format": dataset.about.format,
    }
    return {**asdict(dataset.about.credit), "facts": facts}


def account(dataset: Dataset) -> Message:
    """Return what became of the source's files. It names them, so galleries go without."""
    own, by_reason = dataset.about.account, defaultdict(list)
    for problem in dataset.problems:
        by_reason[problem.reason].append(problem.path)
    unlisted = {"has no row": own.unlisted} if own.unlisted else {}
    return {
        "layout": own.layout,
        "files": describe_files(own),
        "notes": dataset.about.notes,
        "problemCount": sum(map(len, by_reason.values())),
        "problems": _groups(by_reason),
        "ignored": _groups(own.ignored),
        "unlisted": _groups(unlisted),
        "unchecked": dataset.unchecked,
    }


def _groups(paths: Mapping[str, Sequence[str]]) -> list[Message]:
    return [
        {"reason": reason, "count": len(each), "paths": each[:_MOST_PATHS]}
        for reason, each in islice(paths.items(), _MOST_PATHS)
    ]


def labels(stats: LabelStats) -> Message:
    return {
        "column": stats.column,
        "classes": len(stats.counts),
        "reference": stats.reference,
        "splits": [asdict(each) for each in stats.splits],
        "colours": split_colours([each.split for each in stats.splits]),
    }


def pixels(dataset: Dataset, stats: PixelStats) -> tuple[Message, bytes]:
    """Return the message, and the classes' mean images that go with it."""
    present = dataset.table["label"].value_counts()
    classes = dataset.classes[: len(stats.class_means)]
    shown = [code for code, name in enumerate(classes) if present[name]]
    raw_px = 64 if len(shown) <= 100 else 0  # a thousand raw ones would overfill a message
    means = [picture(stats.class_means[code], 64, raw_px=raw_px) for code in shown]
    message = {
        "moments": [[split, stats.mean_and_std(i)] for i, split in enumerate(dataset.splits)],
        "samples": len(dataset),
        "unreadable": stats.unreadable,
        "onlySize": stats.only_size,
        "meanLabels": [classes[code] for code in shown],
        "meanHeaders": [each.header() for each in means],
        "meanLimit": MOST_MEAN_IMAGES if len(dataset.classes) > MOST_MEAN_IMAGES else None,
    }
    return message, b"".join(each.data for each in means)


def charts(dataset: Dataset, stats: LabelStats | PixelStats) -> Message:
    """Render the charts of either kind of statistics, for BokehJS to embed."""
    with _plotting:
        # HoloViews takes a third of a second to import, which the grid should never wait for.
        import holoviews as hv
        from bokeh.document import Document
        from bokeh.embed import json_item

        from dataloupe.stats.charts import label_charts, pixel_charts

        if isinstance(stats, LabelStats):
            elements = label_charts(stats)
        else:
            elements = pixel_charts(dataset, stats)
        renderer = hv.Store.renderers["bokeh"]
        plots = {name: renderer.get_plot(each, doc=Document()) for name, each in elements.items()}
        for plot in plots.values():
            # The page's own background shows through, and the page colours the rest.
            plot.state.update(
                background_fill_color=None, border_fill_color=None, outline_line_color=None
            )
            plot.state.toolbar.logo = None
        return {"charts": {name: json_item(plot.state) for name, plot in plots.items()}}
