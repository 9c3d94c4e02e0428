from dataclasses import replace

import pytest

from dataloupe_loaders.catalog import catalog


@pytest.fixture(autouse=True)
def _no_real_mirrors(monkeypatch):
    """Not even a loader that wrongly starts a download may ask a real host."""
    for name, entry in catalog().items():
        monkeypatch.setitem(catalog(), name, replace(entry, mirrors=()))
