"""Opening a URL that holds a secret in the user's browser."""

import atexit
import html
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def open_privately(url: str) -> None:
    """Go through a private file, since every user can read a command line with the token in it."""
    private = tempfile.mkdtemp(prefix="dataloupe-")
    atexit.register(shutil.rmtree, private, ignore_errors=True)
    launcher = Path(private) / "open.html"
    redirect = f'<meta http-equiv="refresh" content="0;url={html.escape(url)}">'
    launcher.write_text(redirect, encoding="utf-8")
    # In a process without a terminal, so that a text browser cannot take over the user's.
    nowhere = subprocess.DEVNULL
    command = [sys.executable, "-m", "webbrowser", launcher.as_uri()]
    subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)
