"""A manifest as people really save it gives the same result as a clean one."""

import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest

from dataloupe_loaders.errors import DatasetError
from dataloupe_loaders.loading import load
from tests.datasets import placed, write_file, write_tree

ROWS = [
    ["a b.png", "niño", "3"],
    ["b.png", "crème, fraîche", "12"],
    ["c.png", "NA", ""],
    ["d.png", "00123", "7"],
]
CLEAN = {name: f"all:{label}" for name, label, _ in ROWS}
HEADER = ["file", "label", "age"]


@pytest.fixture
def folder(tmp_path):
    return write_tree(tmp_path / "set", *CLEAN)


def as_text(rows, separator=",", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, **options).writerows(rows)
    return out.getvalue()


def check(source):
    dataset = load(source)
    assert (placed(dataset), dataset.problems) == (CLEAN, [])
    assert dataset.table.iloc[:, 3].tolist() == [3, 12, pd.NA, 7]
    return dataset


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("title", ["", "Pets, March\n\n", "Export; final\nfile: pets\n", "sep=;\n"])
def test_separators_encodings_and_titles(folder, encoding, separator, title):
    text = title + as_text([HEADER, [""] * 3, *ROWS[::-1], []], separator)
    write_file(folder / "labels.csv", text.encode(encoding))
    check(folder)
    check(folder / "labels.csv")


