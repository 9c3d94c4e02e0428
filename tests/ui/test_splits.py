import re

from playwright.sync_api import expect

from tests.ui.screen import colour_of


def chart(screen, title):
    figure = screen.page.get_by_label(title).locator(".bk-Figure")
    expect(figure).to_be_visible()
    return figure


def click_data(screen, title, x):
    """Click a chart at a value of its x axis."""
    figure = chart(screen, title)
    figure.scroll_into_view_if_needed()
    locate = """(element, x) => [...Bokeh.index.all_views()].find((view) => view.el === element)
        .frame.x_scale.compute(x)"""
    screen.page.wait_for_function("Bokeh.index.roots.every((view) => view.is_idle)")
    figure.click(position={"x": figure.evaluate(locate, x), "y": 100})


def test_statistics_are_right_and_their_bars_lead_to_samples(visit, either):
    screen = visit(either.url()).showing(5000)
    screen.open_tab("Splits")
    expect(screen.page.get_by_role("row", name="train 4")).to_have_text(
        "train4,00080.0%10 of 101.00×–"
    )
    red = sum(colour_of(row)[0] for row in range(4000)) / 4000 / 255
    expect(screen.page.get_by_text("mean=").first).to_contain_text(f"mean=({red:.4f}, ")
    chart(screen, "Image brightness")
    for _ in range(2):
        click_data(screen, "Label counts", 3.2)
        assert screen.showing(100).row_drawn_at(0) == 4003
        screen.button("Clear all").click()
        screen.open_tab("Splits")


def test_brightness_bar_opens_as_many_samples_as_it_counts(visit, served):
    screen = visit(served.url("tab=splits"))
    click_data(screen, "Image brightness", 0.408)
    expect(screen.page).to_have_url(re.compile(r"split=train&brightness=0.4..0.425"))
    screen.showing(sum(0.4 <= sum(colour_of(row)) / 765 < 0.425 for row in range(4000)))


def test_mean_image_opens_its_class(visit, served):
    screen = visit(served.url("tab=splits"))
    screen.page.get_by_label("Mean image of each class").get_by_title("frog").click()
    assert screen.showing(500).row_drawn_at(0) == 6


def test_theme_follows_the_system_until_switched_and_is_remembered(visit, served):
    screen = visit(served.url(), color_scheme="dark").showing(5000)
    corner = "canvas => canvas.getContext('2d').getImageData(1, 1, 1, 1).data[0]"
    assert screen.grid.locator("canvas").evaluate(corner) < 40
    screen.button("Switch between the light and dark themes").click()
    expect(screen.grid).to_have_css("background-color", "rgb(255, 255, 255)")
    screen.page.reload()
    assert screen.showing(5000).grid.locator("canvas").evaluate(corner) == 255
