import json

import pytest
from bokeh.document import Document

import dataloupe as dl
from dataloupe.index import Index
from dataloupe.views.state import BrowserState
from tests import datasets


@pytest.fixture
def pets(tmp_path):
    """Train has 3 ants, 3 bees and 3 cats; test has 3 ants, 3 bees and 1 unlabelled."""
    datasets.write_class_folders(tmp_path / "pets", splits=["train"])
    datasets.write_class_folders(tmp_path / "pets", splits=["test"], classes=("ant", "bee"))
    datasets.write_image(tmp_path / "pets/test/loose.png", datasets.noise(20, 30, 3))
    return dl.load(tmp_path / "pets")


@pytest.fixture
def digits(tmp_path):
    return dl.load(datasets.write_idx(tmp_path / "digits", train=40, test=10).path)


@pytest.fixture
def state(digits):
    return BrowserState(Index(digits))


class Conversation:
    """Stands where the page does: it sends a part messages, and keeps the answers."""

    def __init__(self, part):
        self.part, self.heard = part, []
        part.get_root(Document())
        part._send_msg = lambda message: self.heard.append(json.loads(message[0]))
        self.say("ready")

    def say(self, type, **fields):
        self.part._handle_msg(json.dumps({"type": type, **fields}))

    def last(self, type):
        return next(message for message in reversed(self.heard) if message["type"] == type)


@pytest.fixture
def talk_to():
    return Conversation
