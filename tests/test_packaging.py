import subprocess
import sys
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from dataloupe_loaders import formats
from dataloupe_loaders.catalog import catalog
from tests import servers
from tests.servers import ROOT


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    [path] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path_factory.mktemp("dist")))
    return path


def test_wheel_serves_from_outside_the_checkout(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path)
    where = [sys.executable, "-c", "import dataloupe; print(dataloupe.__file__)"]
    assert subprocess.check_output(where, cwd=tmp_path, text=True).startswith(str(tmp_path))
    with servers.command(cwd=tmp_path) as running:
        assert "Captchas: 10,000 samples" in running.log.read_text()


def test_wheel_has_every_file_of_the_packages(wheel):
    packed = set(zipfile.ZipFile(wheel).namelist())
    for parent in (ROOT / "browser", ROOT / "loaders"):
        files = [path for path in parent.rglob("*.*") if "__pycache__" not in path.parts]
        assert {path.relative_to(parent).as_posix() for path in files} <= packed


def test_every_format_and_catalog_name_is_documented():
    manual = (ROOT / "docs/datasets.md").read_text()
    assert [name for name in [*formats.names(), *catalog()] if f"`{name}`" not in manual] == []
