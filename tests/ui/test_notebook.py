"""A real JupyterLab behind a path prefix, by Panel's own comms and by the widgets of VS Code."""

import pytest
from playwright.sync_api import expect

from tests import servers
from tests.jupyter import jupyter_lab, run_cell
from tests.ui.screen import Screen

AS_VS_CODE = 'import os; os.environ["VSCODE_PID"] = "1"'
ROUTES = pytest.mark.parametrize("route", ["", AS_VS_CODE], ids=["comms", "widgets"])


@pytest.fixture(scope="module")
def lab():
    with jupyter_lab() as running:
        yield running


@pytest.fixture
def notebook(visit, lab, swatches):
    """Open a notebook whose first cell has loaded `ds` and has been run."""
    pages = []

    def open_notebook(*cells, route="", **options):
        first = f"{route}\nimport dataloupe as dl\nds = dl.load({str(swatches)!r})"
        pages.append(visit(lab.notebook(first, *cells), height=1100, **options).page)
        run_cell(pages[-1], 0)
        return pages[-1]

    yield open_notebook
    for page in pages:
        page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")


def printed(page, number):
    return run_cell(page, number).locator(".jp-OutputArea-output")


@ROUTES
def test_scroll_filter_select_and_read_the_selection(notebook, route):
    page = notebook(
        "view = dl.browse(ds, height=500); seen = []\n"
        "view.param.watch(lambda event: seen.append(len(event.new)), 'filtered'); view",
        "print(view.selected.table['id'].tolist(), seen)",
        "view.filter(split='test', label='dog')",
        route=route,
    )
    screen = Screen(page, run_cell(page, 1)).showing(5000)
    assert screen.root.locator(".part.framed").bounding_box()["height"] == 500
    expect(screen.root.get_by_text("still picture")).to_be_hidden()
    screen.grid.press("End")
    expect(screen.root.get_by_role("gridcell")).to_contain_text("test_000999")
    screen.bar("cat").click()
    assert screen.showing(500).row_drawn_at(1) == 13
    screen.click_tile(0, "ControlOrMeta")
    screen.click_tile(2, "Shift")
    screen.expect_selected(3)
    expect(printed(page, 2)).to_have_text("['train_000003', 'train_000013', 'train_000023'] [500]")
    run_cell(page, 3)
    assert screen.showing(100).row_drawn_at(0) == 4005
    screen.open_tab("Splits")
    expect(screen.root.get_by_label("Image brightness").locator(".bk-Figure")).to_be_visible()


@ROUTES
def test_two_browsers_are_independent_and_a_rerun_leaks_nothing(notebook, route):
    page = notebook(
        "dl.browse(ds, height=300)",
        "display(dl.browse('captcha', count=30, height=300))",
        # Its value pushes earlier ones out of IPython's last three.
        "import gc; gc.collect(); from dataloupe.index import Index\n"
        "sum(type(each) is Index for each in gc.get_objects())",
        route=route,
    )
    first = Screen(page, run_cell(page, 1)).showing(5000)
    second = Screen(page, run_cell(page, 2)).showing(30)
    first.bar("test", "split").click()
    first.showing(1000)
    second.showing(30)
    for _ in range(2):
        run_cell(page, 1)
        first.showing(5000)
    second.root.get_by_label("Search by id or text").fill("all_00002")
    second.showing(10)
    servers.wait_until(lambda: printed(page, 3).inner_text().strip() == "2", 20)


@ROUTES
def test_parts_share_a_state_in_a_layout_of_ones_own(notebook, route):
    page = notebook(
        "import panel as pn\ngrid = dl.Grid(ds, height=400)\n"
        "pn.Row(dl.Histograms(grid), grid, dl.Inspector(grid), sizing_mode='stretch_width')",
        route=route,
        # In a widget, Panel's own layouts ask its CDN for style sheets, and must work without them.
        refused="https://cdn.holoviz.org/" if route else None,
    )
    screen = Screen(page, run_cell(page, 1)).showing(5000)
    screen.bar("frog").click()
    screen.showing(500).click_tile(1)
    screen.expect_open("train_000016")


def test_it_follows_the_theme_and_leaves_the_notebook_its_keys_and_looks(notebook):
    page = notebook("dl.browse(ds)", "1 + 1")
    cells = page.locator(".jp-CodeCell")
    looks = (
        "cell => JSON.stringify([document.body, cell].map((each) => ({...getComputedStyle(each)})))"
    )
    page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 1")
    before = cells.first.locator(".jp-InputArea-editor").evaluate(looks)
    screen = Screen(page, run_cell(page, 1)).showing(5000)
    assert cells.first.locator(".jp-InputArea-editor").evaluate(looks) == before

    screen.root.get_by_label("Search by id or text").press_sequentially("abddx")
    screen.showing(0)
    expect(cells).to_have_count(3)
    screen.button("Clear filters").click()
    page.evaluate(
        "jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})"
    )
    corner = "canvas => canvas.getContext('2d').getImageData(1, 1, 1, 1).data[0]"
    servers.wait_until(lambda: screen.grid.locator("canvas").evaluate(corner) < 40, 20)

    screen.showing(5000).grid.press("Shift+Enter")
    expect(cells.nth(1).locator(".jp-InputPrompt")).to_have_text("[3]:")
    expect(cells.nth(2)).to_contain_class("jp-mod-active")
    page.keyboard.press("b")
    expect(cells).to_have_count(4)


def test_saved_notebook_comes_back_to_life_or_shows_pictures_without_its_kernel(notebook):
    page = notebook("ds", "dl.browse(ds)", "import panel as pn; pn.Row(dl.Grid(ds))")
    run_cell(page, 1)
    screen = Screen(page, run_cell(page, 2)).showing(5000)
    Screen(page, run_cell(page, 3)).showing(5000)
    screen.bar("cat").click()
    screen.showing(500).page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    page.reload()
    screen.showing(500)
    run_cell(page, 2)
    screen.showing(5000)
    expect(page.get_by_text("Traceback")).to_have_count(0)

    page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    page.reload()
    for cell in (page.locator(".jp-CodeCell").nth(number) for number in (1, 2, 3)):
        expect(cell.get_by_text("CIFAR-10: 5,000 samples")).to_be_visible()
        expect(cell.get_by_alt_text("test_000999")).to_be_visible()
    expect(page.get_by_text("This is a still picture")).to_have_count(2)


def test_vs_code_without_the_extra_is_told_what_to_install(notebook):
    page = notebook(
        "import sys; sys.modules['jupyter_bokeh'] = None\ndl.browse(ds)", route=AS_VS_CODE
    )
    output = printed(page, 1)
    expect(output).to_contain_text("%pip install jupyter_bokeh")
    expect(output.get_by_alt_text("train_000000")).to_be_visible()


def test_review_keys_reach_the_browser_and_not_the_notebook(notebook):
    page = notebook(
        "view = dl.browse(ds); view",
        "print(dl.review(ds).table['id'].tolist()); dl.review(ds).reset(ds); view.refresh()",
        route=AS_VS_CODE,
    )
    screen = Screen(page, run_cell(page, 1)).showing(5000)
    screen.click_tile(1)
    page.keyboard.type("xk")  # which would cut the cell, and move up
    expect(screen.root.get_by_text("Saved: Confirmed train_000002")).to_be_visible()
    screen.showing(4999)
    expect(printed(page, 2)).to_have_text("['train_000001', 'train_000002']")
    screen.showing(5000)
