"""Cleaning a dataset in the page."""

import numpy as np
import pytest
from playwright.sync_api import expect

import dataloupe as dl
from tests import servers
from tests.datasets import write_image
from tests.scenes import stripes, write_faulty

CLASSES = ["across", "falling", "down", "rising"]


@pytest.fixture
def flawed(tmp_path):
    """400 samples, of which 5, 6 and 7 are wrongly "across", and a leaked copy of 8."""
    images = stripes(np.arange(400) % 4)
    for number, image in enumerate(images):
        label = CLASSES[0 if number in (5, 6, 7) else number % 4]
        write_image(
            tmp_path / f"set/{'train' if number < 360 else 'test'}/{label}/{number}.png", image
        )
    write_image(tmp_path / "set/test/across/leak.png", images[8])
    return tmp_path / "set"


def expect_status(screen, text):
    expect(screen.root.get_by_role("toolbar", name="Review")).to_contain_text(text)


def test_audit_review_by_keyboard_kill_reopen_export_and_reload(visit, flawed, home):
    with servers.command(flawed, DATALOUPE_HOME=str(home)) as running:
        screen = visit(running.url("tab=audit"))
        page = screen.page
        page.get_by_role("region", name="Labels to review").get_by_role(
            "button", name="3 samples"
        ).click()
        screen.showing(3)
        page.keyboard.press("Enter")
        expect(screen.inspector).to_have_attribute("aria-busy", "false")
        for key in "axxua":  # one exclusion is taken back
            page.keyboard.press(key)
        screen.showing(2).button("Review").click()
        page.get_by_role("button", name="Exclude 1 sample").last.click()
        expect(page.get_by_role("dialog")).to_contain_text("2 relabelled, 2 excluded")
        running.process.kill()

    with servers.command(flawed, DATALOUPE_HOME=str(home)) as running:
        screen = visit(running.url()).showing(399)
        screen.button("Export").click()
        screen.page.get_by_role("radio", name="Class folders").check()
        with screen.page.expect_download() as download:
            screen.button("Save").click()
        download.value.save_as(flawed.parent / "clean.zip")
    table = dl.load(flawed.parent / "clean.zip").table
    numbers = table["id"].str.extract(r"(\d+)\.png")[0].astype(int)
    assert table["label"].tolist() == [CLASSES[number % 4] for number in numbers]
    assert (len(table), (table["label"] != table["original_label"].astype("str")).sum()) == (399, 2)


def test_two_tabs_tag_the_whole_filter_and_share_a_saved_view(visit, flawed, home):
    with servers.command(flawed, DATALOUPE_HOME=str(home)) as running:
        first, second = (visit(running.url(f"split={name}")) for name in ("test", "train"))
        first.showing(41).grid.press("ControlOrMeta+a")
        first.page.keyboard.type("t<b>held out\n")
        expect_status(first, "Saved: Tagged 41 samples <b>held out")
        second.showing(360).click_tile(0)
        second.page.keyboard.type("lnew\n")
        expect(second.bar("new")).to_be_visible()
        first.bar("<b>held out", "tags").click()
        first.button("Review").click()
        first.page.get_by_label("Name of the view").fill("mine")
        first.button("Save this view").click()
        expect(first.button("mine")).to_be_visible()
        second.button("Review").click()
        second.button("mine").click()
        second.showing(41)
    assert repr(dl.review(flawed)) == "Review: 1 relabelled, 41 tagged"


def test_uploaded_predictions_give_a_matrix_whose_cells_open_their_samples(visit, flawed, tmp_path):
    ids = dl.load(flawed).table["id"]
    rows = [f"{name},{'down' if 'rising/1' in name else name.split('/')[1]}" for name in ids]
    (tmp_path / "model.csv").write_text("\n".join(["path,prediction", *rows, "gone.png,down"]))
    wrong = ids.str.contains("rising/1").sum()
    with servers.command(flawed) as running:
        screen = visit(running.url()).showing(401)
        screen.button("Review").click()
        screen.page.locator("input[type=file]").last.set_input_files(tmp_path / "model.csv")
        expect(screen.page.get_by_role("dialog")).to_contain_text("401 of its 402 rows match")
        screen.page.keyboard.press("Escape")
        screen.open_tab("Model")
        expect(screen.page.get_by_label("Accuracy")).to_contain_text(f"{1 - wrong / 401:.2%}")
        screen.button(f"rising predicted as down: {wrong}").click()
        screen.showing(wrong)


@pytest.mark.parametrize(("flags", "left"), [([], 401), (["--no-read-only"], 400)])
def test_panel_serve_without_a_login_is_read_only(visit, flawed, flags, left):
    with servers.panel_serve(flawed, *flags) as running:
        screen = visit(running.url()).showing(401)
        screen.click_tile(0)
        screen.page.keyboard.press("x")
        expect_status(screen, "Saved: Excluded" if flags else "read-only")
        visit(running.url()).showing(left)


def test_findings_follow_the_review_and_a_slip_makes_no_class(visit, tmp_path):
    with servers.command(write_faulty(tmp_path / "set")) as running:
        screen = visit(running.url("tab=audit"))
        page, summary = screen.page, screen.page.get_by_label("Summary")
        expect(summary).to_contain_text("1 image cannot be read")
        screen.button("Review").click()
        page.locator("[aria-description='Exclude unreadable images']").click()
        expect(summary).to_contain_text("1 image cannot be read. All excluded.")
        page.keyboard.press("Escape")
        summary.get_by_role("listitem").filter(has_text="cannot be").get_by_role("button").click()
        expect(page.get_by_text("Only 1 excluded sample would match.")).to_be_visible()
        screen.button("Export").click()
        expect(page.get_by_role("radio", name="All (42)")).to_be_checked()
        with page.expect_download() as download:
            screen.button("Save").click()
        assert download.value.suggested_filename == "set.html"
        screen.button("Clear filters").click()
        screen.showing(42).click_tile(0)
        page.keyboard.type("lroses\n")
        expect_status(screen, "Saved")
        page.keyboard.type("lrose\n")
        expect_status(screen, "Did you mean roses?")
        page.keyboard.type("lrose\n")
        expect(screen.bar("rose")).to_be_visible()
