"""A messy folder with a manifest, as the page and a gallery show it."""

import pytest
from playwright.sync_api import expect

import dataloupe as dl
from tests import datasets, servers


@pytest.fixture
def folder(tmp_path):
    root = datasets.write_tree(tmp_path / "set", *(f"{number:03}.png" for number in range(600)))
    rows = [f"{n:03}.png;{'cat|dog' if n % 3 else 'emu'};{n},5" for n in range(601)]
    datasets.write_file(root / "labels.csv", "\n".join(["file;tags;weight", *rows]).encode())
    for name in ("001.png", "599.png", "<b>notes.md"):
        datasets.write_file(root / name, b"")
    return root


def test_account_grows_as_images_are_decoded(visit, folder):
    with servers.command(folder) as running:
        screen = visit(running.url()).showing(600)
        screen.button("About this dataset: 2 problems").click()
        about = screen.page.get_by_role("dialog")
        expect(about).to_contain_text("602 seen = 601 indexed + 1 ignored")
        expect(about).to_contain_text("<b>notes.md not an image")
        expect(about).to_contain_text("still unchecked")
        screen.button("Check now").click()
        expect(about).to_contain_text("3 problems")
        expect(about).not_to_contain_text("still unchecked")


def test_several_classes_and_number_bars_filter_alike_in_app_and_gallery(visit, folder, tmp_path):
    dl.export(dl.load(folder), tmp_path / "a.html")
    with servers.command(folder) as running:
        for url in (running.url(), (tmp_path / "a.html").as_uri()):
            screen = visit(url).showing(600)
            screen.bar("100 – 200", "weight").click()
            screen.showing(100).click_tile(0)
            screen.expect_open("100.png")
            screen.inspector.get_by_role("button", name="dog").click()
            screen.showing(67)
            expect(screen.bar("cat")).to_contain_text("67 / 400")


def test_inspector_gives_the_file_as_it_is_stored(visit, tmp_path):
    datasets.write_image(tmp_path / "a.jpg", datasets.noise(6, 9) > 127, format="PNG")
    with servers.command(tmp_path) as running:
        screen = visit(running.url("sample=a.jpg"))
        expect(screen.inspector).to_contain_text("9×6 PNG, 1-bit black and white")
