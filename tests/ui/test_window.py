"""The desktop window on a virtual screen, worked with real keys."""

import os
import shutil
import subprocess
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from PIL import ImageGrab

from tests import datasets, servers

MISSING = [name for name in ("Xvfb", "openbox", "xdotool") if not shutil.which(name)]
pytestmark = pytest.mark.skipif(
    bool(MISSING) or not find_spec("PySide6"),
    reason="needs the desktop extra, Xvfb, openbox and xdotool",
)


class Desktop:
    def __init__(self, display):
        self.display = display

    def do(self, *words):
        environment = os.environ | {"DISPLAY": self.display}
        subprocess.run(
            ["xdotool", *words], env=environment, check=True, timeout=60, capture_output=True
        )

    def press(self, *keys):
        self.do("key", "--delay", "120", *keys)

    def wait_for(self, colour, share):
        """Wait until a colour covers that much of the screen."""

        def covered():
            screen = np.asarray(ImageGrab.grab(xdisplay=self.display), int)
            return (np.abs(screen - colour).max(axis=2) < 3).mean() > share

        servers.wait_until(covered)

    def answer_dialog(self, title, path):
        self.do("search", "--sync", "--onlyvisible", "--name", title, "windowactivate", "--sync")
        self.press("ctrl+a")
        self.do("type", str(path))
        self.press("Return")


@pytest.fixture
def desktop():
    xvfb = ["Xvfb", "-displayfd", "1", "-screen", "0", "1440x900x24"]
    with subprocess.Popen(
        xvfb, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as screen:
        display = f":{screen.stdout.readline().strip()}"
        manager = subprocess.Popen(["openbox"], env=os.environ | {"DISPLAY": display})
        yield Desktop(display)
        manager.kill()
        manager.wait()
        screen.terminate()


def test_window_opens_a_folder_exports_it_and_stops_the_server(desktop, tmp_path):
    green, blue, behind_dialog = (0, 160, 0), (0, 0, 200), (0, 0, 120)
    for name, colour in (("first", green), ("second", blue)):
        for number in range(300):
            datasets.write_image(
                tmp_path / name / f"a/{number}.png", np.full((8, 8, 3), colour, np.uint8)
            )
    # Chromium's sandbox refuses to run as root.
    environment = {"DISPLAY": desktop.display, "QTWEBENGINE_DISABLE_SANDBOX": "1"}
    with servers.command(tmp_path / "first", "--window", **environment) as running:
        desktop.wait_for(green, 0.3)
        desktop.press("slash", "shift+Tab", "shift+Tab", "Return")  # from the search to the picker
        desktop.wait_for((0, 96, 0), 0.05)
        desktop.press("Tab", "Tab", "Tab", "Return")
        desktop.answer_dialog("Open folder", tmp_path / "second")
        desktop.wait_for(blue, 0.3)

        desktop.press("slash", "Tab", "Tab", "Tab", "Return")  # from the search to Export
        desktop.wait_for(behind_dialog, 0.05)
        desktop.press("Tab", "Tab", "Down", "Down", "Down", "Return")
        desktop.answer_dialog("Save file", tmp_path / "rows.csv")
        servers.wait_until((tmp_path / "rows.csv").exists)
        assert len(pd.read_csv(tmp_path / "rows.csv")) == 300

        desktop.do(
            "search", "--sync", "--onlyvisible", "--name", "^dataloupe$", "windowactivate", "--sync"
        )
        desktop.press("alt+F4")
        assert running.process.wait(30) == 0
