"""The browser inline in a real JupyterLab."""

import time

from playwright.sync_api import Browser, ViewportSize

from benchmarks.features import page_features
from benchmarks.page import Figures, first_pictures_at, interactions
from tests.jupyter import jupyter_lab, run_cell

# The grid then has as many tiles as on the server's page.
_VIEWPORT: ViewportSize = {"width": 1860, "height": 1200}


def measure_notebook(chromium: Browser, source: str) -> Figures:
    cells = (f"import dataloupe as dl\nds = dl.load({source!r})", "dl.browse(ds, height=900)")
    with jupyter_lab() as lab, chromium.new_context(viewport=_VIEWPORT) as context:
        page = context.new_page()
        page.goto(lab.notebook(*cells))
        run_cell(page, 0)
        start = time.time()
        run_cell(page, 1)
        figures = {"Cell to pictures (s)": [first_pictures_at(page) - start]}
        return figures | interactions(page) | page_features(page)
