"""A file that the page sends in pieces of text, since not every notebook passes bytes to Python."""

import base64
import re

from dataloupe_loaders.errors import DatasetError

MAX_UPLOAD_BYTES = 2**29


class Upload:
    def __init__(self) -> None:
        self._data = bytearray()

    def add(self, offset: int, text: str) -> None:
        if offset == 0:
            self._data = bytearray()
        if offset != len(self._data):
            raise ValueError("a piece of the upload is missing")
        self._data += base64.b64decode(text)

    def take(self, name: str, size: int) -> tuple[str, bytes]:
        """Return a harmless name and the whole file."""
        data, self._data = bytes(self._data), bytearray()
        if size > MAX_UPLOAD_BYTES:
            raise DatasetError(
                f"The limit for an upload is {MAX_UPLOAD_BYTES // 2**20} MB. Name the file on the "
                "command line."
            )
        if size != len(data):
            raise DatasetError("The upload did not arrive whole. Try again.")
        return re.sub(r"[^\w.-]", "_", name)[-100:].lstrip(".") or "upload", data
