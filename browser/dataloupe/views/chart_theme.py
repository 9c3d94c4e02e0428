"""Bokeh themes that match the page's. Charts draw on a canvas, which CSS cannot reach."""

from bokeh.themes import Theme

_INKS = {"light": ("#5c6270", "#e6e7eb"), "dark": ("#a2a7b4", "#2b2d35")}
_FONT = "Inter, system-ui, sans-serif"


def chart_theme(name: str) -> Theme:
    text, line = _INKS[name]
    fonts = {
        f"{label}_text_{key}": value
        for label in ("axis_label", "major_label")
        for key, value in {"color": text, "font": _FONT, "font_size": "11px"}.items()
    }
    attributes = {
        "Plot": {
            "background_fill_color": None,
            "border_fill_color": None,
            "outline_line_color": None,
        },
        "Grid": {"grid_line_color": line},
        "Toolbar": {"logo": None},
        "Axis": {
            **fonts,
            "axis_label_text_font_style": "normal",
            "axis_line_color": None,
            "major_tick_line_color": None,
            "minor_tick_line_color": None,
        },
    }
    return Theme(json={"attrs": attributes})
