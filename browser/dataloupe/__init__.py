"""See an image dataset before you train on it.

>>> import dataloupe as dl
>>> len(dl.load("captcha", count=20))
20
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dataloupe.auditing import audit as audit
    from dataloupe.exporting import export as export
    from dataloupe.exporting.saving import save as save
    from dataloupe.plotting import charts as charts
    from dataloupe.predicting import attach as attach
    from dataloupe.query import Query as Query
    from dataloupe.reviewing import review as review
    from dataloupe.viewers import Browser as Browser
    from dataloupe.viewers import Grid as Grid
    from dataloupe.viewers import Histograms as Histograms
    from dataloupe.viewers import Inspector as Inspector
    from dataloupe.viewers import SplitStats as SplitStats
    from dataloupe.viewers import browse as browse
    from dataloupe_loaders.catalog import catalog as catalog
    from dataloupe_loaders.dataset import Dataset as Dataset
    from dataloupe_loaders.errors import DatasetError as DatasetError
    from dataloupe_loaders.loading import load as load

# Imported on first use, so that `--help` never waits for pandas, nor `load` for Panel.
# No submodule may share one of these names, or importing it would replace the function.
_MODULES = {
    "load": "dataloupe_loaders.loading",
    "catalog": "dataloupe_loaders.catalog",
    "Dataset": "dataloupe_loaders.dataset",
    "DatasetError": "dataloupe_loaders.errors",
    "Query": "dataloupe.query",
    "audit": "dataloupe.auditing",
    "attach": "dataloupe.predicting",
    "review": "dataloupe.reviewing",
    "save": "dataloupe.exporting.saving",
    "export": "dataloupe.exporting",
    "charts": "dataloupe.plotting",
    **dict.fromkeys(
        ["browse", "Browser", "Grid", "Histograms", "Inspector", "SplitStats"], "dataloupe.viewers"
    ),
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'dataloupe' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