@pytest.mark.parametrize(
    "text",
    [
        as_text([["File Name", " LABEL ", "Age"], *ROWS]),
        as_text([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
        as_text([HEADER, *ROWS], lineterminator="\r"),
        as_text([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
        as_text([["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]),
        as_text([[*row, "", ""] for row in (HEADER, *ROWS)]),
        as_text([HEADER, *([f" {cell} " for cell in row] for row in ROWS)], ";"),
        as_text([["age", "class", "photo"], *(row[::-1] for row in ROWS)]),
        as_text([HEADER, *([f".\\{row[0].upper()}", *row[1:]] for row in ROWS)]),
    ],
    ids=[
        "case",
        "quoted",
        "old mac",
        "joined",
        "index",
        "trailing",
        "padded",
        "reordered",
        "windows",
    ],
)
def test_other_habits(folder, text):
    write_file(folder / "labels.csv", text.encode())
    check(folder)


def test_json_lines_excel_parquet_and_gzip(folder):
    records = [
        {"file_name": name, "label": label, "age": int(age) if age else None}
        for name, label, age in ROWS
    ]
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    tab = book.create_sheet("Pets")
    for row in (["Pets, March"], [], HEADER, *(list(each.values()) for each in records)):
        tab.append(row)
    tab["B7"], tab["B7"].number_format = 123, "00000"
    writers = {
        "metadata.jsonl": lambda path: path.write_text("\n\n".join(map(json.dumps, records))),
        "labels.json": lambda path: path.write_text(json.dumps(records, indent=1)),
        "pets.xlsx": book.save,
        "metadata.parquet": pd.DataFrame(records).astype({"age": "Int64"}).to_parquet,
        "labels.csv.gz": lambda path: path.write_bytes(
            gzip.compress(as_text([HEADER, *ROWS]).encode())
        ),
    }
    for name, write in writers.items():
        write(folder / name)
        check(folder)
        check(folder / name)
        (folder / name).unlink()


def test_parquet_that_is_damaged_inside_is_named(folder):
    data = pd.DataFrame(ROWS, columns=HEADER).to_parquet(compression=None)
    # Each text follows its length, which now reaches past the end of the page.
    write_file(folder / "labels.parquet", data.replace(b"\5\0\0\0b.png", b"\5\0\0\1b.png"))
    with pytest.raises(DatasetError, match=r"labels\.parquet: the file is cut short or damaged"):
        load(folder)


@pytest.mark.parametrize("header", ["", "path label\n", "# made in March\n"])
@pytest.mark.parametrize("gap", [" ", "\t", "   "])
def test_list_whose_paths_and_labels_have_spaces(folder, header, gap):
    text = header.replace(" ", gap) + "".join(f"{name}{gap}{label}\n\n" for name, label, _ in ROWS)
    write_file(folder / "list.txt", text.encode())
    assert placed(load(folder)) == placed(load(folder / "list.txt")) == CLEAN


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1252", "niño crème"),
        ("cp1252", "café x"),
        ("cp1251", "кошка собака"),
        ("cp932", "犬 ねこ"),
        ("cp1250", "żółwiątko łódź"),
    ],
)
def test_short_manifest_keeps_its_letters(tmp_path, encoding, labels):
    one, other = labels.split()
    write_file(
        write_tree(tmp_path, "a.png", "b.png") / "labels.csv",
        f"file,label\na.png,{one}\nb.png,{other}".encode(encoding),
    )
    assert load(tmp_path).table["label"].tolist() == [one, other]


def test_account_names_the_encoding_and_an_option_overrides_it(folder):
    write_file(folder / "labels.csv", as_text([HEADER, *ROWS]).encode("cp1252"))
    assert "labels.csv (Windows-1252, comma-separated, joined on file)" in repr(load(folder))
    assert "nińo" in load(folder, encoding="cp1250").classes
    with pytest.raises(DatasetError, match="cannot be read as utf-8"):
        load(folder, encoding="utf-8")


def test_unquoted_comma_does_not_shift_a_label(folder):
    write_file(
        folder / "labels.csv", b"file,label,age\nb.png,big, cat,3\nc.png,dog,4\nd.png,dog,4\n"
    )
    dataset = load(folder)
    assert placed(dataset)["b.png"] == "all:"
    assert "4 cells where 3" in dataset.problems[0].reason


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("labels.csv", b'file,label\nb.png,"cat\nc.png,dog\n', "line 2: a quotation mark"),
        ("metadata.jsonl", b'{"file_name": "b.png"}\n{"file_name": \n', "not valid JSON"),
        ("labels.xlsx", b"PK\3\4 cut", "cut short or damaged"),
    ],
)
def test_broken_manifest_is_refused_and_can_be_passed_over(folder, name, content, cause):
    write_file(folder / name, content)
    with pytest.raises(DatasetError, match=f'{name}.*{cause}.*manifest="none"'):
        load(folder)
    assert len(load(folder, manifest="none")) == 4


MARCH = [pd.Timestamp("2024-03-04"), pd.Timestamp("2024-03-25")]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["0,5", "1.200,25"], {}, [0.5, 1200.25]),
        (["0.5", "1,200.25"], {}, [0.5, 1200.25]),
        (["1,200", "3,400"], {"decimal": "."}, [1200, 3400]),
        (["007", "12"], {}, ["007", "12"]),
        (["12345678901234567890", "1"], {}, ["12345678901234567890", "1"]),
        (["TRUE", "false"], {}, [True, False]),
        (["2024-03-04", "2024-03-25"], {}, MARCH),
        (["04.03.2024", "25.03.2024"], {}, MARCH),
        (["3/4/24", "3/25/24"], {}, MARCH),
        (["4 Mar 2024", "March 25, 2024"], {}, MARCH),
        (["04/03/2024", "04/03/2024"], {"date_order": "dmy"}, MARCH[:1] * 2),
    ],
)
def test_fields_are_typed_however_they_are_spelled(folder, cells, options, expected):
    write_file(
        folder / "labels.csv", "file;label;x\nb.png;p;{}\nc.png;q;{}".format(*cells).encode()
    )
    assert load(folder / "labels.csv", **options).table["x"].tolist() == expected


@pytest.mark.parametrize(("cell", "option"), [("1,200", "decimal="), ("04/03/2024", "date_order=")])
def test_ambiguous_field_stays_text_and_names_the_option(folder, cell, option):
    write_file(folder / "labels.csv", f"file;label;x\nb.png;p;{cell}".encode())
    dataset = load(folder / "labels.csv")
    assert dataset.table["x"].tolist() == [cell]
    assert option in dataset.about.notes[0]
