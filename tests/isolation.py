"""Fixtures for every test. As a plugin, they also cover the examples in docstrings."""

from dataclasses import replace

import pytest

from dataloupe_loaders.catalog import catalog


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keep everything that a test writes out of the user's own folders."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("DATALOUPE_HOME", str(folder))
    for name in ("MNIST_DIR", "DATALOUPE_MIRROR", "DATALOUPE_TOKEN", "BOKEH_ALLOW_WS_ORIGIN"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture(autouse=True)
def _no_real_mirrors(monkeypatch):
    """Not even code that wrongly starts a download may ask a real host."""
    for name, entry in catalog().items():
        monkeypatch.setitem(catalog(), name, replace(entry, mirrors=()))
