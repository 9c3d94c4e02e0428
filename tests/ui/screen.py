"""The browser as a user sees it, for tests to read and click."""

import io

from PIL import Image
from playwright.sync_api import expect

# The centre of the first tile, and the distance to the next row, at the default size.
FIRST_TILE_PX, ROW_PX = 36, 74


def colour_of(row):
    """A colour that tells the row, so that a wrong picture cannot pass."""
    return row % 256, row // 256, 200


class Screen:
    def __init__(self, page, root=None):
        self.page = page
        self.root = root or page
        self.grid = self.root.get_by_role("grid")
        self.inspector = self.root.get_by_label("Inspector", exact=True)

    def showing(self, count):
        expect(self.grid).to_have_attribute("data-count", str(count))
        expect(self.grid).to_have_attribute("aria-busy", "false")
        return self

    def number(self, attribute):
        return int(self.grid.get_attribute(attribute))

    def bar(self, name, facet="label"):
        return self.root.locator(f"[data-facet={facet}]").get_by_title(name, exact=True)

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def open_tab(self, name):
        self.root.get_by_role("tab", name=name, exact=True).click()

    def tile_centre(self, position):
        """Locate a tile of a grid that is scrolled to its top."""
        columns = self.number("aria-colcount")
        pitch = (self.grid.evaluate("grid => grid.clientWidth") - 12) / columns
        row, column = divmod(position, columns)
        return {"x": FIRST_TILE_PX + round(column * pitch), "y": FIRST_TILE_PX + row * ROW_PX}

    def click_tile(self, position, *modifiers):
        self.grid.click(position=self.tile_centre(position), modifiers=modifiers)

    def row_drawn_at(self, position):
        """Read a swatch's row from the pixels on screen."""
        picture = Image.open(io.BytesIO(self.grid.screenshot())).convert("RGB")
        red, green, _ = picture.getpixel(tuple(self.tile_centre(position).values()))
        return red + 256 * green

    def expect_open(self, sample_id):
        expect(self.inspector.locator("dd").first).to_have_text(sample_id)
        expect(self.inspector).to_have_attribute("aria-busy", "false")

    def expect_selected(self, count):
        expect(self.root.get_by_text(f"{count:,} selected", exact=True)).to_be_visible()
