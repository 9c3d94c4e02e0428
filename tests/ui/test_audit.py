"""The Audit and Map tabs, and similar samples."""

import numpy as np
import pytest
from playwright.sync_api import expect

from dataloupe.cli import main
from tests import servers
from tests.scenes import stripes, write_faulty

PIXELS = "new Uint32Array(c.getContext('2d').getImageData(0, 0, c.width, c.height).data.buffer)"
BLUE = 0xFFB27200


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    with servers.command(write_faulty(tmp_path_factory.mktemp("faulty"))) as running:
        yield running


@pytest.fixture(scope="module")
def striped(tmp_path_factory):
    path, truth = tmp_path_factory.mktemp("striped") / "set.npz", np.arange(800) % 4
    np.savez(path, x=stripes(truth), y=np.where(np.arange(800) == 6, 0, truth))
    with servers.command(path) as running:
        yield running


def test_a_count_opens_its_samples_and_a_leak_shows_its_twin(visit, faulty):
    screen = visit(faulty.url()).showing(43)
    screen.open_tab("Audit")
    leaks = screen.page.get_by_role("region", name="Leaks")
    expect(leaks.get_by_role("button", name="train/a/0.png")).to_be_visible()
    screen.button("1 test sample").click()
    screen.showing(1).click_tile(0)
    screen.inspector.get_by_role("group", name="Twin in training").get_by_role("button").click()
    screen.expect_open("train/a/0.png")
    screen.button("Remove the filter split: test").click()
    screen.bar("duplicate", "findings").click()
    screen.showing(4)


def test_slider_changes_the_count_and_what_it_opens(visit, faulty):
    screen = visit(faulty.url("tab=audit"))
    card = screen.page.get_by_role("region", name="Duplicates", exact=True)
    expect(card.get_by_role("button", name="4 samples")).to_be_visible()
    card.get_by_role("slider").fill("1")
    card.get_by_role("button", name="2 samples").click()
    screen.showing(2)


def test_link_to_a_finding_runs_the_audit_and_a_suspect_shows_its_witnesses(visit, striped):
    screen = visit(striped.url("is_label_suspect=True")).showing(1)
    screen.click_tile(0)
    expect(
        screen.inspector.get_by_role("group", name="Nearest 2").get_by_role("button")
    ).to_have_text(["2"] * 3)
    screen.button("Find similar").click()
    screen.button("Remove the filter is_label_suspect: True").click()
    screen.showing(800).click_tile(0)
    screen.expect_open("all_000006")
    assert "like=all_000006" in screen.page.url


def test_map_shows_a_sample_on_hover_and_its_lasso_filters_the_grid(visit, striped):
    screen = visit(striped.url("tab=map"))
    canvas, mouse = screen.page.locator("canvas[data-points='800']"), screen.page.mouse
    box = canvas.bounding_box()
    assert canvas.evaluate(f"c => new Set({PIXELS}).size") == 5
    screen.button("Lasso (or hold Shift)").click()
    mouse.move(2, box["y"] + 2)
    mouse.down()
    for across, down in ((0.5, 0.01), (0.5, 0.99), (0.01, 0.99)):
        mouse.move(box["width"] * across, box["y"] + box["height"] * down)
    mouse.up()
    expect(screen.grid).not_to_have_attribute("data-count", "800")
    count = screen.number("data-count")
    assert 100 < count < 700
    screen.page.wait_for_url("**lasso=*")
    visit(striped.url(screen.page.url.partition("?")[2])).showing(count)
    screen.button("Remove the filter lasso: on the map").click()
    screen.showing(800)
    down, across = divmod(
        canvas.evaluate(f"c => {PIXELS}.indexOf({BLUE})"), canvas.evaluate("c => c.width")
    )
    canvas.hover(position={"x": across, "y": down + 2})
    expect(screen.page.locator(".tip")).to_contain_text("all_000")


def test_gallery_of_the_findings(visit, tmp_path):
    main(["audit", str(write_faulty(tmp_path / "set")), "--out", str(tmp_path / "a.html")])
    screen = visit((tmp_path / "a.html").as_uri()).showing(5)
    screen.click_tile(1)
    screen.expect_open("train/a/0.png")
    screen.bar("label conflict", "findings").click()
    screen.showing(2)
    expect(screen.page.get_by_role("tab")).to_have_count(2)
