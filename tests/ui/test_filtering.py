import re

from playwright.sync_api import expect


def test_first_screen_has_200_right_pictures(visit, either):
    screen = visit(either.url()).showing(5000)
    assert screen.number("data-shown") >= 200
    assert [screen.row_drawn_at(position) for position in (0, 1, 199)] == [0, 1, 199]
    assert screen.page.url == either.base
    assert screen.page.evaluate("document.documentElement.scrollHeight") == 900


def test_bars_filter_together_and_show_filtered_against_total(visit, served):
    screen = visit(served.url()).showing(5000)
    screen.bar("cat").click()
    screen.bar("test", "split").click()
    screen.showing(100)
    assert [screen.row_drawn_at(position) for position in (0, 1)] == [4003, 4013]
    expect(screen.bar("dog")).to_contain_text("100 / 500")
    screen.bar("dog").click(modifiers=["Shift"])
    assert screen.showing(200).row_drawn_at(1) == 4005
    screen.button("Remove the filter split: test").click()
    screen.showing(1000)


def test_url_holds_the_view_and_back_undoes(visit, either):
    screen = visit(either.url("split=test&label=cat&sample=test_000043")).showing(100)
    screen.expect_open("test_000043")
    screen.bar("ship").click()
    expect(screen.page).to_have_url(f"{either.base}?split=test&label=ship&sample=test_000043")
    screen.button("Clear all").click()
    expect(screen.page).to_have_url(f"{either.base}?sample=test_000043")
    screen.page.go_back()
    expect(screen.bar("ship")).to_have_attribute("aria-pressed", "true")
    screen.page.go_back()
    expect(screen.bar("cat")).to_have_attribute("aria-pressed", "true")
    screen.page.go_forward()
    expect(screen.bar("ship")).to_have_attribute("aria-pressed", "true")
    screen.page.reload()
    assert screen.showing(100).row_drawn_at(0) == 4008


def test_a_late_answer_to_back_does_not_overwrite_the_next_step(screen):
    page = screen.page
    for label in ("cat", "ship"):
        screen.bar(label).click()
        page.wait_for_url(f"**label={label}")
    page.evaluate("held = []; requestAnimationFrame = (frame) => held.push(frame); null")
    page.go_back()
    expect(screen.bar("cat")).to_have_attribute("aria-pressed", "true")
    page.evaluate("late = held.splice(0); null")
    page.go_forward()
    expect(screen.bar("ship")).to_have_attribute("aria-pressed", "true")
    release = "late.forEach((frame) => frame()); new Promise((done) => setTimeout(done))"
    page.evaluate(release)
    assert page.evaluate("location.search") == "?label=ship"


def test_two_visitors_never_affect_each_other(visit, either):
    first, second = visit(either.url()).showing(5000), visit(either.url()).showing(5000)
    first.bar("cat").click()
    first.showing(500).click_tile(0)
    first.expect_open("train_000003")
    second.bar("test", "split").click()
    second.showing(1000)
    first.showing(500)
    expect(second.inspector).to_be_hidden()


def test_search_narrows_and_an_empty_result_offers_a_way_out(screen):
    screen.page.keyboard.press("/")
    screen.page.keyboard.type("test_00004")
    assert screen.showing(10).row_drawn_at(2) == 4042
    screen.page.keyboard.type("zz")
    screen.showing(0)
    screen.button("Clear filters").click()
    screen.showing(5000)
    expect(screen.page.get_by_label("Search by id or text")).to_have_value("")


def test_shuffle_is_seeded_by_the_url(screen, visit, served):
    screen.button("Shuffle").click()
    expect(screen.page).to_have_url(re.compile("shuffle="))
    order = [screen.showing(5000).row_drawn_at(position) for position in range(3)]
    again = visit(served.url(screen.page.url.partition("?")[2])).showing(5000)
    assert [again.row_drawn_at(position) for position in range(3)] == order != [0, 1, 2]


def test_sorting_by_a_measure_takes_it_first(screen):
    screen.page.get_by_label("Sort by").select_option("brightness")
    screen.button("Reverse the order").click()
    expect(screen.page).to_have_url(re.compile("sort=-brightness"))
    expect(screen.page.get_by_role("progressbar")).to_be_hidden()
    assert screen.showing(5000).row_drawn_at(0) == 18 * 256 + 255


def test_link_keeps_its_view_through_the_token_form(visit, served):
    screen = visit(f"{served.base}?label=cat&label=dog&split=test")
    screen.page.get_by_label("Token").fill(served.token)
    screen.button("Open").click()
    screen.showing(200)
