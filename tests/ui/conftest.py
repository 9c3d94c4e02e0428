import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests import datasets, servers
from tests.ui.screen import Screen, colour_of

expect.set_options(timeout=20_000)
LOCAL = ("http://127.0.0.1:", "ws://127.0.0.1:", "blob:", "data:", "file:")


@pytest.fixture(scope="package")
def chromium():
    # The shell opens no window for each visitor, and so takes less time.
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(chromium):
    """Open a URL as a new visitor. Any page error or outside request fails the test."""
    contexts, faults = [], []

    def visit(url, *, width=1440, height=900, refused=None, **options):
        context = chromium.new_context(viewport={"width": width, "height": height}, **options)
        context.set_default_timeout(20_000)
        contexts.append(context)
        page = context.new_page()
        if refused:
            page.route(f"{refused}**", lambda route: route.abort())

        def check_local(request):
            if not request.url.startswith((*LOCAL, refused or LOCAL[0])):
                faults.append(f"outside request: {request.url}")

        page.on("pageerror", lambda error: faults.append(f"page error: {error.stack or error}"))
        page.on("request", check_local)
        page.on("websocket", check_local)
        page.goto(url)
        return Screen(page)

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="package")
def swatches(tmp_path_factory):
    """CIFAR's layout with 4,000 + 1,000 plain images. Row i has label i % 10 and `colour_of(i)`."""
    folder = tmp_path_factory.mktemp("swatches")
    rows = np.arange(5000)
    planes = np.repeat([colour_of(row) for row in rows], 1024, axis=1)
    records = np.column_stack([rows % 10, planes]).astype(np.uint8)
    (folder / "data_batch_1.bin").write_bytes(records[:4000].tobytes())
    (folder / "test_batch.bin").write_bytes(records[4000:].tobytes())
    (folder / "batches.meta.txt").write_text("\n".join(datasets.CIFAR10_CLASSES))
    return folder


@pytest.fixture(scope="package")
def served(swatches):
    with servers.command(swatches) as running:
        yield running


@pytest.fixture(scope="package")
def panel_served(swatches):
    with servers.panel_serve(swatches) as running:
        yield running


@pytest.fixture(params=["served", "panel_served"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def screen(visit, served):
    return visit(served.url()).showing(5000)
