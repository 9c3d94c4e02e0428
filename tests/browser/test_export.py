import base64
import csv
import re
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import dataloupe as dl
from dataloupe.cli import main
from dataloupe.exporting.sampling import fair_order
from tests import datasets


def everything_in(gallery):
    """Return a gallery's text, and the bytes that are packed in it."""
    page = gallery.read_bytes()
    packed = re.findall(rb'<script type="text/plain"[^>]*>([^<]*)<', page)
    return b"".join([page, *(zlib.decompress(base64.b64decode(each)) for each in packed)])


def test_sample_is_even_until_a_group_runs_out(pets):
    table = pets.table.take(fair_order(pets))
    assert len(table[:6][["split", "label"]].drop_duplicates()) == 6
    assert table[:4]["label"].nunique(dropna=False) == 4
    assert sorted(table.index) == list(range(len(pets)))


def test_gallery_stays_under_its_size_unless_told_to_take_everything(tmp_path, capsys):
    source = datasets.write_svhn(tmp_path / "svhn", train=600, test=200).path
    out = tmp_path / "out.html"
    main(["export", str(source), str(out), "--max-mb", "2"])
    assert 1.7e6 < out.stat().st_size < 2e6
    assert re.match(r"Wrote \d\d\d of 800 .*\nThey are spread", capsys.readouterr().out)
    main(["export", str(source), str(out), "--everything"])
    assert "800 of 800" in capsys.readouterr().out


def test_all_of_real_mnist_fits_by_default(real_data, tmp_path, capsys):
    main(["export", str(real_data / "mnist"), str(tmp_path / "mnist.html")])
    assert "70,000 of 70,000" in capsys.readouterr().out
    assert (tmp_path / "mnist.html").stat().st_size < 25e6


@pytest.mark.parametrize("is_packed", [False, True])
def test_gallery_reveals_no_path_user_or_location(tmp_path, monkeypatch, is_packed):
    home = tmp_path / "disk/home/zebedee"
    monkeypatch.setattr(Path, "home", lambda: home)
    exif = Image.Exif()
    exif.get_ifd(0x8825)[18] = "secret-place"
    for name in ("cat/a.jpg", "dog/b.jpg"):
        datasets.write_image(home / name, datasets.noise(300, 400, 3), exif=exif)
    datasets.write_file(home / "dog/empty.jpg", b"")
    assert b"secret-place" in (home / "cat/a.jpg").read_bytes()
    source = datasets.pack(home.parent, tmp_path / "all.tar") if is_packed else home
    found = everything_in(dl.export(source, tmp_path / "out.html"))
    assert b"cat/a.jpg" in found
    assert [word for word in (b"zebedee", b"secret-place", bytes(tmp_path)) if word in found] == []


def test_csv_keeps_formulas_as_text_and_parquet_keeps_them_as_they_are(tmp_path):
    texts = ["=1+1", "+x", "-x", "@SUM(A1)", " =x", "\tx", "-5", "007", 'a,"b"']
    dataset = dl.load(datasets.Strips(texts), count=len(texts))
    with dl.export(dataset, tmp_path / "rows.CSV").open(newline="") as file:
        labels = [row["label"] for row in csv.DictReader(file)]
    assert labels == [f"'{text}" for text in texts[:6]] + texts[6:]
    parquet = pd.read_parquet(dl.export(dataset, tmp_path / "rows.parquet"))
    pd.testing.assert_frame_equal(parquet, dataset.table)


def test_command_takes_the_filters_of_the_app(pets, tmp_path):
    filters = ["--split", "Test", "--label", "ant", "--label", "bee", "--search", "/1."]
    order = ["--where", "width=14", "--sort", "label", "--descending"]
    assert (
        main(["export", str(tmp_path / "pets"), str(tmp_path / "rows.csv"), *filters, *order]) == 0
    )
    assert pd.read_csv(tmp_path / "rows.csv")["id"].tolist() == ["test/bee/1.png", "test/ant/1.png"]


def test_mistyped_label_is_refused_with_the_real_ones(pets, tmp_path, capsys):
    assert main(["export", str(tmp_path / "pets"), str(tmp_path / "a.csv"), "--label", "Cat"]) == 1
    assert "No label 'Cat'. There are ant, bee, cat" in capsys.readouterr().err


def test_contact_sheet_has_crisp_pictures_and_captions(digits, tmp_path):
    sheet = np.asarray(Image.open(dl.export(digits[:4], tmp_path / "sheet.png")).convert("L"))
    scale = 128 // len(digits.image(0))
    side = scale * len(digits.image(0))
    np.testing.assert_array_equal(
        sheet[10 : 10 + side : scale, 10 : 10 + side : scale], digits.image(0)
    )
    assert sheet[12 + side : 32 + side, 10 : 10 + side].min() < 128


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("pets/train/ant/0.png", {}, "never writes"),
        ("pets/gallery.html", {}, "never writes"),
        ("out.pdf", {}, ".html, .png"),
        ("nowhere/out.csv", {}, "no folder"),
        ("out.html", {"max_mb": 0.2}, "Raise max_mb"),
        ("out.png", {"count": 0}, "above 0"),
        ("out.png", {"font": "none.ttf"}, "not a font"),
    ],
)
def test_bad_request_is_refused_and_writes_nothing(pets, tmp_path, name, options, cause):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(dl.DatasetError, match=cause):
        dl.export(pets, tmp_path / name, **options)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_failed_write_leaves_the_old_file_whole(pets, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    old = datasets.write_file(tmp_path / "out/rows.csv", b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(dl.DatasetError, match="No space left"):
        dl.export(pets, old)
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


def test_sorting_with_a_count_takes_the_first_ones(digits, tmp_path):
    main(
        [
            "export",
            str(tmp_path / "digits"),
            str(tmp_path / "a.csv"),
            "--sort=brightness",
            "--count=3",
        ]
    )
    darkest = np.argsort(digits.arrays(only="images").mean(axis=(1, 2)))[:3]
    assert pd.read_csv(tmp_path / "a.csv")["id"].tolist() == digits[darkest].table["id"].tolist()


def test_real_flowers_take_their_credits_along(real_data, tmp_path):
    flowers = dl.load(real_data / "flower_photos.tgz")
    assert flowers.table["photographer"].notna().all()
    credit = flowers.table["photographer"][0].encode()
    assert credit in everything_in(dl.export(flowers[:1], tmp_path / "one.html"))
