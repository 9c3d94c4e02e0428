from urllib.parse import parse_qsl, urlencode

from hypothesis import given, settings
from hypothesis import strategies as st

from dataloupe.query import Query

columns = st.sampled_from(["label", "sort", "q", "field.x", "token", "theme", "utm_a"]) | st.text(
    min_size=1
)
queries = st.builds(
    lambda filters, **rest: Query(**rest).where(filters),
    st.dictionaries(columns, st.lists(st.text(), max_size=3), max_size=3),
    search=st.text(),
    sort=st.none() | st.text(min_size=1),
    shuffle=st.none() | st.integers(0, 2**32),
)


@settings(derandomize=True, max_examples=200, database=None)
@given(queries)
def test_any_query_survives_a_url(query):
    text = urlencode(query.to_pairs())
    assert Query.from_pairs(parse_qsl(text, keep_blank_values=True)) == query


def test_click_replaces_and_a_second_click_clears():
    cat = Query().toggled("label", "cat", keep_others=False)
    assert cat.toggled("label", "dog", keep_others=False).values("label") == ("dog",)
    assert cat.toggled("label", "cat", keep_others=False) == Query()


def test_shift_click_adds_and_removes():
    both = Query().where(label="cat").toggled("label", "dog", keep_others=True)
    assert both.values("label") == ("cat", "dog")
    assert both.toggled("label", "cat", keep_others=True).values("label") == ("dog",)


def test_click_on_one_of_several_keeps_just_that_one():
    both = Query().where(label=["cat", "dog"])
    assert both.toggled("label", "cat", keep_others=False).values("label") == ("cat",)


def test_seed_that_is_no_number_is_ignored():
    assert Query.from_pairs([("shuffle", "x")]) == Query()
