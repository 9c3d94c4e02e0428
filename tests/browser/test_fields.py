"""Fields of every type filter, sort, count and export."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dataloupe as dl
from dataloupe.facets import Ranges
from dataloupe.index import Index
from dataloupe.ranges import in_range
from dataloupe.stats.labels import label_stats
from tests.datasets import noise


@pytest.fixture
def dataset():
    columns = {
        "image": [*noise(4, 4, 4)],
        "labels": [["cat", "dog"], ["dog"], [], ["emu", "cat"]],
        "age": pd.array([3, None, 12, 3], "Int64"),
        "weight": [0.5, np.inf, np.nan, -2.0],
        "taken": pd.to_datetime(["2024-03-01", "2024-03-25", None, "2023-01-01"]),
        "seen": [True, False, True, True],
    }
    return dl.load(pd.DataFrame(columns))


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        (dl.Query().where(label="cat"), [0, 3]),
        (dl.Query().where(label=["emu", None]), [2, 3]),
        (dl.Query().where(age=3), [0, 3]),
        (dl.Query().where(age=["4..", None]), [1, 2]),
        (dl.Query().where(weight="..0.5"), [3]),
        (dl.Query().where(taken="2024-03-02.."), [1]),
        (dl.Query().where(seen=False), [1]),
        (dl.Query(search="EM"), [3]),
        (dl.Query(sort="-taken"), [1, 0, 3, 2]),
        (dl.Query(sort="label"), [0, 3, 1, 2]),
    ],
)
def test_queries(dataset, query, rows):
    assert Index(dataset).select_now(query).rows.tolist() == rows


def test_a_sample_counts_for_each_of_its_classes(dataset):
    stats = label_stats(Index(dataset).facets)
    assert (stats.counts["all"].tolist(), stats.splits[0].unlabelled) == ([2, 2, 1], 1)


def test_exports_keep_the_classes(dataset, tmp_path):
    for suffix in ("html", "png", "csv", "parquet"):
        dl.export(dataset, tmp_path / f"a.{suffix}")
    assert pd.read_csv(tmp_path / "a.csv")["label"][0] == "cat, dog"
    assert pd.read_parquet(tmp_path / "a.parquet")["label"][3].tolist() == ["cat", "emu"]


def test_prose_gets_only_a_histogram_of_lengths():
    texts = [f"a photo of {number} " * 9 for number in range(30)]
    assert list(Index(dl.load(noise(30, 4, 4), labels=texts)).facets) == ["split", "length"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.floats(width=32), min_size=11) | st.lists(st.integers(-(2**40), 2**40), min_size=11)
)
def test_each_bar_counts_what_its_name_filters(values):
    column = pd.Series(values)
    facet = Ranges("x", column)
    assert facet.totals.sum() == len(values)
    assert len(facet.categories) <= 15
    for name, total in zip(facet.categories, facet.totals, strict=True):
        assert total == (in_range(column, name) if name else column.isna()).sum()
