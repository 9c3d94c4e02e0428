import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from dataloupe_loaders.decoding import decode, decode_tiny
from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import load
from tests import datasets
from tests.datasets import encoded, noise, write_file, write_image
from tests.packed import write_tar


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_turned_photo_is_upright_and_its_header_agrees(tmp_path, suffix):
    exif, stored = Image.Exif(), np.zeros((16, 32, 3), np.uint8)
    exif[0x0112], stored[:, :16] = 6, 255
    dataset = load(write_image(tmp_path / f"a.{suffix}", stored, exif=exif))
    image = dataset.image(0)
    assert (image.shape[:2], image[0].min() > 200, image[-1].max() < 50) == ((32, 16), True, True)
    assert str(dataset.image_source.header(0)).startswith("16×32")


def test_wrong_extension_and_cmyk(tmp_path):
    Image.new("CMYK", (8, 8), (0, 255, 255, 0)).save(tmp_path / "red.png", "JPEG")
    dataset = load(tmp_path)
    assert dataset.image(0)[0, 0].tolist() == [255, 0, 0]
    assert str(dataset.image_source.header(0)) == "8×8 JPEG, 8-bit CMYK"


def test_12_bit_picture_is_brightened_on_screen_only(tmp_path):
    dataset = load(write_image(tmp_path / "a.png", np.uint16([[0, 1000]])))
    assert dataset.image_source.shown(dataset.image(0)).tolist() == [[0, 255]]
    assert dataset.arrays(only="images").max() == 4
    ranged = load(tmp_path, value_range=(0, 2000))
    assert ranged.image_source.shown(ranged.image(0)).tolist() == [[0, 128]]


def test_heif_decodes_or_names_its_extra(tmp_path):
    pillow_heif.from_pillow(Image.new("RGB", (64, 32), "red")).save(tmp_path / "a.heic")
    assert load(tmp_path).image(0)[0, 0, 0] > 250
    code = (
        "import sys, dataloupe as d; sys.modules['pillow_heif'] = None; print(d.load('.').check())"
    )
    assert '".[heif]"' in subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    )


def test_oversized_image_is_a_problem(tmp_path):
    data = bytearray(encoded(noise(4, 4)))
    data[16:24] = struct.pack(">II", 60_000, 60_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    [problem] = load(write_file(tmp_path / "a.png", data)).check()
    assert "178 megapixels" in problem.reason


def test_zip_member_that_expands_too_far_is_a_problem(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("a.png", "b.png"):
            archive.writestr(name, encoded(noise(4, 4)))
        archive.getinfo("b.png").file_size = 2**29
    assert ["200 times" in problem.reason for problem in load(tmp_path / "a.zip").check()] == [True]


def test_zip_of_many_such_members_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(9):
            archive.writestr(f"{number}.png", b"")
            archive.filelist[-1].file_size = 2**27
    with pytest.raises(DatasetError, match="200 times"):
        load(tmp_path / "a.zip")


def test_member_that_leads_out_of_its_archive_is_listed_and_not_read(tmp_path):
    members = dict.fromkeys(["cat/1.png", "dog/1.png", "../cat/1.png"], encoded(noise(4, 4)))
    dataset = load(write_tar(tmp_path / "in/a.tar", members))
    assert (len(dataset), [problem.path for problem in dataset.problems]) == (2, ["../cat/1.png"])
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "a.tar"]


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 2), (64, 64, 3), (1, 9, 4)])
def test_shortcut_for_tiny_pngs_agrees_with_pillow_or_declines(shape):
    data = datasets.encoded(datasets.noise(*shape))
    assert np.array_equal(decode_tiny(data), datasets.noise(*shape))
    for place in range(0, len(data), 1 + len(data) // 200):
        damaged = data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]
        for each in (damaged, data[:place]):
            if (pixels := decode_tiny(each)) is not None:
                assert np.array_equal(pixels, np.asarray(decode(each)))
