"""What the page's messages mean, without a page."""

import gc
import weakref

import panel as pn
import pytest

import dataloupe as dl
from dataloupe import Query
from dataloupe.views import address
from dataloupe.views.grid import Grid
from dataloupe.views.histograms import Histograms
from dataloupe.views.inspector import Inspector
from dataloupe.views.state import BrowserState


def pick(grid, how, position, anchor=0, epoch=None):
    epoch = epoch or grid.last("view")["epoch"]
    grid.say("pick", epoch=epoch, position=position, range=[anchor, anchor], how=how)


def test_range_selects_in_the_order_shown(state, talk_to):
    state.query = Query(sort="-id")
    pick(talk_to(Grid(state)), "range", position=1, anchor=3)
    assert state.selection.tolist() == [36, 37, 38]


def test_selection_outlives_a_filter(state, talk_to):
    grid = talk_to(Grid(state))
    pick(grid, "toggle", 2)
    state.query = Query().where(split="test")
    pick(grid, "toggle", 0)
    assert state.selection.tolist() == [2, 40]


def test_click_on_an_outdated_grid_picks_nothing(state, talk_to):
    grid = talk_to(Grid(state))
    outdated = grid.last("view")["epoch"]
    state.query = Query().where(split="test")
    pick(grid, "click", 3, epoch=outdated)
    assert state.focus is None


@pytest.mark.parametrize("position", [-1, 50, 1.5, "3", None, [1]])
def test_bad_position_is_refused_without_harm(state, talk_to, position):
    grid = talk_to(Grid(state))
    pick(grid, "click", position)
    assert state.focus is None
    pick(grid, "click", 49)
    assert state.focus == 49


def test_first_screen_of_a_new_filter_comes_unasked(state, talk_to):
    grid, bars = talk_to(Grid(state)), talk_to(Histograms(state))
    grid.say("want", epoch=1, seq=1, positions=[0], sizePx=56, screenful=4)
    bars.say("toggle", name="split", value="test", keepOthers=False)
    assert grid.last("tiles")["texts"]["id"] == [f"test_00000{number}" for number in range(4)]


def test_inspector_steps_through_the_filter_and_stops_at_its_ends(state, talk_to):
    state.param.update(query=Query().where(split="test"), focus=40)
    inspector = talk_to(Inspector(state))
    inspector.say("step", by=-1)
    assert state.focus == 40
    inspector.say("step", by=1)
    assert inspector.last("sample")["fields"]["id"] == "test_000001"


def test_python_line_fetches_the_sample(state, talk_to):
    state.focus = 43
    line = talk_to(Inspector(state)).last("sample")["code"]
    assert (eval(line, {"dl": dl}) == state.index.dataset.image(43)).all()


def test_view_survives_its_url(state):
    state.param.update(
        query=Query(search="a&b", sort="-label", shuffle=3).where(split="test", label=["1", None]),
        focus=42,
        tab="splits",
        tile_px=80,
        captions="id",
    )
    other = BrowserState(state.index)
    address.restore(other, address.urlencode(address.to_pairs(state)))
    names = ("query", "focus", "tab", "tile_px", "captions")
    assert [getattr(other, name) for name in names] == [getattr(state, name) for name in names]


def test_url_that_names_what_is_not_there_says_so(state):
    address.restore(state, "?lable=3&split=test&sample=nope&size=9999&tab=x&utm_source=mail")
    assert state.notice == "There is no column “lable”. There is no sample “nope”."
    assert (len(state.result.rows), state.tile_px, state.tab) == (10, 400, "samples")


def test_range_shrinks_when_its_end_comes_back(state, talk_to):
    grid = talk_to(Grid(state))
    pick(grid, "range", position=5, anchor=2)
    grid.say("pick", epoch=1, position=3, range=[2, 5], how="range")
    assert state.selection.tolist() == [2, 3]


def test_part_that_left_its_page_is_not_kept_by_the_state(state, talk_to):
    part = talk_to(Grid(state)).part
    [(ref, (root, _))] = part._models.items()
    part._cleanup(root)
    del pn.state._views[ref]
    alive = weakref.ref(part)
    del part, root
    gc.collect()
    assert alive() is None
