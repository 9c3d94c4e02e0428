"""The app in a window of its own, with the system's file dialogs."""

import base64
import os
import signal
import sys
from pathlib import Path
from typing import Any

from dataloupe.files import write_atomically
from dataloupe.library import Library
from dataloupe_loaders.errors import DatasetError, needs_extra


def load_toolkit() -> Any:
    """Return pywebview, or say what it needs before anything else has been done."""
    with needs_extra("desktop", "A window"):
        import webview
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        raise DatasetError("There is no display to open a window on. Leave out --window.")
    return webview


def run_window(webview: Any, url: str, library: Library) -> None:
    """Show url until the window is closed."""
    dialogs = Dialogs(webview, library)
    webview.create_window(
        "dataloupe", url, js_api=dialogs, width=1360, height=860, text_select=True
    )
    # The toolkit's loop never returns to Python, where these signals would wait for ever.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    try:
        # The desktop extra brings Qt on Linux, where pywebview would try GTK first and complain.
        webview.start(gui="qt" if sys.platform == "linux" else None)
    except webview.WebViewException as error:
        raise DatasetError(f"Cannot open a window: {error}") from error


class Dialogs:
    """What the page may ask of the window. Paths come only from the user, through a dialog."""

    def __init__(self, webview: Any, library: Library) -> None:
        self._webview = webview
        self._library = library
        self._chunks: list[bytes] = []

    def choose_folder(self) -> str | None:
        return self._ask(self._webview.FileDialog.FOLDER)

    def add_chunk(self, encoded: str) -> None:
        self._chunks.append(base64.b64decode(encoded))

    def save(self, name: str) -> None:
        data, self._chunks = b"".join(self._chunks), []
        while chosen := self._ask(self._webview.FileDialog.SAVE, save_filename=Path(name).name):
            try:
                write_atomically(Path(chosen), data, outside=self._library.datasets())
            except DatasetError as error:
                self._webview.windows[0].create_confirmation_dialog("Not saved", str(error))
            else:
                return

    def _ask(self, kind: Any, **options: str) -> str | None:
        chosen = self._webview.windows[0].create_file_dialog(kind, **options)
        return chosen if isinstance(chosen, str) else next(iter(chosen or ()), None)
