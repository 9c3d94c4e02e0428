"""Mangled input gives a result or a clear refusal, soon and in little memory."""

import asyncio
import inspect
import json
import logging
import signal
import tracemalloc
from contextlib import contextmanager, suppress

import pandas as pd
import pytest
from bokeh.document import Document
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import dataloupe as dl
from dataloupe.index import Index
from dataloupe.views import address
from dataloupe.views.part import Part
from dataloupe.views.shell import Shell
from dataloupe.views.state import BrowserState
from tests import datasets
from tests.scenes import write_faulty


def seeded(examples):
    return settings(
        derandomize=True,
        database=None,
        max_examples=examples,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def words(text):
    return st.sampled_from(text.split(" "))


@contextmanager
def capped(seconds=60, megabytes=64):
    def hung(*_):
        pytest.fail("it hangs")

    signal.signal(signal.SIGALRM, hung)
    signal.alarm(seconds)
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 2**20
    finally:
        tracemalloc.stop()
        signal.alarm(0)


def use(source):
    with capped(), suppress(dl.DatasetError):
        dataset = dl.load(source)
        assert dataset.table["id"].is_unique
        assert repr(dataset)
        for row in {0, len(dataset) - 1} if len(dataset) else ():
            assert dataset.image(row).size
        return dataset


PLACES = st.one_of(st.integers(0, 20), st.integers(0, 400), st.integers(-200, -1))
PATCHES = st.one_of(
    st.binary(min_size=1, max_size=4),
    st.sampled_from([b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", bytes(4)]),
)
WRITERS = {
    "idx": lambda folder: datasets.write_idx(folder, suffix=""),
    "idx.gz": datasets.write_idx,
    "cifar": lambda folder: datasets.write_cifar10(folder, batches=[1], test=False),
    "cifar.bin": lambda folder: datasets.write_cifar100(folder, binary=True),
}


@pytest.mark.parametrize("kind", WRITERS)
@seeded(120)
@given(
    which=st.integers(0, 9),
    edits=st.lists(st.tuples(PLACES, PATCHES), max_size=3),
    keeps=st.none() | PLACES,
)
def test_mangled_files(kind, tmp_path_factory, which, edits, keeps):
    files = sorted(WRITERS[kind](tmp_path_factory.mktemp("set")).path.iterdir())
    data = bytearray(files[which % len(files)].read_bytes())
    for place, patch in edits:
        data[place % len(data) : place % len(data) + len(patch)] = patch
    files[which % len(files)].write_bytes(data[:keeps])
    use(files[0].parent)


FOLDERS = words("train Test val images labels masks cat Cat 0 a.zip seg_train .git train2017")
FILES = words("1.png 2.PNG ab3x.png 1.txt 1.cls 1.json labels.csv")


@seeded(200)
@given(st.sets(st.tuples(st.lists(FOLDERS, max_size=4).map(tuple), FILES), min_size=1, max_size=8))
def test_any_tree_is_accounted_for(tmp_path_factory, paths):
    root, image = tmp_path_factory.mktemp("tree"), datasets.encoded(datasets.noise(4, 4))
    for folders, name in paths:
        datasets.write_file(root.joinpath(*folders, name), image if "png" in name.lower() else b"1")
    if dataset := use(root):
        assert dataset.about.account.seen == len(paths)


WORDS = st.one_of(
    words("label split a train -id lasso leak duplicate tag exclude click range model filtered"),
    words("csv ../../x 0..1 1.2-3.4-5.6 brightness \0 "),
)
NUMBERS = st.sampled_from([0, 1, 2, 42, 43, -1, 2**31, 10**30])
VALUES = st.recursive(
    st.one_of(st.none(), st.booleans(), NUMBERS, st.floats(), WORDS),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)
FITTING = {int: NUMBERS, str: WORDS, bool: st.booleans(), list[int]: st.lists(NUMBERS, max_size=4)}


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DATALOUPE_HOME", str(tmp_path_factory.mktemp("home")))
        return dl.audit(write_faulty(tmp_path_factory.mktemp("set")))


@seeded(40)
@given(data=st.data())
def test_no_message_breaks_the_page(audited, caplog, data):
    state = BrowserState(Index(audited))
    shell, later = Shell(state, address=address.Address(state, None)), []
    parts = [shell, *(each for each in shell.param.values().values() if isinstance(each, Part))]
    shell.get_root(Document())
    for part in parts:
        part._send_msg, part.later = lambda message: None, later.append
    handlers = [(part, name) for part in parts for name in dir(part) if name.startswith("_do_")]
    with capped():
        for part, name in data.draw(st.lists(st.sampled_from(handlers), min_size=15, max_size=15)):
            parameters = inspect.signature(getattr(part, name)).parameters.values()
            fields = {
                p.name: data.draw(st.one_of(*[FITTING.get(p.annotation, VALUES)] * 3, VALUES))
                for p in parameters
            }
            part._handle_msg(json.dumps({"type": name.removeprefix("_do_"), **fields}))
            while later:
                asyncio.run(later.pop()())
    for part in parts:
        part.refresh()
    assert [each for each in caplog.records if each.levelno > logging.WARNING] == []


KEYS = words("label split sort shuffle like q size tab sample captions leak_score id field.id x")


@seeded(150)
@given(st.lists(st.tuples(KEYS, WORDS | st.text(max_size=4)), max_size=5))
def test_any_url_gives_a_view_that_its_own_url_restores(audited, pairs):
    index = Index(audited)
    first, second = BrowserState(index), BrowserState(index)
    address.restore(first, address.urlencode(pairs))
    address.restore(second, address.urlencode(address.to_pairs(first)))
    assert (second.query, second.focus, second.tab) == (first.query, first.focus, first.tab)
    assert len(set(first.result.rows)) == len(first.result.rows) <= len(audited)


NAMES = st.text(
    st.characters(codec="utf-8", exclude_categories=["Cc", "Zs", "Zl", "Zp"]),
    min_size=1,
    max_size=5,
)


@pytest.mark.parametrize("form", ["folder", "jsonl", "parquet", "npz"])
@seeded(25)
@given(
    rows=st.lists(st.tuples(NAMES, NAMES, st.integers(-9, 9)), min_size=1, max_size=4),
    is_text=st.booleans(),
)
def test_any_names_survive_saving(form, tmp_path_factory, rows, is_text):
    labels, notes, numbers = map(list, zip(*rows, strict=True))
    kind = "text" if is_text else "classes"
    dataset = dl.load(datasets.noise(len(rows), 5, 6), labels=labels, label_kind=kind)
    dataset = dataset.with_columns({"note": notes, "number": numbers})
    target = tmp_path_factory.mktemp("out") / f"clean{'.npz' * (form == 'npz')}"
    back = dl.load(dl.save(dataset, target, format=form))
    pd.testing.assert_frame_equal(back.table.astype("str"), dataset.table.astype("str"))
    assert back.classes == dataset.classes
