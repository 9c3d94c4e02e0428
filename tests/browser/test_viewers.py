import gc
import weakref

import holoviews as hv
import pytest
import requests

import dataloupe as dl
from tests import datasets


def test_views_of_one_state_follow_each_other(pets):
    grid = dl.Grid(pets)
    bars, sizes = dl.Histograms(grid), []
    grid.param.watch(lambda event: sizes.append(len(event.new)), "filtered")
    bars.filter(label="ant")
    bars.filter(split="test")
    bars.select(["test/loose.png"])
    assert sizes == [6, 7]
    assert grid.query == dl.Query().where(split="test")
    assert grid.selected.table["id"].tolist() == ["test/loose.png"]


def test_filter_on_a_measure_has_its_answer_on_the_next_line(pets):
    view = dl.browse(pets)
    view.filter(width="20..")
    assert view.filtered.table["id"].tolist() == ["test/loose.png"]


@pytest.mark.parametrize(
    ("filters", "cause"), [({"lable": "ant"}, "No column"), ({"label": "x"}, "No label")]
)
def test_mistyped_filter_is_refused_and_changes_nothing(pets, filters, cause):
    view = dl.browse(pets)
    view.filter(split="test")
    with pytest.raises(dl.DatasetError, match=cause):
        view.filter(filters)
    assert (view.query, len(view.filtered)) == (dl.Query().where(split="test"), 7)


def test_shared_state_does_not_keep_a_dropped_view(pets):
    browser = dl.browse(pets)
    alive = weakref.ref(dl.Grid(browser))
    gc.collect()
    assert alive() is None


def test_show_serves_on_loopback_behind_a_token(pets):
    server = dl.browse(pets).show(open=False, threaded=True)
    with requests.Session() as http:
        http.trust_env = False
        assert server.url.startswith("http://127.0.0.1:")
        assert http.get(server.url.partition("?")[0]).status_code == 403
        assert "<title>pets" in http.get(server.url).text
    server.stop()


def test_charts_are_plain_holoviews_with_the_counts(pets):
    charts = dl.charts(pets)
    counts = charts["label_counts"].data.set_index(["group", "split"])["samples"]
    assert (counts["cat", "train"], counts["cat", "test"]) == (3, 0)
    assert len(charts) == 6
    assert hv.render(hv.Layout(list(charts.values())), backend="bokeh").children


def test_bare_dataset_is_light_html_in_which_labels_stay_text():
    html = dl.load(datasets.Strips(['<b>"x']), count=5000)._repr_html_()
    assert html.count("<img") == 10
    assert "<b>" not in html
    assert len(html) < 100_000
