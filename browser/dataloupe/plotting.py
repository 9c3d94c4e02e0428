"""The Splits tab's charts, as HoloViews objects for people's own figures."""

from typing import Any

from dataloupe.facets import facets_of
from dataloupe.stats.charts import label_charts, pixel_charts
from dataloupe.stats.labels import label_stats
from dataloupe.stats.pixels import pixel_stats
from dataloupe_loaders.loading import Loadable, load


def charts(source: Loadable, *, pixels: bool = True) -> dict[str, Any]:
    """Return, by name, those charts that have something to show for this dataset.

    They are ``label_counts``, ``label_shares`` and ``split_sizes``. With pixels, which takes a
    pass over the images the first time, also ``intensity``, ``brightness`` and ``image_sizes``.

    Examples
    --------
    >>> import dataloupe as dl
    >>> list(dl.charts(dl.load("captcha", count=20)))
    ['label_counts', 'intensity', 'brightness']
    """
    dataset = load(source)
    found = label_charts(label_stats(facets_of(dataset)))
    return found | pixel_charts(dataset, pixel_stats(dataset)) if pixels else found
