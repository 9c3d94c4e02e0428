import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests import datasets, servers


def open_picker(screen):
    screen.page.get_by_title("Choose a dataset").click()
    return screen.page.get_by_role("dialog", name="Datasets")


def test_typed_path_opens_and_back_returns(screen, tmp_path):
    picker = open_picker(screen)
    picker.get_by_label("Path or URL").fill(str(tmp_path / "digits"))
    screen.button("Open").click()
    expect(picker.get_by_role("alert")).to_contain_text("neither a file, a folder nor")
    datasets.write_idx(tmp_path / "digits")
    screen.button("Open").click()
    screen.showing(17)
    assert tmp_path.name not in screen.page.url
    screen.page.go_back()
    screen.showing(5000)


def test_offline_download_says_which_file_to_put_where(screen):
    picker = open_picker(screen)
    entry = picker.get_by_role("button", name="CIFAR-100")
    expect(entry).to_contain_text("169 MB")
    entry.click()
    expect(picker.get_by_role("alert")).to_contain_text("downloads/cifar/cifar-100-python.tar.gz")


class HeldMirror(SimpleHTTPRequestHandler):
    def copyfile(self, source, output):
        output.write(source.read(2_000_000))
        self.server.go_on.wait(60)
        output.write(source.read())


def test_download_shows_its_progress_and_then_its_pictures(visit, real_data):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(HeldMirror, directory=real_data)) as mirror:
        mirror.go_on = threading.Event()
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        with servers.command(DATALOUPE_MIRROR=f"http://127.0.0.1:{mirror.server_port}") as running:
            screen = visit(running.url()).showing(10_000)
            picker = open_picker(screen)
            picker.get_by_role("button", name="MNIST 70,000").first.click()
            expect(picker).to_contain_text("2.0 MB of 9.9 MB")
            mirror.go_on.set()
            screen.showing(70_000)
            assert screen.page.url == running.base + "?dataset=mnist"
        mirror.shutdown()


@pytest.mark.parametrize(
    "serve",
    [servers.panel_serve, lambda *sources: servers.command(*sources, "--allow-origin=a.test")],
)
def test_shared_server_offers_just_its_named_sources(visit, swatches, serve):
    with serve(swatches, "captcha") as running:
        screen = visit(running.url()).showing(5000)
        picker = open_picker(screen)
        expect(picker.get_by_role("listitem")).to_have_count(2)
        expect(picker.get_by_label("Path or URL")).to_be_hidden()
        picker.get_by_role("button", name="Captchas").click()
        screen.showing(10_000)
        screen.page.goto(running.url("dataset=mnist"))
        expect(picker).to_contain_text("not open here")


def test_source_that_fails_under_panel_serve_is_explained(visit, tmp_path):
    datasets.write_idx(tmp_path, suffix="")
    datasets.cut_short(tmp_path / "train-images-idx3-ubyte")
    with servers.panel_serve(tmp_path) as running:
        expect(visit(running.url()).page.get_by_role("alert")).to_contain_text("cut short")


def test_stopped_server_is_noticed(visit, swatches):
    with servers.command(swatches) as running:
        screen = visit(running.url()).showing(5000)
    assert running.process.returncode == 0
    expect(screen.page.get_by_text("The connection to the server is lost")).to_be_visible()
    screen.page.keyboard.press("End")
    expect(screen.page.get_by_text("Waiting for Python")).to_be_visible()
