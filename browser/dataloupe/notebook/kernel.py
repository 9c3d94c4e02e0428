"""What kind of notebook this is, if any."""

import os
import sys
from importlib.util import find_spec
from typing import Any


def kernel_shell() -> Any:
    """Return IPython's shell if this process is a notebook's kernel, or else None."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def lacks_widgets() -> bool:
    """Say whether this front end needs jupyter_bokeh, going by Panel's own signs, and lacks it."""
    is_needed = "google.colab" in sys.modules or {"VSCODE_CWD", "VSCODE_PID"} & set(os.environ)
    return bool(is_needed) and not find_spec("jupyter_bokeh")
