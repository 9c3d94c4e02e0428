import numpy as np
import pytest

import dataloupe as dl
from dataloupe import Query
from dataloupe.index import Index
from tests import datasets


def ids(index, query):
    return index.table["id"].take(index.select(query).rows).tolist()


def counts(index, query, name):
    facet = index.facets[name]
    return dict(zip(facet.categories, index.select(query).counts(facet).tolist(), strict=True))


@pytest.fixture
def index(pets):
    return Index(pets)


@pytest.fixture
def texts(tmp_path):
    folder = datasets.write_captchas(tmp_path / "texts", ["aab", "ab", "bba", "c"]).path
    return Index(dl.load(folder, labels="filename"))


def test_values_of_a_column_widen_and_columns_narrow(index):
    found = ids(index, Query().where(split="test", label=["bee", "cat"]))
    assert found == [f"test/bee/{number}.png" for number in range(3)]


def test_unlabelled_samples_can_be_filtered(index):
    assert ids(index, Query().where(label=None)) == ["test/loose.png"]


def test_unknown_value_matches_nothing(index):
    assert ids(index, Query().where(label="unicorn")) == []


def test_bars_count_under_the_other_filters_only(index):
    query = Query().where(split="test", label="ant")
    assert counts(index, query, "label") == {"ant": 3, "bee": 3, "cat": 0, "": 1}
    assert counts(index, query, "split") == {"train": 3, "test": 3}


@pytest.mark.parametrize(("text", "matches"), [("LOOSE", 1), (" bee/2 ", 2), (".*", 0), ("", 16)])
def test_search_is_plain_text_in_any_case(index, text, matches):
    assert len(ids(index, Query(search=text))) == matches


def test_search_finds_class_names_that_ids_lack(tmp_path):
    index = Index(dl.load(datasets.write_cifar10(tmp_path).path))
    label = index.table["label"].iat[0]
    found = index.select(Query(search=label.upper())).rows
    assert set(index.table["label"].take(found)) == {label}


@pytest.mark.parametrize(("sort", "first"), [("label", "ant"), ("-label", "cat")])
def test_unlabelled_samples_sort_last_either_way(index, sort, first):
    found = ids(index, Query(sort=sort))
    assert found[0].split("/")[1] == first
    assert found[-1] == "test/loose.png"


def test_seed_fixes_the_order_with_and_without_filters(pets, index):
    everything = ids(index, Query(shuffle=7))
    assert everything == ids(Index(pets), Query(shuffle=7)) != ids(index, Query(shuffle=8))
    in_train = [name for name in everything if name.startswith("train")]
    assert ids(index, Query(shuffle=7).where(split="train")) == in_train


def test_query_on_a_measure_waits_for_the_pixels(pets, index):
    query = Query(sort="-brightness").where(width="..20")
    assert index.select(query).awaited
    index.pixel_stats.wait()
    rows = index.select(query).rows
    assert len(rows) == 15
    assert (np.diff([pets.image(row).mean() for row in rows]) <= 0).all()


def test_text_labels_are_counted_by_length_character_and_position(texts):
    assert counts(texts, Query(), "length") == {"1": 1, "2": 1, "3": 2}
    assert counts(texts, Query(), "character") == {"a": 3, "b": 3, "c": 1}
    positions = {name: n for name, n in counts(texts, Query(), "position").items() if n}
    assert positions == {"1:a": 2, "1:b": 1, "1:c": 1, "2:a": 1, "2:b": 2, "3:a": 1, "3:b": 1}


def test_positions_narrow_across_places_and_widen_within_one(texts):
    query = Query().where(position=["1:a", "1:b", "2:b"])
    assert ids(texts, query) == ["ab.png", "bba.png"]
    assert counts(texts, query, "position")["3:b"] == 0


def test_subset_is_indexed_by_its_own_rows(pets):
    index = Index(pets.split("test")[3:])
    assert index.facets["split"].categories == ["test"]
    assert ids(index, Query().where(label="bee")) == [f"test/bee/{n}.png" for n in range(3)]
