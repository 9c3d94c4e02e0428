import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests import datasets, servers
from tests.ui.screen import colour_of


def download(screen):
    with screen.page.expect_download() as saved:
        screen.button("Download").click()
    return saved.value.suggested_filename, saved.value.path().read_bytes()


def test_fields_pixel_value_stepping_and_download(visit, either):
    screen = visit(either.url("label=cat")).showing(500)
    screen.click_tile(30)
    screen.expect_open("train_000303")
    screen.inspector.locator("canvas").hover(position={"x": 200, "y": 30})
    expect(screen.inspector.locator("output")).to_have_text("x 16, y 2: 47 1 200")
    expect(screen.inspector.get_by_role("img", name="Histogram")).to_have_count(3)
    screen.button("Next sample").click()
    screen.expect_open("train_000313")
    name, data = download(screen)
    assert name == "train_000313.png"
    assert Image.open(io.BytesIO(data)).getpixel((0, 0)) == colour_of(313)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    datasets.write_image(folder / "a/large.png", datasets.noise(1500, 2000, 3))
    datasets.write_image(folder / "b/deep.png", np.full((8, 8), 40_000, np.uint16))
    datasets.write_file(folder / "b/empty.png", b"")
    with servers.command(folder) as running:
        yield running, folder


def test_zoom_and_pan_reach_the_stored_pixels_of_a_large_photo(visit, photos):
    running, folder = photos
    screen = visit(running.url("sample=a/large.png"))
    screen.expect_open("a/large.png")
    canvas, readout = screen.inspector.locator("canvas"), screen.inspector.locator("output")
    for _ in range(8):
        screen.button("Zoom in").click()
    box, mouse = canvas.bounding_box(), screen.page.mouse
    x, y = box["x"] + 120, box["y"] + 120
    mouse.move(x + 200, y)
    mouse.down()
    mouse.move(x, y, steps=4)
    mouse.up()
    mouse.move(x, y + 1)
    expect(readout).to_contain_text("x 1002, y 748")
    stored = tuple(datasets.noise(1500, 2000, 3)[748, 1002])
    expect(readout).to_contain_text(" ".join(map(str, stored)))

    def drawn():
        return Image.open(io.BytesIO(canvas.screenshot())).convert("RGB").getpixel((120, 121))

    servers.wait_until(lambda: drawn() == stored, 10)
    assert download(screen) == ("large.png", (folder / "a/large.png").read_bytes())


def test_sixteen_bit_value_is_the_stored_one(visit, photos):
    screen = visit(photos[0].url("sample=b/deep.png"))
    screen.expect_open("b/deep.png")
    screen.inspector.locator("canvas").hover()
    expect(screen.inspector.locator("output")).to_contain_text("40000")


def test_unreadable_image_is_explained_and_browsing_goes_on(visit, photos):
    screen = visit(photos[0].url("sample=b/empty.png")).showing(3)
    expect(screen.inspector).to_contain_text("cannot be read: the file is empty")
    screen.button("Previous sample").click()
    screen.expect_open("b/deep.png")
    screen.button("About this dataset: 1 problem").click()
    expect(screen.page.get_by_role("dialog")).to_contain_text("b/empty.png")
