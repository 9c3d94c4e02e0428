import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import dataloupe as dl
from dataloupe.index import Index
from tests import datasets
from tests.ui.test_splits import click_data


@pytest.fixture
def gallery(visit, tmp_path):
    return lambda dataset, **options: visit(
        dl.export(dataset, tmp_path / "gallery.html", **options).as_uri(), offline=True
    )


def save(screen, kind):
    screen.button("Export").click()
    screen.page.get_by_role("radio", name=re.compile(f"^{kind}")).check()
    with screen.page.expect_download() as saved:
        screen.button("Save").click()
    return saved.value


def test_filters_search_inspector_charts_and_credit(gallery, swatches):
    screen = gallery(dl.load(swatches)).showing(5000)
    assert [screen.row_drawn_at(position) for position in (0, 199)] == [0, 199]
    screen.bar("cat").click()
    screen.bar("test", "split").click()
    expect(screen.bar("dog")).to_contain_text("100 / 500")
    screen.showing(100).click_tile(2)
    screen.expect_open("test_000023")
    screen.inspector.locator("canvas").hover()
    expect(screen.inspector.locator("output")).to_contain_text(": 183 15 200")
    screen.page.get_by_label("Search by id or text").fill("TEST_0009")
    screen.showing(10).open_tab("Splits")
    click_data(screen, "Label counts", 5.8)
    assert screen.showing(400).row_drawn_at(0) == 6
    screen.button("About this dataset").click()
    expect(screen.page.get_by_role("dialog")).to_contain_text("Krizhevsky")
    expect(screen.page.get_by_role("dialog")).to_contain_text("Licence")


def test_page_and_python_answer_queries_alike(gallery):
    dataset = dl.load("captcha", count=150, alphabet="abc", size=(64, 32))
    screen, index = gallery(dataset).showing(150), Index(dataset)
    screen.page.get_by_label("Sort by").select_option("label")
    query = dl.Query(sort="label")
    clicks = [
        ("position", "1:a"),
        ("length", "4"),
        ("position", "3:c"),
        ("position", "1:b"),
        ("character", "b"),
    ]
    for name, value in clicks:
        mark = (
            screen.page.locator(f"[data-value='{value}']")
            if name == "position"
            else screen.bar(value, name)
        )
        mark.click()
        query = query.toggled(name, value, keep_others=True)
        result = index.select(query)
        screen.showing(len(result.rows))
        expect(screen.page.get_by_role("gridcell")).to_contain_text(
            dataset.table["id"][result.rows[0]]
        )
        bars = screen.page.locator("[data-facet=character] .bar").evaluate_all(
            "all => all.map(e => +e.dataset.count)"
        )
        cells = screen.page.locator(".cell").evaluate_all("all => all.map(e => +e.textContent)")
        assert bars == result.counts(index.facets["character"]).tolist()
        assert cells == result.counts(index.facets["position"]).reshape(-1, 3).T.ravel().tolist()


def test_sampled_gallery_says_so_and_what_its_figures_describe(gallery, swatches):
    screen = gallery(dl.load(swatches), count=200).showing(200)
    expect(screen.page.get_by_text("200 of 5,000 samples")).to_be_visible()
    expect(screen.bar("test", "split")).to_have_attribute("data-count", "100")
    screen.open_tab("Splits")
    expect(screen.page.get_by_text("label figures describe all 5,000")).to_contain_text(
        "the 200 in this file"
    )


def test_small_images_are_lossless_and_photos_say_they_are_not(gallery, tmp_path):
    small = datasets.noise(50, 100, 3)
    datasets.write_image(tmp_path / "set/a.png", small)
    datasets.write_image(tmp_path / "set/b.png", datasets.noise(1200, 1600, 3))
    datasets.write_file(tmp_path / "set/c.png", b"")
    screen = gallery(dl.load(tmp_path / "set")).showing(3)
    screen.grid.press("Enter")
    screen.expect_open("a.png")
    with screen.page.expect_download() as saved:
        screen.button("Download").click()
    np.testing.assert_array_equal(Image.open(io.BytesIO(saved.value.path().read_bytes())), small)
    screen.button("Next sample").click()
    expect(screen.inspector).to_contain_text("a 1024×768 copy of 1600×1200")
    screen.button("Next sample").click()
    expect(screen.inspector).to_contain_text("cannot be read")


def test_markup_in_a_label_stays_text(gallery):
    label = "</script><b>"
    screen = gallery(dl.load(datasets.Strips([label, "<!--"]), count=4)).showing(4)
    screen.grid.press("Enter")
    expect(screen.inspector.locator("dd").nth(2)).to_have_text(label)
    assert screen.page.locator("b").count() == 0


def test_export_button_saves_the_filter_as_a_gallery(visit, served, tmp_path):
    saved = save(visit(served.url("label=cat&sort=-id")).showing(500), "Gallery")
    assert saved.suggested_filename == "cifar-10-cat.html"
    saved.save_as(tmp_path / "saved.html")
    assert (
        visit((tmp_path / "saved.html").as_uri(), offline=True).showing(500).row_drawn_at(0) == 3993
    )


def test_export_button_saves_the_selection_as_rows(screen):
    screen.click_tile(1, "ControlOrMeta")
    screen.click_tile(3, "ControlOrMeta")
    screen.expect_selected(2)
    assert pd.read_csv(save(screen, "CSV").path())["id"].tolist() == [
        "train_000001",
        "train_000003",
    ]
    expect(screen.page.get_by_role("dialog")).to_be_hidden()


def test_gallery_of_a_subset_says_so_and_lists_only_its_classes(gallery, swatches):
    screen = gallery(dl.load(swatches)[3::10]).showing(500)
    expect(screen.page.get_by_text("500 chosen from 5,000")).to_be_visible()
    expect(screen.page.locator("[data-facet=label] .bar")).to_have_text(["cat500"])
