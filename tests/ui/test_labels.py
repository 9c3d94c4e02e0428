"""Labels of every kind: text, very many, none, and ones that look like markup."""

import numpy as np
from playwright.sync_api import expect

import dataloupe as dl
from tests import datasets, servers


def test_command_alone_opens_captchas_with_text_histograms(visit):
    labels = dl.load("captcha").table["label"]
    with servers.command() as running:
        screen = visit(running.url()).showing(10_000)
        screen.bar("3", "length").click()
        screen.bar("7", "character").click()
        screen.page.get_by_role("button", name="0 in place 1").click()
        screen.showing(labels.str.fullmatch("0(7.|.7)").sum())
        screen.open_tab("Splits")
        expect(screen.page.get_by_text("Character counts")).to_be_visible()
        expect(screen.page.get_by_role("progressbar", name="Measuring pixels")).to_be_visible()


def test_a_thousand_classes_can_be_found_and_ranked(visit, tmp_path):
    names = [f"class {number}" for number in range(1000)]
    datasets.write_class_folders(tmp_path, classes=names, each=1)
    datasets.write_image(tmp_path / "class 777/more.png", np.zeros((8, 8), np.uint8))
    with servers.command(tmp_path) as running:
        screen = visit(running.url()).showing(1001)
        assert screen.page.locator("button.bar").count() < 100
        screen.button("Largest first").click()
        expect(screen.bar("class 777")).to_be_in_viewport()
        screen.page.get_by_label("Find in Label").fill("s 99")
        screen.bar("class 995").click()
        screen.showing(1).open_tab("Splits")
        expect(
            screen.page.get_by_label("Mean image of each class").get_by_role("button")
        ).to_have_count(1000)
        expect(screen.page.get_by_label("Label counts").locator(".bk-Figure")).to_be_visible()


def test_unlabelled_images_come_with_a_hint(visit, tmp_path):
    datasets.write_captchas(tmp_path, ["0001", "0002", "0003"])
    with servers.command(tmp_path) as running:
        screen = visit(running.url()).showing(3)
        screen.button("About this dataset: 1 note").click()
        expect(screen.page.get_by_role("dialog")).to_contain_text("--labels filename")
        screen.page.keyboard.press("Escape")
        screen.open_tab("Splits")
        expect(screen.page.get_by_text("Every image is 60×20")).to_be_visible()


def test_markup_in_names_stays_text(visit, tmp_path):
    names = ("<img src=x onerror=boom()>", "$$x^$$", "a&b=c")
    folder = datasets.write_class_folders(tmp_path / "<b onclick=boom()>", classes=names).path
    with servers.command(folder) as running:
        screen = visit(running.url()).showing(9)
        screen.bar(names[0]).click()
        screen.showing(3).click_tile(0)
        screen.expect_open(f"{names[0]}/0.png")
        screen.open_tab("Splits")
        screen.page.get_by_label("Label counts").locator(".bk-Figure").hover()
        expect(screen.page.locator(".bk-tooltip-row-value").first).to_have_text(names[0])
        assert screen.page.locator("img, b").count() == 0
        assert screen.page.title() == "<b onclick=boom()> · dataloupe"
