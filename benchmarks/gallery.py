"""Exporting from the command line, and the gallery that comes of it."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.page import Figures, environment, first_pictures_at, fresh_page, interactions


def measure_gallery(chromium: Browser, source: str) -> Figures:
    with tempfile.TemporaryDirectory() as home:
        out = Path(home) / "gallery.html"
        start = time.time()
        command = [sys.executable, "-m", "dataloupe", "export", source, str(out)]
        subprocess.run(command, check=True, capture_output=True, env=environment(home))
        figures = {
            "First export (s)": [time.time() - start],
            "Size (MB)": [out.stat().st_size / 1e6],
        }
        with fresh_page(chromium) as page:
            start = time.time()
            page.goto(out.as_uri(), wait_until="commit")
            figures["Open to pictures (s)"] = [first_pictures_at(page) - start]
            figures["Samples included"] = [
                float(page.get_by_role("grid").get_attribute("data-count") or 0)
            ]
            return figures | interactions(page)
