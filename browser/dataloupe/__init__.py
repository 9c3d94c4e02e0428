"""See an image dataset before you train on it.

>>> import dataloupe as dl
>>> len(dl.load("captcha", count=20))
20
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dataloupe.query import Query
    from dataloupe.views.browser import Browser, browse
    from dataloupe_loaders.catalog import catalog
    from dataloupe_loaders.dataset import Dataset
    from dataloupe_loaders.errors import DatasetError
    from dataloupe_loaders.loading import load

__all__ = ["Browser", "Dataset", "DatasetError", "Query", "browse", "catalog", "load"]

# Imported on first use, so that `--help` never waits for pandas, nor `load` for Panel.
_MODULES = {
    "Browser": "dataloupe.views.browser",
    "Dataset": "dataloupe_loaders.dataset",
    "DatasetError": "dataloupe_loaders.errors",
    "Query": "dataloupe.query",
    "browse": "dataloupe.views.browser",
    "catalog": "dataloupe_loaders.catalog",
    "load": "dataloupe_loaders.loading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'dataloupe' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
