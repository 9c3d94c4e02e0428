import re
import shutil

import numpy as np
from playwright.sync_api import expect

from tests import datasets, servers


def cursor(screen):
    return screen.page.get_by_role("gridcell")


def test_keys_move_open_and_close(screen):
    keyboard, columns = screen.page.keyboard, screen.number("aria-colcount")
    for key in ("ArrowRight", "ArrowRight", "ArrowDown", "ArrowLeft"):
        keyboard.press(key)
    expect(cursor(screen)).to_contain_text(f"train_{columns + 1:06}")
    keyboard.press("PageDown")
    expect(cursor(screen)).to_contain_text(f"train_{12 * columns + 1:06}")
    keyboard.press("PageUp")
    keyboard.press("ArrowUp")
    expect(cursor(screen)).to_contain_text("train_000001")
    keyboard.press("End")
    keyboard.press("Enter")
    screen.expect_open("test_000999")
    keyboard.press("Home")
    screen.expect_open("train_000000")
    keyboard.press("Escape")
    expect(screen.inspector).to_be_hidden()


def test_click_shift_click_and_select_all(visit, served):
    screen = visit(served.url(), permissions=["clipboard-read", "clipboard-write"]).showing(5000)
    screen.click_tile(1)
    screen.expect_open("train_000001")
    screen.click_tile(4, "Shift")
    screen.expect_selected(4)
    screen.click_tile(2, "ControlOrMeta")
    screen.expect_selected(3)
    screen.button("Copy the selected ids").click()
    copied = servers.wait_until(lambda: screen.page.evaluate("navigator.clipboard.readText()"))
    assert copied.split() == ["train_000001", "train_000003", "train_000004"]
    screen.grid.press("ControlOrMeta+a")
    screen.expect_selected(5000)


def test_wheel_scrolls_to_other_samples(screen):
    columns = screen.number("aria-colcount")
    screen.grid.hover()
    screen.page.mouse.wheel(0, 74 * 100)
    expect(screen.grid).not_to_have_attribute("data-first", "0")
    servers.wait_until(lambda: screen.showing(5000).row_drawn_at(0) == 100 * columns, 10)


def test_slider_and_captions_change_how_many_fit(screen):
    shown = screen.number("data-shown")
    screen.page.get_by_label("Captions").select_option("none")
    expect(screen.page).to_have_url(re.compile("captions=none"))
    assert screen.showing(5000).number("data-shown") > shown
    screen.page.get_by_label("Tile size").fill("7")
    expect(screen.page).to_have_url(re.compile("size=128"))
    assert screen.showing(5000).number("data-shown") < shown / 2


def test_scrollbar_reaches_the_last_of_two_million(visit, tmp_path):
    count = 2_000_000
    datasets.write_file(
        tmp_path / "train-images-idx3-ubyte", datasets.idx_bytes(np.zeros((count, 2, 2)))
    )
    with servers.command(tmp_path) as running:
        screen = visit(running.url()).showing(count)
        screen.grid.evaluate("grid => grid.scrollTo(0, grid.scrollHeight)")
        expect(screen.grid).not_to_have_attribute("data-first", "0")
        assert screen.showing(count).number("data-first") + screen.number("data-shown") == count


def test_held_arrow_loses_no_step_on_a_slow_link(screen):
    slow = """() => { const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function (data) { setTimeout(() => send.call(this, data), 80) }
    }"""
    screen.click_tile(0)
    screen.expect_open("train_000000")
    screen.page.evaluate(slow)
    for _ in range(30):
        screen.page.keyboard.press("ArrowRight", delay=15)
    screen.expect_open("train_000030")


def test_keys_still_work_after_clicking_bars_and_chips(screen):
    screen.bar("cat").click()
    screen.showing(500).page.keyboard.press("End")
    expect(cursor(screen)).to_contain_text("test_000993")
    screen.button("Remove the filter label: cat").click()
    screen.showing(5000).page.keyboard.press("Enter")
    screen.expect_open("train_000000")
    screen.page.keyboard.press("+")
    expect(screen.inspector.locator("canvas")).to_have_attribute("data-zoom", "2.00")


def test_back_and_resizing_keep_the_place(screen):
    screen.grid.evaluate("grid => grid.scrollTo(0, 7400)")
    expect(screen.grid).not_to_have_attribute("data-first", "0")
    place = screen.grid.get_attribute("data-first")
    screen.bar("cat").click()
    expect(screen.page).to_have_url(re.compile("cat"))
    screen.page.go_back()
    screen.showing(5000)
    for _ in range(4):
        columns = screen.grid.get_attribute("aria-colcount")
        screen.button("Show or hide the filters").click()
        expect(screen.grid).not_to_have_attribute("aria-colcount", columns)
    expect(screen.grid).to_have_attribute("data-first", place)


def test_files_that_vanish_become_problems_and_browsing_goes_on(visit, tmp_path):
    folder = datasets.write_class_folders(tmp_path / "set", each=1500, classes=["a"]).path
    with servers.command(folder) as running:
        screen = visit(running.url()).showing(1500)
        shutil.rmtree(folder)
        screen.grid.evaluate("grid => grid.scrollTop = grid.scrollHeight * 0.55")
        expect(screen.page.get_by_role("button", name="problems")).to_be_visible()
        screen.showing(1500).grid.press("Home")
        screen.showing(1500)
