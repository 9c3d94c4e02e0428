"""Keys, axe-core's verdict and markup in names, on every tab."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import dataloupe as dl
from tests import servers
from tests.scenes import write_faulty

AXE = servers.ROOT / "node_modules/axe-core/axe.min.js"
MARKUP = "<img src=x onerror=boom()>"
READY = {
    "Splits": ".bk-Figure",
    "Audit": "[aria-label=Leaks] canvas",
    "Map": "canvas[data-points]",
    "Model": ".matrix",
    "Samples": "[role=grid][aria-busy=false]",
}


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A dataset with markup in a class, a file, a column, its values and a prediction."""
    folder = write_faulty(tmp_path_factory.mktemp("hostile") / "set")
    for split in ("train", "test"):
        (folder / split / "a").rename(folder / split / MARKUP)
    (folder / "train/b/1.png").rename(folder / f"train/b/{MARKUP}.png")
    ids = dl.load(folder).table["id"]
    guesses = np.resize([MARKUP, "b", f"{MARKUP}!"], len(ids))
    table = pd.DataFrame({"id": ids, "prediction": guesses, MARKUP: guesses})
    table.to_csv(folder.parent / f"{MARKUP}.csv", index=False)
    with servers.command(folder, "--attach", folder.parent / f"{MARKUP}.csv") as running:
        yield running


def each_screen(screen):
    page = screen.page
    screen.showing(43).click_tile(0)
    page.keyboard.type(f"t{MARKUP}\n")
    expect(screen.bar(MARKUP, "tags")).to_be_attached()
    for tab, sign in READY.items():
        screen.open_tab(tab)
        expect(page.locator(sign).first).to_be_visible()
        yield tab
    for button in ("Review", "Export", "About this dataset", "Keyboard shortcuts", "set"):
        page.locator("header.top").get_by_role("button", name=button).first.click()
        expect(page.get_by_role("dialog")).to_be_visible()
        yield button
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_be_hidden()


@pytest.mark.parametrize(("theme", "width"), [("light", 1440), ("dark", 800)])
def test_markup_stays_text_and_axe_finds_nothing_serious(visit, hostile, theme, width):
    screen, faults = visit(hostile.url(), color_scheme=theme, width=width), []
    header = screen.page.locator("header.top")
    if AXE.exists():
        screen.page.evaluate(AXE.read_text())
    for name in each_screen(screen):
        assert screen.page.locator("img").count() == 0, name
        assert header.evaluate("bar => bar.scrollWidth") == width, name
        for fault in screen.page.evaluate("window.axe?.run().then((all) => all.violations) ?? []"):
            if fault["impact"] in ("serious", "critical"):
                faults += [(name, fault["id"], node["html"][:120]) for node in fault["nodes"][:3]]
    assert faults == []
    if not AXE.exists():
        pytest.skip("markup stays text, but axe-core needs `npm install`")


def test_filter_inspect_and_change_tabs_by_keyboard_alone(screen):
    keys = screen.page.keyboard
    keys.press("?")
    expect(screen.page.get_by_role("dialog")).to_contain_text("Select all that match")
    keys.press("Escape")
    for _ in range(30):
        if screen.bar("airplane").evaluate("bar => bar.matches(':focus')"):
            break
        keys.press("Shift+Tab")
    keys.press("ArrowDown")
    keys.press("Enter")
    screen.showing(500)
    for key in ("/", "Enter", "ArrowRight", "Enter"):
        keys.press(key)
    screen.expect_open("train_000011")
    for key in ("/", "Shift+Tab", "ArrowRight"):
        keys.press(key)
    expect(screen.page.get_by_role("tab", name="Splits")).to_have_attribute("aria-selected", "true")
